//! Random sequences of actions, observations and goals.

use shakey::{
    Budget, Change, Error, Heuristic, Monitor, Outcome, Replanner, SolveOptions, Source, Standing,
    Stop,
};

use crate::reference::Reference;

const TASKS: u64 = 150;
const EVENTS: usize = 16;

#[test]
fn a_replanner_agrees_with_fresh_solves() {
    let (budget, mut groundings, mut unsolvable) = (&mut Budget::default(), 0, 0);
    for seed in 0..TASKS {
        let mut real = Reference::new(seed);
        let (mut world, mut replanner) = (real.world(), Replanner::default());
        let mut earlier = (world.clone(), real.facts.clone(), real.goal.clone());
        for _ in 0..EVENTS {
            let options = SolveOptions { optimal: real.rng.bool(), ..SolveOptions::default() };
            let reused = replanner.solve(&world, &options, budget, &mut |_| {}).unwrap().outcome;
            match (reused, real.solve(&options)) {
                (Outcome::Solved(plan), Outcome::Solved(fresh)) => {
                    assert_eq!(real.cost(&plan.steps), Some(plan.cost), "{real}");
                    assert!(!options.optimal || plan.cost == fresh.cost, "{real}");
                    let estimate = replanner.estimate(&world, Heuristic::LmCut, budget).unwrap();
                    assert!(estimate.unwrap() <= plan.cost.to_f64() + 1e-9, "{real}");
                }
                (Outcome::Unsolvable, Outcome::Unsolvable) => unsolvable += 1,
                differing => panic!("{differing:?}\n{real}"),
            }
            let applicable = real.applicable();
            assert_eq!(world.applicable(budget).unwrap(), applicable, "{real}");
            match (real.rng.u8(..7), real.rng.choice(applicable)) {
                (0..2, Some(step)) => {
                    real.apply(&step);
                    world.apply(&step).unwrap();
                }
                (2..4, _) => {
                    real.change_goal();
                    world.set_goal(&real.goal).unwrap();
                }
                // Back in time, which no action can go.
                (4, _) => (world, real.facts, real.goal) = earlier.clone(),
                _ => {
                    let seen = real.disturb();
                    world.observe(&seen).unwrap();
                    if !seen.objects.is_empty() {
                        earlier = (world.clone(), real.facts.clone(), real.goal.clone());
                    }
                }
            }
            assert!(world.facts().iter().eq(&real.facts), "{real}");
        }
        groundings += replanner.groundings();
    }
    let solves = TASKS as usize * EVENTS;
    assert!((solves / 8..solves * 2 / 3).contains(&groundings), "{groundings} groundings");
    assert!((solves / 8..solves * 2 / 3).contains(&unsolvable), "{unsolvable} unsolvable");
}

#[test]
fn a_monitor_agrees_with_fresh_solves() {
    let mut standings = Vec::new();
    for seed in TASKS..2 * TASKS {
        let mut real = Reference::new(seed);
        let mut monitor = Monitor::new(real.world());
        let mut expected: Option<Vec<String>> = None;
        for _ in 0..EVENTS {
            // A call that is stopped at any point must do no harm.
            if real.rng.u8(..4) == 0 {
                let ration = 1 << real.rng.u8(..20);
                let stopped = monitor.advise(&mut Budget::default().rationed(ration));
                assert!(
                    matches!(stopped, Ok(_) | Err(Error::Stopped(Stop::Work))),
                    "{stopped:?}\n{real}"
                );
                expected = None;
            }
            let advice = monitor.advise(&mut Budget::default()).unwrap();
            let is_solvable = real.solve(&SolveOptions::default()) != Outcome::Unsolvable;
            assert_eq!(advice.standing != Standing::Unsolvable, is_solvable, "{real}");
            assert_eq!(real.cost(&advice.plan).is_some(), is_solvable, "{advice:?}\n{real}");
            assert_eq!(
                advice.standing == Standing::GoalReached,
                real.cost(&[]).is_some(),
                "{real}"
            );
            if let Some(expected) = expected {
                let holds = real.cost(&expected).is_some();
                assert!(
                    advice.standing != Standing::OnTrack || expected.ends_with(&advice.plan),
                    "{advice:?}\n{real}"
                );
                assert!(
                    !holds || advice.fault.is_none() && advice.plan.len() <= expected.len(),
                    "{advice:?}\n{real}"
                );
            }
            standings.push(advice.standing);

            let other = real.rng.choice(real.applicable());
            expected = Some(advice.plan.clone());
            match (real.rng.u8(..6), advice.plan.first(), other) {
                (0..2, Some(step), _) => {
                    real.apply(step);
                    monitor.done(step).unwrap();
                    expected = Some(advice.plan[1..].to_vec());
                }
                (0..3, _, Some(step)) => {
                    real.apply(&step);
                    monitor.done(&step).unwrap();
                    expected = expected.filter(|plan| !plan.contains(&step));
                }
                (3, ..) => {
                    real.change_goal();
                    monitor.set_goal(&real.goal).unwrap();
                }
                _ => monitor.observe(&real.disturb()).unwrap(),
            }
        }
    }
    for standing in [
        Standing::OnTrack,
        Standing::Repaired,
        Standing::Replanned,
        Standing::GoalReached,
        Standing::Unsolvable,
    ] {
        let count = standings.iter().filter(|&&other| other == standing).count();
        assert!(count >= 20, "{standing:?} came up {count} times");
    }
}

#[test]
fn a_damaged_plan_is_mended_with_no_more_changes_than_damaged_it() {
    let (mut trials, mut larger) = (0, 0);
    for seed in 0..2 * TASKS {
        let mut real = Reference::new(seed);
        let Outcome::Solved(plan) = real.solve(&SolveOptions::default()) else { continue };
        let (mut old, strays) = (plan.steps, real.applicable());
        let damage = real.rng.usize(0..=2);
        for _ in 0..damage {
            let removed = (real.rng.bool() && !old.is_empty())
                .then(|| old.remove(real.rng.usize(..old.len())));
            let inserted = if removed.is_some() {
                removed.filter(|_| real.rng.bool())
            } else {
                real.rng.choice(&strays).cloned()
            };
            inserted.into_iter().for_each(|step| old.insert(real.rng.usize(..=old.len()), step));
        }
        let repair = real
            .problem()
            .repair(Source::new("plan", old.join("\n")), &mut Budget::default())
            .unwrap();
        let new = repair.plan.clone().unwrap();
        assert_eq!(real.cost(&new.steps), Some(new.cost), "{old:?}\n{real}");
        assert!(real.cost(&old).is_none() || new.steps == old, "{old:?}\n{real}");

        let without = |others: [Change; 2]| {
            repair.diff.iter().filter(move |line| !others.contains(&line.0)).map(|line| &line.1)
        };
        assert!(without([Change::Added, Change::MovedHere]).eq(&old));
        assert!(without([Change::Removed, Change::MovedAway]).eq(&new.steps));
        assert_eq!(
            (repair.kept() + repair.removed(), repair.kept() + repair.added()),
            (old.len(), new.steps.len())
        );
        trials += 1;
        larger += usize::from(repair.added() + repair.removed() > damage);
    }
    // The estimate of the edits still needed is not admissible.
    assert!(larger * 50 <= trials, "{larger} of {trials} repairs are larger");
}
