//! Explanations of classical tasks.

use shakey_budget::{Budget, MILLISECOND};
use shakey_explain::{Answer, Explanation, explain, lint};
use shakey_pddl::Model;
use shakey_testkit::{Features, Interpreter, model, random_task};

use crate::explained;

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

fn castle(init: &str, goal: &str) -> (String, Vec<String>) {
    let problem = format!(
        "(define (problem p) (:domain castle) (:objects a b c - room k - key)
           (:init {init}) (:goal (and {goal})))"
    );
    summary(&model(CASTLE, &problem))
}

/// The most particular reason, and the fixes.
fn summary(model: &Model) -> (String, Vec<String>) {
    let Explanation { mut reasons, fixes } = explained(model);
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

const TOUR: &str = "(define (domain tour) (:types town level guide)
  (:predicates (at ?t - town) (road ?a ?b - town) (ferry ?a ?b - town) (seen ?t - town) (ticket)
               (fuel ?l - level) (next ?l ?m - level) (toured ?t - town))
  (:action drive :parameters (?a ?b - town ?l ?m - level)
    :precondition (and (at ?a) (road ?a ?b) (fuel ?m) (next ?l ?m))
    :effect (and (not (at ?a)) (at ?b) (seen ?b) (not (fuel ?m)) (fuel ?l)))
  (:action sail :parameters (?a ?b - town) :precondition (and (at ?a) (ferry ?a ?b) (ticket))
    :effect (and (not (at ?a)) (at ?b) (seen ?b) (not (ticket))))
  (:action tour :parameters (?t - town ?g - guide) :precondition (at ?t) :effect (toured ?t)))";

fn tour(init: &str, goal: &str) -> (String, Vec<String>) {
    let problem = format!(
        "(define (problem p) (:domain tour) (:objects a b c - town l0 l1 l2 l3 - level)
           (:init (at a) (next l0 l1) (next l1 l2) (next l2 l3) {init}) (:goal (and {goal})))"
    );
    summary(&model(TOUR, &problem))
}

#[test]
fn what_gets_used_up_is_the_resource_and_not_the_place() {
    let (reason, _) = tour("(ticket) (ferry a b) (ferry b a)", "(seen b) (at a)");
    assert!(reason.starts_with("(ticket) gets used up"), "{reason}");
    let roads = "(road a b) (road b a) (road a c) (road c a)";
    let (reason, fixes) = tour(&format!("(fuel l2) {roads}"), "(seen b) (seen c)");
    assert!(reason.starts_with("(fuel l") && reason.contains("gets used up"), "{reason}");
    assert!(fixes.iter().all(|fix| !fix.contains("next")), "{fixes:?}");
}

#[test]
fn what_no_initial_state_can_mend_is_named_and_gets_no_false_fix() {
    for (goal, expected) in [
        ("(toured a)", "the goal (toured a) is out of reach, because no object has type `guide`"),
        ("(= a b)", "the goal needs (= a b), which is never true"),
        ("(not (at a))", "the goal (not (at a)) is out of reach, because (fuel l1) is never true"),
    ] {
        let (reason, fixes) = tour("(road a b)", goal);
        assert_eq!(reason, expected);
        assert!(fixes.iter().all(|fix| !fix.contains("toured")), "{fixes:?}");
    }
}

#[test]
fn a_chain_avoids_actions_that_stay_blocked() {
    let model = model(
        "(define (domain post) (:predicates (van ?v) (at ?x ?p) (in ?x ?v) (road ?a ?b))
           (:action drive :parameters (?v ?a ?b) :precondition (and (van ?v) (at ?v ?a) (road ?a ?b))
             :effect (and (not (at ?v ?a)) (at ?v ?b)))
           (:action unload :parameters (?x ?v ?p) :precondition (and (van ?v) (in ?x ?v) (at ?v ?p))
             :effect (and (not (in ?x ?v)) (at ?x ?p))))",
        "(define (problem p) (:domain post) (:objects box van a b)
           (:init (van van) (at van a) (at box a) (in box van) (road b a)) (:goal (at box b)))",
    );
    let notes = explained(&model).reasons.remove(0).notes;
    assert_eq!(notes[1].1, "(unload box van b) would give (at box b), but needs (at van b)");
    assert_eq!(notes[2].1, "(drive van a b) would give (at van b), but needs (road a b)");
}

#[test]
fn a_lost_effect_is_one_reason() {
    let problem = format!(
        "(define (problem p) (:domain castle) (:objects a b c - room j k - key)
           (:init (lit) (at a) (lies j b) (lies k b) {DOORS}) (:goal (and (has j) (has k) (seen c))))"
    );
    let (reason, _) = summary(&model(&CASTLE.replace("(at ?b) ", ""), &problem));
    assert!(reason.ends_with("because (at b) is never true"), "{reason}");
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

#[test]
fn a_relaxation_that_explodes_is_given_up() {
    let parameters: String = (0..20).map(|n| format!("?v{n} ")).collect();
    let model = model(
        &format!(
            "(define (domain d) (:predicates (stamped) (lit))
               (:action stamp :parameters ({parameters}) :effect (stamped)))"
        ),
        "(define (problem p) (:objects a b c d) (:init) (:goal (lit)))",
    );
    let (mut explanation, mut budget) = (Explanation::default(), Budget::default());
    explain(&model, &|_, _| Ok(Answer::NoPlan), 0, &mut explanation, &mut budget).unwrap();
    assert_eq!(explanation.reasons[0].message, "no reachable state satisfies the goal (lit)");
    // One experiment may take a second.
    assert!((1000..1100).contains(&(budget.work() / MILLISECOND)), "{}", budget.work());
}
