//! Following a policy's execution.
//!
//! A step is taken to have had its likeliest outcome. Each observation before the next step may
//! revise that, to the likeliest outcome that fits all that has been seen.

use rustc_hash::FxHashMap;
use shakey_budget::{MILLISECOND, Work};
use shakey_pddl::Step;
use shakey_validate::policy::{self as lifted, Guarantee, Literal, Rule};

use super::world::Atom;
use super::{Advice, Observation, Standing, World};
use crate::{Budget, Error, Report, Source, Stop};

/// For finding out whether the policy survives a surprise.
const REVIEW: Work = 50 * MILLISECOND;

/// What a [`Monitor`](super::Monitor) keeps for a task with uncertain outcomes.
#[derive(Default)]
pub(super) struct Follower {
    rules: Vec<Rule>,
    /// Whether it has been given a policy, or asked for advice.
    has_begun: bool,
    /// What has happened that the policy was not made for.
    surprise: Option<&'static str>,
    last: Outcomes,
}

/// What the last step may have done.
#[derive(Default)]
struct Outcomes {
    /// The values that each gives to the atoms that it changes. The likeliest is first.
    changes: Vec<FxHashMap<Atom, bool>>,
    /// Whether there are too many to list, so that `changes` only shows the extremes.
    is_abridged: bool,
    /// The old value of every atom that one of them changes.
    before: FxHashMap<Atom, bool>,
    /// Those of them that have been observed since.
    seen: FxHashMap<Atom, bool>,
}

impl Follower {
    pub fn follow(
        &mut self,
        file: Source,
        world: &World,
        budget: &mut Budget,
    ) -> Result<Report, Error> {
        let file = world.base().read_policy(file, budget)?;
        (self.rules, self.has_begun, self.surprise) = (file.rules, true, None);
        Ok(file.report)
    }

    pub fn done(&mut self, step: &Step, world: &mut World) -> Result<(), Error> {
        let budget = &mut Budget::default();
        let branches = lifted::branches(&world.current_model(), step, budget)?;
        let branches = branches.map_err(|cause| world.rejection(step, cause))?;
        if self.rule(world, budget)?.is_none_or(|rule| self.rules[rule].step != *step) {
            self.surprised("a step was not the policy's");
        }
        let is_abridged = branches[0].probability.is_none();
        let change =
            |Literal { predicate, arguments, positive }| ((predicate, arguments), positive);
        let changes = branches.into_iter().map(|it| it.changes.into_iter().map(change).collect());
        let changes: Vec<FxHashMap<_, _>> = changes.collect();
        let before = changes.iter().flatten().map(|(atom, new)| (atom.clone(), !new)).collect();
        self.last = Outcomes { changes, is_abridged, before, seen: FxHashMap::default() };
        self.last.settle(world);
        Ok(())
    }

    pub fn observe(&mut self, observation: &Observation, world: &mut World) -> Result<(), Error> {
        let (atoms, functions) = world.absorb(observation)?;
        for (facts, value) in [(&observation.true_facts, true), (&observation.false_facts, false)] {
            for fact in facts {
                let atom = world.basic_atom(fact)?;
                self.last
                    .seen
                    .extend(self.last.before.contains_key(&atom).then_some((atom, value)));
            }
        }
        let is_explained = self.last.settle(world)
            && atoms.iter().all(|atom| self.last.before.contains_key(atom))
            && functions.len() + observation.objects.len() == 0;
        if !is_explained {
            self.surprised("no outcome explains what was seen");
        }
        Ok(())
    }

    pub fn surprised(&mut self, by: &'static str) {
        self.surprise.get_or_insert(by);
    }

    /// The advice has one step, since the next depends on its outcome.
    pub fn advise(&mut self, world: &mut World, budget: &mut Budget) -> Result<Advice, Error> {
        let is_first = !std::mem::replace(&mut self.has_begun, true);
        if world.is_goal(budget)? {
            return Ok(advice(Standing::GoalReached, Vec::new(), "the goal holds".into()));
        }
        if self.surprise.is_some() {
            let checked = lifted::check(&world.current_model(), &self.rules, REVIEW, budget)?;
            self.surprise = self.surprise.filter(|_| checked.guarantee == Guarantee::Partial);
        }
        let why = match (self.surprise, self.rule(world, budget)?) {
            (Some(surprise), _) => surprise,
            (None, None) => "no rule matches",
            (None, Some(rule)) if applies(&self.rules[rule].step, world, budget)? => {
                let plan = vec![world.text(&self.rules[rule].step)];
                return Ok(advice(Standing::OnTrack, plan, format!("rule {} matches", rule + 1)));
            }
            (None, Some(_)) => "the policy's step does not apply",
        };
        let problem = world.problem();
        let Some(policy) = problem.best_policy(budget, &mut |_, _| {})? else {
            return Ok(advice(Standing::Unsolvable, Vec::new(), "no run reaches the goal".into()));
        };
        (self.rules, self.surprise) = (problem.resolve(&policy)?, None);
        let rule = self.rule(world, budget)?.expect("a policy has a rule for its start");
        let (standing, which) = match is_first {
            true => (Standing::OnTrack, "the first policy".into()),
            false => (Standing::Replanned, format!("{why}; the new policy")),
        };
        let promise = match (policy.guarantee, policy.goal_probability) {
            (crate::Guarantee::Partial, Some(chance)) => format!("has a chance of {chance}"),
            (guarantee, _) => format!("is {}", guarantee.name()),
        };
        Ok(advice(standing, vec![policy.rules[rule].step.clone()], format!("{which} {promise}")))
    }

    /// The first rule that matches.
    fn rule(&self, world: &mut World, budget: &mut Budget) -> Result<Option<usize>, Stop> {
        world.walk(|walker| {
            'rules: for (index, rule) in self.rules.iter().enumerate() {
                for Literal { predicate, arguments, positive } in &rule.when {
                    if walker.holds(*predicate, arguments, budget)? != *positive {
                        continue 'rules;
                    }
                }
                return Ok(Some(index));
            }
            Ok(None)
        })
    }
}

impl Outcomes {
    /// Puts into `world` the outcome that best fits what has been seen. Returns whether it fits all.
    fn settle(&self, world: &mut World) -> bool {
        let after = |changes: &FxHashMap<_, _>, atom: &Atom| {
            *changes.get(atom).unwrap_or(&self.before[atom])
        };
        let misfits = |changes: &&FxHashMap<_, _>| {
            self.seen.iter().filter(|&(atom, &value)| after(changes, atom) != value).count()
        };
        // An extreme says nothing of the choices that were not observed.
        let listed = if self.is_abridged { &self.changes[..1] } else { &self.changes[..] };
        let Some(best) = listed.iter().min_by_key(misfits) else { return true };
        for atom in self.before.keys().filter(|atom| !self.seen.contains_key(atom)) {
            world.walk(|walker| walker.set(atom.0, &atom.1, after(best, atom)));
        }
        let is_possible =
            |(atom, &value): (_, &bool)| self.changes.iter().any(|it| after(it, atom) == value);
        if self.is_abridged { self.seen.iter().all(is_possible) } else { misfits(&best) == 0 }
    }
}

fn applies(step: &Step, world: &mut World, budget: &mut Budget) -> Result<bool, Stop> {
    world.walk(|walker| walker.applies(step, budget))
}

fn advice(standing: Standing, plan: Vec<String>, reason: String) -> Advice {
    Advice { standing, plan, reason, fault: None }
}
