//! Follows an unmet need back through the actions that could meet it, to where the fault lies.
//!
//! Any need on the way would unblock the rest, so the likeliest oversights are tried first, and
//! kept only if the relaxation shows that they help.

use indexmap::IndexMap;
use itertools::Itertools;
use shakey_budget::{Budget, MILLISECOND, Stop};
use shakey_pddl::{ActionId, Goal, Model, ObjectId, PredicateId, Span};

use crate::need::{Evaluator, Need, Needs};
use crate::relaxation::Relaxation;
use crate::subset::minimal;

/// How many links of a long chain are shown at each end.
const SHOWN: usize = 4;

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
    /// The position of the need that this one stands in the way of.
    parent: Option<usize>,
    /// The action that has this need; `None` for a rule or the goal.
    step: Option<(ActionId, Vec<ObjectId>)>,
    span: Span,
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
        let first = first.map(|(need, span)| (need, Link { parent: None, step: None, span }));
        let mut links: IndexMap<_, _> = first.collect();
        budget.attempt(300 * MILLISECOND, |budget| {
            let mut next = 0;
            while let Some((need, _)) = links.get_index(next) {
                for achiever in relaxation.achievers(need, budget)? {
                    for (need, span) in achiever.needs {
                        let link =
                            || Link { parent: Some(next), step: achiever.step.clone(), span };
                        links.entry(need).or_insert_with(link);
                    }
                }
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
        let &Need::Literal(id, ref arguments, positive) = need else { return Ok((Evident, 0)) };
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

    /// The first need that `root` stands in the way of, and the argument from there to `root`.
    pub fn argument(&self, root: &Need) -> (&Need, Vec<(Span, String)>) {
        let model = self.relaxation.model;
        let (mut need, mut link) = self.links.get_key_value(root).expect("a root has a link");
        let (span, mut last) = self.last_word(root);
        if let Need::Literal(id, arguments, true) = root
            && arguments.len() > 1
            && self.is_absent(*id, arguments)
        {
            let (name, subject) = (&model.predicates[*id].name, &model.objects[arguments[0]].name);
            last += &format!("; no ({name} {subject} ...) ever holds");
        }
        let mut notes = vec![(span, last)];
        while let Some((parent, above)) = link.parent.and_then(|at| self.links.get_index(at)) {
            let (wanted, needed) = (parent.text(model), need.text(model));
            let needed = if matches!(need, Need::Value(..)) {
                format!("a value for {needed}")
            } else {
                needed
            };
            let note = match &link.step {
                Some((action, arguments)) => {
                    let step = model.ground_text(&model.actions[*action].name, arguments);
                    format!("{step} would give {wanted}, but needs {needed}")
                }
                None => format!("the rule for {wanted} needs {needed}"),
            };
            notes.push((link.span, note));
            (need, link) = (parent, above);
        }
        notes.reverse();
        if notes.len() > 2 * SHOWN + 1 {
            let skipped = SHOWN..notes.len() - SHOWN;
            let note = (notes[SHOWN].0, format!("and so on, through {} more", skipped.len()));
            notes.splice(skipped, [note]);
        }
        (need, notes)
    }

    /// The place that asks for `need`.
    pub fn span(&self, need: &Need) -> Span {
        self.links[need].span
    }

    /// Why nothing meets `need`.
    fn last_word(&self, need: &Need) -> (Span, String) {
        let (model, text) = (self.relaxation.model, need.text(self.relaxation.model));
        match (need, self.relaxation.writer(need)) {
            (Need::Value(id, _), _) => {
                let note = format!("{text} has no value in :init, so that action never applies");
                (model.functions[*id].span, note)
            }
            (Need::Literal(..), Some(effect)) => (
                effect,
                format!("{text} is false, and no action that makes it true can apply first"),
            ),
            (Need::Literal(id, ..), None) => {
                let predicate = &model.predicates[*id];
                let maker = if predicate.stratum.is_some() { "rule" } else { "action" };
                (predicate.span, format!("{text} is false, and no {maker} makes it true"))
            }
            (Need::Impossible, _) => (self.span(need), "no objects satisfy this".into()),
        }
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
