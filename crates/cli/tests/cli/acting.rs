//! `repair` and `monitor`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::{command, copy, example, run};

const OUTDATED: &str = "(drive bot dock hall)\n(pick-up bot red dock)\n(put-down bot red hall)
(pick-up bot green hall)\n(drive bot hall lab)\n(put-down bot blue lab)";

fn delivery(plan: &str) -> tempfile::TempDir {
    copy(&example("delivery"), plan)
}

/// A monitor whose input stays open, so that an answer that is not flushed never arrives.
struct Session {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Session {
    fn start(options: &str) -> (Self, Value) {
        let folder = delivery(OUTDATED);
        let mut command = command(folder.path(), &format!("monitor TASK {options}"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut session = Self { answers: BufReader::new(child.stdout.take().unwrap()), child };
        let first = session.answer();
        (session, first)
    }

    fn answer(&mut self) -> Value {
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn ask(&mut self, line: impl AsRef<[u8]>) -> Value {
        self.child.stdin.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
        self.answer()
    }

    fn end(mut self) {
        assert_eq!(self.child.wait().unwrap().code(), Some(0));
    }
}

#[test]
fn repair_shows_a_diff_and_saves_a_valid_plan() {
    let folder = delivery(OUTDATED);
    let ran = run(folder.path(), "repair TASK plan --plan-file new");
    assert!(
        ran.code == 0 && ran.err.contains("unknown object `green`, so the step is dropped"),
        "{ran:?}"
    );
    insta::assert_snapshot!(ran.out);
    assert_eq!(run(folder.path(), "validate TASK new").code, 0);

    let answer = run(folder.path(), "repair TASK plan --json").json();
    let fields = ["status", "cost", "kept", "added", "removed"].map(|name| &answer[name]);
    assert_eq!(json!(fields), json!(["solved", 6, 5, 1, 1]));
}

#[test]
fn repair_ends_as_solve_does_without_a_plan() {
    let folder = delivery("(drive bot");
    assert_eq!(run(folder.path(), "repair TASK plan --json").ending(), (31, "error".into()));
    let problem =
        "(define (problem p) (:domain delivery) (:objects a b - room) (:init) (:goal (door a b)))";
    std::fs::write(folder.path().join("problem.pddl"), problem).unwrap();
    std::fs::write(folder.path().join("plan"), OUTDATED).unwrap();
    assert_eq!(run(folder.path(), "repair TASK plan --json").ending(), (11, "unsolvable".into()));
}

#[test]
fn a_monitor_answers_each_line_at_once() {
    let (mut session, first) = Session::start("");
    let mut transcript = format!("out {first}\n");
    for line in [
        r#"{"done": "(pick-up bot red dock)"}"#,
        r#"{"done": "(drive bot dock hall)"}"#,
        r#"{"observe": {"true": ["(at bot dock)"], "false": ["(at bot hall)"]}}"#,
        r#"{"observe": {"false": ["(door dock hall)"]}}"#,
        r#"{"observe": {"objects": {"yard": "room"}, "true": ["(door dock yard)", "(door yard hall)"]}}"#,
        r#"{"done": "(drive bot dock hal)"}"#,
        r#"{"goal": "(and (stored red dock))"}"#,
        r#"{"done": "(put-down bot red dock)"}"#,
    ] {
        transcript += &format!("in  {line}\nout {}\n", session.ask(line));
    }
    session.end();
    insta::assert_snapshot!(transcript);
}

#[test]
fn a_bad_line_gets_an_error_and_changes_nothing() {
    let (mut session, first) = Session::start("--plan plan --json");
    assert!(first["status"] == "repaired" && first["diagnostics"][0]["line"] == 4, "{first}");
    let lines: [&[u8]; 10] = [
        b"",
        b"\xff\x00",
        b"[1",
        b"{}",
        br#""done""#,
        br#"{"done": 3}"#,
        br#"{"done": "(pick-up bot red dock)", "goal": "(empty bot)"}"#,
        br#"{"observe": {"ture": ["(at bot lab)"]}}"#,
        br#"{"observe": {"false": ["(at bot dock)", "(at bot moon)"]}}"#,
        br#"{"goal": "(and"}"#,
    ];
    for line in lines {
        let answer = session.ask(line);
        assert!(answer["status"] == "error" && answer["plan"] == first["plan"], "{answer}");
    }
    let answer = session.ask("{\"observe\": {}}\r");
    assert!(answer["status"] == "on-track" && answer["plan"] == first["plan"], "{answer}");
    session.end();
}

#[test]
fn a_monitor_outlives_its_time_limit() {
    let (mut session, first) = Session::start("--time-limit 0");
    assert_eq!(first["status"], "time-limit");
    std::thread::sleep(std::time::Duration::from_millis(200));
    assert_eq!(session.ask(r#"{"done": "(drive bot dock hall)"}"#)["status"], "time-limit");
    assert_eq!(session.ask(r#"{"done": "(drive bot dock hall)"}"#)["status"], "error");
    session.end();
}

#[test]
fn an_observed_value_must_be_a_number_for_a_known_function() {
    let (mut session, _) = Session::start("");
    for (values, reason) in [
        (r#"{"(charge bot)": 0.1}"#, "unknown function"),
        (r#"{"(charge bot)": 1e300}"#, "too large"),
        (r#"{"(charge bot)": "full"}"#, "invalid type"),
    ] {
        let answer = session.ask(format!(r#"{{"observe": {{"values": {values}}}}}"#));
        assert!(answer["reason"].as_str().unwrap().contains(reason), "{answer}");
    }
    session.end();
}

#[cfg(target_os = "linux")]
#[test]
fn memory_stays_flat_over_a_hundred_thousand_messages() {
    let steady = [
        r#"{"done": "(pick-up bot red dock)"}"#,
        r#"{"observe": {"true": ["(stored red dock)", "(empty bot)"], "false": ["(carrying bot red)"]}}"#,
        r#"{"observe": {"false": ["(door lab hall)"]}}"#,
        r#"{"observe": {"true": ["(door lab hall)"]}}"#,
        r#"{"done": "(fly)"}"#,
    ];
    let drastic = [
        r#"{"goal": "(or (stored red lab) (stored blue dock))"}"#,
        r#"{"observe": {"false": ["(door dock hall)"]}}"#,
        r#"{"observe": {"true": ["(door dock hall)"]}}"#,
        r#"{"goal": "(and (stored red hall) (stored blue lab))"}"#,
        r#"{"goal": "(stored red nowhere)"}"#,
    ];
    let round: String =
        [steady.repeat(19), drastic.into()].concat().iter().flat_map(|line| [line, "\n"]).collect();
    let (mut session, _) = Session::start("");
    let mut resident_kib_after = |rounds| {
        for _ in 0..rounds {
            session.child.stdin.as_mut().unwrap().write_all(round.as_bytes()).unwrap();
            assert_eq!((&mut session.answers).lines().take(100).count(), 100);
        }
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", session.child.id())).unwrap();
        status
            .split_once("VmRSS:")
            .unwrap()
            .1
            .split_whitespace()
            .next()
            .unwrap()
            .parse::<u64>()
            .unwrap()
    };
    let (early, late) = (resident_kib_after(100), resident_kib_after(900));
    assert!(late <= early + 512, "{early} KiB grew to {late}");
    session.end();
}
