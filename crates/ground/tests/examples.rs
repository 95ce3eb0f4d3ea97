//! What the grounder makes of the examples in `pddl/`.

use std::fs;
use std::path::Path;

use shakey_budget::Budget;
use shakey_ground::{Grounding, Scope, ground};
use shakey_pddl::Model;

fn example(name: &str, scope: Scope) -> (Model, Grounding) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../pddl").join(name);
    let read = |file| fs::read_to_string(folder.join(file)).unwrap();
    let model = shakey_testkit::model(&read("domain.pddl"), &read("problem.pddl"));
    let grounding = ground(&model, scope, &mut Budget::default()).unwrap();
    (model, grounding)
}

fn text(name: &str, scope: Scope) -> String {
    let ((model, grounding), mut text) = (example(name, scope), Vec::new());
    grounding.write_text(&model, &mut text, &mut Budget::default()).unwrap();
    String::from_utf8(text).unwrap()
}

#[test]
fn pruned() {
    for name in ["delivery", "frogs", "irrigation", "lights", "museum", "seating", "tolls"] {
        insta::assert_snapshot!(name, text(name, Scope::OneShot));
    }
}

#[test]
fn unreachable_goal() {
    let name = "cases/unsolvable-one-goal-never-added";
    insta::assert_snapshot!("unreachable", text(name, Scope::OneShot));
}

#[test]
fn literal() {
    insta::assert_snapshot!("tolls-literal", text("tolls", Scope::Literal));
}

#[test]
fn sas() {
    let ((model, grounding), mut sas) = (example("irrigation", Scope::OneShot), Vec::new());
    grounding.write_sas(&model, &mut sas, &mut Budget::default()).unwrap();
    let sections =
        String::from_utf8(sas).unwrap().replace('\n', " / ").replace(" / begin", "\nbegin");
    insta::assert_snapshot!("irrigation-sas", sections);
}
