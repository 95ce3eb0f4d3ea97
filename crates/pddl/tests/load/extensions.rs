//! What numbers, constraints, preferences and uncertain effects mean.

use shakey_budget::Budget;
use shakey_pddl::*;

use crate::meaning::shape;
use crate::{DAY_TRIP, DOMAIN, EXTENDED, HAULAGE, PROBLEM, RAVINE, Run};

/// Whether the function `name` changes, and its initial values; `None` if there is no such thing.
fn function(model: &Model, name: &str) -> Option<(bool, Vec<f64>)> {
    let id = model.functions.position(|function| function.name == name)?;
    let values = model.values[id].numbers.iter().map(|number| number.to_f64());
    Some((model.functions[id].is_fluent, values.collect()))
}

fn names(variables: &Variables, ids: &[VariableId]) -> String {
    ids.iter().map(|&id| &*variables[id].name).collect()
}

#[test]
fn the_examples_load_without_a_word() {
    for [domain, problem] in EXTENDED {
        assert_eq!(Run::new(domain, problem).rendered(), "");
    }
}

#[test]
fn comparisons_and_updates_keep_their_operators() {
    use {Arithmetic::*, Comparator::*};
    let cases = [
        ("(< (fuel) 1)", Less, "increase", Some(Add)),
        ("(<=(fuel)1)", AtMost, "decrease", Some(Subtract)),
        ("(= fuel 1)", Equal, "scale-up", Some(Multiply)),
        ("(= 1 1.0)", Equal, "scale-up", Some(Multiply)),
        ("( >= fuel -1)", AtLeast, "scale-down", Some(Divide)),
        ("(> 1 fuel)", Greater, "assign", None),
    ];
    for (condition, comparator, keyword, operator) in cases {
        let action =
            format!("(:action a :precondition {condition} :effect ({keyword} capacity 2))");
        let run = Run::edit(HAULAGE, "(:action", &format!("{action} (:action"));
        let Action { precondition, effects, .. } = &run.model().actions[0];
        assert!(matches!(precondition.formula, Formula::Compare(found, _) if found == comparator));
        assert!(matches!(&effects[..], [Effect::Update(update)] if update.operator == operator));
        assert_eq!(function(run.model(), "capacity"), Some((true, vec![0.3])));
        assert_eq!(function(run.model(), "tank-size"), Some((false, vec![8.0])));
    }
}

#[test]
fn total_cost_is_a_fluent_only_where_action_costs_cannot_stand_for_it() {
    let (condition, effect) = ("(road ?from ?to)", "(van-at ?to)");
    let longer = |cost| format!("(increase (distance ?to ?to) 1) (increase (total-cost) {cost})");
    let cases = [
        (effect, "(oneof (increase (total-cost) 1) (and))", false),
        (effect, "(decrease (reward) 1)", false),
        (condition, "(< (distance ?from ?to) 5)", false),
        ("minimize (total-cost)", "maximize (- 9 (* 2 (total-cost)))", false),
        (condition, "(< (total-cost) 5)", true),
        ("(lies bill depot)", "(< total-cost 5)", true),
        (effect, "(decrease (total-cost) 1)", true),
        (effect, "(decrease (reward) 1) (increase (total-cost) -1)", true),
        (effect, &longer("1"), true),
    ];
    for (old, new, is_fluent) in cases {
        let run = Run::edited(old, new);
        let (model, text) = (run.model(), shape(run.model()));
        assert_eq!(function(model, "total-cost"), is_fluent.then(|| (true, vec![0.0])), "{new}");
        assert_eq!([text.contains(" Cost("), text.contains("TotalCost")], [!is_fluent; 2], "{new}");
    }
}

#[test]
fn a_new_goal_may_read_total_cost() {
    let Run { mut sources, loaded } =
        Run::new(DOMAIN, PROBLEM.replace("(:init", "(:init (= (total-cost) 3)"));
    let goal = "(< (total-cost) 9)";
    let loaded =
        load_goal(loaded.model.unwrap(), goal, &mut sources, &mut Budget::default()).unwrap();
    let model = loaded.model.unwrap();
    assert_eq!(function(&model, "total-cost"), Some((true, vec![3.0])));
    assert!(loaded.diagnostics.is_empty() && !shape(&model).contains("Cost"));
}

#[test]
fn a_new_goal_replaces_the_preferences_of_the_old_one() {
    let Run { mut sources, loaded } = Run::new(DAY_TRIP[0], DAY_TRIP[1]);
    let goal = "(preference view (at lighthouse))";
    let loaded = load_goal(loaded.model.unwrap(), goal, &mut sources, &mut Budget::default());
    let model = loaded.unwrap().model.unwrap();
    let names = model.constraints.iter().map(|kept| &model.preferences[kept.preference.unwrap()]);
    assert_eq!(Vec::from_iter(names), ["castle-first", "view"]);
    assert_eq!(model.preferences.len(), 5);
}

#[test]
fn quantifiers_outside_a_preference_multiply_it_and_those_inside_do_not() {
    let constraints = "(:constraints (forall (?p - place) (and
        (preference a (forall (?c - cargo) (and (sometime (lies ?c ?p)) (at end (empty)))))
        (forall (?q - place) (and (always (road ?p ?q)) (at-most-once (van-at ?q)))))))";
    let run = Run::edited("(:metric", &format!("{constraints} (:metric"));
    let outline = |Constraint { variables, preference, forall, parts, .. }: &Constraint| {
        let inner = Vec::from_iter(parts.iter().map(|part| names(variables, &part.forall)));
        format!("{} {} {inner:?}", preference.is_some(), names(variables, forall))
    };
    let expected = [r#"true ?p ["?c", "?c"]"#, r#"false ?p?q [""]"#, r#"false ?p?q [""]"#];
    assert_eq!(Vec::from_iter(run.model().constraints.iter().map(outline)), expected);
}

#[test]
fn preferences_leave_the_condition_that_held_them() {
    let soft = "(forall (?c - cargo) (and (preference (loaded ?c)) (preference (empty))))";
    let run = Run::edited("(road ?from ?to)", soft);
    let Action { variables, precondition, preferences, .. } = &run.model().actions[0];
    assert!(matches!(&precondition.formula, Formula::And(parts) if parts.len() == 2));
    assert_eq!(
        Vec::from_iter(preferences.iter().map(|one| names(variables, &one.forall))),
        ["?c"; 2]
    );
    assert_eq!(run.model().preferences.raw, [""]);

    let run = Run::edited("(lies bill depot)", soft);
    let Model { goal, constraints, .. } = run.model();
    assert!(matches!(&goal.condition.formula, Formula::And(parts) if parts.len() == 2));
    assert_eq!(constraints.len(), 2);
    assert!(matches!(constraints[0].parts[..], [Trajectory { modality: Modality::AtEnd(_), .. }]));
}

#[test]
fn the_alternatives_of_a_lottery_are_possible_and_complete() {
    let cases: [(&str, &[_]); 4] = [
        ("0.1 (fallen) .2 (fallen) 7e-1 (fallen)", &["1/10 1", "1/5 1", "7/10 1"]),
        ("1/3 (fallen) (/ 1 6) (and)", &["1/3 1", "1/6 0", "1/2 0"]),
        ("0 (fallen) 1 (and (fallen) (fallen))", &["1 2"]),
        ("0 (fallen)", &["1 0"]),
    ];
    for (lottery, expected) in cases {
        let run = Run::edit(RAVINE, "(at ?to)", &format!("(probabilistic {lottery})"));
        let Effect::Choice(alternatives, _) = &run.model().actions[0].effects[0] else { panic!() };
        let outline =
            |one: &Alternative| format!("{} {}", one.probability.unwrap().0, one.effects.len());
        assert_eq!(Vec::from_iter(alternatives.iter().map(outline)), expected);
    }
}

#[test]
fn reward_needs_no_declaration_and_starts_at_zero() {
    let reward = |old, new| function(Run::edit(RAVINE, old, new).model(), "reward");
    assert_eq!(reward("(at ?to)", "(at ?to)"), None);
    assert_eq!(reward("(at ?to)", "(decrease reward 1)"), Some((true, vec![0.0])));
    assert_eq!(reward("(:action", "(:functions (reward)) (:action"), Some((false, vec![0.0])));
    assert_eq!(reward("(at camp)", "(= (reward) 4)"), Some((false, vec![4.0])));
    let run = Run::edit(RAVINE, "(:goal", "(:goal-reward 50) (:metric maximize (reward)) (:goal");
    assert_eq!(run.model().goal_reward, Some(50.into()));
    assert!(run.model().metric.as_ref().unwrap().maximize);
}

#[test]
fn a_probabilistic_problem_needs_a_goal_but_no_metric_for_it() {
    let run = Run::edit(RAVINE, "(:goal", "(:metric maximize (goal-achieved)) (:goal");
    assert!(run.model().metric.is_none());
    let run = Run::edit(RAVINE, "(:goal (at hut))", "(:metric maximize (reward))");
    assert_eq!(run.codes(), ["unsupported-feature"]);
}
