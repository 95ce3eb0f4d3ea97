//! Monitoring and repair on tasks whose right answers are plain to see.

use std::time::Duration;

use shakey::{
    Advice, Budget, Error, Limits, Monitor, Observation, Problem, Repair, Source, Standing,
};

use crate::{advise, monitor};

const DOMAIN: &str = include_str!("../../../../pddl/delivery/domain.pddl");
const PROBLEM: &str = include_str!("../../../../pddl/delivery/problem.pddl");
const PLAN: [&str; 6] = [
    "(pick-up bot red dock)",
    "(drive bot dock hall)",
    "(put-down bot red hall)",
    "(pick-up bot blue hall)",
    "(drive bot hall lab)",
    "(put-down bot blue lab)",
];

pub fn problem() -> Problem {
    Problem::parse(DOMAIN, PROBLEM, &mut Budget::default()).unwrap()
}

fn follow(problem: Problem, plan: &[impl AsRef<str>]) -> Monitor {
    let budget = &mut Budget::default();
    let mut monitor = monitor(problem);
    monitor
        .follow(Source::new("plan", plan.iter().map(AsRef::as_ref).collect::<String>()), budget)
        .unwrap();
    assert_eq!(advise(&mut monitor).standing, Standing::OnTrack);
    monitor
}

fn see(monitor: &mut Monitor, trues: &[&str], falses: &[&str]) -> Advice {
    let seen = trues.iter().fold(Observation::default(), |seen, fact| seen.is_true(*fact));
    monitor.observe(&falses.iter().fold(seen, |seen, fact| seen.is_false(*fact))).unwrap();
    advise(monitor)
}

fn repair(plan: &[&str]) -> Repair {
    problem().repair(Source::new("plan", plan.join("\n")), &mut Budget::default()).unwrap()
}

#[test]
fn what_does_not_matter_is_ignored_and_what_is_done_is_skipped() {
    let monitor = &mut follow(problem(), &PLAN);
    let advice = see(monitor, &["(door dock lab)"], &["(door hall dock)"]);
    assert!(advice.standing == Standing::OnTrack && advice.plan == PLAN);
    let advice = see(
        monitor,
        &["(at bot hall)", "(stored red hall)"],
        &["(at bot dock)", "(stored red dock)"],
    );
    assert!(advice.standing == Standing::OnTrack && advice.plan == PLAN[3..]);
    assert_eq!(see(monitor, &["(stored blue lab)"], &[]).standing, Standing::GoalReached);
}

#[test]
fn work_done_out_of_turn_leaves_the_plan() {
    let domain = "(define (domain lamps) (:predicates (lit ?l)) (:action light :parameters (?l) :effect (lit ?l)))";
    let problem = "(define (problem four) (:domain lamps) (:objects a b c d) (:init) (:goal (forall (?l) (lit ?l))))";
    let problem = Problem::parse(domain, problem, &mut Budget::default()).unwrap();
    let monitor = &mut follow(problem, &["(light a)", "(light b)", "(light c)", "(light d)"]);
    assert_eq!(see(monitor, &["(lit b)"], &[]).plan, ["(light a)", "(light c)", "(light d)"]);
    monitor.done("(light d)").unwrap();
    let advice = advise(monitor);
    assert!(advice.standing == Standing::OnTrack && advice.plan == ["(light a)", "(light c)"]);
}

#[test]
fn a_closed_door_is_named_and_an_opened_one_is_used() {
    let monitor = &mut follow(problem(), &PLAN);
    let advice = see(monitor, &[], &["(door hall lab)"]);
    let fault = advice.fault.unwrap();
    assert_eq!((advice.standing, fault.step), (Standing::Unsolvable, Some((4, PLAN[4].into()))));
    assert_eq!(fault.unmet, ["(door hall lab)"]);
    let advice = see(monitor, &["(door dock lab)"], &[]);
    assert_eq!(advice.plan[4..6], ["(drive bot hall dock)", "(drive bot dock lab)"]);
}

#[test]
fn a_smaller_goal_shortens_the_plan_and_a_new_object_can_join_one() {
    let monitor = &mut follow(problem(), &PLAN);
    monitor.set_goal("(STORED red hall)").unwrap();
    assert_eq!(advise(monitor).plan, PLAN[..3]);
    monitor
        .observe(&Observation::default().object("Green", "parcel").is_true("(stored green hall)"))
        .unwrap();
    monitor.set_goal("(and (stored red hall) (exists (?r - robot) (carrying ?r green)))").unwrap();
    assert_eq!(advise(monitor).plan[3..], ["(pick-up bot green hall)"]);
}

#[test]
fn a_refused_call_changes_nothing() {
    let monitor = &mut follow(problem(), &PLAN);
    let (facts, closing) =
        (monitor.world().facts(), || Observation::default().is_false("(door hall lab)"));
    let refusals = [
        (monitor.done("(drive bot hall lab)"), "needs (at bot hall)"),
        (monitor.done("(drive bot dock)"), "takes 3 arguments"),
        (monitor.done("(drive bot dock hall) (drive bot hall lab)"), "expected `(action"),
        (monitor.observe(&closing().is_true("(at bot hal)")), "did you mean `hall`"),
        (monitor.observe(&closing().is_true("(at red hall)")), "not of type `robot`"),
        (monitor.observe(&closing().is_true("(door hall lab)")), "both true and false"),
        (
            monitor.observe(&closing().object("green", "parcel").is_true("(lost green)")),
            "unknown predicate",
        ),
        (monitor.observe(&closing().is_true("(stored green lab)")), "unknown object"),
        (monitor.observe(&closing().object("red", "room")), "another type"),
        (monitor.observe(&closing().object("a b", "room")), "cannot be the name"),
        (monitor.set_goal("(stored red attic)"), "undeclared object"),
        (monitor.set_goal("(stored bot hall)"), "has type `robot`"),
        (monitor.set_goal("(empty bot)) (:init (at bot lab)"), "one formula"),
        (monitor.set_goal("(and (empty bot)"), "one formula"),
        (monitor.set_goal(""), "formula"),
    ];
    for (result, expected) in refusals {
        let Err(error @ Error::Input(_)) = result else { panic!("{expected}: {result:?}") };
        assert!(error.to_string().contains(expected), "{error}");
    }
    assert_eq!(monitor.world().facts(), facts);
    assert_eq!(advise(monitor).plan, PLAN);
}

#[test]
fn each_kind_of_edit_is_the_smallest() {
    let [a, b, c, d, e, f] = PLAN;
    let cases: [(&[&str], _); 6] = [
        (&[a, b, c, d, e, f], (0, 0)),
        (&[a, b, d, e, f], (1, 0)),
        (&[a, a, b, c, d, e, f], (0, 1)),
        (&[a, "(drive bot dock lab)", c, d, e, f], (1, 1)),
        (&[b, a, c, d, e, f], (0, 0)),
        (&[a, "(pick-up bot gone dock)", b, c, "(sing)", d, e, f], (0, 2)),
    ];
    for (old, counts) in cases {
        let repair = repair(old);
        assert_eq!((repair.added(), repair.removed()), counts, "{old:?}");
        assert_eq!(repair.plan.unwrap().steps, PLAN, "{old:?}");
    }
    assert!(repair(&[]).is_replanned);
}

#[test]
fn a_long_detour_is_bridged() {
    // Two rows of rooms, joined only at their ends. The plan runs along the first.
    let doors = |row: char| {
        (0..40).map(move |i| format!("(door {row}{i} {row}{0}) (door {row}{0} {row}{i})", i + 1))
    };
    let rooms: String = (0..=40).map(|i| format!("a{i} b{i} ")).collect();
    let doors: String = doors('a').chain(doors('b')).collect();
    let parcels: String = (0..8).map(|i| format!("(stored p{i} b{i})")).collect();
    let text = format!(
        "(define (problem rows) (:domain delivery)
           (:objects bot - robot p0 p1 p2 p3 p4 p5 p6 p7 - parcel {rooms} - room)
           (:init {doors} (door b0 a0) (at bot a0) (empty bot) {parcels}) (:goal (at bot a40)))"
    );
    let plan: Vec<_> = (0..40).map(|i| format!("(drive bot a{i} a{})", i + 1)).collect();
    let monitor =
        &mut follow(Problem::parse(DOMAIN, &text, &mut Budget::default()).unwrap(), &plan);
    let advice = see(monitor, &["(at bot b30)"], &["(at bot a0)"]);
    assert_eq!((advice.standing, advice.plan.len()), (Standing::Repaired, 71));
    assert_eq!(advice.plan[31..], plan);
}

#[test]
fn a_detour_goes_with_the_step_that_it_served() {
    let domain = "(define (domain lamps) (:predicates (at ?r) (door ?a ?b) (lit ?r))
        (:action go :parameters (?a ?b) :precondition (and (at ?a) (door ?a ?b))
         :effect (and (at ?b) (not (at ?a))))
        (:action light :parameters (?r) :precondition (at ?r) :effect (lit ?r)))";
    let problem = "(define (problem side) (:domain lamps) (:objects a b c side)
        (:init (at a) (door a b) (door b c) (door b side) (door side b))
        (:goal (and (at c) (lit side))))";
    let problem = Problem::parse(domain, problem, &mut Budget::default()).unwrap();
    let plan = ["(go a b)", "(go b side)", "(light side)", "(go side b)", "(go b c)"];
    assert_eq!(
        see(&mut follow(problem, &plan), &["(lit side)"], &[]).plan,
        ["(go a b)", "(go b c)"]
    );
}

#[test]
fn a_plan_that_works_is_kept_when_time_runs_out_for_tidying_it() {
    let monitor = &mut follow(problem(), &PLAN);
    monitor.set_goal("(stored red hall)").unwrap();
    // This budget has just looked at the clock, and so notices the limit only at a long job.
    let time = Duration::from_millis(20);
    let fresh = || Budget::new(Limits { time: Some(time), ..Limits::default() });
    let checked = |mut budget: Budget| budget.check().is_ok().then_some(budget);
    let budget = &mut std::iter::repeat_with(fresh).find_map(checked).unwrap();
    std::thread::sleep(time);
    let advice = monitor.advise(budget).unwrap();
    assert!(advice.standing == Standing::OnTrack && advice.plan == PLAN, "{advice:?}");

    monitor.set_goal("(stored red hall)").unwrap();
    assert_eq!(advise(monitor).plan, PLAN[..3]);
}
