//! Coverage, the competition's scores, and results that cannot be right.

use std::collections::HashMap;

use itertools::Itertools;

use super::{Row, table};
use crate::planner::Kind;
use crate::records::{Run, Status};

/// The optimal cost of some problems.
type Known<'a> = HashMap<&'a str, f64>;

pub fn summary(rows: &[Row], known: &Known) -> String {
    format!(
        "## Coverage of {} tasks\n\n{}{}## Faults\n\n{}",
        rows.len(),
        totals(rows, known),
        domains(rows),
        faults(rows, known)
    )
}

fn totals(rows: &[Row], known: &Known) -> String {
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
            count(Status::Unsupported),
            total(&|row| agile_score(row[column])),
            total(&|row| quality_score(row[column], best_cost(row, known))),
        ]
    };
    let header = [
        "Planner",
        "Limits",
        "Solved",
        "Unsolvable",
        "Unsupported",
        "Agile score",
        "Quality score",
    ];
    table(header, rows[0].iter().enumerate().map(line))
}

/// Coverage by domain. A peer that beats the first planner is in bold.
fn domains(rows: &[Row]) -> String {
    let line = |rows: &[Row]| {
        let solved = |column: usize| rows.iter().filter(|row| row[column].solved()).count();
        let cell =
            |count| if count > solved(0) { format!("**{count}**") } else { format!("{count}") };
        let label = [rows[0][0].folder().to_string(), rows.len().to_string()];
        label.into_iter().chain((0..rows[0].len()).map(solved).map(cell)).collect()
    };
    let header =
        ["Domain", "Tasks"].into_iter().chain(rows[0].iter().map(|run| run.planner.as_str()));
    table(header, rows.chunk_by(|a, b| a[0].folder() == b[0].folder()).map(line))
}

fn faults(rows: &[Row], known: &Known) -> String {
    let lines = rows.iter().flat_map(|row| {
        row.iter().filter_map(move |run| {
            let fault =
                fault(run, known.get(run.problem.as_str()).copied(), best_cost(row, known))?;
            Some(vec![run.planner.clone(), run.problem.clone(), fault])
        })
    });
    let lines = lines.collect_vec();
    let checked = |run: &&&Run| {
        run.kind == Kind::Optimal && run.solved() && known.contains_key(run.problem.as_str())
    };
    let list =
        if lines.is_empty() { "None. ".into() } else { table(["Planner", "Task", "Fault"], lines) };
    format!(
        "{list}Optimal plans compared with a known cost: {}.\n\n",
        rows.iter().flatten().filter(checked).count()
    )
}

fn fault(run: &Run, optimum: Option<f64>, best: Option<f64>) -> Option<String> {
    match (run.status, run.cost) {
        (Status::InvalidPlan, _) => Some("invalid plan".into()),
        (Status::Error, _) => Some("crashed or failed".into()),
        (Status::Unsolvable, _) => best.map(|best| format!("unsolvable, but a plan costs {best}")),
        (_, Some(cost)) if optimum.is_some_and(|optimum| cost < optimum) => {
            Some(format!("cost {cost} is below the known optimum"))
        }
        (_, Some(cost)) if run.kind == Kind::Optimal => best
            .filter(|&best| best < cost)
            .map(|best| format!("optimal at {cost}, but a plan costs {best}")),
        _ => None,
    }
}

/// The lowest cost that is known or that any planner reached.
fn best_cost(row: &Row, known: &Known) -> Option<f64> {
    let optimum = known.get(row[0].problem.as_str()).copied();
    row.iter().filter_map(|run| run.cost).chain(optimum).reduce(f64::min)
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

fn quality_score(run: &Run, best: Option<f64>) -> f64 {
    run.cost.zip(best).map_or(0.0, |(cost, best)| if cost == best { 1.0 } else { best / cost })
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
    }

    #[test]
    fn false_claims_are_faults() {
        let plan = |kind, cost| Run { kind, cost: Some(cost), ..Run::default() };
        assert!(fault(&plan(Kind::Satisficing, 6.0), Some(5.0), Some(5.0)).is_none());
        assert!(fault(&plan(Kind::Optimal, 5.0), Some(5.0), Some(5.0)).is_none());
        assert!(fault(&plan(Kind::Optimal, 6.0), None, Some(5.0)).is_some());
        assert!(fault(&plan(Kind::Satisficing, 4.0), Some(5.0), Some(4.0)).is_some());
        let unsolvable = Run { status: Status::Unsolvable, ..Run::default() };
        assert!(fault(&unsolvable, None, None).is_none());
        assert!(fault(&unsolvable, None, Some(5.0)).is_some());
    }
}
