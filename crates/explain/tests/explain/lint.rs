//! One slip at a time in a right model.

use shakey_budget::Budget;

const DOMAIN: &str = "(define (domain ferry) (:types car port)
  (:predicates (moored ?p - port) (route ?a ?b - port) (parked ?c - car ?p - port)
               (aboard ?c - car) (empty))
  (:functions (fare ?a ?b - port) (total-cost))
  (:action sail :parameters (?a ?b - port) :precondition (and (moored ?a) (route ?a ?b))
    :effect (and (not (moored ?a)) (moored ?b) (increase (total-cost) (fare ?a ?b))))
  (:action board :parameters (?c - car ?p - port)
    :precondition (and (moored ?p) (parked ?c ?p) (empty))
    :effect (and (aboard ?c) (not (parked ?c ?p)) (not (empty))))
  (:action land :parameters (?c - car ?p - port) :precondition (and (moored ?p) (aboard ?c))
    :effect (and (parked ?c ?p) (empty) (not (aboard ?c)))))";

const PROBLEM: &str = "(define (problem p) (:domain ferry) (:objects van - car east west - port)
  (:init (moored east) (empty) (parked van east) (route east west) (route west east)
         (= (fare east west) 2) (= (fare west east) 2))
  (:goal (parked van west)) (:metric minimize (total-cost)))";

fn warnings(old: &str, new: &str) -> Vec<String> {
    let model = shakey_testkit::model(&DOMAIN.replace(old, new), &PROBLEM.replace(old, new));
    let found = shakey_explain::lint(&model, true, &mut Budget::default()).unwrap();
    found.into_iter().map(|warning| warning.message).collect()
}

#[test]
fn a_right_model_gets_no_warning() {
    assert_eq!(warnings("", ""), [""; 0]);
    let trail = DOMAIN
        .replace("(empty))\n  (:functions", "(empty) (seen ?p - port)) (:functions")
        .replace("(route ?a ?b))", "(route ?a ?b) (seen ?a))")
        .replace("(moored ?b)", "(moored ?b) (seen ?b)");
    let model = shakey_testkit::model(&trail, &PROBLEM.replace("(empty)", "(empty) (seen east)"));
    assert_eq!(shakey_explain::lint(&model, true, &mut Budget::default()), Ok(Vec::new()));
}

#[test]
fn a_problem_need_not_use_every_action() {
    let with = |actions: &str| {
        let declarations = "(total-cost))\n  (:action sail";
        warnings(
            declarations,
            &format!("(total-cost)) (:predicates (tug)) {actions} (:action sail"),
        )
    };
    let tow = "(:action tow :parameters (?p - port) :precondition (tug) :effect (moored ?p))";
    assert_eq!(with(tow), ["`tug` is never true, so `tow` can never apply"]);
    assert_eq!(with(&format!("{tow} {}", tow.replace("tow", "push"))), [""; 0]);

    let circle =
        "(:action circle :parameters (?p - port) :precondition (and (route ?p ?p) (not (tug)))";
    assert_eq!(
        with(&format!("{circle} :effect (empty))")),
        ["`circle` can never apply in this problem"]
    );
    assert_eq!(with(&format!("{circle} :effect (and (not (moored ?p)) (moored east)))")), [""; 0]);
}

#[test]
fn only_moves_and_trades_suggest_a_delete() {
    let count = |predicates: &str, actions: &str, init: &str| {
        let model = shakey_testkit::model(
            &format!("(define (domain d) (:predicates {predicates}) {actions})"),
            &format!("(define (problem p) (:objects a b c) (:init {init}) (:goal (and)))"),
        );
        let found = shakey_explain::lint(&model, true, &mut Budget::default()).unwrap();
        found.iter().filter(|warning| warning.code == "forgotten-delete").count()
    };
    let teach = "(:action teach :parameters (?x ?y ?z)
        :precondition (and (knows ?x ?z) (tutor ?x) (pupil ?y)) :effect (knows ?y ?z))";
    assert_eq!(
        count("(knows ?x ?y) (tutor ?x) (pupil ?x)", teach, "(knows a c) (tutor a) (pupil b)"),
        0
    );
    let bond = "(:action bond :parameters (?x ?y ?z) :precondition (bond ?x ?y)
        :effect (and (bond ?x ?z) (bond ?z ?x)))";
    assert_eq!(count("(bond ?x ?y)", bond, "(bond a b) (bond b a)"), 0);
    let trade =
        "(:action take :parameters (?x) :precondition (idle) :effect (and (not (idle)) (has ?x)))
        (:action serve :parameters (?x) :precondition (has ?x) :effect (and (idle) (served ?x)))";
    assert_eq!(count("(idle) (has ?x) (served ?x)", trade, "(idle)"), 1);
}

#[test]
fn a_move_without_a_delete_shows_in_the_domain_alone() {
    for slip in ["", "(not (moored ?b))"] {
        let model = shakey_testkit::model(&DOMAIN.replace("(not (moored ?a))", slip), PROBLEM);
        let found = shakey_explain::lint(&model, false, &mut Budget::default()).unwrap();
        assert_eq!(found[0].message, "`sail` probably forgets to delete (moored ?a)");
    }
}

#[test]
fn each_forgotten_delete_is_named() {
    for (action, atom) in [
        ("sail", "(moored ?a)"),
        ("board", "(parked ?c ?p)"),
        ("board", "(empty)"),
        ("land", "(aboard ?c)"),
    ] {
        let expected = format!("`{action}` probably forgets to delete {atom}");
        assert_eq!(warnings(&format!("(not {atom})"), ""), [expected]);
    }
}

#[test]
fn each_other_slip_gets_its_warning_first() {
    let slips = [
        ("(:metric minimize (total-cost))", "", "the problem has no metric"),
        ("(increase (total-cost) (fare ?a ?b))", "", "no action increases `total-cost`"),
        ("(= (fare west east) 2)", "", "(fare west east) has no value"),
        ("(?a ?b - port)", "(?a ?b ?via - port)", "`sail` never uses its parameter `?via`"),
        ("(route ?a ?b))", ")", "no condition or goal reads `route`"),
        ("(route east west) (route west east)", "", "`route` is never true"),
        ("(route ?a ?b))", "(route ?a ?b) (not (moored ?a)))", "`sail` can never apply"),
        ("(moored east) (empty)", "(moored east)", "`board` and `land` can never apply"),
        (
            "(route east west)",
            "(route east east) (= (fare east east) 0)",
            "(route east west) is never true",
        ),
    ];
    for (old, new, expected) in slips {
        let found = warnings(old, new);
        assert!(
            found.first().is_some_and(|first| first.contains(expected)),
            "{expected}: {found:?}"
        );
    }
}
