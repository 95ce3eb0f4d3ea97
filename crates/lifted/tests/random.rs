//! Lifted search against brute force, on random tasks.

use shakey_budget::Budget;
use shakey_lifted::search;
use shakey_pddl::{Arithmetic, Number};
use shakey_testkit::{Features, Interpreter, random_task};

#[test]
fn plans_are_valid_and_no_plan_is_missed() {
    for seed in 0..400 {
        let task = random_task(seed, Features::random(seed));
        let interpreter = Interpreter::new(&task.model);
        let best = interpreter.explore().optimal_cost();
        let cost = |bound, optimal| {
            let plan = search(&task.model, bound, optimal, &mut Budget::default()).unwrap()?;
            Some(interpreter.plan_cost(&plan).unwrap_or_else(|| panic!("{task}\n{plan:?}")))
        };
        assert_eq!(cost(None, false).is_some(), best.is_some(), "{task}");
        assert_eq!(cost(None, true), best, "{task}");
        let Some(best) = best else { continue };
        let hair = Number::ONE.apply(Arithmetic::Divide, 1_000_000.into()).unwrap();
        for optimal in [false, true] {
            assert_eq!(cost(Some(best), optimal), None, "{task}");
            assert_eq!(cost(best.apply(Arithmetic::Add, hair), optimal), Some(best), "{task}");
        }
    }
}
