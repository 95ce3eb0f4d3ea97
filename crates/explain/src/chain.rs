//! Follows an unmet need back through the actions that could meet it, to where the fault lies.
//!
//! Any need on the way would unblock the rest, so the likeliest oversights are tried first, and
//! kept only if the relaxation shows that they help.

mod argument;

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use shakey_budget::{Budget, MILLISECOND, Stop};
use shakey_pddl::{Goal, Model, ObjectId, PredicateId, Span};

use crate::achievers::Achiever;
use crate::evaluator::Evaluator;
use crate::need::{Need, Needs, weight};
use crate::relaxation::Relaxation;
use crate::subset::minimal;

/// How many alternative remedies are looked for.
const MOST_REMEDIES: usize = 3;

/// Needs that together unblock a goal.
pub type Remedy = Vec<Need>;

/// How likely it is that the model's author overlooked a need, and then how complex the need is.
type Rank = (Likelihood, usize);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likelihood {
    Evident,
    Possible,
    Doubtful,
    Odd,
    /// The goal itself, which would then hold from the start.
    GivenAway,
}

/// The needs behind some first ones, in breadth-first order.
pub struct Chains<'a> {
    relaxation: &'a Relaxation<'a>,
    goal: &'a Goal,
    links: IndexMap<Need, Link>,
}

struct Link {
    /// The position of the need that this one stands in the way of, and the action or rule between
    /// them. The goal's own needs have none.
    parent: Option<(usize, Rc<Achiever>)>,
    span: Span,
    /// The actions and rules that come close to meeting this need.
    achievers: Vec<Rc<Achiever>>,
}

impl Link {
    fn new(parent: Option<(usize, Rc<Achiever>)>, span: Span) -> Self {
        Self { parent, span, achievers: Vec::new() }
    }

    fn closest(&self) -> Option<&Rc<Achiever>> {
        self.achievers.iter().min_by_key(|achiever| weight(&achiever.needs))
    }
}

impl Relaxation<'_> {
    /// What keeps `goal` out of reach; nothing if it may be within reach.
    pub fn unmet(&self, goal: &Goal, budget: &mut Budget) -> Result<Needs, Stop> {
        Evaluator::new(self, &goal.variables, budget).needs(&goal.condition, true)
    }
}

impl<'a> Chains<'a> {
    pub fn new(
        relaxation: &'a Relaxation,
        goal: &'a Goal,
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let first = relaxation.unmet(goal, budget)?.into_iter();
        let first = first.map(|(need, span)| (need, Link::new(None, span)));
        let mut links: IndexMap<_, _> = first.collect();
        budget.attempt(300 * MILLISECOND, |budget| {
            let mut next = 0;
            while let Some((need, _)) = links.get_index(next) {
                let achievers = relaxation.achievers(need, budget)?.into_iter().map(Rc::new);
                let achievers = achievers.collect_vec();
                for achiever in &achievers {
                    for (need, span) in &achiever.needs {
                        let link = Link::new(Some((next, achiever.clone())), *span);
                        links.entry(need.clone()).or_insert(link);
                    }
                }
                links[next].achievers = achievers;
                next += 1;
            }
            Ok(())
        })?;
        Ok(Self { relaxation, goal, links })
    }

    /// The needs of the goal itself.
    pub fn first(&self) -> impl Iterator<Item = &Need> {
        self.links.iter().take_while(|(_, link)| link.parent.is_none()).map(|(need, _)| need)
    }

    /// Leads the chains through actions that `remedy` unblocks. A shorter way that stays blocked
    /// would make a false argument.
    pub fn reroute(&mut self, remedy: &[Need], budget: &mut Budget) -> Result<(), Stop> {
        let changed = granted(self.relaxation.model, remedy);
        let after = Relaxation::new(&changed, budget)?;
        let mut reached: IndexSet<_> = (0..self.first().count()).collect();
        let mut next = 0;
        while let Some(&parent) = reached.get_index(next) {
            for achiever in self.links[parent].achievers.clone() {
                budget.tick(200 * achiever.needs.len() as u64)?;
                if !achiever.needs.iter().all(|(need, _)| need.may_be_met(&after)) {
                    continue;
                }
                for (need, span) in &achiever.needs {
                    let (index, _, link) =
                        self.links.get_full_mut(need).expect("a need has a link");
                    if reached.insert(index) {
                        (link.parent, link.span) = (Some((parent, achiever.clone())), *span);
                    }
                }
            }
            next += 1;
        }
        Ok(())
    }

    /// Sets of `allowed` needs that, met from the start, bring the goal within reach. The smallest
    /// and likeliest comes first.
    pub fn remedies(
        &self,
        allowed: impl Fn(&Need) -> bool,
        budget: &mut Budget,
    ) -> Result<Vec<Remedy>, Stop> {
        let (model, mut ranked) = (self.relaxation.model, Vec::new());
        for (need, link) in &self.links {
            if need.is_grantable(model) && allowed(need) {
                ranked.push((self.rank(need, link, budget)?, need));
            }
        }
        ranked.sort_by_key(|&(rank, _)| rank);
        let mut remedies = Vec::from_iter(self.remedy(&ranked, budget)?);
        budget.attempt(500 * MILLISECOND, |budget| {
            let kinds = |remedy: &Remedy| remedy.iter().map(Need::predicate).unique().count();
            if remedies.first().is_some_and(|first| kinds(first) > 1) {
                remedies.extend(self.uniform_remedy(&ranked, budget)?);
            }
            while let Some(last) = remedies.last().filter(|_| remedies.len() < MOST_REMEDIES) {
                ranked
                    .retain(|(rank, need)| rank.0 <= Likelihood::Possible && !last.contains(need));
                let Some(next) = self.remedy(&ranked, budget)? else { break };
                remedies.push(next);
            }
            Ok(())
        })?;
        Ok(remedies.into_iter().min_set_by_key(Vec::len))
    }

    /// A remedy with a single predicate. One slip, such as a lost effect, is likelier than several.
    fn uniform_remedy(
        &self,
        ranked: &[(Rank, &Need)],
        budget: &mut Budget,
    ) -> Result<Option<Remedy>, Stop> {
        let honest = ranked.iter().copied().filter(|(rank, _)| rank.0 < Likelihood::GivenAway);
        for predicate in honest.clone().map(|(_, need)| need.predicate()).unique() {
            let alike = honest.clone().filter(|(_, need)| need.predicate() == predicate);
            if let Some(remedy) = self.remedy(&alike.collect_vec(), budget)? {
                return Ok(Some(remedy));
            }
        }
        Ok(None)
    }

    fn remedy(
        &self,
        ranked: &[(Rank, &Need)],
        budget: &mut Budget,
    ) -> Result<Option<Remedy>, Stop> {
        let candidates: Vec<_> = ranked.iter().map(|&(_, need)| need.clone()).collect();
        let mut enough = |needs: &[Need]| {
            let changed = granted(self.relaxation.model, needs);
            Ok(Relaxation::new(&changed, budget)?.unmet(self.goal, budget)?.is_empty())
        };
        let has_remedy = !candidates.is_empty() && enough(&candidates)?;
        has_remedy.then(|| minimal(&candidates, &mut enough)).transpose()
    }

    fn rank(&self, need: &Need, link: &Link, budget: &mut Budget) -> Result<Rank, Stop> {
        use Likelihood::*;
        let (relaxation, model) = (self.relaxation, self.relaxation.model);
        let &Need::Literal(id, ref arguments, positive) = need else {
            let likelihood = match need {
                Need::Compare(it) if it.guards_division => Evident,
                Need::Compare(_) if link.parent.is_none() => GivenAway,
                // Comparisons of constants are often meant to fail, as a way to say what fits what.
                Need::Compare(it) if !it.reads().any(|(id, _)| model.functions[id].is_fluent) => {
                    Possible
                }
                _ => Evident,
            };
            return Ok((likelihood, 0));
        };
        let (init, is_static) = (&model.init[id], relaxation.writes[id].is_empty());
        budget.tick(200 + 5 * relaxation.atoms(id).count() as u64)?;
        let is_absent = || self.is_absent(id, arguments);
        let likelihood = match arguments[..] {
            _ if !positive => Doubtful,
            _ if !arguments.iter().all_unique() => Odd,
            // A link that exists only the other way round.
            _ if is_static && init.iter().any(|tuple| is_swap_of(tuple, arguments)) => Evident,
            [object] if is_static => {
                if self.is_described(object) {
                    Doubtful
                } else {
                    Possible
                }
            }
            _ if is_static => {
                if is_absent() {
                    Possible
                } else {
                    Doubtful
                }
            }
            _ if link.parent.is_none() => GivenAway,
            _ if relaxation.writer(need).is_none() => Possible,
            // Whatever is somewhere else already should not be put in two places.
            [_] if init.spans.len() == 1 && relaxation.atoms(id).nth(1).is_some() => Odd,
            _ if !is_absent() => Odd,
            [_, _, ..] if init.spans.is_empty() => Doubtful,
            _ => Possible,
        };
        Ok((likelihood, arguments.len() + usize::from(!is_static && init.spans.is_empty())))
    }

    /// Whether no atom of `predicate` that may hold has the same first argument.
    fn is_absent(&self, predicate: PredicateId, arguments: &[ObjectId]) -> bool {
        self.relaxation.atoms(predicate).all(|tuple| tuple.first() != arguments.first())
    }

    /// Whether some static property, such as a type written as a predicate, holds of `object`.
    fn is_described(&self, object: ObjectId) -> bool {
        let mut statics =
            self.relaxation.writes.iter_enumerated().filter(|(_, writes)| writes.is_empty());
        statics.any(|(id, _)| self.relaxation.may_hold(id, &[object]))
    }
}

/// `model` with an initial state that meets `needs`.
pub fn granted(model: &Model, needs: &[Need]) -> Model {
    let mut changed = model.clone();
    needs.iter().for_each(|need| need.grant(&mut changed));
    changed
}

/// Whether exchanging two objects turns one tuple into the other.
fn is_swap_of(a: &[ObjectId], b: &[ObjectId]) -> bool {
    let mut differing = a.iter().zip(b).filter(|(x, y)| x != y);
    matches!((differing.next(), differing.next(), differing.next()), (Some((x, y)), Some(pair), None) if pair == (y, x))
}
