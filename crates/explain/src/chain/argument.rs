//! Puts a chain into words.

use shakey_pddl::Span;

use super::Chains;
use crate::need::Need;
use crate::slopes::Signs;

/// How many links of a long chain are shown at each end.
const SHOWN: usize = 4;

impl Chains<'_> {
    /// The first need that `root` stands in the way of, and the argument from there to `root`.
    pub fn argument(&self, root: &Need) -> (&Need, Vec<(Span, String)>) {
        let model = self.relaxation.model;
        let (mut need, mut link) = self.links.get_key_value(root).expect("a root has a link");
        let mut notes = self.last_words(root);
        notes.reverse();
        while let Some((above, achiever)) = &link.parent {
            let parent = self.links.get_index(*above).expect("a parent is a link");
            notes.push((link.span, achiever.complaint(model, parent.0, need)));
            (need, link) = parent;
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

    /// `need`, or else what makes every way to meet it impossible.
    pub fn cause<'s>(&'s self, need: &'s Need) -> &'s Need {
        let needs = self.links[need].closest().into_iter().flat_map(|achiever| &achiever.needs);
        needs.map(|(need, _)| need).find(|need| need.is_impossible()).unwrap_or(need)
    }

    /// Why nothing meets `need`.
    fn last_words(&self, need: &Need) -> Vec<(Span, String)> {
        let (model, cause) = (self.relaxation.model, self.cause(need));
        let mut notes = match need {
            Need::Compare(comparison) => comparison.verdicts(self.relaxation),
            _ => Vec::from_iter(self.verdict(need)),
        };
        if let Some(achiever) = self.links[need].closest()
            && let Some((lacking, span)) = achiever.needs.iter().min_by_key(|(n, _)| n != cause)
        {
            notes.push((*span, achiever.complaint(model, need, lacking)));
        }
        notes
    }

    fn verdict(&self, need: &Need) -> Option<(Span, String)> {
        let model = self.relaxation.model;
        if let &Need::Value(id, ref arguments) = need {
            let quantity = (id, arguments.clone());
            let outlook = match self.relaxation.movers(&quantity, Signs::default()).next() {
                Some(_) => "and no action that assigns one can apply first",
                None if self.links[need].parent.is_some() => "so that action never applies",
                None => "and no action assigns one",
            };
            let note = format!("{} in :init, {outlook}", need.fault(model));
            return Some((model.functions[id].span, note));
        }
        let &Need::Literal(id, ref arguments, positive) = need else { return None };
        let predicate = &model.predicates[id];
        let atom = model.ground_text(&predicate.name, arguments);
        let is_static = predicate.stratum.is_none() && self.relaxation.writes[id].is_empty();
        let state = match (positive, is_static) {
            (true, true) => "not in :init",
            (false, true) => "in :init",
            (true, false) => "false",
            (false, false) => "true",
        };
        let writer = self.relaxation.writer(need);
        let outlook = match writer {
            Some(_) => format!("no action that makes it {positive} can apply first"),
            None if predicate.stratum.is_some() => "no rule makes it true".into(),
            None => format!("no action makes it {positive}"),
        };
        let mut note = format!("{atom} is {state}, and {outlook}");
        if positive && arguments.len() > 1 && self.is_absent(id, arguments) {
            let subject = &model.objects[arguments[0]];
            note += &format!("; no ({} {subject} ...) ever holds", predicate.name);
        }
        Some((writer.unwrap_or(predicate.span), note))
    }
}
