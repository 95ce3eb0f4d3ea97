//! Proves guessed mutex groups on the ground task, by induction over the operators.
//!
//! Suppose that at most one atom of a group holds. An effect that adds a member keeps it so if
//! its conditions name the member that holds, its *witness*, and that one is deleted or is the
//! one added. Effects with different witnesses exclude each other; those with the same must add
//! the same atom.

use shakey_budget::{Budget, Stop};
use shakey_task::Lists;

use crate::blocks::{Block, Blocks, Literal, Role};
use crate::query::AtomId;

/// Sets of atoms of which at most one holds in any reachable state.
#[derive(Clone, Debug)]
pub struct Groups {
    pub members: Lists<AtomId>,
    /// For each group, whether one of its atoms always holds.
    pub exactly_one: Vec<bool>,
    /// For each atom, its groups.
    pub of_atom: Lists<u32>,
}

impl Groups {
    pub fn new(members: Lists<AtomId>, exactly_one: Vec<bool>, task: &Blocks) -> Self {
        let pairs = (members.iter().zip(0..))
            .flat_map(|(atoms, group)| atoms.iter().map(move |atom| (atom.index(), group)));
        Self { of_atom: Lists::grouped(task.layers.len(), pairs), members, exactly_one }
    }

    /// Keeps the `guesses` that are mutex groups. Each must have one initially true atom.
    pub fn prove(guesses: Lists<AtomId>, task: &Blocks, budget: &mut Budget) -> Result<Self, Stop> {
        let guesses = Self::new(guesses, Vec::new(), task);
        if guesses.members.is_empty() {
            return Ok(guesses);
        }
        let mut proof = Proof::new(&guesses, task);
        for unit in task.units().filter(|unit| unit[0].role == Role::Operator) {
            budget.tick(unit.iter().map(Block::work).sum())?;
            proof.operator(unit);
        }
        let proved = guesses.members.iter().zip(&proof.claims).filter(|(_, c)| c.at_most_one);
        let exactly_one = proved.clone().map(|(_, claim)| claim.at_least_one).collect();
        let members = proved.map(|(atoms, _)| atoms.iter().copied()).collect();
        Ok(Self::new(members, exactly_one, task))
    }
}

/// What the conditions say about a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Witness {
    Unknown,
    /// This atom holds. `place` is that of the group among the items of [`Groups::of_atom`].
    Atom {
        atom: AtomId,
        place: u32,
    },
    /// They name two members, and so never hold.
    Clash,
}

#[derive(Clone, Copy)]
struct Claim {
    at_most_one: bool,
    at_least_one: bool,
    witness: Witness,
    /// The last block that added a member.
    filled: u32,
}

struct Proof<'a> {
    groups: &'a Groups,
    task: &'a Blocks,
    claims: Vec<Claim>,
    trail: Vec<(u32, Witness)>,
    /// For each atom, the last block that deleted it.
    deleted: Vec<u32>,
    /// For each witness, the last operator that added a member, and which.
    successors: Vec<(u32, AtomId)>,
    /// The numbers of the current operator and block. Marks by either are in force.
    operator: u32,
    block: u32,
}

impl<'a> Proof<'a> {
    fn new(groups: &'a Groups, task: &'a Blocks) -> Self {
        let claim =
            Claim { at_most_one: true, at_least_one: true, witness: Witness::Unknown, filled: 0 };
        Self {
            groups,
            task,
            claims: vec![claim; groups.members.len()],
            trail: Vec::new(),
            deleted: vec![0; task.layers.len()],
            successors: vec![(0, AtomId::new(0)); groups.of_atom.items().len()],
            operator: 0,
            block: 0,
        }
    }

    fn operator(&mut self, unit: &[Block]) {
        self.operator = self.block + 1;
        for block in unit {
            self.block += 1;
            let outer = self.trail.len();
            self.assume(self.task.conditions(block));
            self.check(self.task.effects(block));
            if block.role == Role::Effect {
                self.retract(outer);
            }
        }
        self.retract(0);
    }

    fn assume(&mut self, conditions: &[Literal]) {
        for atom in conditions.iter().filter(|l| l.is_positive()).map(|l| l.atom()) {
            for place in self.groups.of_atom.range(atom.index()) {
                let group = self.groups.of_atom.items()[place];
                let witness = &mut self.claims[group as usize].witness;
                let named = Witness::Atom { atom, place: place as u32 };
                self.trail.push((group, *witness));
                let agrees = *witness == Witness::Unknown || *witness == named;
                *witness = if agrees { named } else { Witness::Clash };
            }
        }
    }

    fn retract(&mut self, keep: usize) {
        for (group, witness) in self.trail.drain(keep..).rev() {
            self.claims[group as usize].witness = witness;
        }
    }

    fn check(&mut self, effects: &[Literal]) {
        let (operator, block) = (self.operator, self.block);
        let mark = |stamp: &mut u32| *stamp = if *stamp == operator { operator } else { block };
        let marked = |stamp: u32| stamp == operator || stamp == block;
        let atoms =
            |sign| effects.iter().filter(move |l| l.is_positive() == sign).map(|l| l.atom());

        atoms(false).for_each(|atom| mark(&mut self.deleted[atom.index()]));
        for added in atoms(true) {
            for &group in &self.groups.of_atom[added] {
                let claim = &mut self.claims[group as usize];
                mark(&mut claim.filled);
                claim.at_most_one &= match claim.witness {
                    Witness::Unknown => false,
                    Witness::Clash => true,
                    Witness::Atom { atom, place } => {
                        let successor = &mut self.successors[place as usize];
                        let (by, rival) = std::mem::replace(successor, (operator, added));
                        (by != operator || rival == added)
                            && (atom == added || marked(self.deleted[atom.index()]))
                    }
                };
            }
        }
        for deleted in atoms(false) {
            for &group in &self.groups.of_atom[deleted] {
                let claim = &mut self.claims[group as usize];
                claim.at_least_one &= match claim.witness {
                    Witness::Unknown => false,
                    Witness::Clash => true,
                    Witness::Atom { atom, .. } => atom != deleted || marked(claim.filled),
                };
            }
        }
    }
}
