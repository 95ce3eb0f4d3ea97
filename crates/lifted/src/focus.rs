//! Tells the objects that are tied to an open goal from the thousands that are not.
//!
//! Two objects are tied if a true atom that actions can change names both: a parcel and its van,
//! or the blocks of one tower. A step that touches few other objects is worth trying early.

use index_vec::IndexVec;
use shakey_ground::query::{AtomId, Database};
use shakey_pddl::ObjectId;

/// Counting stops here.
const MANY: usize = 32;

/// A union-find structure over the objects, with one more element for the goal.
pub struct Focus {
    parents: IndexVec<ObjectId, ObjectId>,
    goal: ObjectId,
    /// The objects that have a parent, so that starting again does not take all objects.
    linked: Vec<ObjectId>,
    strangers: Vec<ObjectId>,
}

impl Focus {
    pub fn new(objects: usize) -> Self {
        let parents = (0..=objects).map(ObjectId::new).collect();
        Self { parents, goal: ObjectId::new(objects), linked: Vec::new(), strangers: Vec::new() }
    }

    /// Finds the objects that the current state ties to the `open` goal atoms.
    pub fn aim(&mut self, database: &Database, open: impl Iterator<Item = AtomId>) {
        self.linked.drain(..).for_each(|object| self.parents[object] = object);
        for atom in open {
            database.arguments(atom).iter().for_each(|&object| self.tie(object, self.goal));
        }
        for &atom in database.inserted() {
            database.arguments(atom).windows(2).for_each(|pair| self.tie(pair[0], pair[1]));
        }
    }

    /// The number of objects in `atoms` that are not tied to the goal.
    pub fn strangers(&mut self, database: &Database, atoms: &[AtomId]) -> usize {
        self.strangers.clear();
        for &object in atoms.iter().flat_map(|&atom| database.arguments(atom)) {
            if self.strangers.len() < MANY
                && self.root(object) != self.goal
                && !self.strangers.contains(&object)
            {
                self.strangers.push(object);
            }
        }
        self.strangers.len()
    }

    /// The larger root wins, so the goal stays one.
    fn tie(&mut self, a: ObjectId, b: ObjectId) {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.min(b)] = a.max(b);
        self.linked.push(a.min(b));
    }

    fn root(&mut self, mut object: ObjectId) -> ObjectId {
        while self.parents[object] != object {
            self.parents[object] = self.parents[self.parents[object]];
            object = self.parents[object];
        }
        object
    }
}
