//! Colour refinement: gives facts different colours when the rules tell them apart.
//!
//! Only facts have colours; a rule is seen through a hash of its facts' colours. Each round visits
//! just the rules of the facts that changed colour. No step looks at a fact's number, so symmetric
//! choices lead to symmetric colourings.

use fixedbitset::FixedBitSet;
use shakey_budget::{Budget, Stop, Work};
use shakey_task::FactId;

use super::structure::{Structure, scramble};

/// A hash of the course of a refinement. Symmetric refinements have equal traces.
pub(super) type Trace = u64;

#[derive(Clone)]
pub(super) struct Colouring<'a> {
    structure: &'a Structure,
    colours: Vec<u32>,
    /// The number of facts of each colour.
    sizes: Vec<u32>,
    /// Each change of colour, with the colour before.
    trail: Vec<(FactId, u32)>,
    /// The rules of this round, and what they say about each fact: zero if nothing.
    rules: Vec<u32>,
    signatures: Vec<u64>,
    seen: FixedBitSet,
}

/// A fact's colour and signature, and the fact.
type Entry = (u32, u64, FactId);

impl<'a> Colouring<'a> {
    /// The coarsest stable colouring.
    pub(super) fn new(structure: &'a Structure, budget: &mut Budget) -> Result<Self, Stop> {
        let facts = structure.fact_count();
        let mut colouring = Self {
            structure,
            colours: vec![0; facts],
            sizes: vec![facts as u32],
            trail: Vec::new(),
            rules: structure.rules().collect(),
            signatures: vec![0; facts],
            seen: FixedBitSet::new(),
        };
        colouring.round(budget)?;
        colouring.refine(0, budget)?;
        colouring.trail.clear();
        Ok(colouring)
    }

    pub(super) fn colour(&self, fact: FactId) -> u32 {
        self.colours[fact.index()]
    }

    /// Whether no other fact has the colour of `fact`.
    pub(super) fn is_alone(&self, fact: FactId) -> bool {
        self.sizes[self.colour(fact) as usize] == 1
    }

    /// Gives `fact`, which is not alone, a colour of its own, and refines.
    pub(super) fn single_out(&mut self, fact: FactId, budget: &mut Budget) -> Result<Trace, Stop> {
        let mark = self.mark();
        self.split_off([fact].into_iter());
        self.refine(mark, budget)
    }

    /// Names the present colouring, for [`Self::undo`] and [`Self::changed`].
    pub(super) fn mark(&self) -> usize {
        self.trail.len()
    }

    /// The facts that changed colour since `mark`, some more than once.
    pub(super) fn changed(&self, mark: usize) -> impl Iterator<Item = FactId> {
        self.trail[mark..].iter().map(|&(fact, _)| fact)
    }

    pub(super) fn undo(&mut self, mark: usize) {
        for (fact, old) in self.trail.drain(mark..).rev() {
            let new = std::mem::replace(&mut self.colours[fact.index()], old);
            self.sizes[old as usize] += 1;
            self.sizes[new as usize] -= 1;
            self.sizes.pop_if(|size| *size == 0);
        }
    }

    /// Spreads the changes since `mark` until the colouring is stable.
    fn refine(&mut self, mut mark: usize, budget: &mut Budget) -> Result<Trace, Stop> {
        let mut trace = 0;
        while mark < self.mark() && self.sizes.len() < self.colours.len() {
            let changed = self.trail[mark..].iter().map(|&(fact, _)| fact);
            self.structure.users(changed, &mut self.seen, &mut self.rules);
            mark = self.mark();
            trace = scramble(trace ^ self.round(budget)?);
        }
        Ok(trace)
    }

    /// Splits the colours by what `self.rules` say about their facts.
    fn round(&mut self, budget: &mut Budget) -> Result<Trace, Stop> {
        let Self { structure, colours, signatures, .. } = self;
        let mut entries: Vec<Entry> = Vec::new();
        for &rule in &self.rules {
            budget.tick(structure.work(rule))?;
            structure.describe(rule, colours, |fact, view| {
                if signatures[fact] == 0 {
                    entries.push((colours[fact], 0, FactId::new(fact)));
                }
                signatures[fact] = (signatures[fact] | 1).wrapping_add(view << 1);
            });
        }
        let mut trace: Trace = 0;
        for (_, signature, fact) in &mut entries {
            *signature = std::mem::take(&mut signatures[fact.index()]);
            trace = trace.wrapping_add(*signature);
        }
        budget.tick(100 + 15 * entries.len() as Work)?;
        entries.retain(|&(_, _, fact)| !self.is_alone(fact));
        entries.sort_unstable_by_key(|&(colour, signature, _)| (colour, signature));
        entries.chunk_by(|a, b| a.0 == b.0).for_each(|entries| self.split(entries));
        Ok(trace)
    }

    /// Splits one colour. It stays with the facts that have no entry, or else the largest group.
    fn split(&mut self, entries: &[Entry]) {
        let groups = entries.chunk_by(|a, b| a.1 == b.1);
        let is_whole = entries.len() == self.sizes[entries[0].0 as usize] as usize;
        let largest = groups.clone().max_by_key(|group| group.len()).filter(|_| is_whole);
        for group in groups.filter(|group| largest.is_none_or(|kept| kept[0].1 != group[0].1)) {
            self.split_off(group.iter().map(|&(_, _, fact)| fact));
        }
    }

    fn split_off(&mut self, facts: impl ExactSizeIterator<Item = FactId>) {
        let new = self.sizes.len() as u32;
        self.sizes.push(facts.len() as u32);
        for fact in facts {
            let old = std::mem::replace(&mut self.colours[fact.index()], new);
            self.sizes[old as usize] -= 1;
            self.trail.push((fact, old));
        }
    }
}
