//! Enforces limits where the library cannot, as in a read from a slow pipe, and shows progress.

use std::io::IsTerminal;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use shakey::{Error, Plan, Status, Stop};
use signal_hook::consts::signal;
use signal_hook::flag;

use crate::allocator::{EXHAUSTED, WATCHED};
use crate::answer::exit;
use crate::run::{Phase, Run, to_stderr};

const POLL: Duration = Duration::from_millis(5);
/// How long the command has to stop by itself, and then to write its answer.
const GRACE: Duration = Duration::from_millis(40);
/// How long a plan may take to reach a slow reader once a limit has passed.
const GRACE_FOR_A_PLAN: Duration = Duration::from_secs(2);
const SPARE_BYTES: usize = 16 << 20;
/// How long the command has instead, if it must also draw a page or find a partial order.
const GRACE_FOR_EXTRAS: Duration = Duration::from_secs(3);
const REDRAW: Duration = Duration::from_millis(200);

/// Installs the signal and panic handlers, and starts the watchdog's thread.
pub fn start(run: &'static Run) {
    WATCHED.store(true, Relaxed);
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut handlers = vec![(signal::SIGINT, &run.cancel), (signal::SIGTERM, &run.cancel)];
    // With its signal caught, a write past `ulimit -f` fails like one to a full disk.
    #[cfg(unix)]
    let ignored = Arc::default();
    #[cfg(unix)]
    handlers.extend([
        (signal::SIGXCPU, &run.out_of_cpu_time),
        (signal::SIGXCPU, &run.cancel),
        (signal::SIGXFSZ, &ignored),
    ]);
    for (signal, flag) in handlers {
        flag::register(signal, Arc::clone(flag)).expect("these signals can be caught");
    }
    std::panic::set_hook(Box::new(|panic| {
        let message = panic.to_string().replace('\n', " ");
        if run.state().answering.is_some_and(|(who, _)| who == thread::current().id()) {
            to_stderr(&format!("error: internal error: {message}\n"));
            exit(Status::InternalError)
        }
        run.fail(Error::Internal(message))
    }));
    if thread::Builder::new().spawn(move || watch(run)).is_err() {
        run.fail(Stop::Memory.into())
    }
}

fn watch(run: &'static Run) -> ! {
    let (stop, noticed) = (wait_for_a_limit(run), run.budget.elapsed());
    if stop != Stop::Memory {
        let owes_a_page = run.state().page.is_some();
        let owes_extras = owes_a_page || run.state().owes_an_order();
        thread::sleep(if owes_extras { GRACE_FOR_EXTRAS } else { GRACE });
    }
    // The answer may block on a full pipe, so this thread must stay free to end the process.
    if thread::Builder::new().spawn(move || run.fail(stop.into())).is_err() {
        run.fail(stop.into())
    }
    loop {
        thread::sleep(POLL);
        let state = run.state();
        let grace =
            if state.plans.is_empty() && state.policy.is_none() { GRACE } else { GRACE_FOR_A_PLAN };
        if state
            .answering
            .is_some_and(|(_, since)| run.budget.elapsed() > since.max(noticed) + grace)
        {
            exit(run.stopped(stop).0)
        }
    }
}

fn wait_for_a_limit(run: &Run) -> Stop {
    let mut budget = run.budget.clone();
    let mut next_redraw = REDRAW;
    thread::sleep(POLL);
    // Never touched, and freed on return, so that there is room to answer when memory has run out.
    let _spare = std::hint::black_box(Vec::<u8>::with_capacity(SPARE_BYTES));
    loop {
        if EXHAUSTED.load(Relaxed) {
            return Stop::Memory;
        } else if let Err(stop) = budget.check() {
            return stop;
        } else if budget.elapsed() >= next_redraw && std::io::stderr().is_terminal() {
            next_redraw = budget.elapsed() + REDRAW;
            run.show_progress(progress(run).as_deref());
        }
        thread::sleep(POLL);
    }
}

fn progress(run: &Run) -> Option<String> {
    let state = run.state();
    let doing = match state.phase {
        Phase::Listening => return None,
        Phase::Reading => "reading".to_owned(),
        Phase::Grounding => "grounding".to_owned(),
        Phase::Checking => "checking".to_owned(),
        Phase::Searching => format!("searching: {} states expanded", run.budget.totals().expanded),
    };
    let best = Plan::best(&state.plans).map(|plan| format!(", best cost {}", plan.cost));
    let (seconds, mib) = (run.budget.elapsed().as_secs_f64(), run.budget.peak_memory() >> 20);
    Some(format!("[{seconds:.1} s, {mib} MiB] {doing}{}", best.unwrap_or_default()))
}
