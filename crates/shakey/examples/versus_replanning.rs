//! Compares each task's policy with replanning on the determinisation, over 1,000 trials.
//!
//!     cargo run --release --example versus_replanning -- SUITE.tsv ROOT
//!
//! The suite has a header, and then a domain and a problem on each line, relative to `ROOT`. Solving
//! gets 10 seconds, and each set of trials 60. The exit code is 1 if some policy does worse than
//! replanning by more than their confidence intervals allow.

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use shakey::{Budget, Error, Limits, PolicyOptions, Problem, SimulateOptions};

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [suite, root] = &arguments[..] else { return Err("expected SUITE.tsv ROOT".into()) };
    println!("problem\tseconds\tguarantee\tprobability\tpolicy\treplanning\tverdict");
    let (mut solved, mut worse) = (0, 0);
    for line in std::fs::read_to_string(suite)?.lines().skip(1) {
        let (domain, problem) = line.split_once('\t').ok_or("expected two columns")?;
        let [domain_path, problem_path] = [domain, problem].map(|it| Path::new(root).join(it));
        match compare(&domain_path, &problem_path) {
            Ok((columns, is_worse)) => {
                println!("{problem}\t{columns}\t{}", if is_worse { "WORSE" } else { "ok" });
                (solved, worse) = (solved + 1, worse + usize::from(is_worse));
            }
            Err(error) => println!("{problem}\t{error}"),
        }
    }
    println!("{solved} policies, of which {worse} did worse than replanning");
    Ok(ExitCode::from(u8::from(worse > 0)))
}

/// The columns of a task's line, and whether its policy did worse.
fn compare(domain: &Path, problem: &Path) -> Result<(String, bool), Box<dyn std::error::Error>> {
    let budget = &mut limited(10);
    let problem = Problem::load(domain, problem, budget)?;
    let outcome = problem.solve_policy(&PolicyOptions::default(), budget, &mut |_| {})?.outcome;
    let policy = outcome.policy().ok_or(outcome.status().name())?;
    let (seconds, guarantee) = (budget.elapsed().as_secs_f64(), policy.guarantee.name());
    let chance = policy.goal_probability.map_or("unknown".into(), |chance| chance.to_string());

    let mut columns = format!("{seconds:.2}\t{guarantee}\t{chance}");
    let mut interval = |policy, replan| {
        let options = SimulateOptions { policy, replan, ..SimulateOptions::default() };
        let success = match problem.simulate(&options, &mut limited(60)) {
            Err(Error::Stopped(_)) => shakey::Proportion { hits: 0, trials: 0 },
            simulation => simulation?.trials.success(),
        };
        columns += &format!("\t{}/{}", success.hits, success.trials);
        Ok::<_, Error>(if success.trials == 0 { [0.0, 1.0] } else { success.interval() })
    };
    let ([_, high], [low, _]) = (interval(Some(policy.to_source()), false)?, interval(None, true)?);
    Ok((columns, high < low))
}

fn limited(seconds: u64) -> Budget {
    Budget::new(Limits { time: Some(Duration::from_secs(seconds)), ..shakey::default_limits() })
}
