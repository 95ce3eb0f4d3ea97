//! Lints and explanations with numbers, constraints and uncertain effects.

use shakey_budget::Budget;
use shakey_explain::{Answer, Explanation, lint};
use shakey_pddl::Model;
use shakey_testkit::{Features, Interpreter, model, random_task};

use crate::{brute_force, explained};

#[test]
fn no_lint_rules_out_what_can_happen_and_what_cannot_gets_a_reason() {
    let mut claims = 0;
    for seed in 0..200 {
        let kinds = [Features::numeric, Features::numeric, Features::constraints, Features::fond];
        let task = random_task(seed, kinds[seed as usize % 4](seed));
        let (model, interpreter) = (&task.model, Interpreter::new(&task.model));
        let space = interpreter.explore_situations();
        for warning in lint(model, true, &mut Budget::default()).unwrap() {
            let is_hopeless = ["unreachable-goal", "broken-constraint"].contains(&warning.code);
            assert!(!is_hopeless || space.goals.is_empty(), "{task}\n{warning:?}");
            if warning.message.contains("can never apply") {
                claims += 1;
                for step in space.transitions.iter().map(|edge| &interpreter.steps[edge.step]) {
                    let name = &model.actions[step.action].name;
                    let mentions = [format!("`{name}`"), model.ground_text(name, &step.arguments)];
                    assert!(
                        !mentions.iter().any(|it| warning.message.contains(it)),
                        "{task}\n{warning:?}"
                    );
                }
            }
        }
        if space.goals.is_empty() && seed % 4 != 3 {
            // Nothing is blamed unless it is known whether there is a plan without constraints.
            let free = Model { constraints: Vec::new(), ..model.clone() };
            let is_unknown = || brute_force(&free, &mut Budget::default()) == Ok(Answer::Unknown);
            assert!(!explained(model).reasons.is_empty() || is_unknown(), "{task}");
        }
    }
    assert!(claims > 10, "{claims}");
}

const DOMAIN: &str = "(define (domain van) (:types town)
  (:predicates (at ?t - town) (road ?a ?b - town) (pump ?t - town) (shared))
  (:functions (fuel) (burn) (cash) (crew) (fame ?t - town))
  (:action drive :parameters (?a ?b - town)
    :precondition (and (at ?a) (road ?a ?b) (>= (fuel) (burn)))
    :effect (and (at ?b) (not (at ?a)) (decrease (fuel) (burn))))
  (:action refuel :parameters (?t - town) :precondition (and (at ?t) (pump ?t))
    :effect (assign (fuel) 5))
  (:action share :precondition (not (shared)) :effect (and (shared) (scale-down (cash) (crew)))))";

fn van(init: &str, rest: &str) -> Model {
    let problem = format!(
        "(define (problem p) (:domain van) (:objects a b c - town)
           (:init (at a) (road a b) (road b c) (= (burn) 2) {init}) {rest})"
    );
    model(DOMAIN, &problem)
}

const FULL: &str = "(= (fuel) 9) (= (cash) 6) (= (crew) 2)";

#[test]
fn each_kind_of_obstacle_is_named_and_mended() {
    for (init, rest, reason, fix) in [
        (
            "(= (fuel) 9) (= (cash) 6) (= (crew) 0)",
            "(:goal (shared))",
            "the goal (shared) is out of reach, because the divisor (crew) is always zero",
            "add (= (crew) 1) to :init, and remove (= (crew) 0) from :init",
        ),
        (
            "(= (fuel) 9) (= (crew) 2)",
            "(:goal (shared))",
            "the goal (shared) is out of reach, because (cash) has no value",
            "add (= (cash) 0) to :init",
        ),
        (
            "",
            "(:goal (at b))",
            "the goal (at b) is out of reach, because (fuel) has no value",
            "add (= (fuel) 2) to :init",
        ),
        (
            "(= (fuel) 1.5)",
            "(:goal (at b))",
            "the goal (at b) is out of reach, because (>= (fuel) (burn)) is never true",
            "add (pump a) to :init",
        ),
        (
            FULL,
            "(:goal (and (at b) (> (fuel) 9)))",
            "the goal (> (fuel) 9) is out of reach, because (pump a) is never true",
            "remove (> (fuel) 9) from :goal",
        ),
        (
            "(= (fuel) 3)",
            "(:goal (at c))",
            "(fuel) runs out: there would be a plan if no precondition read `fuel`",
            "add (= (fuel) 4) to :init, and remove (= (fuel) 3) from :init",
        ),
        (
            FULL,
            "(:goal (at c)) (:constraints (and (sometime (shared)) (always (not (at b)))))",
            "no plan satisfies the constraint (always (not (at b)))",
            "remove (always (not (at b))) from :constraints",
        ),
        (
            FULL,
            "(:goal (at c)) (:constraints (and (sometime (shared)) (sometime (at b)) (always (> (cash) 4))))",
            "no plan satisfies the constraints (sometime (shared)) and (always (> (cash) 4)) together",
            "remove (always (> (cash) 4)) from :constraints",
        ),
        (
            FULL,
            "(:goal (at c)) (:constraints (forall (?t - town) (always (not (at ?t)))))",
            "the initial state breaks the constraint (always (not (at a)))",
            "remove (forall (?t - town) (always (not (at ?t)))) from :constraints",
        ),
    ] {
        let Explanation { reasons, fixes } = explained(&van(init, rest));
        let fixes: Vec<_> = fixes.iter().map(ToString::to_string).collect();
        assert_eq!(reasons.last().unwrap().message, reason);
        assert!(fixes.iter().any(|found| found == fix), "{reason}: {fixes:?}");
    }
}

#[test]
fn a_step_that_a_refill_would_cure_is_not_blamed() {
    let problem = "(define (problem p) (:domain van) (:objects a b c d - town)
      (:init (at a) (road a b) (road b c) (road c d) (pump a) (= (burn) 2) (= (fuel) 3))
      (:goal (at d)))";
    let Explanation { reasons, .. } = explained(&model(DOMAIN, problem));
    assert_eq!(
        reasons.last().unwrap().notes[0].1,
        "at step 4 of such a plan, (drive c d), (>= (fuel) (burn)) is false [(fuel) = 1, (burn) = 2]"
    );
}

#[test]
fn a_zero_divisor_is_named_even_if_an_action_writes_it() {
    let problem = "(define (problem p) (:domain van) (:objects a b - town)
      (:init (at a) (road a b) (= (burn) 2) (= (fuel) 9) (= (cash) 6) (= (crew) 0))
      (:goal (shared)))";
    for (hire, reason) in [
        (
            ":precondition (< (crew) 3) :effect (scale-up (crew) 2)",
            "the goal (shared) is out of reach, because the divisor (crew) is always zero",
        ),
        (
            ":parameters (?a ?b - town) :precondition (and (road ?a ?b) (at ?a) (at ?b))
             :effect (increase (crew) 1)",
            "the divisor (crew) is zero: there would be a plan if `crew` did not start at 0",
        ),
    ] {
        let domain =
            DOMAIN.replace("(:action share", &format!("(:action hire {hire}) (:action share"));
        let Explanation { reasons, fixes } = explained(&model(&domain, problem));
        assert_eq!(reasons.last().unwrap().message, reason);
        assert_eq!(fixes[0].add_to_init, ["(= (crew) 1)"]);
    }
}

#[test]
fn a_goal_is_not_blamed_for_a_metric_without_a_value() {
    let model = van(FULL, "(:goal (at b)) (:metric minimize (/ 1 (- (fuel) 7)))");
    let found = shakey_explain::reason(&model, &brute_force, &mut Budget::default()).unwrap();
    assert_eq!(found.unwrap().message, "the metric has no value at the end of any plan");
}

#[test]
fn numbers_and_constraints_have_their_lints() {
    let warnings = |init: &str, rest: &str| -> Vec<_> {
        let model = van(&format!("(pump c) {init}"), &format!("(:goal (at c)) {rest}"));
        lint(&model, true, &mut Budget::default())
            .unwrap()
            .into_iter()
            .map(|it| it.message)
            .collect()
    };
    assert_eq!(warnings(FULL, "(:metric maximize (cash))"), [""; 0]);
    assert_eq!(
        warnings("(= (fuel) 9) (= (cash) 6) (= (crew) 0)", ""),
        ["(crew) is always zero, so (share) can never apply"]
    );
    assert_eq!(
        warnings("(= (fuel) 9) (= (crew) 2) (= (fame a) 1)", "(:metric maximize (fame b))"),
        [
            "(fame b) has no value, so no plan has a metric",
            "(cash) has no value, so (share) can never apply"
        ]
    );
    assert_eq!(
        warnings(FULL, "(:constraints (always (< (fuel) 9)))"),
        ["the initial state breaks the constraint (always (< (fuel) 9))"]
    );
}
