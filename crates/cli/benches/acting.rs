//! Measures monitoring, repair and replanning on a suite of tasks. See docs/benchmarking.md.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::Parser;
use fastrand::Rng;
use itertools::Itertools;
use shakey::{
    Budget, Error, Limits, Monitor, Observation, Outcome, Replanner, SolveOptions, Source,
    Standing, World,
};

/// How often each task has a step cut out, and its initial state perturbed.
const TRIALS: usize = 3;

#[derive(Parser)]
struct Arguments {
    /// The folder that the suite's paths start from
    tasks: PathBuf,
    /// The suite [default: benchmarks/agile.tsv]
    #[arg(long)]
    suite: Option<PathBuf>,
    /// Take only every Nth task
    #[arg(long, value_name = "N", default_value_t = 1)]
    every: usize,
    /// Leave out tasks that shakey takes longer to solve
    #[arg(long, default_value_t = 1.0)]
    seconds: f64,
    /// Fast Downward's driver, to compare with lama-first
    #[arg(long)]
    fast_downward: Option<PathBuf>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

struct Trial<'a> {
    arguments: &'a Arguments,
    domain: PathBuf,
    world: World,
    replanner: Replanner,
    plan: Vec<String>,
    rng: Rng,
    samples: &'a mut BTreeMap<&'static str, Vec<f64>>,
}

fn main() -> Result<()> {
    let arguments = &Arguments::parse();
    // Cargo starts a benchmark in its package's folder.
    std::env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."))?;
    let suite = arguments.suite.as_deref().unwrap_or("benchmarks/agile.tsv".as_ref());
    let mut samples = BTreeMap::new();
    for (line, seed) in fs::read_to_string(suite)?.lines().skip(1).zip(0..).step_by(arguments.every)
    {
        let (domain, problem) = line.split_once('\t').context("a line has two columns")?;
        print!("{problem}");
        let [domain, problem] = [domain, problem].map(|name| arguments.tasks.join(name));
        let (domain, budget) = (domain.canonicalize()?, &mut Budget::default());
        let world = World::new(shakey::Problem::load(&domain, problem, budget)?, budget)?;
        let mut monitor = Monitor::new(world.clone());
        let first = unless_stopped(monitor.advise(&mut Budget::new(one_core(arguments.seconds))))?;
        if let Some(plan) = first.map(|advice| advice.plan).filter(|plan| plan.len() > 1) {
            let (replanner, rng, samples) =
                (Replanner::default(), Rng::with_seed(seed), &mut samples);
            let mut trial = Trial { arguments, domain, world, replanner, plan, rng, samples };
            // The cuts also leave the replanner with a ground task.
            (0..TRIALS).try_for_each(|_| trial.cut())?;
            trial.wrong_step(monitor)?;
            (0..TRIALS).try_for_each(|_| trial.perturb())?;
        }
        println!();
    }
    println!("\n{:28} {:>6} {:>10} {:>10}", "", "count", "median", "mean");
    for (name, values) in &mut samples {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        println!("{name:28} {:6} {:10.3} {mean:10.3}", values.len(), median(values));
    }
    Ok(())
}

impl Trial<'_> {
    /// In the first half of the plan, the agent does a random other action in place of the next.
    fn wrong_step(&mut self, mut monitor: Monitor) -> Result<()> {
        let steps = &self.plan;
        let place = self.rng.usize(..steps.len() / 2);
        steps[..place].iter().try_for_each(|step| monitor.done(step))?;
        let others = monitor.world().clone().applicable(&mut Budget::default())?;
        let Some(wrong) = self
            .rng
            .choice(others.into_iter().filter(|other| *other != steps[place]).collect_vec())
        else {
            return Ok(());
        };
        let start = Instant::now();
        monitor.done(&wrong)?;
        let advice = unless_stopped(monitor.advise(&mut self.budget()))?;
        let mending = start.elapsed().as_secs_f64();
        let budget = &mut self.budget();
        self.replanner.solve(monitor.world(), &SolveOptions::default(), budget, &mut |_| {})?;
        let replanning = start.elapsed().as_secs_f64() - mending;
        if advice.is_some_and(|advice| advice.standing == Standing::Unsolvable) {
            return Ok(());
        }

        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("problem.pddl"), problem_text(monitor.world()))?;
        let limit = (2.0 * self.arguments.seconds).to_string();
        let fresh = self.time(
            env!("CARGO_BIN_EXE_shakey").as_ref(),
            &["solve", "--threads", "1", "--time-limit", &limit],
            folder.path(),
        )?;
        let lama = ["--alias", "lama-first", "--overall-time-limit", "10s"];
        let peer = self
            .arguments
            .fast_downward
            .as_ref()
            .map(|peer| self.time(peer, &lama, folder.path()))
            .transpose()?;
        if let Some(fresh) = fresh.filter(|_| peer != Some(None)) {
            self.record("monitor ms", 1e3 * mending);
            self.record("solve / monitor", fresh / mending);
            self.record("solve / replanner", fresh / replanning);
            if let Some(peer) = peer.flatten() {
                self.record("lama / monitor", peer / mending);
                self.record("lama / replanner", peer / replanning);
            }
        }
        self.on_track(monitor)
    }

    /// With 100 steps to go, a fact that does not matter keeps changing.
    fn on_track(&mut self, mut monitor: Monitor) -> Result<()> {
        let Some(advice) = unless_stopped(monitor.advise(&mut self.budget()))? else {
            return Ok(());
        };
        let Some(done) = advice.plan.len().checked_sub(100) else { return Ok(()) };
        advice.plan[..done].iter().try_for_each(|step| monitor.done(step))?;
        let rest = Source::new("plan", advice.plan[done..].join("\n"));
        for fact in self.rng.choose_multiple(monitor.world().facts(), 30) {
            let news =
                [Observation::default().is_false(&fact), Observation::default().is_true(&fact)];
            let mut world = monitor.world().clone();
            world.observe(&news[0])?;
            if let shakey::Verdict::Valid { .. } =
                world.problem().validate(rest.clone(), None, &mut Budget::default())?.verdict
            {
                let mut times = Vec::new();
                for observation in news.iter().cycle().take(100) {
                    let start = Instant::now();
                    monitor.observe(observation)?;
                    monitor.advise(&mut self.budget())?;
                    times.push(1e6 * start.elapsed().as_secs_f64());
                }
                self.record("on track µs", median(&mut times));
                break;
            }
        }
        Ok(())
    }

    fn cut(&mut self) -> Result<()> {
        let mut steps = self.plan.clone();
        steps.remove(self.rng.usize(..steps.len()));
        let (old, budget) = (Source::new("plan", steps.join("\n")), &mut self.budget());
        let repair = unless_stopped(self.replanner.repair(&mut self.world, old, budget))?;
        let is_small = repair
            .is_some_and(|repair| repair.plan.is_some() && repair.added() + repair.removed() <= 3);
        self.record("cut: within 3", u8::from(is_small).into());
        Ok(())
    }

    /// One to five random steps lead to another initial state.
    fn perturb(&mut self) -> Result<()> {
        let mut world = self.world.clone();
        for _ in 0..self.rng.usize(1..=5) {
            self.rng
                .choice(world.applicable(&mut Budget::default())?)
                .iter()
                .try_for_each(|step| world.apply(step))?;
        }
        let solved =
            world.problem().solve(&SolveOptions::default(), &mut self.budget(), &mut |_| {})?;
        let Outcome::Solved(fresh) = solved.outcome else { return Ok(()) };
        let (old, budget) = (Source::new("plan", self.plan.join("\n")), &mut self.budget());
        let repaired = unless_stopped(self.replanner.repair(&mut world, old, budget))?
            .and_then(|repair| repair.plan);
        self.record("repaired in time", u8::from(repaired.is_some()).into());
        let Some(repaired) = repaired else { return Ok(()) };
        let [mended, afresh] = [&repaired, &fresh].map(|new| changes(&self.plan, &new.steps));
        self.record("changes: repair", mended);
        self.record("changes: afresh", afresh);
        if afresh > 0.0 && fresh.cost.to_f64() > 0.0 {
            self.record("changes: ratio", mended / afresh);
            self.record("cost: ratio", repaired.cost.to_f64() / fresh.cost.to_f64());
        }
        Ok(())
    }

    /// How long a planner takes on the problem in `folder`, if it solves it.
    fn time(&self, planner: &Path, options: &[&str], folder: &Path) -> Result<Option<f64>> {
        let mut command = Command::new(planner);
        command.args(options).arg(&self.domain).arg("problem.pddl").current_dir(folder);
        let start = Instant::now();
        let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status()?;
        Ok(status.success().then(|| start.elapsed().as_secs_f64()))
    }

    fn budget(&self) -> Budget {
        Budget::new(one_core(2.0 * self.arguments.seconds))
    }

    fn record(&mut self, name: &'static str, value: f64) {
        print!("\t{name} {value:.2}");
        self.samples.entry(name).or_default().push(value);
    }
}

fn one_core(seconds: f64) -> Limits {
    Limits { time: Some(Duration::from_secs_f64(seconds)), threads: Some(1), ..Limits::default() }
}

fn unless_stopped<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    if let Err(Error::Stopped(_)) = result { Ok(None) } else { result.map(Some) }
}

/// The problem's own text, with the world's state as its `:init`.
fn problem_text(world: &World) -> String {
    let problem = world.problem();
    let (model, text) = (problem.model(), &problem.sources().raw[problem.sources().len() - 1].text);
    let text =
        text.to_lowercase().lines().map(|line| line.split(';').next().unwrap_or(line)).join("\n");
    let (before, init) = text.split_once(":init").expect("a problem has an initial state");
    let mut depth = 1;
    let end = init.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    });
    let mut facts = world.facts();
    facts.extend(model.metric.iter().map(|metric| format!("(= (total-cost) {})", metric.initial)));
    for (function, values) in model.functions.iter().zip(&model.values) {
        let value = |(objects, number)| {
            format!("(= {} {number})", model.ground_text(&function.name, objects))
        };
        facts.extend(values.arguments.iter().zip(&values.numbers).map(value));
    }
    format!("{before}:init\n{}{}", facts.join("\n"), &init[end.expect("parentheses balance")..])
}

/// How many steps only one of two plans has.
fn changes(old: &[String], new: &[String]) -> f64 {
    old.iter()
        .sorted()
        .merge_join_by(new.iter().sorted(), Ord::cmp)
        .filter(|pair| !pair.is_both())
        .count() as f64
}

fn median(values: &mut [f64]) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}
