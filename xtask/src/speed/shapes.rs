//! Tasks that can be made at any size. Each is easy, so any steep growth is the planner's own.

use std::ops::Range;

use itertools::Itertools;

/// A family of tasks.
pub struct Shape {
    pub name: &'static str,
    /// The smaller of the two sizes that are compared.
    pub size: usize,
    pub generate: fn(usize) -> Generated,
}

pub struct Generated {
    pub domain: &'static str,
    /// The sections of the problem.
    pub problem: String,
    /// `None` if it takes a policy.
    pub plan: Option<String>,
}

pub const SHAPES: [Shape; 12] = [
    Shape { name: "corridor", size: 10_000, generate: corridor },
    Shape { name: "objects", size: 100_000, generate: objects },
    Shape { name: "static-facts", size: 100_000, generate: static_facts },
    Shape { name: "goals", size: 2_000, generate: goals },
    Shape { name: "counter", size: 10_000, generate: counter },
    Shape { name: "fluents", size: 1_000, generate: fluents },
    Shape { name: "sometime", size: 1_000, generate: sometime },
    Shape { name: "at-most-once", size: 1_000, generate: at_most_once },
    Shape { name: "listed-constraints", size: 1_000, generate: listed_constraints },
    Shape { name: "named-preferences", size: 500, generate: named_preferences },
    Shape { name: "soft-goals", size: 1_000, generate: soft_goals },
    Shape { name: "fond-chain", size: 2_000, generate: fond_chain },
];

const WALK: &str = "(:requirements :adl :constraints)
  (:predicates (at ?c) (next ?c ?d))
  (:action move :parameters (?c ?d)
    :precondition (and (at ?c) (next ?c ?d)) :effect (and (not (at ?c)) (at ?d)))";

const LAMPS: &str = "(:requirements :adl :constraints :preferences)
  (:predicates (dark ?l) (lit ?l))
  (:action light :parameters (?l) :precondition (dark ?l) :effect (and (not (dark ?l)) (lit ?l)))";

/// A walk of `n` steps.
fn corridor(n: usize) -> Generated {
    walk(n, n + 1, "")
}

/// A short walk among `n` objects.
fn objects(n: usize) -> Generated {
    walk(10, n, "")
}

/// A short walk beside `n` connections that it cannot reach.
fn static_facts(n: usize) -> Generated {
    walk(10, 2_100, &lines(0..n, |i| format!("(next o{} o{})", 20 + i / 1000, 1_100 + i % 1000)))
}

fn walk(steps: usize, cells: usize, facts: &str) -> Generated {
    let (objects, path) = (names(cells), lines(0..steps, |i| format!("(next o{i} o{})", i + 1)));
    Generated {
        domain: WALK,
        problem: format!("{objects} (:init (at o0) {path} {facts}) (:goal (at o{steps}))"),
        plan: Some(lines(0..steps, |i| format!("(move o{i} o{})", i + 1))),
    }
}

/// `n` lamps to light.
fn goals(n: usize) -> Generated {
    lamps(n, &format!("(:goal (and {}))", lines(0..n, |i| format!("(lit o{i})"))))
}

/// `n` lamps that had better be lit.
fn soft_goals(n: usize) -> Generated {
    let goal = "(:goal (forall (?l) (preference bright (lit ?l))))";
    lamps(n, &format!("{goal} (:metric minimize (is-violated bright))"))
}

/// The same, with a name and a price for each.
fn named_preferences(n: usize) -> Generated {
    let wishes = lines(0..n, |i| format!("(preference p{i} (lit o{i}))"));
    let prices = lines(0..n, |i| format!("(* {} (is-violated p{i}))", 1 + i % 7));
    lamps(n, &format!("(:goal (and {wishes})) (:metric minimize (+ {prices}))"))
}

/// `n` lamps that one constraint wants lit.
fn sometime(n: usize) -> Generated {
    lamps(n, "(:constraints (forall (?l) (sometime (lit ?l))))")
}

/// The same, with a constraint for each.
fn listed_constraints(n: usize) -> Generated {
    lamps(n, &format!("(:constraints (and {}))", lines(0..n, |i| format!("(sometime (lit o{i}))"))))
}

fn lamps(n: usize, goal: &str) -> Generated {
    Generated {
        domain: LAMPS,
        problem: format!("{} (:init {}) {goal}", names(n), lines(0..n, |i| format!("(dark o{i})"))),
        plan: Some(lines(0..n, |i| format!("(light o{i})"))),
    }
}

/// A walk of `n` steps that may enter each cell only once.
fn at_most_once(n: usize) -> Generated {
    let mut task = corridor(n);
    task.problem += " (:constraints (forall (?c) (at-most-once (at ?c))))";
    task
}

/// One number that has to rise `n` times.
fn counter(n: usize) -> Generated {
    Generated {
        domain: "(:requirements :numeric-fluents) (:functions (count))
          (:action up :effect (increase (count) 1))
          (:action down :precondition (> (count) 0) :effect (decrease (count) 1))",
        problem: format!("(:init (= (count) 0)) (:goal (= (count) {n}))"),
        plan: Some("(up)\n".repeat(n)),
    }
}

/// `n` tanks, each of which needs one more unit.
fn fluents(n: usize) -> Generated {
    let levels = lines(0..n, |i| format!("(= (level o{i}) 0)"));
    Generated {
        domain: "(:requirements :adl :numeric-fluents) (:functions (level ?t))
          (:action fill :parameters (?t)
            :precondition (< (level ?t) 5) :effect (increase (level ?t) 1))",
        problem: format!("{} (:init {levels}) (:goal (forall (?t) (>= (level ?t) 1)))", names(n)),
        plan: Some(lines(0..n, |i| format!("(fill o{i})"))),
    }
}

/// A walk of `n` steps, each of which may fail.
fn fond_chain(n: usize) -> Generated {
    let domain = "(:requirements :strips :non-deterministic)
      (:predicates (at ?c) (next ?c ?d))
      (:action move :parameters (?c ?d) :precondition (and (at ?c) (next ?c ?d))
        :effect (oneof (and) (and (not (at ?c)) (at ?d))))";
    Generated { domain, plan: None, ..corridor(n) }
}

fn names(n: usize) -> String {
    format!("(:objects {})", lines(0..n, |i| format!("o{i}")))
}

fn lines(range: Range<usize>, line: impl Fn(usize) -> String) -> String {
    range.map(line).join("\n")
}
