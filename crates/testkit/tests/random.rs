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
