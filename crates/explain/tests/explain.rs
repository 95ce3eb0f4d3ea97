//! Explanations, with brute force as the planner.

use std::collections::{HashSet, VecDeque};

use shakey_budget::{Budget, Stop};
use shakey_explain::{Answer, Explanation, explain, lint};
use shakey_pddl::Model;
use shakey_testkit::{Features, Interpreter, model, random_task};

fn brute_force(model: &Model, _: &mut Budget) -> Result<Answer, Stop> {
    let interpreter = Interpreter::new(model);
    let mut seen = HashSet::from([interpreter.initial()]);
    let mut queue = VecDeque::from([(interpreter.initial(), Vec::new())]);
    while let Some((state, plan)) = queue.pop_front() {
        if interpreter.is_goal(&state) {
            return Ok(Answer::Plan(plan));
        } else if seen.len() > 100 {
            return Ok(Answer::Unknown);
        }
        for step in &interpreter.steps {
            if let Some((next, _)) = interpreter.successor(&state, step)
                && seen.insert(next.clone())
            {
                queue.push_back((next, [&plan[..], std::slice::from_ref(step)].concat()));
            }
        }
    }
    Ok(Answer::NoPlan)
}

fn explained(model: &Model) -> Explanation {
    let mut explanation = Explanation::default();
    explain(model, &brute_force, 0, &mut explanation, &mut Budget::default()).unwrap();
    explanation
}

#[test]
fn what_is_called_unreachable_is_and_every_unsolvable_task_gets_a_reason() {
    let (mut unsolvable, mut dead) = (0, 0);
    for seed in 0..120 {
        let task = random_task(seed, Features::random(seed));
        let interpreter = Interpreter::new(&task.model);
        let space = interpreter.explore();
        for warning in lint(&task.model, true, &mut Budget::default()).unwrap() {
            assert!(warning.code != "unreachable-goal" || space.goals.is_empty(), "{task}");
            if warning.code == "never-applies" {
                dead += 1;
                for edge in &space.transitions {
                    let name = &task.model.actions[interpreter.steps[edge.step].action].name;
                    assert!(!warning.message.contains(&format!("`{name}`")), "{task}");
                }
            }
        }
        if space.goals.is_empty() {
            unsolvable += 1;
            assert!(!explained(&task.model).reasons.is_empty(), "{task}");
        }
    }
    assert!(unsolvable > 5 && dead > 5, "{unsolvable} unsolvable, {dead} with dead actions");
}

const CASTLE: &str = "(define (domain castle) (:types room key)
  (:predicates (at ?r - room) (door ?a ?b - room) (locked ?r - room) (has ?k - key)
               (lies ?k - key ?r - room) (seen ?r - room) (lit) (safe))
  (:derived (safe) (lit))
  (:action walk :parameters (?a ?b - room)
    :precondition (and (at ?a) (door ?a ?b) (not (locked ?b)) (safe))
    :effect (and (not (at ?a)) (at ?b) (seen ?b)))
  (:action take :parameters (?k - key ?r - room) :precondition (and (at ?r) (lies ?k ?r))
    :effect (and (has ?k) (not (lies ?k ?r))))
  (:action unlock :parameters (?k - key ?r - room) :precondition (and (has ?k) (locked ?r))
    :effect (and (not (has ?k)) (not (locked ?r)))))";

/// The most particular reason, and the fixes.
fn castle(init: &str, goal: &str) -> (String, Vec<String>) {
    let problem = format!(
        "(define (problem p) (:domain castle) (:objects a b c - room k - key)
           (:init {init}) (:goal (and {goal})))"
    );
    let Explanation { mut reasons, fixes } = explained(&model(CASTLE, &problem));
    (reasons.pop().unwrap().message, fixes.iter().map(ToString::to_string).collect())
}

const DOORS: &str = "(door a b) (door b a) (door b c) (door c b)";

#[test]
fn a_chain_passes_through_rules() {
    let (reason, fixes) = castle(&format!("(at a) {DOORS}"), "(at c)");
    assert_eq!(reason, "the goal (at c) is out of reach, because (lit) is never true");
    assert_eq!(fixes, ["add (lit) to :init"]);
}

#[test]
fn a_missing_link_is_likelier_than_a_second_position() {
    let (_, fixes) = castle("(lit) (at a) (door a b) (door b a) (door c b)", "(at c)");
    assert_eq!(fixes, ["add (door b c) to :init"]);
}

#[test]
fn two_oversights_are_fixed_together() {
    let (_, fixes) = castle(&format!("(at a) (locked b) {DOORS}"), "(at b)");
    assert_eq!(fixes, ["add (lit) and (has k) to :init"]);
}

#[test]
fn a_chain_passes_through_negations() {
    let (reason, fixes) = castle(&format!("(lit) (at a) (locked c) {DOORS}"), "(at c)");
    assert_eq!(reason, "the goal (at c) is out of reach, because (has k) is never true");
    assert_eq!(
        fixes,
        ["add (has k) to :init", "add (lies k a) to :init", "add (lies k b) to :init"]
    );
}

#[test]
fn one_key_does_not_open_two_doors() {
    let (reason, fixes) =
        castle(&format!("(lit) (at a) (has k) (locked b) (locked c) {DOORS}"), "(at c)");
    assert_eq!(
        reason,
        "(has k) gets used up: a plan needs it again, and nothing can bring it back"
    );
    assert_eq!(fixes, ["add (lies k a) to :init", "add (lies k b) to :init"]);
}

#[test]
fn the_smallest_conflict_is_picked_out() {
    let problem = format!(
        "(define (problem p) (:domain castle) (:objects a b c - room)
           (:init (lit) (at a) {DOORS}) (:goal (and (seen b) (at c) (seen a) (at b) (lit))))"
    );
    let Explanation { reasons, fixes } = explained(&model(CASTLE, &problem));
    assert_eq!(reasons[0].facts, ["(at c)", "(at b)"]);
    assert_eq!(fixes[0].remove_from_goal, ["(at b)"]);
}
