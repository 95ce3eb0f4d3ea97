//! Follows an unmet need back through the actions that could meet it, to where the fault lies.
//!
//! Any need on the way would unblock the rest, so the likeliest oversights are tried first, and
//! kept only if the relaxation shows that they help.

use indexmap::IndexMap;
use shakey_budget::{Budget, MILLISECOND, Stop};
use shakey_pddl::{ActionId, Goal, Model, ObjectId, Span};

use crate::need::{Evaluator, Need, Needs};
use crate::relaxation::Relaxation;
use crate::subset::minimal;

/// How many links of a long chain are shown at each end.
const SHOWN: usize = 4;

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

    /// The likeliest `allowed` needs that, met from the start, bring the goal within reach.
    pub fn roots(
        &self,
        allowed: impl Fn(&Need) -> bool,
        budget: &mut Budget,
    ) -> Result<Vec<Need>, Stop> {
        let model = self.relaxation.model;
        let mut ranked = Vec::new();
        for (position, (need, link)) in self.links.iter().enumerate() {
            if need.is_grantable(model) && allowed(need) {
                ranked.push((self.rank(need, link, budget)?, position, need));
            }
        }
        ranked.sort_by_key(|&(rank, position, _)| (rank, position));
        let candidates: Vec<_> = ranked.into_iter().map(|(.., need)| need.clone()).collect();
        let mut enough = |needs: &[Need]| {
            let changed = granted(model, needs);
            Ok(Relaxation::new(&changed, budget)?.unmet(self.goal, budget)?.is_empty())
        };
        if enough(&candidates)? { minimal(&candidates, &mut enough) } else { Ok(Vec::new()) }
    }

    /// How unlikely it is that the model's author overlooked `need`.
    fn rank(&self, need: &Need, link: &Link, budget: &mut Budget) -> Result<(u8, usize), Stop> {
        let relaxation = self.relaxation;
        let &Need::Literal(predicate, ref arguments, positive) = need else { return Ok((1, 0)) };
        let init = &relaxation.model.init[predicate];
        budget.tick(200 + 5 * init.spans.len() as u64)?;
        let is_static = relaxation.writes[predicate].is_empty();
        let class = if is_static {
            // A link that exists only the other way round, or a table that is missing altogether.
            let mirrored = |tuple: &[_]| is_swap_of(tuple, arguments);
            if init.spans.is_empty() || init.iter().any(mirrored) { 0 } else { 3 }
        } else if link.parent.is_none() {
            6
        } else if !positive || relaxation.writer(need).is_none() {
            3
        } else {
            // An object that is nowhere and in no state was probably forgotten. One that is
            // somewhere else should not be put in two places.
            let elsewhere = match arguments[..] {
                [_] => init.spans.len() == 1 && relaxation.atoms(predicate).nth(1).is_some(),
                _ => relaxation.atoms(predicate).any(|tuple| tuple.first() == arguments.first()),
            };
            match (elsewhere, init.spans.is_empty() && arguments.len() > 1) {
                (false, false) => 2,
                (false, true) => 4,
                (true, _) => 5,
            }
        };
        Ok((class, arguments.len()))
    }

    /// The first need that `root` stands in the way of, and the argument from there to `root`.
    pub fn argument(&self, root: &Need) -> (&Need, Vec<(Span, String)>) {
        let model = self.relaxation.model;
        let (mut need, mut link) = self.links.get_key_value(root).expect("a root has a link");
        let mut notes = vec![self.last_word(root)];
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
