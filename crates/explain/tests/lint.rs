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
