//! Names that any PDDL reader accepts.

use rustc_hash::FxHashMap;
use shakey_pddl::{Model, ObjectId};

/// Hands out names, each different from all the earlier ones.
#[derive(Default)]
pub struct Namer {
    /// For each name that is taken, the last number that was tried after it.
    taken: FxHashMap<String, u32>,
}

impl Namer {
    /// `wanted`, unless that is taken or not a name in standard PDDL.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let stem = standard(wanted);
        let mut name = stem.clone();
        while self.taken.contains_key(&name) {
            let tried = self.taken.get_mut(&stem).expect("the stem was tried first");
            *tried += 1;
            name = format!("{stem}-{tried}");
        }
        self.taken.insert(name.clone(), 1);
        name
    }

    /// One name for a head with its arguments, such as `drive_bot_dock_hall`.
    pub fn joined(&mut self, head: &str, arguments: &[ObjectId], model: &Model) -> String {
        let objects = arguments.iter().map(|&object| &model.objects[object]);
        self.fresh(&[head].into_iter().chain(objects).collect::<Vec<_>>().join("_"))
    }
}

/// A letter, and then letters, digits, dashes and underscores.
pub fn standard(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c));
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { format!("x{name}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_standard_and_distinct() {
        let mut namer = Namer::default();
        let names = ["a_b", "a_b-2", "a.b", "a b", "1st", "x1st"].map(|name| namer.fresh(name));
        assert_eq!(names, ["a_b", "a_b-2", "a_b-3", "a_b-4", "x1st", "x1st-2"]);
    }
}
