//! Coverage, the competition's scores, and results that cannot be right.

use std::collections::HashMap;

use itertools::Itertools;

use super::{Row, table};
use crate::planner::Kind;
use crate::records::{Known, Run, Status, TOLERANCE};

/// By problem.
type Answers<'a> = HashMap<&'a str, &'a Known>;

pub fn summary(rows: &[Row], known: &Answers) -> String {
    format!(
        "## Coverage of {} tasks\n\n{}{}## Faults\n\n{}",
        rows.len(),
        totals(rows, known),
        domains(rows),
        faults(rows, known)
    )
}

fn totals(rows: &[Row], known: &Answers) -> String {
    let line = |(column, first): (usize, &&Run)| {
        let count =
            |status| rows.iter().filter(|row| row[column].status == status).count().to_string();
        let total =
            |score: &dyn Fn(&Row) -> f64| format!("{:.1}", rows.iter().map(score).sum::<f64>());
        vec![
            first.planner.clone(),
            format!("{} s, {} GiB", first.limit_s, first.limit_gib),
            count(Status::Solved),
            count(Status::Unsolvable),
            rows.iter().filter(|row| row[column].decided()).count().to_string(),
            count(Status::Unsupported),
            total(&|row| agile_score(row[column])),
            total(&|row| quality_score(row[column], best_value(row, answer(row[0], known)))),
        ]
    };
    let header = [
        "Planner",
        "Limits",
        "Solved",
        "Unsolvable",
        "Decided",
        "Unsupported",
        "Agile score",
        "Quality score",
    ];
    table(header, rows[0].iter().enumerate().map(line))
}

/// Decided tasks by domain. A peer that beats the first planner is in bold.
fn domains(rows: &[Row]) -> String {
    let line = |rows: &[Row]| {
        let decided = |column: usize| rows.iter().filter(|row| row[column].decided()).count();
        let cell =
            |count| if count > decided(0) { format!("**{count}**") } else { format!("{count}") };
        let label = [rows[0][0].folder().to_string(), rows.len().to_string()];
        label.into_iter().chain((0..rows[0].len()).map(decided).map(cell)).collect()
    };
    let header =
        ["Domain", "Tasks"].into_iter().chain(rows[0].iter().map(|run| run.planner.as_str()));
    table(header, rows.chunk_by(|a, b| a[0].folder() == b[0].folder()).map(line))
}

fn faults(rows: &[Row], known: &Answers) -> String {
    let lines = rows.iter().flat_map(|row| {
        row.iter().filter_map(move |run| {
            Some(vec![
                run.planner.clone(),
                run.problem.clone(),
                fault(run, row, answer(run, known))?,
            ])
        })
    });
    let lines = lines.collect_vec();
    let list = if lines.is_empty() {
        "None.\n\n".into()
    } else {
        table(["Planner", "Task", "Fault"], lines)
    };
    let count =
        |counts: &dyn Fn(&Run) -> bool| rows.iter().flatten().filter(|run| counts(run)).count();
    let notes = [
        (
            "Optimal plans compared with a known cost",
            count(&|run| {
                run.kind == Kind::Optimal && run.solved() && answer(run, known).cost.is_some()
            }),
        ),
        (
            "Verdicts compared with a known answer",
            count(&|run| run.decided() && answer(run, known).solvable.is_some()),
        ),
        ("Policies too large to validate in time", count(&|run| run.unchecked)),
    ];
    let notes = notes.into_iter().filter(|&(_, count)| count > 0);
    list + &notes.map(|(what, count)| format!("{what}: {count}.\n\n")).join("")
}

/// What is wrong with `run`, given the other runs on its task.
fn fault(run: &Run, row: &Row, known: &Known) -> Option<String> {
    let is_solvable = known.solvable == Some(true) || row.iter().any(|run| run.solved());
    match (run.status, run.cost, best_value(row, known)) {
        (Status::InvalidPlan, ..) if run.kind == Kind::Policy => Some("invalid policy".into()),
        (Status::InvalidPlan, ..) => Some("invalid plan".into()),
        (Status::Error, ..) => Some("crashed or failed".into()),
        (Status::Unsolvable, _, Some(best)) => Some(format!("unsolvable, but a plan costs {best}")),
        (Status::Unsolvable, ..) if is_solvable => Some("unsolvable, but it has a solution".into()),
        (Status::Solved, ..) if known.solvable == Some(false) => {
            Some("solved, but it is known to have no solution".into())
        }
        (_, Some(cost), _) if known.cost.is_some_and(|optimum| cost < optimum) => {
            Some(format!("cost {cost} is below the known optimum"))
        }
        (_, Some(cost), Some(best)) if run.kind == Kind::Optimal && best != cost => {
            Some(format!("optimal at {cost}, but a plan reaches {best}"))
        }
        _ => {
            let (chance, best) = run.probability.zip(known.probability)?;
            let differs = (chance - best).abs() > TOLERANCE;
            differs.then(|| format!("goal probability {chance}, where the best is {best}"))
        }
    }
}

fn answer<'a>(run: &Run, known: &Answers<'a>) -> &'a Known {
    static NOTHING: Known =
        Known { problem: String::new(), cost: None, solvable: None, probability: None };
    known.get(run.problem.as_str()).copied().unwrap_or(&NOTHING)
}

/// The best value of the metric that is known or that any planner reached.
fn best_value(row: &Row, known: &Known) -> Option<f64> {
    let values = row.iter().filter_map(|run| run.cost).chain(known.cost);
    values.min_by(|&a, &b| row[0].loss(a).total_cmp(&row[0].loss(b)))
}

/// 1 for a solution within a second, falling with the logarithm of the time to 0 at the limit.
fn agile_score(run: &Run) -> f64 {
    match run.wall_s {
        _ if !run.solved() => 0.0,
        ..=1.0 => 1.0,
        wall_s if wall_s >= run.limit_s => 0.0,
        wall_s => 1.0 - wall_s.log(run.limit_s),
    }
}

/// 1 for the best value, and otherwise the ratio of the two. A negative value has none, and scores 0.
fn quality_score(run: &Run, best: Option<f64>) -> f64 {
    match run.cost.zip(best) {
        Some((value, best)) if value == best => 1.0,
        Some((value, best)) if value.min(best) > 0.0 => value.min(best) / value.max(best),
        _ => 0.0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_follow_the_competition() {
        let run = |wall_s| Run { wall_s, limit_s: 100.0, cost: Some(8.0), ..Run::default() };
        assert_eq!([0.2, 10.0, 100.5].map(|wall_s| agile_score(&run(wall_s))), [1.0, 0.5, 0.0]);
        assert_eq!(agile_score(&Run { status: Status::GaveUp, ..run(0.2) }), 0.0);
        assert_eq!(quality_score(&run(1.0), Some(6.0)), 0.75);
        assert_eq!(quality_score(&Run { maximize: true, ..run(1.0) }, Some(16.0)), 0.5);
    }

    #[test]
    fn false_claims_are_faults() {
        let plan = |kind, cost| Run { kind, cost: Some(cost), ..Run::default() };
        let (five, nothing) = (Known { cost: Some(5.0), ..Known::default() }, Known::default());
        let alone = |run: &Run, known| fault(run, &vec![run], known).is_some();
        let beside = |run: &Run, other: &Run| fault(run, &vec![run, other], &nothing).is_some();
        assert!(!alone(&plan(Kind::Satisficing, 6.0), &five));
        assert!(!alone(&plan(Kind::Optimal, 5.0), &five));
        assert!(alone(&plan(Kind::Satisficing, 4.0), &five));
        assert!(beside(&plan(Kind::Optimal, 6.0), &plan(Kind::Satisficing, 5.0)));
        let most = Run { maximize: true, ..plan(Kind::Optimal, 6.0) };
        assert!(!beside(&most, &plan(Kind::Satisficing, 5.0)));
        assert!(beside(&most, &plan(Kind::Satisficing, 7.0)));

        let unsolvable = Run { status: Status::Unsolvable, ..Run::default() };
        let policy = |chance| Run { probability: Some(chance), ..Run::default() };
        assert!(!alone(&unsolvable, &nothing));
        assert!(alone(&unsolvable, &five) && beside(&unsolvable, &policy(1.0)));
        let hopeless = Known { solvable: Some(false), ..Known::default() };
        let risky = Known { probability: Some(0.65), ..Known::default() };
        assert!(alone(&policy(1.0), &hopeless) && !alone(&unsolvable, &hopeless));
        assert!(alone(&policy(0.5), &risky) && !alone(&policy(0.6504), &risky));
    }
}
