//! The property tests of other crates are only as strong as these tasks are varied.

use shakey_testkit::{Features, Interpreter, random_task};

#[test]
fn tasks_are_a_mix_of_deep_and_unsolvable() {
    let families: [fn(u64) -> Features; 3] =
        [|_| Features::default(), |_| Features::all(), Features::random];
    for features in families {
        let (mut deep, mut unsolvable, mut large) = (0, 0, 0);
        for seed in 0..100 {
            let space = Interpreter::new(&random_task(seed, features(seed)).model).explore();
            deep += usize::from(space.shortest_length() >= Some(3));
            unsolvable += usize::from(space.goals.is_empty());
            large += usize::from(space.states.len() >= 100);
        }
        assert!(deep >= 30 && unsolvable >= 15 && large >= 10, "{deep} {unsolvable} {large}");
    }
}

#[test]
fn a_feature_appears_only_when_switched_on() {
    let text =
        |features| (0..30).map(|seed| random_task(seed, features).to_string()).collect::<String>();
    let (plain, rich) = (text(Features::default()), text(Features::all()));
    let marks = [
        "(either ",
        "(:constants ",
        "(= ?",
        "(or ",
        "(imply ",
        "(exists ",
        "(forall ",
        "(when ",
        "(:derived ",
        "(s0",
        "(increase ",
        "0.",
        "(f0",
    ];
    for mark in marks {
        assert!(rich.contains(mark) && !plain.contains(mark), "{mark}");
    }
}

#[test]
fn the_seed_fixes_the_task() {
    let text = |seed| random_task(seed, Features::all()).to_string();
    assert_eq!(text(7), text(7));
    assert_ne!(text(7), text(8));
}

type Family = fn(u64) -> Features;

/// The text of 40 tasks.
fn texts(features: Family) -> String {
    (0..40).map(|seed| random_task(seed, features(seed)).to_string()).collect()
}

#[test]
fn a_feature_beyond_the_classical_ones_must_be_asked_for() {
    let families: [(Family, &str); 5] = [
        (
            Features::numeric,
            "(<=,(assign,(decrease,(scale-up,(scale-down,(/,(not (>,(total-time,maximize",
        ),
        (
            Features::constraints,
            "(always,(sometime ,(at-most-once,(sometime-before,(sometime-after,(at end",
        ),
        (Features::preferences, "(preference w,(preference (,(is-violated,maximize"),
        (Features::fond, "(oneof"),
        (Features::probabilistic, "(probabilistic,1/3,(reward),(:goal-reward"),
    ];
    let classical = texts(|_| Features::all());
    for (features, marks) in families {
        let text = texts(features);
        for mark in marks.split(',') {
            assert!(text.contains(mark) && !classical.contains(mark), "{mark}");
        }
    }
}

#[test]
fn numbers_and_constraints_leave_a_mix_of_deep_and_unsolvable_tasks() {
    for features in [Features::numeric, Features::constraints] {
        let (mut deep, mut unsolvable) = (0, 0);
        for seed in 0..60 {
            let task = random_task(seed, features(seed));
            let space = Interpreter::new(&task.model).explore_situations();
            deep += usize::from(space.shortest_length() >= Some(3));
            unsolvable += usize::from(space.optimal_cost().is_none());
        }
        assert!(deep >= 15 && (6..30).contains(&unsolvable), "{deep} {unsolvable}");
    }
}

#[test]
fn uncertain_tasks_have_every_kind_of_answer() {
    for features in [Features::fond, Features::probabilistic] {
        let mut kinds = [0; 4];
        for seed in 0..80 {
            let space = Interpreter::new(&random_task(seed, features(seed)).model).explore();
            let verdicts = [
                space.has_weak_solution(),
                space.has_strong_cyclic_solution(),
                space.has_strong_solution(),
            ];
            assert!(verdicts.is_sorted_by(|weaker, stronger| weaker >= stronger));
            let chance = space.goal_probability();
            assert_eq!([chance > 0.0, chance == 1.0], verdicts[..2]);
            kinds[verdicts.iter().filter(|&&verdict| verdict).count()] += 1;
        }
        assert!(kinds.iter().all(|&count| count >= 5), "{kinds:?}");
    }
}

#[test]
fn a_metric_over_undefined_values_still_gives_a_task_with_a_best_plan() {
    let mut solvable = 0;
    for seed in 0..60 {
        let features =
            Features { arbitrary_metrics: true, undefined_values: true, ..Features::numeric(seed) };
        let space = Interpreter::new(&random_task(seed, features).model).explore_situations();
        solvable += usize::from(space.optimal_cost().is_some());
    }
    assert!(solvable >= 20, "{solvable}");
}
