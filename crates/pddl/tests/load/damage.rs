//! Systematic and random damage to right files.

use shakey_pddl::Severity;

use crate::cases::cases;
use crate::{DOMAIN, EXTENDED, PROBLEM, Run};

/// Loads the sample task with each damaged copy of one file, and says where the damage is.
fn damaged(damage: impl Fn(&str, usize) -> Option<String>) -> Vec<(Run, usize)> {
    let mut runs = Vec::new();
    for text in [DOMAIN, PROBLEM] {
        for (at, copy) in (0..text.len()).filter_map(|at| Some((at, damage(text, at)?))) {
            let run = if text == DOMAIN { Run::new(copy, PROBLEM) } else { Run::new(DOMAIN, copy) };
            runs.push((run, text[..at].matches('\n').count() + 1));
        }
    }
    runs
}

#[test]
fn a_lost_or_doubled_parenthesis_is_located() {
    for (old, new) in [(")", ""), (")", "))"), ("(", ""), ("(", "((")] {
        let edit =
            |text: &str, at| Some(format!("{}{new}{}", &text[..at], text[at..].strip_prefix(old)?));
        let runs = damaged(edit);
        let is_missed = |(run, line): &&(Run, usize)| {
            assert!(run.loaded.model.is_none() && run.codes().len() == 1, "{}", run.rendered());
            run.loaded.diagnostics[0].labels[0].0.position(&run.sources).line != *line
        };
        // The last parenthesis of either file could as well end the line before it.
        let misses: Vec<_> = runs.iter().filter(is_missed).map(|(run, _)| run.rendered()).collect();
        assert!(runs.len() > 70 && misses.len() <= 2, "{}", misses.concat());
    }
}

#[test]
fn no_slip_in_a_name_passes_silently() {
    let slip = |text: &str, at: usize| {
        let word = text[..at].rsplit(['(', ' ']).next().unwrap();
        let line = text[..at].rsplit('\n').next().unwrap();
        // Nothing refers to these names, or to the variables of a declaration.
        let is_free = [":action", "(problem"].iter().any(|key| line.contains(key))
            || (word.starts_with('?')
                && (DOMAIN.find("(:pred")..DOMAIN.find("(:derived")).contains(&Some(at)))
            || ["mill", "object\n"].iter().any(|name| text[at - word.len()..].starts_with(name));
        (text.as_bytes()[at].is_ascii_lowercase() && !is_free)
            .then(|| format!("{}z{}", &text[..at], &text[at + 1..]))
            .filter(|copy| copy != text)
    };
    let runs = damaged(slip);
    assert!(runs.len() > 500);
    for (run, line) in runs {
        assert!(!run.codes().is_empty(), "line {line}");
    }
}

/// Checks that there is a model just where there is no reason against one.
fn is_accepted(run: &Run) -> bool {
    let is_refused = run.loaded.diagnostics.iter().any(|found| found.severity > Severity::Warning);
    assert_eq!(run.loaded.model.is_none(), is_refused, "{}", run.rendered());
    !is_refused
}

#[test]
fn mutated_files_get_a_model_or_a_reason() {
    const PIECES: [&str; 36] = [
        "(",
        ")",
        "()",
        " ",
        "\r",
        ";",
        "-",
        " - ",
        "?",
        ":",
        "=",
        "\0",
        "é",
        "\u{a0}",
        "1e9",
        "(and ",
        "(not ",
        "(either ",
        "(forall (?x) ",
        "(define ",
        "(:init ",
        ":effect ",
        "(total-cost)",
        "(/ 1 ",
        "(<= ",
        "(reward)",
        " 1/0 ",
        " 1e38 ",
        "(preference p ",
        "(always ",
        "(at end ",
        "(is-violated p)",
        "(:constraints ",
        "(oneof ",
        "(probabilistic 0.5 ",
        "(scale-down ",
    ];
    let mut tasks: Vec<_> = cases().into_iter().map(|(_, files, _)| files).collect();
    tasks.extend(vec![[DOMAIN.into(), PROBLEM.into()]; 50]);
    tasks.extend(EXTENDED.repeat(25).iter().map(|task| task.map(Vec::from)));
    let mut random = fastrand::Rng::with_seed(7);
    let mut models = 0;
    for _ in 0..15_000 {
        let mut files = tasks[random.usize(..tasks.len())].clone();
        for _ in 0..random.usize(1..4) {
            let file = &mut files[random.usize(..2)];
            let mut stretch = |longest| {
                let start = random.usize(..=file.len());
                start..file.len().min(start + random.usize(..longest))
            };
            let (target, origin) = (stretch(6), stretch(40));
            let piece = PIECES[random.usize(..PIECES.len())].as_bytes();
            let new = if random.bool() { piece.to_vec() } else { file[origin].to_vec() };
            file.splice(target, new);
        }
        let [domain, problem] = files;
        let run = Run::new(domain, problem);
        let text = run.rendered();
        assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
        models += usize::from(is_accepted(&run));
    }
    assert!(models > 20);
}

/// Random bytes seldom keep the parentheses balanced, so they seldom reach the checker.
#[test]
fn transplanted_words_and_lists_get_a_model_or_a_reason() {
    let items = |text: &str| {
        let (mut open, mut ranges) = (Vec::new(), Vec::new());
        for (at, mark) in text.match_indices(['(', ')', ' ']) {
            let word = text[at + 1..].find(['(', ')', ' ', '\n']).unwrap_or(0);
            ranges.extend((word > 0).then_some(at + 1..at + 1 + word));
            match mark {
                "(" => open.push(at),
                ")" => ranges.extend(open.pop().map(|start| start..at + 1)),
                _ => {}
            }
        }
        ranges
    };
    let donor = EXTENDED.concat().concat() + "(total-time) (reward) 1e38 -1 0 1/0 (at end (p)) ";
    let grafts = items(&donor);
    let mut random = fastrand::Rng::with_seed(8);
    let mut models = 0;
    for _ in 0..10_000 {
        let mut files = EXTENDED[random.usize(..EXTENDED.len())].map(String::from);
        let file = &mut files[random.usize(..2)];
        let target = random.choice(items(file)).unwrap();
        let origin = if random.bool() {
            file[random.choice(items(file)).unwrap()].to_owned()
        } else {
            donor[random.choice(&grafts).unwrap().clone()].to_owned()
        };
        file.replace_range(target, &origin);
        let [domain, problem] = files;
        let run = Run::new(domain, problem);
        models += usize::from(is_accepted(&run));
    }
    assert!(models > 500);
}

#[test]
fn recovery_may_assume_parentheses_that_are_not_there() {
    assert_eq!(Run::new("(define (domain d) :types)", PROBLEM).codes(), ["missing-parenthesis"; 2]);
}
