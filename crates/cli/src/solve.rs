//! `shakey solve`.

use std::path::Path;

use serde_json::{Value, json};
use shakey::{Budget, Error, Event, Outcome, Plan, Report, Search, SolveOptions, Source};
use shakey_report::{Recording, Subject};

use crate::answer::Status;
use crate::arguments::Solve;
use crate::commands::{Failed, load};
use crate::run::{Phase, Run};
use crate::{editor, json, page, plan_file, policy, trace};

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
                    save(plan, &plan_file::numbered(path, found), run);
                }
                Some(path) => save(plan, path, run),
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
    let status = match solved.outcome {
        Outcome::Solved(best) => {
            // It may have been proved optimal since it was found.
            if plans.is_none() {
                keep(&best, run);
            }
            let order = match solved.partial_order {
                // The run's own budget may be spent. The watchdog allows for this, as for a page.
                None if wants_order => Some(problem.partial_order(
                    Source::new("plan", best.steps.join("\n")),
                    &mut Budget::default(),
                )?),
                found => found,
            };
            run.state().partial_order = order;
            Status::Solved
        }
        Outcome::Unsolvable => Status::Unsolvable,
        Outcome::NoPlanWithinBound => Status::NoPlanWithinBound,
        Outcome::GaveUp => Status::GaveUp,
        Outcome::Stopped(stop) => return Err(Error::Stopped(stop)),
    };
    answer(run, status)
}

fn keep(plan: &Plan, run: &Run) {
    let (plan, mut state) = (plan.clone(), run.state());
    if !state.wants_several {
        state.plans.clear();
    }
    state.plans.push(plan);
}

/// A plan that cannot be saved is an error, but it still reaches standard output.
pub fn save(plan: &Plan, path: &Path, run: &Run) {
    let Err(error) = plan_file::save(plan, path) else { return };
    let is_news = !std::mem::replace(&mut run.state().plan_file_failed, true);
    if is_news {
        let message = format!("cannot write the plan to {}: {error}", path.display());
        run.report(Report::error("unwritable", message));
    }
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
    let is_unsaved = status == Status::Solved && run.state().plan_file_failed;
    let status = if is_unsaved { Status::Error } else { status };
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
