//! Policies on the command line: `solve`, `validate`, `simulate` and their pages.

use crate::{copy, example, run, warehouse};

fn ravine() -> tempfile::TempDir {
    copy(&example("ravine"), "")
}

#[test]
fn the_answer_of_solve_is_a_policy_file() {
    let folder = ravine();
    let (folder, solved) = (folder.path(), run(folder.path(), "solve TASK --json"));
    assert_eq!(solved.json()["expected_cost"], 4.25);
    std::fs::write(folder.join("good"), &solved.out).unwrap();
    assert_eq!(run(folder, "validate TASK good --json").ending(), (0, "valid".into()));
    let trials = run(folder, "simulate TASK --policy good --trials 50 --seed 3 --json").json();
    assert_eq!((&trials["trials"], &trials["reached_goal"]), (&50.into(), &50.into()));

    let reckless = solved.out.replace("(hike edge riverbed)", "(cross edge hut)");
    std::fs::write(folder.join("bad"), reckless).unwrap();
    let judged = run(folder, "validate TASK bad --json --report page.html");
    assert_eq!(judged.ending(), (1, "invalid".into()));
    assert_eq!(judged.json()["goal_probability"], 0.7);
    assert_eq!(judged.json()["failing_run"]["steps"][1]["do"], "(cross edge hut)");
    let page = std::fs::read_to_string(folder.join("page.html")).unwrap();
    assert!(page.contains("A run that fails") && page.contains("chance: 70%"));
}

#[test]
fn a_simulation_refuses_what_it_cannot_run() {
    let folder = ravine();
    for (options, code) in
        [("--trials 0", 36), ("--policy missing", 31), ("--policy domain.pddl", 31)]
    {
        assert_eq!(run(folder.path(), &format!("simulate TASK --json {options}")).ending().0, code);
    }
}

#[test]
fn every_trial_of_a_certain_task_costs_the_same() {
    let folder = warehouse("");
    let run = |arguments| run(folder.path(), arguments).json();
    let [one, many] = ["simulate TASK --json --trials 1", "simulate TASK --json"].map(run);
    assert!(one["mean_steps"].as_f64() > Some(1.0) && many["reached_goal"] == 1000, "{many}");
    assert!(["mean_cost", "mean_steps"].iter().all(|name| one[name] == many[name]), "{many}");
}
