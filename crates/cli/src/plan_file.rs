//! Writes plans in the format of the planning competitions.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use shakey::Plan;

pub fn save(plan: &Plan, path: &Path) -> io::Result<()> {
    replace(path, &plan.to_string())
}

/// Replaces the file at `path` in one step, so that a kill never leaves half of `text` there.
pub fn replace(path: &Path, text: &str) -> io::Result<()> {
    // A rename would replace a link, a pipe or a device instead of writing to it.
    if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return fs::write(path, text);
    }
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().unwrap_or(&path);
    let mut file = tempfile::Builder::new().make_in(folder, |name| fs::File::create_new(name))?;
    file.write_all(text.as_bytes())?;
    file.persist(&path)?;
    Ok(())
}
