//! What right files mean.

use shakey_budget::Budget;
use shakey_pddl::*;

use crate::{DOMAIN, EXTENDED, PROBLEM, Run};

/// The whole model as text, without its spans.
pub fn shape(model: &Model) -> String {
    let text = format!("{model:?}");
    let mut pieces = text.split("Span {");
    let first = pieces.next();
    first.into_iter().chain(pieces.map(|piece| piece.split_once('}').unwrap().1)).collect()
}

fn members(model: &Model, ty: &str) -> Vec<String> {
    let ty = model.types.iter().find(|candidate| candidate.name == ty).unwrap();
    ty.objects.iter().map(|&object| model.objects[object].to_string()).collect()
}

#[test]
fn the_sample_is_read_as_written() {
    let run = Run::new(DOMAIN, PROBLEM);
    let model = run.model();
    assert_eq!(run.rendered(), "");
    assert_eq!(members(model, "place"), ["depot", "farm", "mill"]);
    assert_eq!(members(model, "cargo"), ["bill", "crate"]);
    assert_eq!(members(model, "object").len(), 5);
    let lies: Vec<_> = model.init[2].iter().map(|row| model.ground_text("lies", row)).collect();
    assert_eq!(lies, ["(lies bill farm)", "(lies crate farm)"]);
    assert_eq!(model.init[2].spans[1].text(&run.sources), "(lies crate farm)");
    assert_eq!(model.values[0].numbers, ["4", "2.5"].map(|text| Number::parse(text).unwrap()));
    assert_eq!((model.actions[2].arity, model.actions[2].variables.len()), (0, 1));
    assert!(matches!(
        model.actions[0].effects[..],
        [Effect::Delete(_), Effect::Add(_), Effect::Cost(..)]
    ));
    assert_eq!(model.metric.as_ref().unwrap().initial, Number::ZERO);
}

#[test]
fn each_object_knows_its_place() {
    let run = Run::new(DOMAIN, PROBLEM.to_uppercase());
    let mut objects = run.model().objects.clone();
    for id in objects.ids() {
        assert_eq!(objects.span(id).text(&run.sources).to_lowercase(), objects[id]);
    }
    let added = objects.push("latecomer");
    assert_eq!((&objects[added], objects.span(added).text(&run.sources)), ("latecomer", ""));
}

#[test]
fn walks_follow_the_text() {
    let (a, b, c) = ("(van-at ?to)", "(van-at depot)", "(van-at ?from)");
    let effect = format!(
        "(when (and (imply {a} (not {b})) (and (and) {c})) (oneof (and {c} {b}) (and) {a}))"
    );
    let run = Run::edited(a, &effect);
    let (action, text) = (&run.model().actions[0], |atom: &Atom| atom.span.text(&run.sources));
    let adds = action.all_effects().filter_map(|effect| match effect {
        Effect::Add(atom) => Some(text(atom)),
        _ => None,
    });
    assert_eq!(adds.collect::<Vec<_>>(), [c, b, a]);
    let guard = action.conditions().last().unwrap();
    assert_eq!(guard.parts().filter_map(Condition::atom).map(text).collect::<Vec<_>>(), [a, b, c]);
    assert_eq!(
        guard.conjuncts().map(|part| part.atom().map(text)).collect::<Vec<_>>(),
        [None, Some(c)]
    );
}

#[test]
fn a_domain_alone_has_its_constants_and_a_true_goal() {
    let mut sources = Sources::new();
    let domain = sources.push(Source::new("domain.pddl", DOMAIN));
    let model = load(&sources, domain, None, &mut Budget::default()).unwrap().model.unwrap();
    assert_eq!(members(&model, "place"), ["depot"]);
    assert_eq!((model.init.len(), model.values.len()), (5, 1));
    assert!(matches!(model.goal.condition.formula, Formula::And(parts) if parts.is_empty()));
}

/// Odd spaces and comments also push each fact off its shortcut and through the full grammar.
#[test]
fn spelling_and_encoding_change_nothing() {
    let spellings: [fn(&str) -> Vec<u8>; 10] = [
        |text| text.to_uppercase().into(),
        |text| text.replace('\n', " ; (x\r").into(),
        |text| text.replace('\n', " ").into(),
        |text| text.replace(' ', "\u{a0}").into(),
        |text| text.replace(' ', ";)\n").into(),
        |text| text.replace('(', "( ").replace(')', "\t)").into(),
        |text| text.replace(" (", "(").replace(" ?", "?").replace(" - ", " -").into(),
        |text| format!("{text}\u{1a}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for task in [[DOMAIN, PROBLEM]].into_iter().chain(EXTENDED) {
        let code = |line: &'static str| line.split(';').next().unwrap_or_default();
        let [domain, problem] = task.map(|text| Vec::from_iter(text.lines().map(code)).join("\n"));
        let expected = shape(Run::new(&*domain, &*problem).model());
        for spell in spellings {
            assert_eq!(shape(Run::new(spell(&domain), spell(&problem)).model()), expected);
        }
    }
}

#[test]
fn harmless_variations_change_nothing() {
    let edits = [
        ("(:requirements", "(:requirements :constraints"),
        ("(increase (total-cost)", "(increase total-cost"),
        ("minimize (total-cost)", "minimize total-cost"),
        ("(lies bill farm)", "(and (lies bill farm) (not (lies bill mill)) (= bill bill))"),
        ("(lies bill farm)", "(lies bill farm) (= (distance farm depot) 25e-1) (= (total-cost) 0)"),
        ("    (lies bill farm)", ") (:length (:serial 3)) (:init (lies bill farm)"),
        ("farm depot) 2.5)", "farm depot) (/ 5 2))"),
        ("(:metric", "(:constraints (and)) (:metric"),
        ("farm mill - place", "- letter\n depot farm mill - place"),
    ];
    let expected = shape(Run::new(DOMAIN, PROBLEM).model());
    for (old, new) in edits {
        let run = Run::edited(old, new);
        assert_eq!(run.rendered(), "", "{new}");
        assert_eq!(shape(run.model()), expected, "{new}");
    }
}

#[test]
fn an_object_may_have_several_types() {
    let run = Run::edited("bill - letter", "bill - (either letter place)");
    assert_eq!(members(run.model(), "place"), ["depot", "farm", "mill", "bill"]);
    assert_eq!(members(run.model(), "letter"), ["bill"]);
}

#[test]
fn constant_amounts_are_folded_exactly() {
    let run = Run::edited(
        "(increase (total-cost) (distance ?from ?to))",
        "(increase total-cost (+ 0.1 (* 2 0.1) (- -1)))",
    );
    let cost = Number::parse("1.3").unwrap();
    assert!(
        matches!(run.model().actions[0].effects[2], Effect::Cost(Expression::Number(n), _) if n == cost)
    );
}

#[test]
fn strata_rise_only_through_negation() {
    let domain = |rule| {
        format!(
            "(define (domain post) (:predicates (a) (b) (c) (d) (basic))
               (:derived (d) (imply (c) (d))) (:derived (c) (not (not (b))))
               (:derived (b) (or (c) (not (a)))) (:derived (a) {rule}))"
        )
    };
    let problem = "(define (problem p) (:init) (:goal (d)))";
    let run = Run::new(domain("(not (basic))"), problem);
    let strata: Vec<_> = run.model().predicates.iter().map(|predicate| predicate.stratum).collect();
    assert_eq!(strata, [Some(0), Some(1), Some(1), Some(2), None]);
    assert_eq!(Run::new(domain("(c)"), problem).codes(), ["unstratifiable-rules"]);
}

#[test]
fn connectives_other_than_and_or_not_may_name_predicates() {
    let domain = "(define (domain d) (:predicates (exists ?x) (increase ?x ?y) (when) (oneof ?x))
        (:action effect :parameters (?x) :precondition (and (exists ?x) (when))
           :effect (and (increase ?x ?x) (oneof ?x) (not (when)))))";
    let run = Run::new(domain, "(define (problem p) (:init (when)) (:goal (when)))");
    assert!(matches!(
        run.model().actions[0].effects[..],
        [Effect::Add(_), Effect::Add(_), Effect::Delete(_)]
    ));
}
