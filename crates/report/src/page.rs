//! Puts the page together.

use std::sync::Arc;

use askama::Template;
use itertools::Itertools;
use shakey::record::{MappedState, PartialOrder};
use shakey::{
    Budget, Explained, Outcome, Problem, Search, SolveOptions, Solved, Source, Sources, Stop,
    Verdict, Violation,
};
use shakey_budget::MILLISECOND;

use crate::chart::Chart;
use crate::facts::Vocabulary;
use crate::fates::Fates;
use crate::picture::{Painter, Scene};
use crate::plan::{Panels, Replay};
use crate::plots::Plots;
use crate::policy::PolicyView;
use crate::reasons::Reasons;
use crate::search::{MOST_NODES, Stepper};
use crate::summary::Summary;
use crate::text::{Listed, sentence, term};
use crate::{Subject, links};

/// In the states that are drawn of a state space.
const MOST_MAPPED_FACTS: usize = 6_000;

#[derive(Template)]
#[template(path = "page.html")]
struct Page {
    problem: String,
    domain: String,
    files: Vec<String>,
    summary: Summary,
    /// The start and the goal, where no plan shows them.
    task: Option<[Scene; 2]>,
    plan: Option<Panels>,
    plots: Option<Plots>,
    fates: Option<Fates>,
    policy: Option<PolicyView>,
    reasons: Option<Reasons>,
    stepper: Option<Stepper>,
    /// With the steps that may run together, by number.
    links: Option<(Chart, Vec<Listed>)>,
    legend: Vec<(String, String)>,
    omissions: Vec<String>,
}

/// The HTML of a page about `subject`, which must be a run on `problem`.
pub fn page(problem: &Problem, subject: Subject, budget: &mut Budget) -> Result<String, Stop> {
    let (model, vocabulary) = (problem.model(), &Vocabulary::new(problem.model()));
    let start = vocabulary.state(&shakey_validate::State::after(model, &[], budget)?);
    let goals = model.goal.condition.conjuncts();
    let goals = goals.map(|goal| shakey_validate::goal_text(model, goal)).collect_vec();
    let (plan, mapped) = (subject.plan(), subject.mapped(start.len()));
    let replay =
        plan.as_ref().map(|it| Replay::new(vocabulary, &start, it, subject.verdict(), budget));
    let replay = replay.transpose()?;

    let mut searched = mapped.iter().map(|state| vocabulary.parse_all(&state.facts)).collect_vec();
    if let Subject::Search { recording, .. } = subject {
        searched.extend(recording.states().map(|facts| vocabulary.parse_all(facts)));
    }
    let states = replay.iter().flat_map(Replay::states).chain(&searched).chain([&start]);
    let painter =
        &Painter::new(vocabulary, &states.unique().collect_vec(), &vocabulary.parse_all(&goals));
    budget.check()?;

    let ends = [painter.scene(&start, &[]), painter.goal(&goals)];
    let mut page = Page {
        problem: term(&model.problem_name),
        domain: term(&model.domain_name),
        files: problem.sources().iter().map(|source| sentence(&source.name)).collect(),
        summary: Summary::of(subject),
        task: None,
        plan: None,
        plots: replay.as_ref().and_then(|replay| Plots::new(&replay.course)),
        fates: replay
            .as_ref()
            .and_then(|it| Fates::new(model, &it.course, it.length(), subject.violations())),
        policy: PolicyView::of(subject, problem, budget)?,
        reasons: None,
        stepper: None,
        links: None,
        legend: painter.legend(),
        omissions: replay.iter().filter_map(Replay::omission).collect(),
    };
    match replay {
        Some(replay) => page.plan = Some(replay.panels(vocabulary, painter, ends)),
        None => page.task = Some(ends),
    }
    page.omissions.extend(page.plots.iter().filter_map(Plots::omission));
    page.omissions.extend(page.fates.iter().filter_map(Fates::omission));
    if painter.is_overwhelmed() {
        page.omissions.push("The states have too many objects to draw, so they are lists.".into());
    }
    match subject {
        Subject::Search { recording, method, .. } if recording.steps.is_empty() => {
            page.omissions.push(why_no_stepper(method).into());
        }
        Subject::Search { recording, solved, .. } => {
            // Any later plans are improvements, which the traced search did not find.
            let plan = solved.plans.first().map_or(&[][..], |plan| &plan.steps);
            page.stepper = Some(Stepper::of_search(recording, plan, vocabulary, painter));
        }
        Subject::Exploration(space) if !mapped.is_empty() => {
            let total = space.census().states;
            page.stepper = Some(Stepper::of_space(&mapped, total, vocabulary, painter));
        }
        Subject::Explanation(Explained::Unsolvable(explanation)) => {
            page.reasons = Some(Reasons::new(explanation, problem.sources()));
        }
        _ => {}
    }
    page.omissions.extend(page.stepper.iter().flat_map(|stepper| stepper.omissions.clone()));
    let length = page.plan.as_ref().map_or(0, Panels::length);
    if let Some(sources) = plan.filter(|_| length > 0 && page.summary.tone == "good") {
        let order = (length <= links::MOST_STEPS).then(|| subject.order(problem, &sources, budget));
        page.links =
            order.flatten().and_then(|order| Some((links::chart(&order, &[])?, stages(&order))));
        if page.links.is_none() {
            page.omissions.push(match problem.check_partial_order(budget) {
                Ok(()) => "The plan or the task is too large for a graph of causal links.".into(),
                Err(_) => "Causal links do not account for numbers or constraints.".into(),
            });
        }
    }
    Ok(page.to_string())
}

fn why_no_stepper(search: Option<Search>) -> &'static str {
    match (SolveOptions { search, ..SolveOptions::default() }).can_trace() {
        true => "The run ended before the search took a step, so there is no stepper.",
        false => {
            "This run kept no trace. For a search graph and a stepper, use a search such as --search bfs."
        }
    }
}

fn stages(order: &PartialOrder) -> Vec<Listed> {
    order.stages.iter().map(|stage| Listed::new(stage.iter().map(|&i| &order.steps[i]))).collect()
}

impl<'a> Subject<'a> {
    /// The plan that the run found.
    fn steps(self) -> Option<&'a [String]> {
        match self {
            Self::Search { solved, .. } => match &solved.outcome {
                Outcome::Solved(plan) => Some(&plan.steps),
                _ => None,
            },
            Self::Explanation(Explained::Solvable(steps)) => Some(steps),
            _ => None,
        }
    }

    /// Files, of which the last holds the plan that the run found or was given.
    fn plan(self) -> Option<Arc<Sources>> {
        match self {
            Self::Validation(validation) => Some(Arc::clone(&validation.report.sources)),
            _ => Some(Arc::new(vec![Source::new("plan", self.steps()?.join("\n"))].into())),
        }
    }

    fn violations(self) -> &'a [Violation] {
        match self {
            Self::Validation(validation) => &validation.violations,
            Self::Search { solved: Solved { outcome: Outcome::Solved(plan), .. }, .. } => {
                &plan.violations
            }
            _ => &[],
        }
    }

    fn verdict(self) -> Option<&'a Verdict> {
        if let Self::Validation(validation) = self { Some(&validation.verdict) } else { None }
    }

    /// The first states of a state space, if each has about `size` facts.
    fn mapped(self, size: usize) -> Vec<MappedState> {
        let Self::Exploration(space) = self else { return Vec::new() };
        space.states().take((MOST_MAPPED_FACTS / (size + 1)).clamp(1, MOST_NODES)).collect()
    }

    /// The causal links of the plan, if a moment's work finds them.
    fn order(self, problem: &Problem, plan: &Sources, budget: &Budget) -> Option<PartialOrder> {
        match self {
            Self::Search { solved, .. } if solved.partial_order.is_some() => {
                solved.partial_order.clone()
            }
            _ => {
                let budget = &mut budget.rationed(1000 * MILLISECOND);
                problem.partial_order(plan.last()?.clone(), budget).ok()
            }
        }
    }
}
