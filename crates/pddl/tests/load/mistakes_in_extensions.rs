//! Typical mistakes with numbers, constraints, preferences and uncertain effects.

use shakey_pddl::Severity::Error;

use crate::mistakes::messages_in;
use crate::{CAMPFIRE, DAY_TRIP, HAULAGE, MISSIONARIES, RAVINE};

#[test]
fn numbers() {
    let (test, change) = ("(>= (fuel) (fuel-needed ?from ?to))", "(assign (fuel) (tank-size))");
    let edits = [
        (test, "((fuel) >= (fuel-needed ?from ?to))"),
        (test, "(fuel > 3)"),
        (test, "(3 < (fuel))"),
        (test, "(> ((fuel) - 1) 0)"),
        (test, "(> (fuel + 1) 0)"),
        (test, "(=< (fuel) 3)"),
        (test, "(<> (fuel) 3)"),
        (test, "(< 0 (fuel) 3)"),
        (test, "(> (fuel))"),
        (test, "(fuel)"),
        (test, "(- (fuel) 1)"),
        (test, "(> (pump ?to) 0)"),
        (test, "(> (feul) 0)"),
        (test, "(> (fuel) (3))"),
        (test, "(> (fuel) 1/2)"),
        (test, "(> (min (fuel) 3) 0)"),
        (test, "(> (^ (fuel) 2) 0)"),
        (test, "(> (/ (fuel)) 0)"),
        (test, "(> (fuel) 1e39)"),
        (test, "(> (fuel) (* 1e20 1e20))"),
        (test, "(< (total-time) 9)"),
        (change, "(= (fuel) (tank-size))"),
        (change, "((fuel) := 8)"),
        (change, "(+= (fuel) 8)"),
        (change, "(not (fuel))"),
        (change, "(asign (fuel) 8)"),
        (change, "(assign 8 (fuel))"),
        (change, "(assign ?p 8)"),
        (change, "(assign (pump ?p) 1)"),
        (change, "(assign (fuel) (load) + 1)"),
        (change, "(decrease (fuel))"),
        (change, "(assign (fuel) (tank-size)"),
        ("(= (fuel) 7)", "(= (fuel) (tank-size))"),
        ("(= (fuel) 7)", "(= (fuel) (+ (tank-size) 1))"),
        ("(= (fuel) 7)", "(> (fuel) 7)"),
        ("(= (fuel-used) 0)", ""),
        ("minimize (fuel-used)", "minimize (fuel-used) + (total-time)"),
        ("minimize (fuel-used)", "minimize (+ (fuel-used) (total_time))"),
        ("minimize (fuel-used)", "minimize (weight ?c)"),
    ];
    insta::assert_snapshot!(messages_in(HAULAGE, Error, &edits));
}

#[test]
fn constraints() {
    let with = |constraint| format!("(:constraints {constraint}) (:goal");
    let constraints = [
        "(boat-at left)",
        "(allways (boat-at left))",
        "(at-end (boat-at left))",
        "(always (boat-at left) (boat-at right))",
        "(always boat-at)",
        "(always (sometime (boat-at left)))",
        "(not (sometime (boat-at left)))",
        "(exists (?b - bank) (always (boat-at ?b)))",
        "(sometime-before (boat-at left))",
        "(sometime (boat-at ?b))",
        "(sometime (boat-at right)",
    ]
    .map(with);
    let mut edits = Vec::from_iter(constraints.iter().map(|new| ("(:goal", &**new)));
    edits.extend([
        ("(:goal (and", "(:goal (and (sometime (boat-at right))"),
        ("(:goal (and", "(:goal (and (at end (boat-at right))"),
        ("(boat-at ?to)", "(always (boat-at ?to))"),
    ]);
    insta::assert_snapshot!(messages_in(MISSIONARIES, Error, &edits));
}

#[test]
fn preferences() {
    let lunch = "(preference lunch (seen market))";
    let edits = [
        (lunch, "(or (preference lunch (seen market)) (at castle))"),
        (lunch, "(preference lunch (preference tea (seen market)))"),
        (lunch, "(preference lunch (sometime (at market)))"),
        (lunch, "(preference lunch (seen market) (at market))"),
        (lunch, "(preference lunch 7 (seen market))"),
        (lunch, "(preference lunch)"),
        (lunch, "(prefrence lunch (seen market))"),
        (lunch, "(preference lunch (seen markt))"),
        (lunch, "(= (is-violated view) 0)"),
        (lunch, ""),
        ("(seen ?to)", "(preference far (seen ?to))"),
        ("(:constraints\n", "(:preferences\n"),
        ("(sometime-before (at market) (at castle))", "(at castle)"),
        ("(is-violated lunch)", "(is-violated lunhc)"),
        ("(is-violated lunch)", "(is-violated (lunch))"),
        ("(is-violated lunch)", "(is-violated lunch view)"),
        ("(is-violated lunch)", "(is_violated lunch)"),
        ("(is-violated lunch)", "(lunch)"),
    ];
    insta::assert_snapshot!(messages_in(DAY_TRIP, Error, &edits));
}

#[test]
fn uncertain_effects() {
    let lottery = [
        ("0.3 (fallen)", "0.4 (fallen)"),
        ("0.3 (fallen)", "-0.3 (fallen)"),
        ("0.3 (fallen)", "30 (fallen)"),
        ("0.3 (fallen)", "30% (fallen)"),
        ("0.3 (fallen)", "0,3 (fallen)"),
        ("0.3 (fallen)", "3/0 (fallen)"),
        ("0.3 (fallen)", "3 / 10 (fallen)"),
        ("0.3 (fallen)", "1e-40 (fallen)"),
        ("0.3 (fallen)", "0.3"),
        ("0.3 (fallen)", "(fallen) 0.3"),
        ("0.3 (fallen)", "0.3 fallen"),
        ("0.3 (fallen)", "0.3 (oneof (fallen) (and))"),
        ("(probabilistic 0.7", "(probablistic 0.7"),
        ("(:goal (at hut))", "(:goal (at hut)) (:goal-reward)"),
        ("(:goal (at hut))", "(:goal (at hut)) (:goal-reward high)"),
    ];
    let oneof = [
        ("(oneof (flame) (and))", "(oneof)"),
        ("(oneof (flame) (and))", "(oneof flame (and))"),
        ("(oneof (flame) (and))", "(one-of (flame) (and))"),
        ("(oneof (flame) (and))", "(not (oneof (flame) (and)))"),
        (":precondition (has-match)", ":precondition (oneof (has-match) (flame))"),
    ];
    insta::assert_snapshot!(
        messages_in(RAVINE, Error, &lottery) + &messages_in(CAMPFIRE, Error, &oneof)
    );
}
