//! Evaluates many partitionings at once: each abstract state has a row with one lane for each, so
//! an estimate is a sum of vectors and one maximum.

use shakey_budget::{Budget, Stop, Work};
use shakey_task::{Conjunction, Cost, Layout, State};

use super::abstraction::{Mapping, unpack};
use super::partitioning::{DEAD, Member, Partitioning};
use crate::{Estimate, Evaluator, Heuristic};

pub(super) const LANES: usize = 8;

type Row = [Cost; LANES];

/// The maximum over some saturated cost partitionings. Admissible.
pub struct Lookup<'a> {
    pub(super) layout: &'a Layout,
    pub(super) variables: usize,
    pub(super) goal: Conjunction,
    /// What any state but a goal costs at least.
    pub(super) cheapest: Cost,
    pub(super) tables: Tables,
}

#[derive(Default)]
pub(super) struct Tables {
    mappings: Vec<Mapping>,
    /// For each group of partitionings: the mappings it uses, and where their rows start.
    blocks: Vec<Vec<(u32, u32)>>,
    rows: Vec<Row>,
    work: Work,
}

impl Tables {
    pub(super) fn new(
        members: &[Member],
        partitionings: &[Partitioning],
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let mut all = Self::default();
        let mut numbers = vec![None; members.len()];
        for group in partitionings.chunks(LANES) {
            let (mut block, mut starts) = (Vec::new(), vec![None; members.len()]);
            for (lane, Partitioning(tables)) in group.iter().enumerate() {
                for (member, table) in tables {
                    let number = *numbers[*member].get_or_insert_with(|| {
                        let mapping = &members[*member].abstraction.mapping;
                        all.work += if matches!(mapping, Mapping::Projection(_)) { 3 } else { 25 };
                        all.mappings.push(mapping.clone());
                        all.mappings.len() as u32 - 1
                    });
                    let start =
                        *starts[*member].get_or_insert_with(|| {
                            block.push((number, all.rows.len() as u32));
                            all.rows.extend(table.iter().map(|&entry| {
                                if entry == DEAD { [DEAD; LANES] } else { [0; LANES] }
                            }));
                            all.rows.len() - table.len()
                        });
                    all.rows[start..]
                        .iter_mut()
                        .zip(table)
                        .for_each(|(row, &entry)| row[lane] = entry);
                    budget.tick(4 * table.len() as Work)?;
                }
            }
            all.work += 2 * block.len() as Work;
            all.blocks.push(block);
        }
        Ok(all)
    }
}

impl Heuristic for Lookup<'_> {
    fn is_admissible(&self) -> bool {
        true
    }

    fn evaluator(&self) -> Box<dyn Evaluator + '_> {
        Box::new(Reader { lookup: self, values: Vec::new(), states: Vec::new() })
    }
}

struct Reader<'a> {
    lookup: &'a Lookup<'a>,
    values: Vec<u32>,
    states: Vec<u32>,
}

impl Evaluator for Reader<'_> {
    fn estimate(&mut self, state: &State, work: &mut Work) -> Estimate {
        let Lookup { layout, variables, goal, cheapest, tables } = self.lookup;
        if goal.holds(state) {
            return Estimate::Finite(0);
        }
        if tables.blocks.is_empty() {
            return Estimate::Finite(*cheapest);
        }
        *work += *variables as Work + tables.work;
        unpack(layout, state, *variables, &mut self.values);
        self.states.clear();
        self.states.extend(tables.mappings.iter().map(|mapping| mapping.apply(&self.values)));
        highest_sum(tables, &self.states)
            .map_or(Estimate::DeadEnd, |sum| Estimate::Finite(sum.max(*cheapest)))
    }
}

/// The best partitioning's estimate, or `None` for a dead end. A row fills one AVX2 register, which
/// is used where the processor turns out to have it.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn highest_sum(tables: &Tables, states: &[u32]) -> Option<Cost> {
    let (mut best, mut highest_entry): (Row, Row) = Default::default();
    for block in &tables.blocks {
        let mut sums = Row::default();
        for &(mapping, start) in block {
            let row = &tables.rows[start as usize + states[mapping as usize] as usize];
            for lane in 0..LANES {
                // A sum that wraps is lower than it should be, and so still admissible.
                sums[lane] = sums[lane].wrapping_add(row[lane]);
                highest_entry[lane] = highest_entry[lane].max(row[lane]);
            }
        }
        best = std::array::from_fn(|lane| best[lane].max(sums[lane]));
    }
    best.into_iter().max().filter(|_| !highest_entry.contains(&DEAD))
}
