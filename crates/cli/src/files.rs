//! Writes the files that a command is asked for.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use shakey::Report;

use crate::run::Run;

impl Run {
    /// Writes `what`, such as "the plan", to `path`.
    pub fn save(&self, what: &'static str, path: &Path, text: impl Display) {
        replace(path, text.to_string()).unwrap_or_else(|why| self.unsaved(what, path, why));
    }

    /// Reports the first failure to write `what`. The answer is still printed, but as an error.
    pub fn unsaved(&self, what: &'static str, path: &Path, why: impl Display) {
        let is_news = self.state().unsaved.insert(what);
        if is_news {
            self.report(unwritable(what, path, why));
        }
    }
}

pub fn unwritable(what: &str, path: &Path, why: impl Display) -> Report {
    Report::error("unwritable", format!("cannot write {what} to {}: {why}", path.display()))
}

/// The file for plan `number` of several.
pub fn numbered(path: &Path, number: usize) -> PathBuf {
    path.with_added_extension(number.to_string())
}

/// Removes the plans from number 2 on that an earlier run has left. A script would take them for
/// better ones.
pub fn remove_later_plans(path: &Path) {
    let ends_in_cost =
        |text: String| text.lines().last().is_some_and(|it| it.starts_with("; cost = "));
    let is_plan =
        |path: &PathBuf| path.is_file() && fs::read_to_string(path).is_ok_and(ends_in_cost);
    let stale = (2..).map(|number| numbered(path, number)).take_while(is_plan);
    stale.for_each(|path| _ = fs::remove_file(path));
}

/// Replaces the file at `path` in one step, so that a kill never leaves half of `text` there.
pub fn replace(path: &Path, text: impl AsRef<[u8]>) -> io::Result<()> {
    // A rename would replace a link, a pipe or a device instead of writing to it.
    if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return fs::write(path, text);
    }
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().unwrap_or(&path);
    let mut file = tempfile::Builder::new().make_in(folder, |name| fs::File::create_new(name))?;
    file.write_all(text.as_ref())?;
    file.persist(&path)?;
    Ok(())
}
