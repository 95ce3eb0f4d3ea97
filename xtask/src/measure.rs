//! Runs one command under limits and measures it.
//!
//! Each command gets a supervisor process of its own. That makes the kernel's account of "all
//! children" the account of this command alone, and keeps the harness's memory, which a child
//! inherits as its first peak, out of the figure.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, bail, ensure};
use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::sys::prctl;
use nix::sys::resource::{Resource, UsageWho, getrusage, setrlimit};
use nix::sys::signal::{SigSet, Signal, killpg};
use nix::sys::time::TimeValLike;
use nix::sys::wait::{Id, WaitPidFlag, waitid, waitpid};
use nix::unistd::Pid;
use serde::{Deserialize, Serialize};

/// The file, in the command's folder, that takes both of its output streams.
pub const LOG: &str = "log";

/// How long a command may take to print its statistics once it is told to stop.
const GRACE: Duration = Duration::from_secs(1);

/// A command and its limits.
#[derive(clap::Args)]
pub struct Job {
    pub seconds: f64,
    /// The address space of each process.
    pub gib: u64,
    #[arg(last = true, required = true)]
    pub command: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Measurement {
    /// `None` if a signal ended the command.
    pub exit_code: Option<i32>,
    pub wall_s: f64,
    /// The user and system time of all processes in the tree.
    pub cpu_s: f64,
    /// The largest resident set of any process in the tree.
    pub peak_mib: f64,
}

impl Job {
    /// Runs the job in `folder`, on the cores of the calling thread.
    pub fn measure(&self, folder: &Path) -> Result<Measurement> {
        let output = Command::new(env::current_exe()?)
            .args(["supervise", &self.seconds.to_string(), &self.gib.to_string(), "--"])
            .args(&self.command)
            .current_dir(folder)
            .output()?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{}", complaint.trim_start_matches("Error: ").trim());
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    /// The supervisor's side of [`Self::measure`].
    pub fn supervise(&self) -> Result<()> {
        // Orphans become our children, so that they are counted; and we end with the harness.
        prctl::set_child_subreaper(true)?;
        prctl::set_pdeathsig(Signal::SIGTERM)?;
        let limit = Duration::try_from_secs_f64(self.seconds)?;
        let mut command = self.limited_command()?;

        let start = Instant::now();
        let mut child =
            command.spawn().with_context(|| format!("cannot run `{}`", self.command[0]))?;
        let group = Pid::from_raw(child.id().try_into()?);
        let events = watch(group)?;
        let end = events.recv_timeout(limit).or_else(|_| {
            killpg(group, Signal::SIGTERM).ok();
            events.recv_timeout(GRACE)
        });
        killpg(group, Signal::SIGKILL)?;
        let exit_code = child.wait()?.code();
        while waitpid(Pid::from_raw(-group.as_raw()), None).is_ok() {}

        let wall = match end {
            Ok(Event::Exited(end)) => end - start,
            Ok(Event::Interrupted) => bail!("interrupted"),
            Err(_) => start.elapsed(),
        };
        let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
        let cpu_s = (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6;
        let (wall_s, peak_mib) =
            (wall.as_micros() as f64 / 1e6, (usage.max_rss() * 10 / 1024) as f64 / 10.0);
        let measurement = Measurement { exit_code, wall_s, cpu_s, peak_mib };
        println!("{}", serde_json::to_string(&measurement)?);
        Ok(())
    }

    fn limited_command(&self) -> Result<Command> {
        let log = File::create(LOG)?;
        let bytes = self.gib.saturating_mul(1 << 30);
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).process_group(0);
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        // Limiting ourselves instead would let the command be spawned without a fork, and it would
        // then report all of our memory as its peak: 8.5 MiB for `true`, rather than 1.2.
        // SAFETY: between fork and exec, nothing may allocate or lock. The closure makes one system
        // call, and its error is a plain number.
        unsafe { command.pre_exec(move || Ok(setrlimit(Resource::RLIMIT_AS, bytes, bytes)?)) };
        Ok(command)
    }
}

enum Event {
    Exited(Instant),
    Interrupted,
}

/// Reports the exit of `child`, and signals to stop. Both are blocking waits: nothing polls.
fn watch(child: Pid) -> Result<mpsc::Receiver<Event>> {
    let signals = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP]);
    signals.thread_block()?;
    let (exit, events) = mpsc::channel();
    let interrupt = exit.clone();
    thread::spawn(move || signals.wait().map(|_| interrupt.send(Event::Interrupted)));
    // The child is left unreaped, so that no other process group can take its number.
    let flags = WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT;
    thread::spawn(move || {
        waitid(Id::Pid(child), flags).map(|_| exit.send(Event::Exited(Instant::now())))
    });
    Ok(events)
}

/// The cores that this thread may use.
pub fn cores() -> Result<Vec<usize>> {
    let allowed = sched_getaffinity(Pid::from_raw(0))?;
    Ok((0..CpuSet::count()).filter(|&core| allowed.is_set(core) == Ok(true)).collect())
}

/// Confines this thread, and the processes that it starts, to `cores`.
pub fn pin(cores: &[usize]) -> Result<()> {
    let mut set = CpuSet::new();
    cores.iter().try_for_each(|&core| set.set(core))?;
    Ok(sched_setaffinity(Pid::from_raw(0), &set)?)
}

/// Calls `work` on each item in order, from `workers` numbered threads, until one call fails.
pub fn in_parallel<T: Sync>(
    items: &[T],
    workers: usize,
    work: impl Fn(usize, &T) -> Result<()> + Sync,
) -> Result<()> {
    let queue = Mutex::new(items.iter());
    let queue = || queue.lock().expect("no worker panics with the lock");
    let next = || queue().next();
    let worker = |number| {
        let result = std::iter::from_fn(next).try_for_each(|item| work(number, item));
        result.inspect_err(|_| *queue() = [].iter())
    };
    thread::scope(|scope| {
        let threads: Vec<_> =
            (0..workers).map(|number| scope.spawn(move || worker(number))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("no worker panics"))
    })
}
