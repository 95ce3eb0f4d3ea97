//! Large input, and the limits.

use shakey_budget::{Budget, Stop};
use shakey_pddl::*;

use crate::meaning::shape;
use crate::{DOMAIN, PROBLEM, Run};

fn repeated(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

/// A problem whose objects, facts and goal each take many windows.
fn long_problem(count: usize) -> String {
    let objects = repeated(count, |i| format!("p{i} - place c{i} - (either letter parcel) "));
    let facts =
        repeated(count, |i| format!("(lies c{i} p{i}) (= (distance p{i} depot) {i}) ; )\n"));
    let goals = repeated(count, |i| format!("(lies c{i} depot) "));
    format!("(define (problem p) (:objects {objects}) (:init (and {facts})) (:goal (and {goals})))")
}

#[test]
fn windows_lose_nothing() {
    let run = Run::new(DOMAIN, long_problem(5000));
    let model = run.model();
    let sizes: Vec<_> = model.types.iter().map(|ty| ty.objects.len()).collect();
    assert_eq!(sizes, [10_001, 5001, 5000, 5000, 5000]);
    assert_eq!(model.init[2].iter().len(), 5000);
    for (row, span) in model.init[2].iter().zip(&model.init[2].spans) {
        assert_eq!(model.ground_text("lies", row), span.text(&run.sources));
    }
    assert_eq!(model.values[0].numbers, (0..5000).map(Number::from).collect::<Vec<_>>());
    assert!(matches!(&model.goal.condition.formula, Formula::And(parts) if parts.len() == 5000));
}

#[test]
fn a_long_goal_means_what_a_short_one_does() {
    let parts = "(lies bill depot) (EMPTY) () (and) (= bill crate) (< 1 2) (not (loaded bill)) (not (= bill crate)) (not ()) (not (empty) ) ";
    let goal = |count| {
        let run = Run::edited("(lies bill depot)", &parts.repeat(count));
        let mut model = run.model().clone();
        let Formula::And(parts) = &mut model.goal.condition.formula else { panic!() };
        parts.truncate(10);
        shape(&model)
    };
    assert_eq!(goal(1000), goal(1));
    for wrong in ["(lies depot bill)", "(not (lies depot bill))"] {
        let goal = parts.repeat(1000) + wrong;
        assert_eq!(Run::edited("(lies bill depot)", &goal).codes(), ["wrong-type"]);
    }
}

#[test]
fn loading_stops_with_the_budget() {
    let mut sources = Sources::new();
    let domain = sources.push(Source::new("domain.pddl", DOMAIN));
    let problem = sources.push(Source::new("problem.pddl", long_problem(5000)));
    let mut whole = Budget::default();
    load(&sources, domain, Some(problem), &mut whole).unwrap();
    let mut half = Budget::default().rationed(whole.work() / 2);
    assert_eq!(load(&sources, domain, Some(problem), &mut half).err(), Some(Stop::Work));
}

#[test]
fn locating_a_parenthesis_counts_as_work() {
    let work = |end: &str| {
        let text =
            format!("(define (domain d) (:action a :effect (and {}{end}", "(p) ".repeat(9000));
        let (mut sources, mut budget) = (Sources::new(), Budget::default());
        let domain = sources.push(Source::new("domain.pddl", text));
        assert!(load(&sources, domain, None, &mut budget).unwrap().model.is_none());
        budget.work()
    };
    // The scan alone counts 10 for each of the 27,000 tokens.
    assert!(work("))") > 1_000_000 && work("))))") > 1_000_000);
}

#[test]
fn nesting_is_accepted_up_to_its_limit() {
    let nested =
        |depth: usize| format!("{}(van-at depot){}", "(not ".repeat(depth), ")".repeat(depth));
    assert_eq!(Run::edited("(van-at depot)", &nested(MAX_NESTING - 3)).rendered(), "");
    assert_eq!(Run::edited("(van-at depot)", &nested(MAX_NESTING - 2)).codes(), ["limit"]);
    assert_eq!(Run::new("(".repeat(1_000_000), PROBLEM).codes(), ["limit"]);
}

#[test]
fn choices_and_sums_may_nest_as_deep_as_anything() {
    let nested = |open: &str, core: &str| format!("{}{core}{}", open.repeat(250), ")".repeat(250));
    let effects = [
        nested("(probabilistic 1/2 ", "(van-at ?to)"),
        nested("(oneof (and) ", "(van-at ?to)"),
        format!("(decrease (total-cost) {})", nested("(* (total-cost) ", "2")),
    ];
    for effect in effects {
        assert_eq!(Run::edited("(van-at ?to)", &effect).rendered(), "");
    }
}

#[test]
fn many_constraints_each_have_few_variables() {
    let constraints = "(forall (?c - cargo) (sometime (loaded ?c)))\n".repeat(5000);
    let run = Run::edited("(:metric", &format!("(:constraints (and {constraints})) (:metric"));
    let sizes = run.model().constraints.iter().map(|constraint| constraint.variables.len());
    assert!(sizes.eq([1; 5000]));
}

#[test]
fn long_lists_are_refused_by_name() {
    let names = |count, prefix| repeated(count, |i| format!(" {prefix}{i}"));
    let alternatives = format!("bill - (either{})", " letter".repeat(MAX_ALTERNATIVES + 1));
    let (variables, body) = (names(1000, "?v"), "(always (= ?v1 ?v2))".repeat(2000));
    let enclosed = format!("(:constraints (forall ({variables}) (and {body}))) (:metric");
    let runs = [
        Run::edited("parcel - cargo", &format!("parcel - cargo{}", names(MAX_TYPES, "t"))),
        Run::edited(":parameters ()", &format!(":parameters ({})", names(MAX_VARIABLES + 1, "?v"))),
        Run::edited("(:metric", &enclosed),
        Run::edited("bill - letter", &alternatives),
        Run::edited(":parameters ()", &format!(":parameters ({})", " ".repeat(MAX_FORMULA_BYTES))),
    ];
    for run in runs {
        assert_eq!(run.codes(), ["limit"], "{}", run.rendered());
    }
}

#[test]
fn comments_between_facts_count_towards_no_limit() {
    let comment = format!(";{}\n", "x".repeat(MAX_FORMULA_BYTES));
    let run = Run::edited("(lies crate farm)", &format!("{comment}(lies crate farm){comment}"));
    assert_eq!(run.model().init[2].iter().len(), 2);
}

#[test]
fn a_long_sum_is_not_a_deep_one() {
    let sum = format!("(increase (total-cost) (+{}))", " (distance ?to ?to)".repeat(50_000));
    assert_eq!(Run::edited("(van-at ?to)", &sum).rendered(), "");
}

#[test]
fn errors_are_capped() {
    let run = Run::edited("(lies bill farm)", &repeated(1000, |i| format!("(loaded x{i})\n")));
    assert_eq!(run.codes().len(), MAX_ERRORS + 1);
    assert_eq!(run.codes().last(), Some(&"too-many-errors"));
}

#[test]
fn a_huge_line_is_shown_in_part_with_its_true_column() {
    let problem =
        long_problem(5000).replace("; )\n", "").replace("(lies c4000 p4000)", "(lies p4000 c4000)");
    let column = problem.find("p4000 c4000)").unwrap() + 1;
    let text = Run::new(DOMAIN, problem).rendered();
    assert!(text.contains(&format!("problem.pddl:1:{column}\n")) && text.len() < 2000, "{text}");
}
