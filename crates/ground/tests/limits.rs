//! Tasks at the edges: huge, exploding, or with awkward costs.

use shakey_budget::{Budget, Stop, Work};
use shakey_ground::{GroundError, Grounding, Scope, WriteError, ground};
use shakey_pddl::{ActionId, Model, Number};

fn task(domain: &str, problem: &str) -> Model {
    let domain = format!("(define (domain d) (:requirements :adl :action-costs) {domain})");
    shakey_testkit::model(&domain, &format!("(define (problem p) (:domain d) {problem})"))
}

fn each(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(" ")
}

fn objects(count: usize) -> String {
    format!("(:objects {})", each(count, |n| format!("o{n}")))
}

fn run(model: &Model) -> Result<Grounding, GroundError> {
    ground(model, Scope::OneShot, &mut Budget::default())
}

fn corridor(cells: usize) -> Model {
    let domain = "(:predicates (at ?x) (next ?x ?y))
        (:action walk :parameters (?x ?y) :precondition (and (at ?x) (next ?x ?y))
          :effect (and (not (at ?x)) (at ?y)))";
    let links = each(cells - 1, |n| format!("(next o{} o{n})", n + 1));
    task(domain, &format!("{} (:init (at o{}) {links}) (:goal (at o0))", objects(cells), cells - 1))
}

#[test]
fn a_corridor_takes_linear_work_and_one_variable() {
    let work = |cells| -> Work {
        let mut budget = Budget::default();
        let task = ground(&corridor(cells), Scope::OneShot, &mut budget).unwrap().task;
        assert_eq!((task.variables.len(), task.operators.len()), (1, cells - 1));
        budget.work()
    };
    assert!(work(20_000) < 11 * work(2_000));
}

#[test]
fn the_callers_ration_is_no_explosion() {
    let result = ground(&corridor(1_000), Scope::OneShot, &mut Budget::default().rationed(200_000));
    assert_eq!(result.unwrap_err(), GroundError::Stopped(Stop::Work));
}

#[test]
fn an_explosion_names_its_action() {
    let domain = "(:predicates (p ?x) (done))
        (:action small :parameters (?a) :effect (p ?a))
        (:action huge :parameters (?a ?b ?c ?d ?e) :effect (done))";
    let model = task(domain, &format!("{} (:init) (:goal (done))", objects(100)));
    assert_eq!(run(&model).unwrap_err(), GroundError::Explodes { action: ActionId::new(1) });
}

#[test]
fn a_conjunction_of_disjunctions_is_not_multiplied_out() {
    let choices = each(40, |n| format!("(or (p o{n}) (q o{n}))"));
    let domain = format!(
        "(:constants {}) (:predicates (p ?x) (q ?x) (done))
         (:action set-p :parameters (?x) :effect (p ?x))
         (:action set-q :parameters (?x) :effect (q ?x))
         (:action finish :precondition (and {choices}) :effect (done))",
        each(40, |n| format!("o{n}"))
    );
    let task = run(&task(&domain, "(:init) (:goal (done))")).unwrap().task;
    assert_eq!((task.operators.len(), task.axioms.heads.len()), (80 + 16, 2 * 36));
}

#[test]
fn a_join_may_have_more_steps_than_a_word_has_bits() {
    let path = each(79, |n| format!("(next ?v{n} ?v{})", n + 1));
    let domain = format!(
        "(:predicates (next ?x ?y) (done))
         (:action go :parameters ({}) :precondition (and {path}) :effect (done))",
        each(80, |n| format!("?v{n}"))
    );
    // Three paths of 80 cells lie along the corridor, and two more end in side rooms.
    let links = each(81, |n| format!("(next o{n} o{})", n + 1)) + "(next o78 o82) (next o79 o83)";
    let model = task(&domain, &format!("{} (:init {links}) (:goal (done))", objects(84)));
    assert_eq!(run(&model).unwrap().task.operators.len(), 5);
}

/// One action for each of `costs`, which are effects.
fn priced(costs: &[&str]) -> Model {
    let action = |n| format!("(:action a{n} :effect (and (done) {}))", costs[n]);
    let domain = format!(
        "(:predicates (done)) (:functions (total-cost) (one)) {}",
        each(costs.len(), action).replace("(pay", "(increase (total-cost)")
    );
    let init = "(:init (= (total-cost) 10) (= (one) 1))";
    task(&domain, &format!("{init} (:goal (done)) (:metric minimize (total-cost))"))
}

#[test]
fn costs_are_scaled_by_the_smallest_factor_that_is_exact() {
    for (amounts, scaled) in [
        (["(pay 20)", "(pay 30)"], [20, 30]),
        (["(pay 0.25)", "(pay (/ 1 3))"], [3, 4]),
        (["(pay 20000000000)", "(pay 30000000000)"], [2, 3]),
    ] {
        let grounding = run(&priced(&amounts)).unwrap();
        assert_eq!(grounding.task.operators.costs.raw, scaled);
        assert!(grounding.costs_are_exact());
        assert_eq!(grounding.bound(grounding.value(7).unwrap()), 7);
        assert_eq!((grounding.value(0), grounding.bound(Number::ONE)), (Some(10.into()), 0));
    }
}

#[test]
fn costs_that_fit_no_scale_are_rounded_down() {
    let grounding = run(&priced(&["(pay 1)", "(pay 10000000000)"])).unwrap();
    assert_eq!(grounding.task.operators.costs.raw, [0, u32::MAX]);
    assert!(!grounding.costs_are_exact());
}

#[test]
fn a_negative_cost_is_refused() {
    let result = run(&priced(&["(pay 1)", "(pay (- (one) 2))"]));
    assert_eq!(result.unwrap_err(), GroundError::CostOutOfRange { action: ActionId::new(1) });
}

#[test]
fn sas_refuses_the_costs_that_it_cannot_express() {
    let write = |cost| {
        let (model, mut sas) = (priced(&["(pay 1)", cost]), Vec::new());
        let error =
            run(&model).unwrap().write_sas(&model, &mut sas, &mut Budget::default()).unwrap_err();
        assert!(sas.is_empty());
        assert!(
            matches!(error, WriteError::Inexpressible { span, .. } if span == model.actions[1].span)
        );
        error.to_string()
    };
    assert!(write("(when (done) (pay 1))").ends_with("conditional costs"));
    assert!(write("(pay 3000000000)").ends_with("more than 31 bits"));
}
