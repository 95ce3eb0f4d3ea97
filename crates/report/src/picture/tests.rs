use shakey_testkit::{Features, model, random_task};

use super::arrangement::Statement;
use super::*;

fn example(domain: &str, problem: &str) -> [String; 2] {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../pddl");
    [domain, problem]
        .map(|name| std::fs::read_to_string(folder.join(format!("{name}.pddl"))).unwrap())
}

/// Checks the pictures of the task's first states, and returns their legend.
fn legend([domain, problem]: [String; 2]) -> Vec<String> {
    let (model, budget) = (model(&domain, &problem), &mut shakey::Budget::default());
    let (vocabulary, problem) =
        (Vocabulary::new(&model), shakey::Problem::parse(&domain, &problem, budget).unwrap());
    let space = problem.explore(Some(30), budget).unwrap();
    let states = space.states().map(|state| vocabulary.parse_all(&state.facts)).collect_vec();
    let painter = Painter::new(&vocabulary, &states.iter().collect_vec(), &State::new());
    states.iter().for_each(|state| check(&painter, state));
    painter.legend().into_iter().map(|(fact, meaning)| format!("{fact}: {meaning}")).collect()
}

/// Every fact is listed or can be read off the geometry, and shapes overlap only by nesting.
fn check(painter: &Painter, state: &State) {
    let scene = painter.scene(state, &[]);
    let shapes = scene.picture.as_ref().map_or(&[][..], |picture| &picture.shapes);
    let within = |a: &Shape, b: &Shape| {
        b.x <= a.x
            && a.x + a.width <= b.x + b.width
            && b.y <= a.y
            && a.y + a.height <= b.y + b.height
    };
    let stands =
        |a: &Shape, b: &Shape| a.y + a.height == b.y && (a.x + a.width / 2) == (b.x + b.width / 2);
    let some = |a, b, relation: &dyn Fn(&Shape, &Shape) -> bool| {
        let pairs = shapes.iter().cartesian_product(shapes);
        pairs.filter(|(x, y)| (x.item, y.item) == (a, b)).any(|(x, y)| relation(x, y))
    };
    let is_shown = |fact: &&Fact| match painter.cast.roles.read(fact) {
        Some(Statement::On(a, b)) => some(a, b, &stands),
        Some(Statement::In(a, b) | Statement::CopyIn(a, b)) => some(a, b, &within),
        None => false,
    };
    let unseen = state.iter().filter(|fact| !is_shown(fact)).collect();
    assert_eq!(scene.rest.items, painter.vocabulary.list(unseen).items);
    for (a, b) in shapes.iter().tuple_combinations() {
        let apart = |a: &Shape, b: &Shape| a.x + a.width <= b.x || a.y + a.height <= b.y;
        assert!(apart(a, b) || apart(b, a) || (within(b, a) && a.kind != Kind::Thing), "{state:?}");
    }
}

#[test]
fn blocks_are_towers_between_a_table_and_a_hand() {
    assert_eq!(
        legend(example("textbook/hand", "textbook/hand-sussman")),
        [
            "(on x y): x stands on y",
            "(on-table x): x is at “on-table”",
            "(holding x): x is at “holding”"
        ]
    );
}

#[test]
fn towers_stand_in_places() {
    assert_eq!(
        legend(example("textbook/docks", "textbook/docks-fetch")),
        [
            "(at x y): x is in y",
            "(crane-at x y): x is in y",
            "(pile-at x y): x is in y",
            "(holding x y): y is in x",
            "(loaded x y): y is in x",
            "(top x y): x is in y",
            "(on x y): x stands on y",
        ]
    );
}

#[test]
fn values_are_copied_into_registers_and_counters_are_not_drawn() {
    assert_eq!(
        legend(example("textbook/registers", "textbook/registers-swap")),
        ["(holds x y): y is in x"]
    );
    assert_eq!(legend(example("textbook/river", "textbook/river-three")), [""; 0]);
}

#[test]
fn neither_names_nor_the_order_of_arguments_matter() {
    let disguise = |text: String| {
        let mut parts = text.split("(on ").map(str::to_owned).collect_vec();
        for part in parts.iter_mut().skip(1).filter(|part| !part.starts_with("?x ?y - ")) {
            let (arguments, rest) = part.split_once(')').unwrap();
            *part = format!("{}){rest}", arguments.split(' ').rev().join(" "));
        }
        parts.join("(p ").replace("(on-table", "(clear2").replace("(clear ", "(on-table ")
    };
    let found = legend(example("textbook/hand", "textbook/hand-sussman").map(disguise));
    assert_eq!(found[..2], ["(p x y): y stands on x", "(clear2 x): x is at “clear2”"]);
}

#[test]
fn a_table_may_be_an_object_and_a_lone_robot_a_predicate() {
    let domain = "(define (domain d) (:predicates (on ?x ?y) (clear ?x) (robot-at ?x) (room ?x))
        (:action move :parameters (?x ?from ?to)
         :precondition (and (on ?x ?from) (clear ?x) (clear ?to) (not (= ?x ?to)))
         :effect (and (on ?x ?to) (clear ?from) (not (on ?x ?from)) (not (clear ?to))))
        (:action go :parameters (?x ?y) :precondition (and (robot-at ?x) (room ?y))
         :effect (and (robot-at ?y) (not (robot-at ?x)))))";
    let problem = "(define (problem p) (:domain d) (:objects a b c table r s) (:goal (on a b))
        (:init (on c a) (on a table) (on b table) (clear b) (clear c) (robot-at r) (room r) (room s)))";
    assert_eq!(
        legend([domain, problem].map(String::from)),
        ["(on x y): x stands on y", "(robot-at x): “robot-at” is in x"]
    );
}

#[test]
fn a_truck_carries_its_load_and_is_not_in_its_capacity() {
    let domain = "(define (domain d) (:predicates (room ?t ?n) (at ?x ?l) (in ?p ?t) (less ?m ?n))
        (:action drop :parameters (?t ?p ?l ?m ?n)
         :precondition (and (at ?t ?l) (in ?p ?t) (room ?t ?m) (less ?m ?n))
         :effect (and (at ?p ?l) (room ?t ?n) (not (in ?p ?t)) (not (room ?t ?m))))
        (:action drive :parameters (?t ?l ?k ?n) :precondition (and (at ?t ?l) (room ?t ?n) (less ?l ?k))
         :effect (and (at ?t ?k) (not (at ?t ?l)))))";
    let problem = "(define (problem p) (:domain d) (:objects t p l k n0 n1) (:goal (at p k))
        (:init (at t l) (in p t) (room t n0) (less n0 n1) (less l k)))";
    assert_eq!(
        legend([domain, problem].map(String::from)),
        ["(at x y): x is in y", "(in x y): x is in y"]
    );
}

#[test]
fn pictures_of_random_tasks_are_true() {
    let tasks = (0..150).map(|seed| random_task(seed, Features::random(seed)));
    let drawn = tasks.map(|task| legend([task.domain, task.problem])).filter(|it| !it.is_empty());
    assert!(drawn.count() > 15);
}
