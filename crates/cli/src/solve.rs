//! `shakey solve`.

use std::fmt::Display;

use serde_json::{Value, json};
use shakey::record::PartialOrder;
use shakey::{
    Budget, Diagnostic, Error, Event, Outcome, Plan, Problem, Report, Search, SolveOptions, Source,
    Status, json,
};
use shakey_report::{Recording, Subject};

use crate::arguments::Solve;
use crate::commands::{Failed, load};
use crate::run::{Phase, Run};
use crate::{editor, files, page, policy, trace};

pub fn solve(arguments: Solve, run: &Run, budget: &mut Budget) -> Failed {
    let problem = load(&arguments.task, run, budget)?;
    if problem.is_uncertain() {
        return policy::solve(problem, &arguments, run, budget);
    }
    let Solve { optimal, anytime, plans, bound, plan_file, search, heuristic, weight, .. } =
        arguments;
    // A portfolio has no single line of steps, so a trace gets a search with a frontier to show.
    let stand_in = (arguments.trace && search.is_none() && heuristic.is_none() && plans.is_none())
        .then_some(if optimal { Search::AStar } else { Search::Greedy });
    let search = search.or(stand_in);
    let trace = if arguments.trace { usize::MAX } else { 0 };
    let mut options = SolveOptions {
        optimal,
        anytime,
        plans,
        bound,
        search,
        heuristic,
        weight,
        trace,
        ..SolveOptions::default()
    };
    let is_recording = run.state().page.is_some() && options.can_trace() && problem.can_trace();
    if is_recording {
        options.trace = trace.max(Recording::STEPS);
    }
    let mut recording = Recording::default();
    run.state().wants_several = plans.is_some();
    let wants_order = arguments.partial_order || search == Some(Search::PartialOrder);
    run.state().wants_order = wants_order;
    if arguments.partial_order {
        problem.check_partial_order(budget)?;
    }
    let mut found = 0;
    let solved = problem.solve(&options, budget, &mut |event| match event {
        Event::Grounding => run.enter(Phase::Grounding),
        Event::Searching => run.enter(Phase::Searching),
        Event::Proving(bound) => run.state().proving = Some(bound.clone()),
        Event::Progress(_) | Event::Policy(_) => {}
        Event::Step(step) => {
            if is_recording {
                recording.push(step);
            }
            if arguments.trace {
                trace::print(step, stand_in, run);
            }
        }
        Event::Plan(plan) => {
            found += 1;
            keep(plan, run);
            match &plan_file {
                Some(path) if anytime || plans.is_some() => {
                    if found == 1 {
                        files::remove_later_plans(path);
                    }
                    run.save("the plan", &files::numbered(path, found), plan);
                }
                Some(path) => run.save("the plan", path, plan),
                None => {}
            }
        }
    });
    // A check hands this budget's last counts to the run.
    budget.check().ok();
    let solved = solved?;
    run.state().proving = None;
    run.state().bounds = [solved.lower_bound, solved.upper_bound];
    let (recording, counts) = (&recording, run.budget.totals());
    page::write(
        problem,
        Subject::Search { solved: &solved, method: search, recording, counts },
        run,
    );
    run.report(problem.report(solved.diagnostics));
    match &solved.outcome {
        Outcome::Solved(best) => {
            // It may have been proved optimal since it was found.
            if plans.is_none() {
                keep(best, run);
            }
            let order = solved.partial_order;
            let order = order.or_else(|| wants_order.then(|| relax(problem, best, run)).flatten());
            run.state().partial_order = order;
        }
        &Outcome::Stopped(stop) => return Err(stop.into()),
        _ => {}
    }
    answer(run, solved.outcome.status())
}

/// The run's own budget may be spent. The watchdog allows for this, as for a page.
fn relax(problem: &Problem, plan: &Plan, run: &Run) -> Option<PartialOrder> {
    let plan = Source::new("plan", plan.steps.join("\n"));
    match problem.partial_order(plan, &mut Budget::default()) {
        Ok(order) => return Some(order),
        Err(Error::Unsupported(why)) => run.report(no_order(&why.diagnostics[0].message)),
        Err(error) => run.fail(error),
    }
    None
}

pub fn no_order(why: impl Display) -> Report {
    let message = format!("the plan comes without its partial order: {why}");
    Diagnostic::warning("no-partial-order", message).into()
}

fn keep(plan: &Plan, run: &Run) {
    let (plan, mut state) = (plan.clone(), run.state());
    if !state.wants_several {
        state.plans.clear();
    }
    state.plans.push(plan);
}

/// Answers with the plans found so far, if there are any.
pub fn answer(run: &Run, status: Status) -> ! {
    let plans = run.state().plans.clone();
    let order = run.state().partial_order.as_ref().map_or(String::new(), trace::partial_order_text);
    let is_for_an_editor = run.state().is_for_an_editor && !plans.is_empty();
    let text = || match is_for_an_editor {
        true => editor::plans_text(&plans) + &order,
        false => shakey::plans_text(&plans, status) + &order,
    };
    let outcome = run.state().policy.clone();
    if let Some(outcome) = outcome {
        policy::answer(&outcome, run, status)
    }
    run.answer(status, || fields(&plans, run), |out| out.write_all(text().as_bytes()))
}

pub fn fields(plans: &[Plan], run: &Run) -> Value {
    let mut fields = json::plans(plans, run.state().wants_several);
    for (name, bound) in ["lower_bound", "upper_bound"].into_iter().zip(run.bounds()) {
        if let Some(bound) = bound {
            fields[name] = json::number(bound);
        }
    }
    if let Some(order) = &run.state().partial_order {
        fields["partial_order"] = json!(order);
    }
    let phases = [Phase::Reading, Phase::Grounding, Phase::Searching];
    fields["stats"] = json::stats(&run.budget, phases.map(|phase| run.time_in(phase)));
    fields
}
