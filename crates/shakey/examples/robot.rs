//! A simulated robot delivers parcels, though its gripper slips, its wheels stall and doors close.
//!
//! Run it with `cargo run --example robot`, and give it a number for another day's luck.

use fastrand::Rng;
use shakey::{Budget, Error, Monitor, Observation, Problem, Standing, World};

const DOMAIN: &str = include_str!("../../../pddl/delivery/domain.pddl");

const PROBLEM: &str = "
;   dock ---- hall ---- lab
;     |                  |
;   store ------------ office
(define (problem rounds) (:domain delivery)
  (:objects bot - robot  red blue - parcel  dock hall lab office store - room)
  (:init (door dock hall) (door hall dock) (door hall lab) (door lab hall)
         (door lab office) (door office lab) (door office store) (door store office)
         (door store dock) (door dock store)
         (at bot dock) (empty bot) (stored red dock) (stored blue lab))
  (:goal (and (stored red lab) (stored blue dock))))";

const DOORS: [(&str, &str); 3] = [("hall", "lab"), ("dock", "hall"), ("lab", "office")];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let seed = std::env::args().nth(1).map_or(Ok(1), |seed| seed.parse())?;
    Ok(deliver(seed, &mut |line| println!("{line}"))?)
}

/// The controller: it asks for advice, acts, looks, and reports what it sees.
fn deliver(seed: u64, log: &mut dyn FnMut(String)) -> Result<(), Error> {
    let budget = &mut Budget::default();
    let world = World::new(Problem::parse(DOMAIN, PROBLEM, budget)?, budget)?;
    let mut building = Building { world: world.clone(), rng: Rng::with_seed(seed) };
    let mut monitor = Monitor::new(world);
    loop {
        let advice = monitor.advise(budget)?;
        match advice.standing {
            Standing::GoalReached => break,
            Standing::OnTrack => {}
            standing => log(format!("  {standing:?}: {}", advice.reason)),
        }
        // With no plan, the robot waits for a door to open.
        if let Some(step) = advice.plan.first() {
            log(building.attempt(step)?);
            monitor.done(step)?;
        }
        building.swing_a_door(log)?;
        monitor.observe(&building.surprises(monitor.world()))?;
    }
    assert!(building.world.is_goal(budget)?, "the monitor's belief matches the building");
    log("  every parcel is delivered".into());
    Ok(())
}

/// The real world, which the monitor knows only through observations.
struct Building {
    world: World,
    rng: Rng,
}

impl Building {
    fn attempt(&mut self, step: &str) -> Result<String, Error> {
        if self.rng.u8(..100) < 15 {
            return Ok(format!("{step} fails"));
        }
        self.world.apply(step).map(|()| step.into())
    }

    fn swing_a_door(&mut self, log: &mut dyn FnMut(String)) -> Result<(), Error> {
        let Some((a, b)) = DOORS.get(self.rng.usize(..4 * DOORS.len())) else { return Ok(()) };
        let door = vec![format!("(door {a} {b})"), format!("(door {b} {a})")];
        let is_open = self.world.holds(&door[0], &mut Budget::default())?;
        log(format!("the door between {a} and {b} {}", if is_open { "closes" } else { "opens" }));
        self.world.observe(&match is_open {
            true => Observation { false_facts: door, ..Observation::default() },
            false => Observation { true_facts: door, ..Observation::default() },
        })
    }

    /// Where `belief` is wrong.
    fn surprises(&self, belief: &World) -> Observation {
        let (real, believed) = (self.world.facts(), belief.facts());
        let only = |these: &[String], those: &[String]| {
            these.iter().filter(|fact| !those.contains(fact)).cloned().collect()
        };
        Observation {
            true_facts: only(&real, &believed),
            false_facts: only(&believed, &real),
            ..Observation::default()
        }
    }
}

#[test]
fn the_robot_delivers_whatever_its_luck() {
    let mut log = String::new();
    (0..50).for_each(|seed| deliver(seed, &mut |line| log += &line).unwrap());
    assert!(["fails", "closes", "Repaired", "Unsolvable"].iter().all(|word| log.contains(word)));
}
