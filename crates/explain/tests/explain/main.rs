//! Lints and explanations, with brute force as the planner.

mod beyond;
mod classical;
mod lint;

use shakey_budget::{Budget, Stop};
use shakey_explain::{Answer, Explanation, explain};
use shakey_pddl::Model;
use shakey_testkit::Interpreter;

fn brute_force(model: &Model, _: &mut Budget) -> Result<Answer, Stop> {
    let interpreter = Interpreter::new(model);
    let Some(space) = interpreter.explore_while(|_, transitions| transitions < 1500) else {
        return Ok(Answer::Unknown);
    };
    let Some(&(mut state)) = space.goals.first() else { return Ok(Answer::NoPlan) };
    let mut plan = Vec::new();
    while state != 0 {
        let edge = space.transitions.iter().find(|edge| edge.target == state).unwrap();
        plan.insert(0, interpreter.steps[edge.step].clone());
        state = edge.source;
    }
    Ok(Answer::Plan(plan))
}

fn explained(model: &Model) -> Explanation {
    let mut explanation = Explanation::default();
    explain(model, &brute_force, 0, &mut explanation, &mut Budget::default()).unwrap();
    explanation
}
