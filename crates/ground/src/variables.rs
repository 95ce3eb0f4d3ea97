//! Chooses the finite-domain variables: covers the atoms with mutex groups, largest first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::blocks::{Blocks, Literal};
use crate::mutexes::Groups;
use crate::query::{AtomId, Database};

/// A variable's values: perhaps "none of these", then one for each atom.
#[derive(Debug)]
pub struct Variable {
    pub has_none: bool,
    pub atoms: Vec<AtomId>,
    pub layer: Option<u32>,
}

/// What is known about the atoms.
pub struct Usage<'a> {
    /// The atoms that the task keeps.
    pub kept: &'a [bool],
    /// For each literal, whether it can hold.
    pub reached: &'a [bool],
    pub blindly_deleted: &'a [bool],
}

/// Returns variables that hold each kept atom once, but for the comparisons. Derived ones come
/// last, by layer.
pub fn choose(task: &Blocks, groups: &Groups, usage: &Usage, database: &Database) -> Vec<Variable> {
    let mut free = shareable(task, usage);
    let mut covered = vec![false; free.len()];
    let name = |&atom: &AtomId| {
        let written = atom < database.atom_count();
        (!written, written.then(|| (database.relation(atom), database.arguments(atom))), atom)
    };
    let mut variables = Vec::new();
    let sizes = groups.members.iter().enumerate().map(|(id, atoms)| (atoms.len(), Reverse(id)));
    let mut queue: BinaryHeap<_> = sizes.collect();
    while let Some((size, Reverse(group))) = queue.pop().filter(|&(size, _)| size > 1) {
        let members = groups.members[group].iter().copied();
        let mut atoms: Vec<_> = members.clone().filter(|atom| free[atom.index()]).collect();
        if atoms.len() < size {
            queue.push((atoms.len(), Reverse(group)));
            continue;
        }
        for atom in &atoms {
            (free[atom.index()], covered[atom.index()]) = (false, true);
        }
        atoms.sort_unstable_by_key(name);
        let possible = members.filter(|&atom| usage.reached[Literal::new(atom, true).index()]);
        let has_none = !groups.exactly_one[group] || possible.count() > atoms.len();
        variables.push(Variable { has_none, atoms, layer: None });
    }
    task.numbers.comparisons().for_each(|(atom, _)| covered[atom.index()] = true);
    let left = |atom: &AtomId| usage.kept[atom.index()] && !covered[atom.index()];
    let mut singles: Vec<_> = task.atoms().filter(left).collect();
    singles.sort_unstable_by_key(|atom| (task.layers[atom.index()], name(atom)));
    variables.extend(singles.into_iter().map(|atom| Variable::of(atom, task.layers[atom.index()])));
    variables
}

/// Makes `comparisons` the first derived variables.
pub fn insert_comparisons(variables: &mut Vec<Variable>, comparisons: &[AtomId]) {
    let first = variables.partition_point(|variable| variable.layer.is_none());
    variables.splice(first..first, comparisons.iter().map(|&atom| Variable::of(atom, Some(0))));
}

impl Variable {
    fn of(atom: AtomId, layer: Option<u32>) -> Self {
        Self { has_none: true, atoms: vec![atom], layer }
    }
}

/// The atoms that may share a variable. Reading one negatively would take a disjunction, and
/// deleting one that may be false would take a conditional effect.
fn shareable(task: &Blocks, usage: &Usage) -> Vec<bool> {
    let atoms = usage.kept.iter().zip(usage.blindly_deleted);
    let mut shareable: Vec<_> = atoms.map(|(&kept, &blind)| kept && !blind).collect();
    for block in task.blocks.iter().filter(|block| block.alive) {
        for literal in task.conditions(block).iter().filter(|literal| !literal.is_positive()) {
            shareable[literal.atom().index()] = false;
        }
    }
    shareable
}
