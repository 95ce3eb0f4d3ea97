//! The grounder against the interpreter, on random tasks.

use std::collections::BTreeSet;

use fastrand::Rng;
use shakey_budget::Budget;
use shakey_ground::{Grounding, Scope, ground};
use shakey_pddl::{Model, Step};
use shakey_task::{FactId, Space};
use shakey_testkit::{Features, Interpreter, State, random_task};

const SEEDS: u64 = 300;

#[test]
fn literal_tasks_have_exactly_the_lifted_transitions() {
    for seed in 0..SEEDS {
        let task = random_task(seed, Features::random(seed));
        compare(&task.model, Scope::Literal, &task);
    }
}

#[test]
fn pruned_tasks_have_lifted_transitions_and_keep_every_goal_distance() {
    for seed in 0..SEEDS {
        let task = random_task(seed, Features::random(seed));
        compare(&task.model, Scope::OneShot, &task);
    }
}

#[test]
fn joins_reach_what_plain_enumeration_reaches() {
    for seed in 0..SEEDS {
        // Without negation, the relaxation is the task itself with every deleted atom put back.
        let features = Features { negation: false, implication: false, ..Features::random(seed) };
        let task = random_task(seed, Features { costs: false, ..features });
        let interpreter = Interpreter::new(&task.model);
        let (mut atoms, mut size) = (interpreter.initial(), usize::MAX);
        while std::mem::replace(&mut size, atoms.len()) != atoms.len() {
            for step in &interpreter.steps {
                let next = interpreter.successor(&atoms, step);
                atoms.extend(next.into_iter().flat_map(|(state, _)| state));
            }
            atoms = with_derived(&task.model, &atoms);
        }
        let grounding = ground(&task.model, Scope::Literal, &mut Budget::default()).unwrap();
        let operators = grounding.task.operators.ids();
        let mut steps: Vec<Step> = operators.map(|op| grounding.origins.step(op)).collect();
        steps.dedup();
        assert_eq!(steps.iter().collect::<Vec<_>>(), interpreter.applicable(&atoms), "{task}");
        assert_eq!(grounding.goal_is_reachable(), interpreter.is_goal(&atoms), "{task}");
    }
}

/// `atoms` and all that the rules derive from them.
fn with_derived(model: &Model, atoms: &State) -> State {
    let mut model = model.clone();
    for (predicate, arguments) in atoms {
        model.init[*predicate].push(arguments, model.goal.condition.span);
    }
    Interpreter::new(&model).initial()
}

/// Checks the ground task in every reachable state of the lifted one.
fn compare(model: &Model, scope: Scope, task: &dyn std::fmt::Display) -> Grounding {
    let grounding = ground(model, scope, &mut Budget::default()).unwrap();
    check_form(&grounding, task);
    let Grounding { task: ground, query, origins, .. } = &grounding;
    let space = Space::new(ground, &mut Budget::default()).unwrap();
    let interpreter = Interpreter::new(model);
    let mut lifted = interpreter.explore();
    assert_eq!(encode(&grounding, &lifted.states[0]), query.start, "{task}");
    let states: Vec<_> =
        lifted.states.iter().map(|s| space.state(&encode(&grounding, s))).collect();

    let mut found = BTreeSet::new();
    let (mut ops, mut child) = (Vec::new(), shakey_task::State::default());
    for (source, (state, atoms)) in states.iter().zip(&lifted.states).enumerate() {
        let holds = |fact: FactId| space.layout.holds(state, fact);
        assert_eq!(query.goal.iter().all(|&f| holds(f)), interpreter.is_goal(atoms), "{task}");
        for fact in (0..ground.variables.fact_count()).map(FactId::new) {
            assert!(truth(&grounding, fact, atoms).is_none_or(|t| t == holds(fact)), "{task}");
        }
        for group in ground.mutex_groups.iter() {
            assert!(group.iter().filter(|&&fact| holds(fact)).count() <= 1, "{task}");
        }
        space.applicable(state, &mut ops);
        for &op in &ops {
            let step = origins.step(op);
            let (next, _) = interpreter.successor(atoms, &step).unwrap_or_else(|| panic!("{task}"));
            space.successor(state, op, &mut child);
            let target = lifted.states.get_index_of(&next).unwrap();
            assert_eq!(child.packed(), states[target].packed(), "{task}");
            found.insert((source, step, space.cost(state, op)));
        }
    }

    let (all, distances) = (lifted.transitions.len(), lifted.goal_distances());
    let initial = grounding.value(0).unwrap();
    lifted.transitions.retain(|transition| {
        let key = |cost| (transition.source, interpreter.steps[transition.step].clone(), cost);
        let costs = found.range(key(0)..=key(u32::MAX)).map(|&(.., cost)| cost);
        let amounts: Vec<_> =
            costs.map(|c| grounding.value(c.into()).unwrap().0 - initial.0).collect();
        assert!(amounts.iter().all(|&amount| amount == transition.cost.0), "{task}");
        !amounts.is_empty()
    });
    assert!(scope == Scope::OneShot || lifted.transitions.len() == all, "{task}");
    assert_eq!(lifted.goal_distances(), distances, "{task}");
    grounding
}

fn truth(grounding: &Grounding, fact: FactId, state: &State) -> Option<bool> {
    let (predicate, arguments) = grounding.origins.atom(fact)?;
    Some(state.contains(&(predicate, arguments.to_vec())))
}

/// The facts of the variables that are not derived.
fn encode(grounding: &Grounding, state: &State) -> Vec<FactId> {
    let variables = &grounding.task.variables;
    let value = |var| {
        let mut facts = variables.facts(var);
        facts.find(|&f| truth(grounding, f, state) == Some(true)).unwrap_or(variables.fact(var, 0))
    };
    variables.ids().filter(|&var| variables.layer(var).is_none()).map(value).collect()
}

/// Checks what `shakey_task` promises about every task.
fn check_form(Grounding { task: ground, query, .. }: &Grounding, task: &dyn std::fmt::Display) {
    let (variables, operators, axioms) = (&ground.variables, &ground.operators, &ground.axioms);
    let lists =
        [&operators.preconditions, &operators.effects, &operators.conditions, &axioms.bodies];
    for facts in lists.iter().flat_map(|lists| lists.iter()).chain([&query.goal[..]]) {
        assert!(facts.is_sorted_by(|&a, &b| variables.var(a) < variables.var(b)), "{task}");
    }
    let layer = |&fact: &FactId| variables.layer(variables.var(fact));
    assert!(variables.ids().is_sorted_by_key(|var| variables.layer(var)), "{task}");
    assert!(axioms.heads.is_sorted_by_key(layer), "{task}");
    for (head, body) in axioms.heads.iter().zip(axioms.bodies.iter()) {
        let settled =
            |f| layer(f) < layer(head) || layer(f) == layer(head) && variables.value(*f) == 1;
        assert!(body.iter().all(settled), "{task}");
    }
}

#[test]
fn tasks_that_nearly_have_mutex_groups_are_encoded_soundly() {
    let mut with_groups = 0;
    for seed in 0..5 * SEEDS {
        let (domain, problem) = tokens(&mut Rng::with_seed(seed));
        let model = shakey_testkit::model(&domain, &problem);
        let variables = compare(&model, Scope::OneShot, &(domain + &problem)).task.variables;
        let several = |var| variables.facts(var).filter_map(|fact| variables.family(fact)).count();
        with_groups += u64::from(variables.ids().any(|var| several(var) > 1));
    }
    assert!(with_groups > SEEDS / 3, "only {with_groups} tasks had a variable of several atoms");
}

/// Tokens move between places, with conditions and now and then a slip.
fn tokens(rng: &mut Rng) -> (String, String) {
    let atom = |rng: &mut Rng, predicate: &str, terms: &[&str]| {
        format!("({predicate} {})", terms[rng.usize(..terms.len())])
    };
    let literal = |rng: &mut Rng, terms: &[&str]| {
        let predicate = ["p", "q", "r"][rng.usize(..3)];
        let atom = atom(rng, predicate, terms);
        if rng.u8(..3) == 0 { format!("(not {atom})") } else { atom }
    };
    let terms = ["?x", "?y", "?x", "?y", "a", "b"];
    let mut actions = String::new();
    for number in 0..rng.u8(2..5) {
        let (mut precondition, mut effect) = (String::new(), String::new());
        for _ in 0..rng.u8(1..3) {
            let kinds = [["p", "p"], ["q", "q"], ["r", "r"], ["p", "r"], ["r", "p"]];
            let [from, to] = kinds[rng.usize(..5)].map(|predicate| atom(rng, predicate, &terms));
            let other = literal(rng, &terms);
            let (needs, does) = match rng.u8(..16) {
                0 => (other, format!("(not {from})")),
                1 => (from, other),
                2 => (from.clone(), format!("(when {other} (not {from}))")),
                3 => (from.clone(), format!("(not {from}) (when {other} {to})")),
                4 => (from.clone(), format!("(not {from}) {to} (when {other} (not {to}))")),
                5..=7 => (String::new(), format!("(when {from} (and (not {from}) {to}))")),
                8 => (from.clone(), format!("(when {other} (and (not {from}) {to}))")),
                9 | 10 => (format!("{from} {other}"), format!("(not {from}) {to}")),
                _ => (from.clone(), format!("(not {from}) {to}")),
            };
            precondition += &needs;
            effect += &does;
        }
        actions += &format!(
            "(:action m{number} :parameters (?x ?y)
               :precondition (and {precondition}) :effect (and {effect}))\n"
        );
    }
    let objects = &["a", "b", "c"][..rng.usize(2..4)];
    let domain = format!(
        "(define (domain d) (:requirements :adl) (:constants {})
           (:predicates (p ?x) (q ?x) (r ?x))\n{actions})",
        objects.join(" ")
    );
    let init = [atom(rng, "p", objects), atom(rng, "q", objects)].concat();
    let goal = [literal(rng, objects), literal(rng, objects)].concat();
    (domain, format!("(define (problem p) (:domain d) (:init {init}) (:goal (and {goal})))"))
}
