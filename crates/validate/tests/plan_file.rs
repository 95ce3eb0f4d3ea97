//! Plans as planners and people write them.

use shakey_budget::Budget;
use shakey_pddl::{Diagnostic, Model};
use shakey_validate::{PlanFile, read_plan};

const STEPS: [&str; 3] = ["(drive bot dock hall)", "(search)", "(drive bot hall dock)"];

fn model() -> Model {
    shakey_testkit::model(
        "(define (domain yard) (:types robot place) (:predicates (done))
           (:action drive :parameters (?r - robot ?a ?b - place) :effect (done))
           (:action search :effect (done)))",
        "(define (problem p) (:domain yard) (:objects bot - robot dock hall - place)
           (:init) (:goal (done)))",
    )
}

fn read(text: &str) -> PlanFile {
    read_plan(&model(), 0.into(), text, &mut Budget::default()).unwrap()
}

fn codes(diagnostics: &[Diagnostic]) -> Vec<&str> {
    diagnostics.iter().map(|diagnostic| diagnostic.code).collect()
}

const SPELLINGS: [&str; 10] = [
    "(drive bot dock hall)\n(search)\n(drive bot hall dock)\n; cost = 3 (unit cost)\n",
    "\u{feff}( DRIVE bot\tdock hall ) ; go (far)\r\n\r\n(search )\r\n(drive bot hall dock)",
    "(drive bot ; there\n dock hall) (search)\r(drive\u{a0}bot hall dock)",
    "drive bot dock hall\nsearch\ndrive bot hall dock",
    "1. (drive\u{200b}bot dock hall)\n2) (search)\n3. (drive bot hall dock)\r\n\u{1a}",
    "ff: parsing domain file\n\nff: found legal plan as follows\n\nstep    0: DRIVE BOT DOCK HALL
        1: SEARCH\n        2: DRIVE BOT HALL DOCK\n        3: REACH-GOAL\n\n\
     time spent:    0.00 seconds instantiating 4 easy, 0 hard action templates
               0.00 seconds total time\n",
    "Domain parsed\nh(I):2.0\nFound Plan:\n0.0: (drive bot dock hall)\n1.0: (search)\n\
     2.0: (drive bot hall dock)\n\nPlan-Length:3\nMetric (Search):3.0\n",
    "(G)\n; Plan found with metric 9\n0.000: (search)  [1.000]\n;;;; Solution Found\n; Cost: 3\n\
     0.000: (drive bot dock hall)  [1.000]\n1.001: (search)  [1.000]\n\
     2.002: (drive bot hall dock)  [1.000]\n",
    "Plan computed:\n   Time: (ACTION) [action Duration; action Cost]\n \
     0.0000: (DRIVE BOT DOCK HALL) [D:1.00; C:1.00]\n 1.0000: (SEARCH) [D:1.00; C:1.00]\n \
     2.0000: (DRIVE BOT HALL DOCK) [D:1.00; C:1.00]\n\nSolution number: 1\n",
    "12 relevant atoms\n[t=0.01s, 9 KB] Solution found!\n[t=0.01s, 9 KB] Actual search time: 0s\n\
     drive bot dock hall (2)\nsearch  (1)\ndrive bot hall dock (2)\n\
     [t=0.01s, 9 KB] Plan length: 3 step(s).\nSolution found.\nsearch exit code: 0\n",
];

#[test]
fn every_spelling_gives_the_same_steps() {
    let model = model();
    for text in SPELLINGS {
        let plan = read(text);
        assert_eq!(
            plan.steps.iter().map(|it| model.step_text(it)).collect::<Vec<_>>(),
            STEPS,
            "{text}"
        );
        assert_eq!([plan.errors, plan.wrong_steps, plan.warnings].concat(), [], "{text}");
    }
}

#[test]
fn a_long_line_is_read_once() {
    assert_eq!(read(&"(search) [1] ".repeat(200_000)).steps.len(), 200_000);
    assert!(read(&format!("({})", "x".repeat(10_000))).wrong_steps[0].message.len() < 200);
}

#[test]
fn an_empty_plan_is_blank_or_announced() {
    for text in ["", "\n", "; cost = 0 (unit cost)\n", "Parsing\nSolution found!\nPlan length: 0\n"]
    {
        let plan = read(text);
        assert_eq!((plan.steps, plan.errors), (vec![], vec![]), "{text}");
    }
    for text in ["hello", "No solution found!", "\0\u{1}\u{fffd}", "{\"plan\": []}", ")"] {
        assert_eq!(codes(&read(text).errors), ["no-plan"], "{text}");
    }
}

#[test]
fn a_mistyped_step_is_never_noise() {
    let typos = [
        "(drive bot dock hall",
        "drive bot dock hall)",
        "(drive bot dock) hall",
        "(drive (bot) dock hall)",
        "((drive bot dock hall))",
        "drive(bot, dock, hall)",
        "- (drive bot dock hall)",
        "Then: (drive bot dock hall)",
        "drvie bot dock hall",
        "drive bot dok hall (2)",
        "3: DRVIE BOT DOK HALL",
        "(serch)",
        "()",
    ];
    for typo in typos {
        for text in [
            format!("{typo}\n(search)"),
            format!("(search)\n{typo}"),
            format!("Found Plan:\n{typo}\n(search)\ndone"),
            format!("Found Plan:\n(search)\n{typo}\ndone"),
        ] {
            let plan = read(&text);
            assert!(plan.errors.len() + plan.wrong_steps.len() > 0, "{text}");
        }
    }
}

#[test]
fn other_text_is_an_error_between_steps_and_a_warning_around_them() {
    assert_eq!(codes(&read("(search)\nand then\n(search)").errors), ["plan-syntax"]);
    for bare in ["search\nserch", "serch\nsearch", "1. search"] {
        assert_eq!(codes(&read(bare).errors), ["plan-syntax"], "{bare}");
    }
    let fenced = read("```\n(search)\n```");
    assert_eq!((fenced.steps.len(), codes(&fenced.warnings)), (1, vec!["plan-noise"; 2]));
    assert_eq!(codes(&read("1: (search)\n0: (search)").warnings), ["plan-order"]);
}

#[test]
fn wrong_steps_are_all_reported_with_their_places() {
    let text = "(search)\n(drvie bot dock hall)\n(drive bot dock)\n(drive dock bot hall)\n(drive bot dok hall)";
    let plan = read(text);
    let describe =
        |wrong: &Diagnostic| (wrong.code, &text[wrong.labels[0].0.range()], wrong.help.clone());
    let expected = [
        ("unknown-action", "drvie", Some("did you mean `drive`?".into())),
        ("wrong-arity", "(drive bot dock)", None),
        ("wrong-type", "dock", None),
        ("unknown-object", "dok", Some("did you mean `dock`?".into())),
    ];
    assert_eq!(plan.wrong_steps.iter().map(describe).collect::<Vec<_>>(), expected);
    assert_eq!(plan.steps.len(), 1);
}

#[test]
fn damaged_files_give_places_inside_the_text() {
    let (model, mut rng) = (model(), fastrand::Rng::with_seed(1));
    for _ in 0..20_000 {
        let mut chars: Vec<_> = rng.choice(SPELLINGS).unwrap().chars().collect();
        for _ in 0..rng.usize(1..5) {
            let (at, new) = (rng.usize(..chars.len()), "()[];:.\n 0é".chars().collect::<Vec<_>>());
            chars.splice(at..=at, rng.choice(new).filter(|_| rng.bool()));
        }
        let text: String = chars.into_iter().collect();
        let plan = read_plan(&model, 0.into(), &text, &mut Budget::default()).unwrap();
        for found in [plan.errors, plan.wrong_steps, plan.warnings].concat() {
            assert!(text.get(found.labels[0].0.range()).is_some(), "{text}");
        }
    }
}
