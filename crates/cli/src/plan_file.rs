//! Writes plans in the format of the planning competitions.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use shakey::Plan;

pub fn save(plan: &Plan, path: &Path) -> io::Result<()> {
    replace(path, plan.to_string())
}

/// The file for plan `number` of several. Asking for the first removes the others of an earlier
/// run, which a script would take for better ones.
pub fn numbered(path: &Path, number: usize) -> PathBuf {
    let name = |number: usize| path.with_added_extension(number.to_string());
    let ends_in_cost =
        |text: String| text.lines().last().is_some_and(|it| it.starts_with("; cost = "));
    let is_plan =
        |path: &PathBuf| path.is_file() && fs::read_to_string(path).is_ok_and(ends_in_cost);
    if number == 1 {
        (2..).map(name).take_while(is_plan).for_each(|stale| _ = fs::remove_file(stale));
    }
    name(number)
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
