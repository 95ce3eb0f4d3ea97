//! Times the library's calls, from reading the files on, for `cargo xtask speed --library`.

use std::path::Path;
use std::time::Instant;
use std::{env, fs};

use shakey::{Budget, Error, PolicyOptions, Problem, SolveOptions, default_limits, read};

const RUNS: usize = 3;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let list = env::args().nth(1).filter(|word| word != "--bench");
    let list = list.ok_or("run this with `cargo xtask speed --library`")?;
    for line in fs::read_to_string(list)?.lines() {
        let words: Vec<_> = line.split('\t').collect();
        let [job, domain, problem, folder] = words[..] else { Err("expected four columns")? };
        let mut best = f64::INFINITY;
        for _ in 0..RUNS {
            let start = Instant::now();
            call(job, domain, problem, Path::new(folder))?;
            best = best.min(start.elapsed().as_secs_f64());
        }
        println!("{best}");
    }
    Ok(())
}

fn call(job: &str, domain: &str, problem: &str, folder: &Path) -> Result<(), Error> {
    let budget = &mut Budget::new(default_limits());
    let problem = Problem::load(domain, problem, budget)?;
    match job {
        "check" => problem.check(budget).map(drop),
        "solve" | "solve --optimal" if problem.is_uncertain() => {
            problem.solve_policy(&PolicyOptions::default(), budget, &mut |_| {}).map(drop)
        }
        "solve" | "solve --optimal" => {
            let options = SolveOptions { optimal: job != "solve", ..SolveOptions::default() };
            problem.solve(&options, budget, &mut |_| {}).map(drop)
        }
        "validate plan" => match read(folder.join("plan"), budget)? {
            policy if problem.is_policy(&policy) => {
                problem.validate_policy(policy, budget).map(drop)
            }
            plan => problem.validate(plan, None, budget).map(drop),
        },
        "repair broken" => problem.repair(read(folder.join("broken"), budget)?, budget).map(drop),
        "explain" => problem.explain(budget).map(drop),
        "explore" => problem.explore(None, budget).map(drop),
        _ => Err(Error::Options(format!("there is no call for `{job}`"))),
    }
}
