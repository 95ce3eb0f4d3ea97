//! Typical mistakes, each made once in a right task.

use shakey_pddl::Severity;

use crate::{DOMAIN, PROBLEM, Run, Task};

fn messages(severity: Severity, edits: &[(&str, &str)]) -> String {
    messages_in([DOMAIN, PROBLEM], severity, edits)
}

/// Checks that each edit gets exactly one diagnostic of `severity`, and returns their text.
pub fn messages_in(task: Task, severity: Severity, edits: &[(&str, &str)]) -> String {
    let mut text = String::new();
    let mut failures = String::new();
    for &(old, new) in edits {
        let run = Run::edit(task, old, new);
        let entry = format!("## {old:?} -> {new:?}\n{}\n", run.rendered());
        if run.loaded.diagnostics.iter().map(|found| found.severity).ne([severity]) {
            failures += &entry;
        }
        assert!(severity == Severity::Warning || run.loaded.model.is_none(), "{entry}");
        text += &entry;
    }
    assert!(failures.is_empty(), "{failures}");
    text
}

#[test]
fn structure() {
    let edits = [
        ("(define (domain", "(defne (domain"),
        ("(define (domain", "define (domain"),
        ("(define (domain", "Here is the domain (as asked):\n(define (domain"),
        ("(domain post)", "(domian post)"),
        ("(domain post)", "(domain post"),
        ("(domain post)", "domain post"),
        ("(problem monday)", "(problem monday morning)"),
        ("(:predicates", "(:predicate"),
        ("(:predicates", "(predicates"),
        ("(:predicates", "(: predicates"),
        ("(:action load", ":action load"),
        ("(:action load", "(:actoin load"),
        ("(:action load", "(:action"),
        ("(:action load", "(:action pick up"),
        ("(:action load", "# Loading\n  (:action load"),
        ("(:constants depot", "(:objects depot"),
        ("(:domain post)", "(:domain)"),
        ("(:init", "(:initial"),
        ("(:goal", "(:goals"),
        ("(:metric", "(:goal (empty)) (:metric"),
        ("minimize", "minimise"),
        ("minimize ", ""),
        ("minimize (total-cost)", "minimize (total_cost)"),
    ];
    insta::assert_snapshot!(messages(Severity::Error, &edits));
}

#[test]
fn parentheses() {
    let edits = [
        ("(van-at ?p - place)", "(van-at ?p - place"),
        ("(van-at ?p - place)", "(van-at ?p - place))"),
        ("    (empty))", "    (empty)"),
        ("(?from ?to - place)", "(?from ?to - place"),
        ("(and (van-at ?from)", "(and (van-at ?from))"),
        ("(and (van-at ?from)", "and (van-at ?from)"),
        ("(not (van-at ?from))", "(not (van-at ?from)"),
        ("(not (lies ?c ?p))))", "(not (lies ?c ?p)))"),
        ("(not (lies ?c ?p))))", "(not (lies ?c ?p)))))"),
        ("(not (loaded ?c))))))", "(not (loaded ?c)))"),
        ("(not (loaded ?c))))))", "(not (loaded ?c)))))))"),
        ("(lies bill farm)", "lies bill farm)"),
        ("(lies bill farm)", "(lies bill farm ; near the gate)"),
        ("(lies bill depot)", "(lies bill depot))"),
        ("(van-at ?p) (lies ?c ?p))", "(van-at ?p)) (lies ?c ?p)"),
        ("(van-at ?p) (lies ?c ?p))", "(van-at ?p (lies ?c ?p)))"),
        ("(lies bill farm)\n    (lies crate farm))", "(lies bill farm))\n    (lies crate farm)"),
    ];
    insta::assert_snapshot!(messages(Severity::Error, &edits));
}

#[test]
fn declarations() {
    let edits = [
        ("letter parcel - cargo", "letter, parcel - cargo"),
        ("letter parcel - cargo", "letter parcel - cargo - object"),
        ("(loaded ?c - cargo)", "(loaded c - cargo)"),
        ("(loaded ?c - cargo)", "(loaded ?c cargo)"),
        ("(loaded ?c - cargo)", "(loaded ?c - crago)"),
        ("(loaded ?c - cargo)", "(loaded ?c -)"),
        ("(loaded ?c - cargo)", "(loaded ?c - cargo) (loaded ?c ?d)"),
        ("(?c - cargo ?p - place)", "(?c-cargo ?p - place)"),
        ("(?c - cargo ?p - place)", "(?c- cargo ?p - place)"),
        ("(?c - cargo ?p - place)", "(? c - cargo ?p - place)"),
        ("(?c - cargo ?p - place)", "(?c: cargo ?p: place)"),
        ("(?c - cargo ?p - place)", "(?c - cargo, ?p - place)"),
        ("(?c - cargo ?p - place)", "(?c \u{2013} cargo ?p - place)"),
        ("(?c - cargo ?p - place)", "(?c - cargo) (?p - place)"),
        ("(?c - cargo ?p - place)", "((?c - cargo) (?p - place))"),
        ("(?c - cargo ?p - place)", "?c - cargo ?p - place"),
        ("(?c - cargo ?p - place)", "(?c - cargo)"),
        ("- number", "- int"),
        ("(:derived (empty)", "(:derived (emtpy)"),
        ("bill - letter", "bill- letter"),
        ("bill - letter", "?bill - letter"),
        ("bill - letter", "(bill - letter)"),
        ("bill - letter", "bill - letters"),
        ("bill - letter", "bill depot - letter"),
        ("bill - letter", "bill - letter // first class"),
        ("crate - parcel)", "crate)"),
    ];
    insta::assert_snapshot!(messages(Severity::Error, &edits));
}

#[test]
fn actions() {
    let precondition = "(and (van-at ?p) (lies ?c ?p))";
    let effect = "(and (loaded ?c) (not (lies ?c ?p)))";
    let cost = "(increase (total-cost) (distance ?from ?to))";
    let edits = [
        (":parameters (?c", ":parameter (?c"),
        (":precondition (van-at depot)", ":preconditions (van-at depot)"),
        (":precondition (van-at depot)", "precondition (van-at depot)"),
        (":precondition (van-at depot)", "(:precondition (van-at depot))"),
        (":precondition (van-at depot)", ":precondition"),
        (":precondition (van-at depot)", ":precondition (empty) :precondition (empty)"),
        (":effect (and (loaded", "effect: (and (loaded"),
        (":effect (and (loaded", ":cost 2 :effect (and (loaded"),
        (precondition, "(van-at ?p) (lies ?c ?p)"),
        (precondition, "((van-at ?p) (lies ?c ?p))"),
        (precondition, "((van-at ?p) and (lies ?c ?p))"),
        (precondition, "(adn (van-at ?p) (lies ?c ?p))"),
        (precondition, "(and (van-at p) (lies ?c ?p))"),
        (precondition, "(and (van-at ?p) (lies ?p ?c))"),
        (precondition, "(and (van-at ?p) (lies ?c))"),
        (precondition, "(and (van_at ?p) (lies ?c ?p))"),
        (precondition, "(and (van-at ?p - place) (lies ?c ?p))"),
        (precondition, "(and van-at(?p) (lies ?c ?p))"),
        (precondition, "(and (van-at (?p)) (lies ?c ?p))"),
        (precondition, "(and (place ?p) (lies ?c ?p))"),
        (precondition, "(and (van-at ?p) not (loaded ?c))"),
        (precondition, "(and (van-at ?p) (not loaded ?c))"),
        (precondition, "(and (van-at ?p) (!loaded ?c))"),
        (precondition, "(not (van-at ?p) (loaded ?c))"),
        (precondition, "(implies (van-at ?p) (loaded ?c))"),
        (precondition, "(imply (van-at ?p))"),
        (precondition, "(at start (van-at ?p))"),
        (precondition, "(exists ?d - cargo (loaded ?d))"),
        (precondition, "(and (exists (?d - cargo) (loaded ?d)) (lies ?d ?p))"),
        (precondition, "(!= ?p depot)"),
        (precondition, "(?p = depot)"),
        (precondition, "(= (loaded ?c) true)"),
        (precondition, "(> ?p depot)"),
        (precondition, "(increase (total-cost) 1)"),
        (effect, "(or (loaded ?c) (lies ?c ?p))"),
        (effect, "(if (van-at ?p) (loaded ?c))"),
        (effect, "(exists (?d - cargo) (loaded ?d))"),
        (effect, "(when (van-at ?p) (loaded ?c) (not (lies ?c ?p)))"),
        (effect, "(not (and (loaded ?c) (lies ?c ?p)))"),
        (effect, "(= ?p depot)"),
        (effect, "(not (empty))"),
        ("(van-at depot)", "(van-at ?depot)"),
        (cost, "(increase (total-cots) 1)"),
        (cost, "(incrase (total-cost) 1)"),
        (cost, "(increase (total-cost))"),
        (cost, "(increase (total-cost) (distance ?to))"),
        (cost, "(increase (total-cost) (road ?from ?to))"),
        (cost, "(increase (total-cost) ?to)"),
        (cost, "(increase (total-cost) (- 2 5))"),
        (cost, "(increase (total-cost) 1,5)"),
        (cost, "(total-cost 1)"),
    ];
    insta::assert_snapshot!(messages(Severity::Error, &edits));
}

#[test]
fn problems() {
    let (fact, value) = ("(lies bill farm)", "(= (distance depot farm) 4)");
    let edits = [
        (fact, "(lies bill, farm)"),
        (fact, "(lies \"bill\" farm)"),
        (fact, "(lies bill fram)"),
        (fact, "(lies letter farm)"),
        (fact, "(lies ?bill farm)"),
        (fact, "(bill lies farm)"),
        (fact, "(lies bill farm mill)"),
        (fact, "(loaded bill false)"),
        (fact, "lies(bill, farm)"),
        (fact, "(empty)"),
        (fact, "(forall (?c - cargo) (lies ?c farm))"),
        (fact, "(lies bill f\u{fffd}rm)"),
        (fact, "(lies bill \u{1b}[31mfarm)"),
        (value, "(distance depot farm 4)"),
        (value, "(= (distance depot farm 4))"),
        (value, "(= (distanse depot farm) 4)"),
        (value, "(= (distance depot farm) -4)"),
        (value, "(= (distance depot farm) 4km)"),
        (value, "(= (distance depot farm) 1e99)"),
        (value, "(= (distance depot bill) 4)"),
        (value, "(= (distance farm depot) 4)"),
        (value, "(= (road depot farm) 1)"),
        ("(lies bill depot)", "(lies ?c depot)"),
        ("(lies bill depot)", "(lies depot bill)"),
        ("(lies bill depot)", "(lie bill depot)"),
    ];
    insta::assert_snapshot!(messages(Severity::Error, &edits));
}

#[test]
fn warnings() {
    let edits = [
        (":adl", ":adl :typng"),
        (":adl", "adl"),
        ("parcel - cargo", "parcel - cargo crate - crago"),
        ("parcel - cargo", "parcel object - cargo"),
        ("(loaded ?c - cargo)", "(loaded ?c - cargo) (loaded ?d - cargo)"),
        ("(:functions (total-cost)", "(:functions"),
        ("(van-at depot)", "(van-at mill)"),
        ("farm mill - place", "farm mill mill - place"),
        ("bill - letter", "bill - letter - cargo"),
        ("bill - letter", "bill letter"),
        ("(lies bill farm)", "(= (fuel) 3)"),
        ("(total-cost) (distance ?from ?to))", "(total-cost) (/ 1 0))"),
        ("(lies bill depot)", "(preference soon (lies bill depot))"),
    ];
    insta::assert_snapshot!(messages(Severity::Warning, &edits));
}

#[test]
fn unsupported_features() {
    let (action, effect) = ("(:action load", "(van-at ?to)");
    let edits = [
        (effect, "(probabilistic (distance ?from ?to) (van-at ?to))"),
        (effect, "(probabilistic (/ 1 (distance ?from ?to)) (van-at ?to))"),
        ("- number", "- number (home ?c - cargo) - place"),
        (action, "(:durative-action a :parameters () :duration (= ?duration 1)) (:action load"),
        (action, "(:process p :parameters () :effect (increase (x) #t)) (:action load"),
        (action, "(:task t :parameters ()) (:action load"),
        (action, "(:action load :vars (?v)"),
        ("(lies bill farm)", "(at 9.5 (lies bill farm))"),
        ("(lies bill farm)", "(unknown (lies bill farm))"),
        ("(lies bill farm)", "(probabilistic 0.5 (lies bill farm))"),
        ("(:metric", "(:constraints (within 5 (empty))) (:metric"),
        ("(:metric", "(:constraints (preference p (hold-during 1 2 (empty)))) (:metric"),
    ];
    insta::assert_snapshot!(messages(Severity::Unsupported, &edits));
}

#[test]
fn wrong_files() {
    let runs = [
        Run::new(DOMAIN, DOMAIN),
        Run::new(PROBLEM, PROBLEM),
        Run::new(DOMAIN, PROBLEM.repeat(2)),
        Run::new(DOMAIN, "(drive depot farm)\n(load bill farm)\n"),
        Run::new(DOMAIN, "; nothing yet\n"),
        Run::new(DOMAIN, "{\\rtf1\\ansi\n"),
        Run::new(DOMAIN, b"PK\x03\x04\0\0\x08\xff(".as_slice()),
        Run::new(DOMAIN, "(define (problem p) (:domain post) (:goal (empty)))"),
    ];
    assert!(runs.iter().all(|run| run.codes().len() == 1 && run.loaded.model.is_none()));
    insta::assert_snapshot!(runs.map(|run| run.rendered()).join("\n"));
}

#[test]
fn independent_mistakes_are_found_in_one_run() {
    let domain = DOMAIN
        .replace("(road ?from ?to)", "(road ?from ?to")
        .replace("(lies ?c ?p)", "(lies ?c ?q)");
    let problem = PROBLEM.replace("bill farm", "bil farm").replace("crate depot", "crate");
    let codes = ["missing-parenthesis", "undeclared-variable", "undeclared-object", "wrong-arity"];
    assert_eq!(Run::new(domain, problem).codes(), codes);
}

#[test]
fn a_file_that_is_named_twice_is_reported_once() {
    let both = format!("{DOMAIN}{PROBLEM}");
    assert_eq!(Run::new(&*both, &*both).model().problem_name, "monday");
    let fenced = format!("```\n{}", both.replace("bill farm", "bil farm"));
    assert_eq!(Run::new(&*fenced, &*fenced).codes(), ["markdown-fence", "undeclared-object"]);
}
