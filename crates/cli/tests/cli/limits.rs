//! Limits, signals and streams that fail.

use std::io::Read;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::{Ran, SHAKEY, command, folder, run};

const PIGEONS: &str =
    "(define (domain holes) (:predicates (loose ?p) (free ?h) (in ?p ?h) (home ?p))
  (:action put :parameters (?p ?h) :precondition (and (loose ?p) (free ?h))
    :effect (and (in ?p ?h) (home ?p) (not (loose ?p)) (not (free ?h)))))";

/// One pigeon too many: breadth-first search runs for ever.
fn pigeons(holes: usize) -> tempfile::TempDir {
    let each = |count, text: &str| {
        (0..count).map(|i| text.replace('#', &i.to_string())).collect::<String>()
    };
    let problem = format!(
        "(define (problem p) (:domain holes) (:objects {} {}) (:init {} {}) (:goal (and {})))",
        each(holes + 1, "p# "),
        each(holes, "h# "),
        each(holes + 1, "(loose p#)"),
        each(holes, "(free h#)"),
        each(holes + 1, "(home p#)"),
    );
    folder(&[("domain.pddl", PIGEONS), ("problem.pddl", &problem)])
}

fn spawn(command: &mut Command) -> Child {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Runs a shell line in which `$0` is shakey.
fn shell(folder: &Path, line: &str) -> Ran {
    Ran::of(Command::new("sh").current_dir(folder).args(["-c", line, SHAKEY]))
}

#[test]
fn a_search_stops_at_each_limit_and_reports_its_statistics() {
    let task = pigeons(30);
    for (limit, code, status) in
        [("--time-limit 0.3", 23, "time-limit"), ("--memory-limit 48M", 22, "memory-limit")]
    {
        let ran = run(task.path(), &format!("solve TASK --search bfs --json {limit}"));
        assert_eq!(ran.ending(), (code, status.into()));
        assert!(ran.json()["stats"]["parse_s"].is_number());
    }
}

#[test]
fn grounding_that_outgrows_the_memory_leaves_the_task_to_lifted_search() {
    let domain = "(define (domain marks) (:predicates (at ?a) (next ?a ?b) (marked ?a ?b ?c ?d))
      (:action go :parameters (?a ?b) :precondition (and (at ?a) (next ?a ?b))
        :effect (and (at ?b) (not (at ?a))))
      (:action mark :parameters (?a ?b ?c ?d) :precondition (and (at ?a) (at ?b) (at ?c) (at ?d))
        :effect (marked ?a ?b ?c ?d)))";
    let cells: String = (0..50).map(|cell| format!("c{cell} ")).collect();
    let links: String = (1..50).map(|cell| format!("(next c{} c{cell})", cell - 1)).collect();
    let problem = format!(
        "(define (problem p) (:domain marks) (:objects {cells})
         (:init (at c0) {links}) (:goal (marked c49 c49 c49 c49)))"
    );
    let task = folder(&[("domain.pddl", domain), ("problem.pddl", &problem)]);
    for threads in [1, 2] {
        let solve = format!("solve TASK --json --memory-limit 100M --threads {threads}");
        let answer = run(task.path(), &solve).json();
        assert_eq!(answer["cost"], 50, "{answer}");
        assert!(answer["stats"]["peak_mib"].as_u64() < Some(100), "{answer}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn limits_of_the_operating_system_are_met_cleanly() {
    let (task, solve) =
        (pigeons(30), "exec $0 solve domain.pddl problem.pddl --search bfs --json --threads 1");
    for (line, code, status) in [
        (format!("ulimit -S -t 1; {solve}"), 23, "time-limit"),
        (format!("ulimit -v 250000; {solve}"), 22, "memory-limit"),
        (format!("ulimit -v 250000; {solve} --memory-limit 8G"), 22, "memory-limit"),
    ] {
        assert_eq!(shell(task.path(), &line).ending(), (code, status.into()), "{line}");
    }
}

#[test]
fn the_time_limit_ends_a_read_that_never_returns() {
    let task = pigeons(1);
    let mut child =
        spawn(&mut command(task.path(), "solve domain.pddl /dev/stdin --json --time-limit 0.1"));
    let _open = child.stdin.take();
    assert_eq!(Ran::from(child.wait_with_output().unwrap()).ending(), (23, "time-limit".into()));
}

#[test]
fn signals_interrupt_a_read_that_never_returns() {
    for signal in ["INT", "TERM"] {
        let task = pigeons(1);
        shell(task.path(), "mkfifo slow");
        let child = spawn(&mut command(task.path(), "solve domain.pddl slow --json"));
        // Opening the pipe waits for shakey to open it, and by then its handlers are in place.
        let _open = std::fs::File::create(task.path().join("slow")).unwrap();
        shell(task.path(), &format!("kill -{signal} {}", child.id()));
        assert_eq!(
            Ran::from(child.wait_with_output().unwrap()).ending(),
            (130, "interrupted".into())
        );
    }
}

#[test]
fn an_interrupted_anytime_search_ends_with_its_best_plan() {
    let task = pigeons(30);
    // Fleeing is a plan, and proving that nothing is cheaper is as hard as before.
    let domain = PIGEONS.replace("(:action put", "(:functions (total-cost))
        (:action flee :effect (and (forall (?p) (home ?p)) (increase (total-cost) 9))) (:action put");
    let problem = std::fs::read_to_string(task.path().join("problem.pddl")).unwrap();
    let problem = problem.replace("(:goal", "(:metric minimize (total-cost)) (:goal");
    let task = folder(&[("domain.pddl", &domain), ("problem.pddl", &problem)]);
    let interrupted = |options: &str| {
        let solve = format!("solve TASK --anytime --search gbfs --plan-file plan --json {options}");
        let mut child = spawn(&mut command(task.path(), &solve));
        while !task.path().join("plan.1").exists() && child.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        shell(task.path(), &format!("kill -TERM {}; rm plan.1", child.id()));
        let ran = Ran::from(child.wait_with_output().unwrap());
        assert_eq!((ran.ending(), &ran.json()["cost"]), ((0, "solved".into()), &9.into()));
        ran.json()
    };
    assert!(!interrupted("").to_string().contains("partial"));
    let answer = interrupted("--partial-order");
    assert_eq!(answer["partial_order"]["steps"], answer["plan"]);

    // Nobody reads this page, so the run never gets as far as the order.
    shell(task.path(), "mkfifo page");
    let answer = interrupted("--partial-order --report page");
    assert!(answer["diagnostics"].to_string().contains("no-partial-order"), "{answer}");
}

#[test]
fn a_reader_that_leaves_is_no_error_and_one_that_stalls_meets_the_limit() {
    let task = pigeons(60);
    let mut child = spawn(&mut command(task.path(), "ground TASK"));
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let Ran { code, err, .. } = child.wait_with_output().unwrap().into();
    assert_eq!((code, &*err), (0, ""));

    let mut child = spawn(&mut command(task.path(), "ground TASK --time-limit 0.5"));
    assert_eq!(child.wait().unwrap().code(), Some(23));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error_that_loses_no_plan() {
    let task = crate::warehouse("");
    let ran = shell(task.path(), "$0 solve domain.pddl problem.pddl --plan-file plan > /dev/full");
    assert!(ran.code == 31 && ran.err.contains("standard output"), "{ran:?}");
    assert_eq!(run(task.path(), "validate TASK plan").code, 0);

    let ran = shell(task.path(), "ulimit -f 0; $0 solve domain.pddl problem.pddl --plan-file new");
    assert!(ran.code == 31 && ran.out.contains("; cost = "), "{ran:?}");
    assert_eq!(std::fs::read_dir(task.path()).unwrap().count(), 3);
}
