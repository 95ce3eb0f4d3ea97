//! Where each variable lies in a state's words.

use std::cmp::Reverse;

use index_vec::IndexVec;

use shakey_budget::{Budget, Stop};

use crate::{FactId, Registers, Task, VarId, Variables};

/// The packing of a state into `u64` words: first the stored words, then the derived ones.
///
/// With fluents, the stored words end in their registers and one that marks an overflow.
#[derive(Clone, Debug)]
pub struct Layout {
    fields: IndexVec<VarId, Field>,
    bits: IndexVec<FactId, Bits>,
    registers: Registers,
    stored: usize,
    width: usize,
}

/// The place of one variable.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Field {
    word: u32,
    shift: u32,
    mask: u32,
    first_fact: u32,
}

impl Field {
    #[inline]
    pub(crate) fn value(self, words: &[u64]) -> u32 {
        (words[self.word as usize] >> self.shift) as u32 & self.mask
    }

    #[inline]
    fn fact(self, words: &[u64]) -> FactId {
        FactId::from_raw(self.first_fact + self.value(words))
    }
}

/// One or more facts of a single word.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Bits {
    pub(crate) word: u32,
    pub(crate) mask: u64,
    pub(crate) value: u64,
}

impl Bits {
    #[inline]
    fn hold(self, words: &[u64]) -> bool {
        words[self.word as usize] & self.mask == self.value
    }
}

impl Layout {
    pub(crate) fn new(task: &Task, budget: &mut Budget) -> Result<Self, Stop> {
        let variables = &task.variables;
        let mut fields = IndexVec::from_vec(vec![Field::default(); variables.len()]);
        let (derived, stored): (Vec<_>, Vec<_>) =
            variables.ids().partition(|&var| variables.layer(var).is_some());
        let registers =
            Registers::new(&task.numeric, pack(variables, stored, 0, &mut fields), budget)?;
        let stored = (registers.end + usize::from(!task.numeric.is_empty())).max(1);
        let width = pack(variables, derived, stored, &mut fields);
        let bits = (0..variables.fact_count()).map(FactId::new).map(|fact| {
            let Field { word, shift, mask, .. } = fields[variables.var(fact)];
            let value = u64::from(variables.value(fact));
            Bits { word, mask: u64::from(mask) << shift, value: value << shift }
        });
        Ok(Self { bits: bits.collect(), fields, registers, stored, width })
    }

    #[inline]
    pub fn registers(&self) -> &Registers {
        &self.registers
    }

    /// The number of words that identify a state.
    #[inline]
    pub fn stored_width(&self) -> usize {
        self.stored
    }

    /// The number of words with the derived variables.
    #[inline]
    pub fn width(&self) -> usize {
        self.width
    }

    #[inline]
    pub fn holds(&self, words: &[u64], fact: FactId) -> bool {
        self.bits[fact].hold(words)
    }

    #[inline]
    pub fn all_hold(&self, words: &[u64], facts: &[FactId]) -> bool {
        facts.iter().all(|&fact| self.holds(words, fact))
    }

    #[inline]
    pub fn value(&self, words: &[u64], var: VarId) -> u32 {
        self.fields[var].value(words)
    }

    /// The fact of `var` that holds.
    #[inline]
    pub fn fact(&self, words: &[u64], var: VarId) -> FactId {
        self.fields[var].fact(words)
    }

    #[inline]
    pub fn set(&self, words: &mut [u64], fact: FactId) {
        let Bits { word, mask, value } = self.bits[fact];
        let word = &mut words[word as usize];
        *word = *word & !mask | value;
    }

    /// Compiles facts of different variables for testing word by word. After an overflow they
    /// never hold.
    pub fn conjunction(&self, facts: &[FactId]) -> Conjunction {
        let mut tests = Vec::new();
        self.merge(facts.iter().copied(), &mut tests);
        if !self.registers.is_empty() {
            tests.push(Bits { word: self.registers.end as u32, mask: 1, value: 0 });
        }
        Conjunction(tests)
    }

    /// Prepares to list those true facts of a state that are `wanted`.
    pub fn reader(&self, variables: &Variables, wanted: impl Fn(FactId) -> bool) -> FactReader {
        let mut reader = FactReader {
            fields: Vec::new(),
            flags: vec![[0; 2]; self.width],
            flag_facts: vec![0; self.width * 64],
        };
        for (var, &field) in self.fields.iter_enumerated() {
            if variables.facts(var).len() == 2 {
                reader.flag_facts[(field.word * 64 + field.shift) as usize] = field.first_fact;
                for (mask, fact) in
                    reader.flags[field.word as usize].iter_mut().zip(variables.facts(var))
                {
                    *mask |= u64::from(wanted(fact)) << field.shift;
                }
            } else if variables.facts(var).any(&wanted) {
                reader.fields.push(field);
            }
        }
        reader
    }

    pub(crate) fn field(&self, var: VarId) -> Field {
        self.fields[var]
    }

    /// Replaces `tests` by one test for each word that `facts` touch.
    pub(crate) fn merge(&self, facts: impl Iterator<Item = FactId>, tests: &mut Vec<Bits>) {
        tests.clear();
        tests.extend(facts.map(|fact| self.bits[fact]));
        tests.sort_unstable_by_key(|bits| bits.word);
        tests.dedup_by(|next, kept| {
            let same_word = next.word == kept.word;
            if same_word {
                kept.mask |= next.mask;
                kept.value |= next.value;
            }
            same_word
        });
    }
}

/// Places `vars` from word `first` on, widest first into the fullest word that has room. Returns
/// the first word left unused.
fn pack(
    variables: &Variables,
    mut vars: Vec<VarId>,
    first: usize,
    fields: &mut IndexVec<VarId, Field>,
) -> usize {
    let width = |var| variables.facts(var).len().next_power_of_two().ilog2().max(1);
    vars.sort_by_key(|&var| Reverse(width(var)));
    let mut words_with_room: [Vec<u32>; 64] = std::array::from_fn(|_| Vec::new());
    let mut end = first as u32;
    for var in vars {
        let bits = width(var);
        let started =
            (bits..64).find_map(|room| Some((words_with_room[room as usize].pop()?, room)));
        let (word, room) = started.unwrap_or_else(|| {
            end += 1;
            (end - 1, 64)
        });
        words_with_room[(room - bits) as usize].push(word);
        let first_fact = variables.fact(var, 0).raw();
        fields[var] = Field { word, shift: 64 - room, mask: u32::MAX >> (32 - bits), first_fact };
    }
    end as usize
}

/// Facts compiled by [`Layout::conjunction`].
#[derive(Clone, Debug)]
pub struct Conjunction(Vec<Bits>);

impl Conjunction {
    #[inline]
    pub fn holds(&self, words: &[u64]) -> bool {
        self.0.iter().all(|bits| bits.hold(words))
    }
}

/// Lists true facts in time that does not grow with the unwanted values of two-valued variables.
///
/// A variable with more values is listed whenever any of its facts is wanted.
#[derive(Clone, Debug)]
pub struct FactReader {
    fields: Vec<Field>,
    /// For each word, the two-valued variables wanted at 0, and those wanted at 1.
    flags: Vec<[u64; 2]>,
    flag_facts: Vec<u32>,
}

impl FactReader {
    #[inline]
    pub fn for_each(&self, words: &[u64], mut visit: impl FnMut(FactId)) {
        for field in &self.fields {
            visit(field.fact(words));
        }
        let facts = self.flag_facts.as_chunks::<64>().0;
        for ((&word, [zeros, ones]), facts) in words.iter().zip(&self.flags).zip(facts) {
            for bit in set_bits(!word & zeros | word & ones) {
                visit(FactId::from_raw(facts[bit] + (word >> bit & 1) as u32));
            }
        }
    }
}

/// The positions of the ones in `word`, lowest first.
#[inline]
pub fn set_bits(mut word: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}
