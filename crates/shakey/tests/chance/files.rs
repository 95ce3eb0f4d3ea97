//! Policy files, and what validation and trials make of them.

use shakey::{
    Budget, Error, Guarantee, PolicyValidation, Probability, SimulateOptions, Source, Status,
};

use crate::{coins, is_near, parse, ravine};

pub const STORED: &str = include_str!("version-1.json");
const RECKLESS: &str = r#""policy": [{"when": ["(at camp)"], "do": "(hike camp edge)"},
    {"when": ["(AT edge)"], "do": "(cross edge hut)"}]"#;

fn validate(text: &str) -> Result<PolicyValidation, Error> {
    ravine().validate_policy(Source::new("policy", text), &mut Budget::default())
}

#[test]
fn a_file_of_version_1_opens() {
    let PolicyValidation { status, policy, .. } = validate(STORED).unwrap();
    assert_eq!((status, policy.guarantee), (Status::Valid, Guarantee::StrongCyclic));
    assert!(is_near(policy.expected_cost.unwrap(), 4.25));
}

#[test]
fn a_newer_version_is_refused_whatever_its_shape() {
    let error = validate(r#"{"policy": {"automaton": []}, "version": 2}"#).unwrap_err();
    assert_eq!(error.status(), Status::Unsupported);
    assert!(error.to_string().contains("format version 2"), "{error}");
}

#[test]
fn each_mistake_has_its_line() {
    let mistakes = [
        ("(hike ledge hut)", "(hyke ledge hut)", 9, "unknown action"),
        ("(at riverbed)", "(at river)", 10, "unknown object"),
        ("(not (fallen))", "(not fallen)", 11, "unknown predicate"),
        ("(not (fallen))", "(not (fallen edge))", 11, "takes 0 arguments"),
        (r#"["(at camp)"]"#, r#"["(at camp)", 7]"#, 12, "expected a string"),
        (r#""do": "(hike camp"#, r#""then": "(hike camp"#, 12, "missing field `do`"),
        ("4.25,", "4.25 é", 7, "expected `,`"),
        (r#"goal_probability": 1.0"#, r#"goal_probability": -3"#, 4, "between 0 and 1"),
        (r#"goal_probability": 1.0"#, r#"goal_probability": 1.5"#, 4, "between 0 and 1"),
        ("exact", "roughly", 5, "unknown kind"),
        ("strong-cyclic", "sure", 3, "unknown guarantee"),
        (r#""version": 1"#, r#""version": "1""#, 2, "invalid type"),
        (r#""policy""#, r#""plan""#, 1, "holds no policy"),
    ];
    for (right, wrong, line, words) in mistakes {
        let Err(Error::Input(report)) = validate(&STORED.replace(right, wrong)) else {
            panic!("{wrong} is accepted")
        };
        let found = &report.diagnostics[0];
        assert!(found.message.contains(words), "{report}");
        assert_eq!(found.labels[0].0.position(&report.sources).line, line, "{report}");
    }
}

#[test]
fn a_file_that_is_cut_short_is_an_error() {
    for end in 0..STORED.trim_end().len() {
        let error = validate(&STORED[..end]).unwrap_err();
        assert!(error.to_string().contains("cannot read the policy"), "{error}");
    }
}

#[test]
fn a_policy_is_held_to_what_its_file_states() {
    let claims = [
        ("", Status::Invalid),
        (r#""guarantee": "strong-cyclic","#, Status::Invalid),
        (r#""guarantee": "partial","#, Status::Valid),
        (r#""goal_probability": 0.7,"#, Status::Valid),
        (r#""goal_probability": 0.1,"#, Status::Valid),
        (r#""goal_probability": 0.1, "probability_kind": "lower-bound","#, Status::Valid),
        (r#""goal_probability": 0.1, "probability_kind": "exact","#, Status::Invalid),
        (r#""goal_probability": 0.7, "probability_kind": "exact","#, Status::Valid),
        (r#""guarantee": "partial", "goal_probability": 0.71,"#, Status::Invalid),
        (
            r#""goal_probability": 0.71, "probability_kind": "estimate", "guarantee": "partial","#,
            Status::Valid,
        ),
    ];
    for (claim, status) in claims {
        let found = validate(&format!("{{{claim} {RECKLESS}}}")).unwrap();
        assert_eq!(found.status, status, "{claim}");
        assert_eq!(found.policy.goal_probability, Some(Probability::Exact(0.7)));
        let run = found.failing_run.unwrap();
        assert_eq!(
            run.turns[1].to_string(),
            "(cross edge hut) gives (fallen) (not (at edge)), with probability 0.3"
        );
    }
    let cyclic = validate(&STORED.replace("strong-cyclic", "strong")).unwrap();
    assert_eq!(cyclic.message, "the policy is not strong: a state can recur");
}

#[test]
fn a_step_that_does_not_apply_is_named_with_what_it_lacks() {
    let found = validate(&STORED.replace("(hike ledge hut)", "(hike edge hut)")).unwrap();
    assert_eq!(found.status, Status::Invalid);
    assert_eq!(found.failing_run.unwrap().unmet, ["(at edge)", "(trail edge hut)"]);
}

#[test]
fn trials_are_repeatable_and_tell_policies_from_replanning() {
    let simulate = |options| ravine().simulate(&options, &mut Budget::default()).unwrap().trials;
    let careful = simulate(SimulateOptions::default());
    assert_eq!(careful.reached_goal, 1000);
    assert!((careful.cost.value().unwrap() - 4.25).abs() < 0.08);
    assert_eq!(careful, simulate(SimulateOptions::default()));
    assert_ne!(careful, simulate(SimulateOptions { seed: 1, ..SimulateOptions::default() }));

    let replanning = SimulateOptions { replan: true, ..SimulateOptions::default() };
    let reckless = simulate(replanning.clone());
    assert!((650..750).contains(&reckless.reached_goal));
    assert_eq!(reckless.stuck, 1000 - reckless.reached_goal);

    let gappy = STORED.replace(r#"["(at ledge)"]"#, r#"["(at hut)"]"#);
    let policy = Some(Source::new("policy", gappy));
    let options = SimulateOptions { policy: policy.clone(), ..SimulateOptions::default() };
    assert_eq!(simulate(options).stuck, 1000);
    assert_eq!(simulate(SimulateOptions { policy, ..replanning }).reached_goal, 1000);
    assert_eq!(simulate(SimulateOptions { max_steps: 3, ..<_>::default() }).cut_off, 1000);
}

#[test]
fn losses_of_reward_are_costs_and_the_total_is_reported() {
    let domain = "(define (domain ferry) (:requirements :rewards :probabilistic-effects)
        (:predicates (over) (ticket))
        (:action charter :effect (and (over) (decrease (reward) 30)))
        (:action buy :effect (and (ticket) (decrease (reward) 2)))
        (:action queue :precondition (ticket)
            :effect (and (decrease (reward) 1) (probabilistic 1/4 (over)))))";
    let problem = "(define (problem p) (:domain ferry) (:init) (:goal (over))
        (:goal-reward 100) (:metric maximize (reward)))";
    let policy = crate::solve(&parse(domain, problem)).unwrap();
    assert!(is_near(policy.expected_reward.unwrap(), 94.0), "{policy}");
}

#[test]
fn what_cannot_be_explored_is_estimated_and_never_claimed() {
    let domain = "(define (domain coins) (:requirements :adl :probabilistic-effects)
        (:predicates (heads ?c))
        (:action toss :effect (forall (?c) (probabilistic 1/2 (heads ?c)))))";
    let coins: String = (0..60).map(|coin| format!(" c{coin}")).collect();
    let problem = format!(
        "(define (problem p) (:domain coins) (:objects{coins}) (:init) (:goal (forall (?c) (heads ?c))))"
    );
    let problem = parse(domain, &problem);
    let step = shakey_validate::Names::new(problem.model()).step("(toss)").unwrap();
    let rules = [shakey_validate::policy::Rule { when: Vec::new(), step }];
    let budget = &mut Budget::default();
    let checked =
        shakey_validate::policy::check(problem.model(), &rules, 5_000_000, budget).unwrap();
    assert!(!checked.is_complete && checked.failing.is_none());
    assert_eq!(checked.guarantee, shakey_validate::policy::Guarantee::Partial);
    assert_eq!((checked.bounds, checked.trials.unwrap().success().value()), ([0.0, 1.0], 1.0));
}

#[test]
fn an_interval_that_misses_the_truth_is_warned_of() {
    for (interval, warnings) in [("0.98, 1", 1), ("0.1, 0.2", 1), ("0.6, 0.99", 0)] {
        let stated =
            r#""guarantee": "partial", "goal_probability": 0.99, "probability_kind": "estimate""#;
        let file = format!(r#"{{{stated}, "probability_interval": [{interval}], {RECKLESS}}}"#);
        let found = validate(&file).unwrap();
        assert_eq!((found.status, found.report.diagnostics.len()), (Status::Valid, warnings));
    }
}

#[test]
fn a_printed_policy_is_told_from_a_policy_file() {
    let text = crate::solve(&ravine()).unwrap().to_string();
    assert!(ravine().is_policy(&Source::new("policy", text.clone())));
    assert!(validate(&text).unwrap_err().to_string().contains("must be JSON"));
}

#[test]
fn a_limit_leaves_what_validation_has_found() {
    let file =
        r#"{"guarantee": "partial", "policy": [{"when": ["(not (done))"], "do": "(toss)"}]}"#;
    let budget = &mut Budget::default().rationed(100_000_000);
    let found = coins(30).validate_policy(Source::new("policy", file), budget).unwrap();
    assert_eq!(found.status, shakey::Stop::Work.into());
    let Some(Probability::Estimate(_, [low, high])) = found.policy.goal_probability else {
        panic!("{found}")
    };
    assert!((low..high).contains(&0.9_f64.powi(30)), "{found}");
}
