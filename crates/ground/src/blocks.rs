//! The task between instantiation and encoding: propositional, and simplified in place.
//!
//! Operators, conditional effects, axioms and the goal all have one shape, a [`Block`] of
//! conditions and effects, so each pass treats them alike.

use std::ops::{Not, Range};

use fixedbitset::FixedBitSet;
use shakey_budget::Work;

use crate::costs::AmountId;
use crate::numbers::Numbers;
use crate::query::{AtomId, Database, Kind};

/// An atom or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Literal(u32);

impl Literal {
    #[inline]
    pub fn new(atom: AtomId, positive: bool) -> Self {
        Self(atom.raw() << 1 | u32::from(positive))
    }

    #[inline]
    pub fn atom(self) -> AtomId {
        AtomId::from_raw(self.0 >> 1)
    }

    #[inline]
    pub fn is_positive(self) -> bool {
        self.0 & 1 == 1
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Not for Literal {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// What a block is part of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The precondition and unconditional effects of an action's instance.
    Operator,
    /// A conditional effect of the last operator before it.
    Effect,
    Axiom,
    Goal,
}

/// If all of the conditions hold, then the effects.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub role: Role,
    pub alive: bool,
    /// For an operator, its instance, counted over all actions. For an effect, its operator.
    pub owner: u32,
    pub cost: AmountId,
    start: u32,
    middle: u32,
    end: u32,
}

/// A propositional task. The goal is the last block.
#[derive(Debug)]
pub struct Blocks {
    pub blocks: Vec<Block>,
    literals: Vec<Literal>,
    /// For each atom, its axiom layer if it is derived. Atoms beyond the database's stand for
    /// compound conditions or, without a layer, for comparisons.
    pub layers: Vec<Option<u32>>,
    /// The atoms that are true at the start.
    initial: Range<usize>,
    also_initial: FixedBitSet,
    pub numbers: Numbers,
}

impl Blocks {
    pub fn new(database: &Database) -> Self {
        let kind = |atom| database.program.relations[database.relation(AtomId::new(atom))].kind;
        let layer =
            |atom| if let Kind::Derived(stratum) = kind(atom) { Some(stratum) } else { None };
        Self {
            blocks: Vec::new(),
            literals: Vec::new(),
            layers: (0..database.atom_count()).map(layer).collect(),
            initial: 0..database.initial(Kind::Fluent).end,
            also_initial: FixedBitSet::new(),
            numbers: Numbers::default(),
        }
    }

    /// Takes all the blocks out, as a task of their own that knows no numbers.
    pub fn take(&mut self) -> Self {
        Self {
            blocks: std::mem::take(&mut self.blocks),
            literals: std::mem::take(&mut self.literals),
            layers: self.layers.clone(),
            initial: self.initial.clone(),
            also_initial: self.also_initial.clone(),
            numbers: Numbers::default(),
        }
    }

    pub fn atoms(&self) -> impl Iterator<Item = AtomId> + use<> {
        (0..self.layers.len()).map(AtomId::new)
    }

    /// A table with one `value` for each literal.
    pub fn per_literal<T: Clone>(&self, value: T) -> Vec<T> {
        vec![value; 2 * self.layers.len()]
    }

    pub fn is_derived(&self, atom: AtomId) -> bool {
        self.layers[atom.index()].is_some()
    }

    pub fn is_initial(&self, atom: AtomId) -> bool {
        self.initial.contains(&atom.index()) || self.also_initial.contains(atom.index())
    }

    pub fn make_initial(&mut self, atom: AtomId) {
        self.also_initial.grow_and_insert(atom.index());
    }

    /// The blocks and the literals in them, in words.
    pub fn size(&self) -> usize {
        self.literals.len() + self.blocks.len() * Block::WORDS
    }

    #[inline]
    pub fn push(
        &mut self,
        (role, owner): (Role, u32),
        conditions: &[Literal],
        effects: &[Literal],
        cost: AmountId,
    ) {
        let start = self.literals.len() as u32;
        self.literals.extend_from_slice(conditions);
        let middle = self.literals.len() as u32;
        self.literals.extend_from_slice(effects);
        let end = self.literals.len() as u32;
        self.blocks.push(Block { role, alive: true, owner, cost, start, middle, end });
    }

    pub fn goal(&self) -> &Block {
        self.blocks.last().expect("there is a goal")
    }

    #[inline]
    pub fn conditions(&self, block: &Block) -> &[Literal] {
        &self.literals[block.start as usize..block.middle as usize]
    }

    #[inline]
    pub fn effects(&self, block: &Block) -> &[Literal] {
        &self.literals[block.middle as usize..block.end as usize]
    }

    /// Each operator with its conditional effects, and every other block by itself.
    pub fn units(&self) -> impl Iterator<Item = &[Block]> {
        self.blocks.chunk_by(|_, next| next.role == Role::Effect)
    }

    /// The conditional effects of the block at `index`.
    #[inline]
    pub fn children(&self, index: usize) -> Range<usize> {
        let following = self.blocks[index + 1..].iter();
        index + 1..index + 1 + following.take_while(|block| block.role == Role::Effect).count()
    }

    /// Replaces a block's literals by no more than it has.
    #[inline]
    pub fn rewrite(&mut self, index: usize, conditions: &[Literal], effects: &[Literal]) {
        let block = &mut self.blocks[index];
        block.middle = block.start + conditions.len() as u32;
        block.end = block.middle + effects.len() as u32;
        self.literals[block.start as usize..block.middle as usize].copy_from_slice(conditions);
        self.literals[block.middle as usize..block.end as usize].copy_from_slice(effects);
    }
}

impl Block {
    /// Its size without its literals.
    pub const WORDS: usize = size_of::<Self>() / size_of::<Literal>();

    /// The work of one pass over it.
    #[inline]
    pub fn work(&self) -> Work {
        10 + 4 * Work::from(self.end - self.start)
    }
}
