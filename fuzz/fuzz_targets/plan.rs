//! Any bytes read as a plan give steps that can be executed, and diagnostics that can be drawn.

#![no_main]

use std::sync::LazyLock;

use shakey_budget::Budget;
use shakey_pddl::{Model, Source, Sources, load};
use shakey_validate::{read_plan, validate};

static TASK: LazyLock<(Sources, Model)> = LazyLock::new(|| {
    let mut sources = Sources::new();
    let domain = include_str!("../../crates/pddl/tests/load/domain.pddl");
    let problem = include_str!("../../crates/pddl/tests/load/problem.pddl");
    let domain = sources.push(Source::new("domain.pddl", domain));
    let problem = sources.push(Source::new("problem.pddl", problem));
    let loaded = load(&sources, domain, Some(problem), &mut Budget::default()).unwrap();
    (sources, loaded.model.unwrap())
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (mut sources, model) = (TASK.0.clone(), &TASK.1);
    let file = sources.push(Source::decode("plan", bytes.to_vec()));
    let mut budget = Budget::default();
    let plan = read_plan(model, file, &sources[file].text, &mut budget).unwrap();
    assert_eq!(plan.steps.len(), plan.spans.len());
    validate(model, &plan.steps, &mut budget).unwrap();
    for diagnostic in [plan.wrong_steps, plan.errors, plan.warnings].concat() {
        let text = diagnostic.render(&sources, false);
        assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
    }
});
