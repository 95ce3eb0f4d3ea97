//! A task as a set of rules over facts, with nothing that depends on names or order.
//!
//! Operators, axioms, variables and goals are all rules. A permutation of the facts that maps
//! each rule to a rule is a symmetry. The axioms' layers are left out, because every valid
//! layering derives the same facts.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use shakey_budget::{Budget, Stop, Work};
use shakey_task::{Conditional, Cost, FactId, Lists, OpId, Space, Task};

/// A rule is a multiset of parts. A part has a kind, facts that it reads and facts that it writes.
pub(super) struct Structure {
    /// Where the parts of each rule begin, and where the last ends.
    starts: Vec<u32>,
    kinds: Vec<Kind>,
    /// The terms of each part, in ascending order.
    terms: Lists<Term>,
    /// The rules that mention each fact.
    users: Lists<u32>,
    /// The facts that some operator may set.
    pub(super) produced: FixedBitSet,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Variable,
    DerivedVariable,
    MutexGroup,
    Goal,
    Axiom,
    Operator(Cost),
    /// A conditional effect, which overrides those of lower rank.
    Effect(u32),
    Surcharge(Cost),
}

impl Kind {
    fn code(self) -> u64 {
        match self {
            Self::Variable => 0,
            Self::DerivedVariable => 1,
            Self::MutexGroup => 2,
            Self::Goal => 3,
            Self::Axiom => 4,
            Self::Operator(cost) => 5 + 8 * u64::from(cost),
            Self::Effect(rank) => 6 + 8 * u64::from(rank),
            Self::Surcharge(cost) => 7 + 8 * u64::from(cost),
        }
    }
}

/// A fact in a part, with the top bit set if it is written.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Term(u32);

impl Term {
    const WRITTEN: u32 = 1 << 31;

    fn fact(self) -> usize {
        (self.0 & !Self::WRITTEN) as usize
    }

    fn is_written(self) -> bool {
        self.0 >= Self::WRITTEN
    }

    #[inline]
    fn renamed(self, names: &[u32]) -> Self {
        Self(self.0 & Self::WRITTEN | names[self.fact()])
    }
}

/// A random function, so that sums of its values tell multisets apart.
#[inline]
pub(super) fn scramble(value: u64) -> u64 {
    fastrand::Rng::with_seed(value.wrapping_mul(0x9e37_79b9_7f4a_7c15)).u64(..)
}

impl Structure {
    pub(super) fn new(space: &Space, goal: &[FactId], budget: &mut Budget) -> Result<Self, Stop> {
        let Task { variables, axioms, mutex_groups, .. } = space.task;
        let mut this = Self {
            starts: Vec::new(),
            kinds: Vec::new(),
            terms: Lists::default(),
            users: Lists::default(),
            produced: FixedBitSet::with_capacity(variables.fact_count()),
        };
        for var in variables.ids() {
            let facts: Vec<_> = variables.facts(var).collect();
            match variables.layer(var) {
                None => this.push_rule(Kind::Variable, &facts, &[]),
                Some(_) => this.push_rule(Kind::DerivedVariable, &facts[..1], &facts[1..]),
            }
        }
        for group in mutex_groups.iter() {
            let mut group = group.to_vec();
            group.sort_unstable();
            this.push_rule(Kind::MutexGroup, &group, &[]);
        }
        goal.iter().for_each(|&fact| this.push_rule(Kind::Goal, &[fact], &[]));
        for (&head, body) in axioms.heads.iter().zip(axioms.bodies.iter()) {
            this.push_rule(Kind::Axiom, body, &[head]);
        }
        for &op in &space.ops {
            this.push_operator(space.task, op, budget)?;
        }
        this.starts.push(this.kinds.len() as u32);
        budget.tick(this.terms.items().len() as Work * 5)?;
        let uses = this
            .rules()
            .flat_map(|rule| this.terms_of(rule).iter().map(move |term| (term.fact(), rule)));
        this.users = Lists::grouped(variables.fact_count(), uses);
        Ok(this)
    }

    fn push_operator(&mut self, task: &Task, op: OpId, budget: &mut Budget) -> Result<(), Stop> {
        let operators = &task.operators;
        let (kind, effects) = (Kind::Operator(operators.costs[op]), &operators.effects[op]);
        self.push_rule(kind, &operators.preconditions[op], effects);
        effects.iter().for_each(|fact| self.produced.insert(fact.index()));
        for (effect, rank) in ranked(task, &operators.conditional[op], budget)? {
            self.push_part(Kind::Effect(rank), operators.condition(&effect), &[effect.then]);
            self.produced.insert(effect.then.index());
        }
        for surcharge in &operators.surcharges[op] {
            self.push_part(Kind::Surcharge(surcharge.then), operators.condition(surcharge), &[]);
        }
        budget.tick(20)
    }

    /// Begins a rule with its first part.
    fn push_rule(&mut self, kind: Kind, read: &[FactId], written: &[FactId]) {
        self.starts.push(self.kinds.len() as u32);
        self.push_part(kind, read, written);
    }

    fn push_part(&mut self, kind: Kind, read: &[FactId], written: &[FactId]) {
        let written = written.iter().map(|fact| Term(fact.raw() | Term::WRITTEN));
        self.terms.push(read.iter().map(|fact| Term(fact.raw())).chain(written));
        self.kinds.push(kind);
    }

    pub(super) fn fact_count(&self) -> usize {
        self.users.len()
    }

    pub(super) fn rules(&self) -> Range<u32> {
        0..self.starts.len() as u32 - 1
    }

    /// Replaces `rules` by those that mention any of `facts`. `seen` starts and ends clear.
    pub(super) fn users(
        &self,
        facts: impl Iterator<Item = FactId>,
        seen: &mut FixedBitSet,
        rules: &mut Vec<u32>,
    ) {
        seen.grow(self.rules().len());
        rules.clear();
        for fact in facts {
            rules.extend(self.users[fact].iter().filter(|&&rule| !seen.put(rule as usize)));
        }
        rules.iter().for_each(|&rule| seen.remove(rule as usize));
    }

    /// Tells each fact of `rule` what the rule looks like from its place, given the `colours`.
    #[inline]
    pub(super) fn describe(&self, rule: u32, colours: &[u32], mut tell: impl FnMut(usize, u64)) {
        let (whole, parts) = (self.hash(rule, colours), self.parts(rule));
        let is_simple = parts.len() == 1;
        for part in parts {
            let read =
                if is_simple { whole } else { scramble(whole ^ self.hash_part(part, colours)) };
            let views = [read, scramble(read)];
            for term in &self.terms[part] {
                tell(term.fact(), views[usize::from(term.is_written())]);
            }
        }
    }

    /// The work of one pass over `rule`.
    #[inline]
    pub(super) fn work(&self, rule: u32) -> Work {
        (7 * self.parts(rule).len() + 2 * self.terms_of(rule).len()) as Work
    }

    #[inline]
    fn parts(&self, rule: u32) -> Range<usize> {
        self.starts[rule as usize] as usize..self.starts[rule as usize + 1] as usize
    }

    #[inline]
    fn terms_of(&self, rule: u32) -> &[Term] {
        let parts = self.parts(rule);
        let (first, last) = (self.terms.range(parts.start), self.terms.range(parts.end - 1));
        &self.terms.items()[first.start..last.end]
    }

    /// A hash of `rule` with its facts replaced by `names`.
    #[inline]
    fn hash(&self, rule: u32, names: &[u32]) -> u64 {
        self.parts(rule).map(|part| self.hash_part(part, names)).fold(0, u64::wrapping_add)
    }

    #[inline]
    fn hash_part(&self, part: usize, names: &[u32]) -> u64 {
        let terms = self.terms[part].iter().map(|term| scramble(term.renamed(names).0.into()));
        scramble(terms.fold(self.kinds[part].code(), u64::wrapping_add))
    }
}

/// Ranks each effect above the earlier ones that it may override. Of those that fire on one
/// variable, the highest then has the last one's value, so the ranks can stand for the order.
fn ranked(
    task: &Task,
    effects: &[Conditional<FactId>],
    budget: &mut Budget,
) -> Result<Vec<(Conditional<FactId>, u32)>, Stop> {
    let var = |fact| task.variables.var(fact);
    let clash = |a: FactId, b: FactId| a != b && var(a) == var(b);
    let mut ranked: Vec<_> = effects.iter().map(|&effect| (effect, 0)).collect();
    ranked.sort_by_key(|(effect, _)| var(effect.then));
    for group in ranked.chunk_by_mut(|a, b| var(a.0.then) == var(b.0.then)) {
        // Effects in a row with one value cannot override each other.
        let mut row = 0;
        for index in 0..group.len() {
            let effect = group[index].0;
            if effect.then != group[row].0.then {
                row = index;
            }
            budget.tick(30 + 10 * row as Work)?;
            let condition = task.operators.condition(&effect);
            let overridden = group[..row].iter().filter(|(earlier, _)| {
                let mut facts = task.operators.condition(earlier).iter();
                earlier.then != effect.then
                    && !facts.any(|&a| condition.iter().any(|&b| clash(a, b)))
            });
            group[index].1 = overridden.map(|(_, rank)| rank + 1).max().unwrap_or(0);
        }
    }
    Ok(ranked)
}

/// Decides whether permutations are symmetries. Hashes only suggest what to compare.
pub(super) struct Verifier<'a> {
    structure: &'a Structure,
    rules_by_hash: FxHashMap<u64, u32>,
    identity: Vec<u32>,
    images: Vec<u32>,
    seen: FixedBitSet,
    parts: [Vec<usize>; 2],
    terms: Vec<Term>,
}

impl<'a> Verifier<'a> {
    pub(super) fn new(structure: &'a Structure, budget: &mut Budget) -> Result<Self, Stop> {
        budget.tick(structure.rules().map(|rule| structure.work(rule)).sum())?;
        let identity: Vec<_> = (0..structure.fact_count() as u32).collect();
        let hashed = structure.rules().map(|rule| (structure.hash(rule, &identity), rule));
        Ok(Self {
            structure,
            rules_by_hash: hashed.collect(),
            images: identity.clone(),
            identity,
            seen: FixedBitSet::new(),
            parts: Default::default(),
            terms: Vec::new(),
        })
    }

    /// Whether the permutation that makes these moves, and no others, maps each rule to a rule.
    pub(super) fn accepts(
        &mut self,
        moves: &[(FactId, FactId)],
        budget: &mut Budget,
    ) -> Result<bool, Stop> {
        let mut rules = Vec::new();
        self.structure.users(moves.iter().map(|&(from, _)| from), &mut self.seen, &mut rules);
        let mut work = 5 * (moves.len() + rules.len()) as Work;
        moves.iter().for_each(|&(from, to)| self.images[from.index()] = to.raw());
        let is_symmetry = rules.into_iter().all(|rule| {
            work += 3 * self.structure.work(rule);
            let image = self.rules_by_hash.get(&self.structure.hash(rule, &self.images)).copied();
            image.is_some_and(|image| self.maps(rule, image))
        });
        moves.iter().for_each(|&(from, _)| self.images[from.index()] = from.raw());
        budget.tick(work).map(|()| is_symmetry)
    }

    fn maps(&mut self, rule: u32, image: u32) -> bool {
        let Self { structure, identity, images, parts: [sources, targets], terms, .. } = self;
        let line_up = |parts: &mut Vec<_>, rule, names: &[u32]| {
            parts.clear();
            parts.extend(structure.parts(rule));
            parts[1..].sort_by_cached_key(|&part| structure.hash_part(part, names));
        };
        line_up(sources, rule, images);
        line_up(targets, image, identity);
        sources.len() == targets.len()
            && sources.iter().zip(targets).all(|(&source, &mut target)| {
                terms.clear();
                terms.extend(structure.terms[source].iter().map(|term| term.renamed(images)));
                terms.sort_unstable();
                structure.kinds[source] == structure.kinds[target]
                    && terms[..] == structure.terms[target]
            })
    }
}
