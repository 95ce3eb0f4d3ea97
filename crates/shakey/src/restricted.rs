//! A task with only the steps of one plan, which is small enough to ground even if the whole is not.

use shakey_pddl::{Atom, Condition, Formula, Model, Step, Term, VariableId};

/// The model in which each action also needs a static fact that holds only for `steps`.
pub fn restricted(model: &Model, steps: &[Step]) -> Model {
    let mut part = model.clone();
    let mut lists = Vec::new();
    for (id, action) in model.actions.iter_enumerated() {
        let (span, parameters) = (action.span, action.variables.raw[..action.arity].to_vec());
        let predicate = part.add_predicate(String::new(), parameters, span);
        let terms = (0..action.arity).map(|index| Term::Variable(VariableId::new(index))).collect();
        let is_listed = Condition { formula: Formula::Atom(Atom { predicate, terms, span }), span };
        part.actions[id].precondition.formula =
            Formula::And(vec![is_listed, action.precondition.clone()]);
        lists.push((predicate, span));
    }
    for step in steps {
        let (predicate, span) = lists[step.action.index()];
        part.init[predicate].push(&step.arguments, span);
    }
    part
}

#[cfg(test)]
mod tests {
    use shakey_testkit::{Features, random_task};

    use super::restricted;
    use crate::{Budget, Outcome, Problem, Search, SolveOptions, Source};

    #[test]
    fn a_partial_order_loses_only_the_links_of_atoms_that_stay_false() {
        let (budget, mut orderings) = (&mut Budget::default(), 0);
        let options = SolveOptions { search: Some(Search::DepthFirst), ..SolveOptions::default() };
        for seed in 0..300 {
            // These leave a choice of the facts that a step relies on.
            let features = Features {
                disjunction: false,
                implication: false,
                quantifiers: false,
                conditional_effects: false,
                derived_predicates: false,
                ..Features::random(seed)
            };
            let task = random_task(seed, features);
            let whole = Problem::parse(&task.domain, &task.problem, budget).unwrap();
            let outcome = whole.solve(&options, budget, &mut |_| {}).unwrap().outcome;
            let is_strips = shakey_textbook::Schemas::read(whole.model()).is_ok();
            let (Outcome::Solved(plan), true) = (outcome, is_strips) else { continue };
            let plan = Source::new("plan", plan.to_string());
            let steps = shakey_validate::read_plan(whole.model(), 0.into(), &plan.text, budget)
                .unwrap()
                .steps;
            let part = whole.with(restricted(whole.model(), &steps));
            let [all, some] =
                [whole, part].map(|it| it.partial_order(plan.clone(), budget).unwrap());
            assert_eq!(all.orderings, some.orderings, "{task}");
            for lost in all.links.iter().filter(|link| !some.links.contains(link)) {
                assert!(lost.from.is_none() && lost.fact.starts_with("(not "), "{task}");
            }
            orderings += all.orderings.len();
        }
        assert!(orderings > 50, "{orderings}");
    }
}
