//! A monitor that follows a policy.

use shakey::{Budget, Monitor, Observation, Problem, Source, Standing, World};

use crate::files::STORED;
use crate::tyres::road;
use crate::{coins, ravine};

fn monitor(problem: Problem) -> Monitor {
    Monitor::new(World::new(problem, &mut Budget::default()).unwrap())
}

#[track_caller]
fn expect(monitor: &mut Monitor, standing: Standing, step: &str) {
    let advice = monitor.advise(&mut Budget::default()).unwrap();
    assert_eq!((advice.standing, &*advice.plan.join(" ")), (standing, step), "{}", advice.reason);
}

#[test]
fn one_observed_fact_tells_the_whole_outcome() {
    let monitor = &mut monitor(ravine());
    for step in ["(hike camp edge)", "(hike edge riverbed)", "(scramble riverbed ledge)"] {
        expect(monitor, Standing::OnTrack, step);
        monitor.done(step).unwrap();
    }
    expect(monitor, Standing::OnTrack, "(hike ledge hut)");
    monitor.observe(&Observation::default().is_false("(at ledge)")).unwrap();
    expect(monitor, Standing::OnTrack, "(scramble riverbed ledge)");
    assert!(monitor.done("(hike ledge hut)").is_err());
    monitor.done("(scramble riverbed ledge)").unwrap();
    monitor.done("(hike ledge hut)").unwrap();
    expect(monitor, Standing::GoalReached, "");
}

#[test]
fn a_surprise_brings_a_new_policy_only_if_it_matters() {
    let monitor = &mut monitor(ravine());
    monitor.follow(Source::new("policy", STORED), &mut Budget::default()).unwrap();
    monitor.done("(hike camp edge)").unwrap();
    monitor.observe(&Observation::default().is_true("(trail hut camp)")).unwrap();
    expect(monitor, Standing::OnTrack, "(hike edge riverbed)");
    monitor.observe(&Observation::default().is_false("(trail ledge hut)")).unwrap();
    expect(monitor, Standing::Replanned, "(cross edge hut)");
    monitor.done("(cross edge hut)").unwrap();
    expect(monitor, Standing::GoalReached, "");
    monitor.observe(&Observation::default().is_true("(fallen)")).unwrap();
    expect(monitor, Standing::Unsolvable, "");
}

#[test]
fn a_new_goal_brings_a_new_policy() {
    let monitor = &mut monitor(road(3, |_| true));
    expect(monitor, Standing::OnTrack, "(drive p0 p1)");
    monitor.done("(drive p0 p1)").unwrap();
    monitor.set_goal("(at p0)").unwrap();
    expect(monitor, Standing::Replanned, "(drive p1 p0)");
}

#[test]
fn a_step_with_too_many_outcomes_to_list_has_its_likeliest() {
    let monitor = &mut monitor(coins(40));
    monitor.done("(toss)").unwrap();
    expect(monitor, Standing::GoalReached, "");
    monitor.observe(&Observation::default().is_false("(heads c3)")).unwrap();
    expect(monitor, Standing::Unsolvable, "");
    monitor.observe(&Observation::default().is_true("(heads c3)").is_true("(bent c5)")).unwrap();
    expect(monitor, Standing::GoalReached, "");
}

#[test]
fn the_extremes_of_such_a_step_show_all_that_it_can_change() {
    let problem = coins(40);
    let step = shakey_validate::Names::new(problem.model()).step("(toss)").unwrap();
    let branches =
        shakey_validate::policy::branches(problem.model(), &step, &mut Budget::default());
    let changes = branches.unwrap().unwrap().into_iter().flat_map(|branch| branch.changes);
    let atoms: std::collections::HashSet<_> =
        changes.map(|it| (it.predicate, it.arguments)).collect();
    assert_eq!(atoms.len(), 81);
}
