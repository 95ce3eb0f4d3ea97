//! Novelty: whether a state has a fact, or a pair of facts, that no earlier state of its
//! partition had (Lipovetzky and Geffner 2012, 2017).
//!
//! A fluent counts as a variable whose values are ranges, which grow with their distance from
//! where it starts (Teichteil-Königsbuch, Ramírez and Lipovetzky 2020).

use rustc_hash::FxHashMap;
use shakey_budget::Work;
use shakey_task::{FactId, FactReader, FluentId, Registers, Space, State, approximate, set_bits};

use crate::bits::put;

/// The size of the smallest new tuple.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Width {
    One,
    Two,
    NotNovel,
}

/// Pairs are tracked only if a partition's first state touches no more words than this.
const MAX_WORDS_PER_STATE: usize = 1 << 15;

/// With this many words in the tables, everything is forgotten. That only reorders the search.
const MAX_WORDS: usize = 1 << 24;

/// The ranges of one fluent: half for each side.
const RANGES: usize = 64;

const IGNORED: u32 = u32::MAX;

/// The tuples seen so far in each partition.
pub struct Novelty {
    reader: FactReader,
    /// Each atom's bit in a row. Values that stand for no atom have none.
    columns: Vec<u32>,
    registers: Registers,
    /// For each fluent, its value at the start, the inverse of its smallest step, and its first bit.
    fluents: Vec<(f64, f64, u32)>,
    row_width: usize,
    atom_count: usize,
    tracks_pairs: bool,
    /// Where each partition starts in `words`: its row of seen atoms, then the place of each
    /// atom's row of partners.
    partitions: FxHashMap<u64, usize>,
    words: Vec<u64>,
    atoms: Vec<u32>,
    row: Vec<u64>,
}

impl Novelty {
    /// `start` shows how many atoms a typical state has.
    pub fn new(space: &Space, start: &State) -> Self {
        let variables = &space.task.variables;
        let is_atom = |fact| variables.family(fact).is_some() && !variables.is_derived(fact);
        let mut columns = vec![IGNORED; variables.fact_count()];
        let mut atom_count = 0;
        for fact in (0..columns.len()).filter(|&fact| is_atom(FactId::new(fact))) {
            columns[fact] = atom_count as u32;
            atom_count += 1;
        }
        let (numeric, registers) = (&space.task.numeric, space.layout.registers().clone());
        let mut steps = vec![f64::INFINITY; numeric.initial.len()];
        for update in numeric.updates.items() {
            let step = numeric.amount(update).as_constant().map(|step| approximate(step).abs());
            let least = &mut steps[update.fluent.index()];
            *least = least.min(step.filter(|&step| step > 0.0).unwrap_or(1.0));
        }
        let fluent = |(id, step): (usize, &f64)| {
            (
                registers.approximate(start, FluentId::new(id)),
                step.recip(),
                (atom_count + id * RANGES) as u32,
            )
        };
        let fluents: Vec<_> = steps.iter().enumerate().map(fluent).collect();
        atom_count += RANGES * fluents.len();
        let reader = space.layout.reader(variables, is_atom);
        let (row_width, mut typical) = (usize::div_ceil(atom_count, 64), fluents.len());
        reader.for_each(start, |_| typical += 1);
        let typical = usize::max(typical, variables.len() / 4);
        Self {
            reader,
            columns,
            registers,
            fluents,
            row_width,
            atom_count,
            tracks_pairs: typical * row_width + atom_count <= MAX_WORDS_PER_STATE,
            partitions: FxHashMap::default(),
            words: Vec::new(),
            atoms: Vec::new(),
            row: vec![0; row_width],
        }
    }

    /// Judges `state` and remembers its tuples.
    ///
    /// If a state of the same partition differs from it only in `changed`, passing those facts
    /// saves time.
    pub fn visit(
        &mut self,
        state: &State,
        partition: u64,
        changed: Option<&[FactId]>,
        work: &mut Work,
    ) -> Width {
        let start = self.partition(partition, work);
        let column =
            |fact: FactId| Some(self.columns[fact.index()]).filter(|&atom| atom != IGNORED);
        let changed = changed.filter(|_| self.fluents.is_empty());
        self.atoms.clear();
        for (id, &(start, scale, first)) in self.fluents.iter().enumerate() {
            let steps = (self.registers.approximate(state, FluentId::new(id)) - start) * scale;
            self.atoms.push(first + range(steps));
        }
        if self.tracks_pairs || changed.is_none() {
            self.reader.for_each(state, |fact| self.atoms.extend(column(fact)));
            self.row.fill(0);
            self.atoms.iter().for_each(|&atom| self.row[atom as usize / 64] |= 1 << (atom % 64));
            *work += 2 * self.atoms.len() as Work;
        }
        if let Some(changed) = changed {
            self.atoms.clear();
            self.atoms.extend(changed.iter().filter_map(|&fact| column(fact)));
        }
        let mut width = Width::NotNovel;
        for index in 0..self.atoms.len() {
            let atom = self.atoms[index] as usize;
            if !put(&mut self.words[start..], atom) {
                width = Width::One;
            }
            if self.tracks_pairs && self.add_partners(start, atom, changed.is_some()) {
                width = width.min(Width::Two);
            }
        }
        *work += (10
            + self.atoms.len() * (2 + usize::from(self.tracks_pairs) * (8 + self.row_width / 2)))
            as Work;
        width
    }

    fn partition(&mut self, partition: u64, work: &mut Work) -> usize {
        if self.words.len() > MAX_WORDS {
            self.partitions.clear();
            self.words.clear();
        }
        *self.partitions.entry(partition).or_insert_with(|| {
            let (start, places) =
                (self.words.len(), usize::from(self.tracks_pairs) * self.atom_count);
            self.words.resize(start + self.row_width + places, 0);
            *work += (self.row_width + places) as Work;
            start
        })
    }

    /// Pairs `atom` with every atom of the state, and says whether any pair is new. With
    /// `mirror`, the partners learn of it too, since their own rows will not be visited.
    fn add_partners(&mut self, partition: usize, atom: usize, mirror: bool) -> bool {
        let place = self.partners(partition, atom);
        let known = &mut self.words[place..][..self.row_width];
        if known.iter().zip(&self.row).fold(0, |new, (known, present)| new | present & !known) == 0
        {
            return false;
        }
        for word in 0..self.row_width {
            let new = self.row[word] & !self.words[place + word];
            self.words[place + word] |= new;
            for bit in set_bits(if mirror { new } else { 0 }) {
                let partner = self.partners(partition, word * 64 + bit);
                put(&mut self.words[partner..], atom);
            }
        }
        true
    }

    #[inline]
    fn partners(&mut self, partition: usize, atom: usize) -> usize {
        let slot = partition + self.row_width + atom;
        if self.words[slot] == 0 {
            self.words[slot] = self.words.len() as u64;
            self.words.resize(self.words.len() + self.row_width, 0);
        }
        self.words[slot] as usize
    }
}

/// The range that lies this many steps from the start. Up to 8, each step has its own; from there
/// on, every doubling adds four.
fn range(steps: f64) -> u32 {
    let whole = steps.abs().ceil() as u32;
    let shift = (whole | 4).ilog2() - 2;
    let half = RANGES as u32 / 2;
    (4 * shift + (whole >> shift)).min(half - 1) + if steps < 0.0 { half } else { 0 }
}
