//! The command line's grammar.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgAction, Args, Parser, Subcommand, ValueEnum};
use shakey::{
    Determinisation, Heuristic, Limits, Number, Search, SimulateOptions, parse_duration, parse_size,
};

/// A fast PDDL planner.
#[derive(Parser)]
#[command(name = "shakey", version, propagate_version = true, after_help = crate::shorthand::HELP)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON object, also on failure
    #[arg(long, global = true, help_heading = "Common options")]
    json: bool,
    /// Print diagnostics and costs as the PDDL extension of VS Code reads them
    #[arg(long, global = true, help_heading = "Common options", conflicts_with = "json")]
    pub editor: bool,
    /// Worker threads [default: all cores]
    #[arg(long, global = true, help_heading = "Common options", value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Wall-clock limit, such as 30, 0.5 or 5m
    #[arg(long, global = true, help_heading = "Common options", value_name = "T", value_parser = parse_duration)]
    time_limit: Option<Duration>,
    /// Memory limit, such as 512M or 8G [default: most of what is allowed]
    #[arg(long, global = true, help_heading = "Common options", value_name = "M", value_parser = parse_size)]
    memory_limit: Option<usize>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Find a plan, or a policy if outcomes are uncertain
    Solve(Solve),
    /// Check a plan or a policy
    Validate {
        #[command(flatten)]
        task: Task,
        /// A plan file, a planner's log, or a policy file
        plan: PathBuf,
        /// Show each step's preconditions, deletes, adds and resulting state
        #[arg(long)]
        trace: bool,
        /// Show a valid plan's causal links, and which steps may run in parallel
        #[arg(long)]
        partial_order: bool,
        #[command(flatten)]
        page: Page,
    },
    /// Report mistakes, without solving
    Check {
        /// The PDDL domain file
        domain: PathBuf,
        /// The PDDL problem file
        problem: Option<PathBuf>,
    },
    /// Print the ground task
    Ground(Ground),
    /// Say why there is no plan
    Explain {
        #[command(flatten)]
        task: Task,
        #[command(flatten)]
        page: Page,
    },
    /// Map the whole state space
    Explore(Explore),
    /// Mend a plan that no longer works
    Repair(Repair),
    /// Follow a plan's execution, in JSON Lines; limits apply to each answer
    Monitor(Monitor),
    /// Run trials of a task with uncertain outcomes
    Simulate(Simulate),
    /// Print the script that completes these commands in a shell
    Completions {
        /// The shell that is to read it
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    Man {
        /// Write it to DIR instead, with one more page for each command
        #[arg(long, value_name = "DIR")]
        into: Option<PathBuf>,
    },
}

#[derive(Args)]
pub struct Ground {
    #[command(flatten)]
    pub task: Task,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Take the uncertainty out of actions in this way [default: all-outcomes]
    #[arg(long, alias = "determinize", value_name = "HOW", value_parser = named(&Determinisation::ALL, |how| how.name()))]
    pub determinise: Option<Determinisation>,
    /// Write it as PDDL to these two files, and print counts only
    #[arg(long, num_args = 2, value_names = ["DOMAIN_OUT", "PROBLEM_OUT"], action = ArgAction::Set)]
    pub pddl_files: Vec<PathBuf>,
    /// Print counts only
    #[arg(long)]
    pub stats: bool,
}

#[derive(Args)]
pub struct Repair {
    #[command(flatten)]
    pub task: Task,
    /// A plan file, or a planner's log
    pub plan: PathBuf,
    /// Also write the new plan to F
    #[arg(long, value_name = "F")]
    pub plan_file: Option<PathBuf>,
}

#[derive(Args)]
pub struct Monitor {
    #[command(flatten)]
    pub task: Task,
    /// Follow the plan or the policy in F instead of making one
    #[arg(long, value_name = "F")]
    pub plan: Option<PathBuf>,
}

#[derive(Args)]
pub struct Simulate {
    #[command(flatten)]
    pub task: Task,
    /// How many runs to make
    #[arg(long, value_name = "N", default_value_t = SimulateOptions::default().trials)]
    pub trials: u64,
    /// The seed of the random outcomes
    #[arg(long, value_name = "S", default_value_t = SimulateOptions::default().seed)]
    pub seed: u64,
    /// Count a run as failed after N steps
    #[arg(long, value_name = "N", default_value_t = SimulateOptions::default().max_steps)]
    pub max_steps: u64,
    /// Follow the policy in F instead of solving for one
    #[arg(long, value_name = "F")]
    pub policy: Option<PathBuf>,
    /// Replan in the determinisation instead; with --policy, only where that has no rule
    #[arg(long)]
    pub replan: bool,
}

#[derive(Args)]
pub struct Explore {
    #[command(flatten)]
    pub task: Task,
    /// Write the graph to F, for Graphviz
    #[arg(long, value_name = "F")]
    pub dot: Option<PathBuf>,
    /// Map only the N states nearest to the initial one
    #[arg(long, value_name = "N")]
    pub max_states: Option<usize>,
    #[command(flatten)]
    page: Page,
}

#[derive(Args)]
pub struct Page {
    /// Also draw the run as a self-contained web page
    #[arg(long, value_name = "F.html")]
    report: Option<PathBuf>,
}

#[derive(Args)]
pub struct Task {
    /// The PDDL domain file
    pub domain: PathBuf,
    /// The PDDL problem file
    pub problem: PathBuf,
}

#[derive(Args)]
pub struct Solve {
    #[command(flatten)]
    pub task: Task,
    /// Find a cheapest plan, and prove it
    #[arg(long)]
    pub optimal: bool,
    /// Keep improving the plan until a limit, a signal or a proof of optimality
    #[arg(long)]
    pub anytime: bool,
    /// Find up to K different plans; with --optimal, the K cheapest
    #[arg(long, value_name = "K")]
    pub plans: Option<usize>,
    /// Accept only plans cheaper than C or, if the metric is maximised, worth more
    #[arg(long, value_name = "C", value_parser = cost, allow_negative_numbers = true)]
    pub bound: Option<Number>,
    /// With uncertain outcomes, accept only a policy without cycles
    #[arg(long)]
    pub strong: bool,
    /// Also write the plan or policy to F (with --anytime or --plans: F.1, F.2, ...)
    #[arg(long, value_name = "F")]
    pub plan_file: Option<PathBuf>,
    /// Run exactly this algorithm
    #[arg(long, value_name = "NAME", value_parser = named(&Search::ALL, |search| search.name()))]
    pub search: Option<Search>,
    /// Guide the search with this heuristic
    #[arg(long, value_name = "NAME", value_parser = named(&Heuristic::ALL, |h| h.name()))]
    pub heuristic: Option<Heuristic>,
    /// The weight of the estimate in wastar [default: 3]
    #[arg(long, value_name = "W")]
    pub weight: Option<u32>,
    /// Print each step of the search; without --search, that is gbfs, or astar with --optimal
    #[arg(long)]
    pub trace: bool,
    /// Show the plan's causal links, and which steps may run in parallel
    #[arg(long)]
    pub partial_order: bool,
    #[command(flatten)]
    page: Page,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    /// Variables and actions by name
    #[default]
    Text,
    /// Fast Downward's SAS format, version 3
    Sas,
    /// A PDDL domain with no parameters, followed by its problem
    Pddl,
    /// The same as --json
    Json,
}

impl Arguments {
    pub fn limits(&self) -> Limits {
        let limits = match self.memory_limit {
            None => shakey::default_limits(),
            memory => Limits { memory, ..Limits::default() },
        };
        Limits { time: self.time_limit, threads: self.threads.map(usize::from), ..limits }
    }

    pub fn page(&self) -> Option<PathBuf> {
        match &self.command {
            Command::Solve(Solve { page, .. })
            | Command::Validate { page, .. }
            | Command::Explain { page, .. }
            | Command::Explore(Explore { page, .. }) => page.report.clone(),
            _ => None,
        }
    }

    pub fn wants_json(&self) -> bool {
        self.json || matches!(self.command, Command::Ground(Ground { format: Format::Json, .. }))
    }
}

fn named<T: Copy + Send + Sync>(
    all: &'static [T],
    name: fn(&T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().map(name)).map(move |chosen| {
        *all.iter().find(|value| name(value) == chosen).expect("clap accepts only these names")
    })
}

fn cost(text: &str) -> Result<Number, &'static str> {
    Number::parse(text).ok_or("expected a number such as 12 or 7.5")
}
