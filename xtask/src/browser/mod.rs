//! Tests the pages of `--report` in headless Chromium.

mod driver;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::root;
use driver::Browser;

/// WebDriver's codes for keys.
const END: char = '\u{e010}';
const HOME: char = '\u{e011}';
const LEFT: char = '\u{e012}';
const RIGHT: char = '\u{e014}';

type Test = fn(&Session) -> Result<()>;

const TESTS: [(&str, Test); 10] = [
    ("the plan steps", plan),
    ("the search steps", search),
    ("every method steps to its end", methods),
    ("validate marks the failing step", failing_step),
    ("explain draws the reason", reason),
    ("numbers and preferences are drawn", numbers),
    ("a policy is drawn and listed", policy),
    ("light and dark differ", themes),
    ("names and paths stay text", markup_in_names),
    ("a million states fit in 5 MB", million_states),
];

pub fn test(shakey: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let session = Session { browser: Browser::start()?, folder: folder.path(), shakey };
    for (name, test) in TESTS {
        test(&session).and_then(|()| session.expect_silence()).context(name)?;
        println!("ok: {name}");
    }
    Ok(())
}

fn plan(it: &Session) -> Result<()> {
    it.open("solve hand.pddl hand-sussman.pddl --optimal", 0)?;
    let heading = "$('#plan .current h3').textContent";
    it.expect(heading, "Start")?;
    it.browser.press(&[RIGHT, RIGHT, RIGHT, LEFT])?;
    it.expect(heading, "2(put-down c)")?;
    it.expect("$('#plan .current .deletes').textContent", "(holding c)")?;
    it.browser.click("#single")?;
    it.browser.press(&[END, RIGHT])?;
    it.expect(heading, "6(stack a b)")?;
    it.expect("$$('#plan .frame').filter((it) => it.checkVisibility()).length", 1)?;
    it.browser.click("#plan [data-go=previous]")?;
    it.expect("$('#plan output').textContent", "5 / 6")?;
    it.expect("$$('#links .node').length", 8)
}

fn search(it: &Session) -> Result<()> {
    it.open("solve moves.pddl moves-tower.pddl --search bfs", 0)?;
    let names = |selector| format!("$$('#search {selector} .badge').map((it) => it.textContent)");
    it.expect(&names(".node.path"), json!(["1", "5", "11"]))?;
    it.expect(&names(".node.untaken"), json!(["A", "B"]))?;
    it.browser.click("nav [href='#search']")?;
    it.browser.press(&[RIGHT, RIGHT])?;
    it.expect(&names(".node.now"), json!(["2"]))?;
    it.expect("$$('#search .node:not(.future)').length", 8)?;
    it.expect("$('#search .current .set').textContent", "345678")?;
    it.expect("$('#plan output').textContent", "0 / 2")?;
    it.browser.press(&[HOME])?;
    it.browser.click("#search .node.goal")?;
    it.expect("$('#search .current h3').textContent", "State 11 a goal")
}

fn methods(it: &Session) -> Result<()> {
    for (command, ending) in [
        ("solve river.pddl river-three.pddl --search astar", "a goal"),
        ("solve hand.pddl hand-restack.pddl --search ids", "a goal"),
        ("solve docks.pddl docks-fetch.pddl --search regression", "true at the start"),
        ("solve hand.pddl hand-restack.pddl --search goal-stack", "(pick-up a)"),
        ("solve hand.pddl hand-sussman.pddl --search partial-order", "a solution"),
        ("explore hand.pddl hand-sussman.pddl", "State 22"),
    ] {
        it.open(command, 0)?;
        it.browser.click("nav [href='#search']")?;
        it.browser.press(&[RIGHT, END])?;
        let shown = "$$('#search .frame').filter((it) => it.checkVisibility())";
        it.expect(
            &format!("{shown}.map((it) => it.textContent.includes('{ending}'))"),
            json!([true]),
        )
        .context(command)?;
    }
    Ok(())
}

fn failing_step(it: &Session) -> Result<()> {
    let plan = it.write("wrong.plan", "(unstack c a)\n(put-down c)\n(pick-up b)\n(pick-up a)\n")?;
    it.open_with("validate hand.pddl hand-sussman.pddl", &[&plan], 1)?;
    it.expect("$('.failure h3').textContent", "4(pick-up a)")?;
    it.expect("$('.failure .terms').textContent", "(hand-empty)")?;
    it.expect("$('.culprit h3').textContent", "3(pick-up b)")
}

fn reason(it: &Session) -> Result<()> {
    it.open("explain ../one-way/domain.pddl ../one-way/problem.pddl", 11)?;
    it.expect("$$('.premises mark').length > 1 && $('.conclusion').checkVisibility()", true)
}

fn numbers(it: &Session) -> Result<()> {
    it.open("solve ../haulage/domain.pddl ../haulage/problem.pddl", 0)?;
    let names = "$$('#numbers code').map((it) => it.textContent)";
    it.expect(names, json!(["(fuel)", "(fuel-used)", "(load)"]))?;
    it.expect("$$('#numbers .curve').every((it) => it.getBBox().height === 90)", true)?;
    let plan = it.write("walk.plan", "(walk hotel market)\n(walk market hotel)\n")?;
    it.open_with("validate ../day-trip/domain.pddl ../day-trip/problem.pddl", &[&plan], 0)?;
    it.expect("$$('#constraints .warning').length", 3)?;
    it.expect("$('#constraints td').textContent", "history")
}

fn policy(it: &Session) -> Result<()> {
    it.open("solve ../ravine/domain.pddl ../ravine/problem.pddl", 0)?;
    let drawn = |kind| format!("$$('#policy {kind}').filter((it) => it.getBBox().width).length");
    it.expect(&drawn(".node"), 5)?;
    it.expect(&drawn(".node.goal"), 1)?;
    it.expect("$('#rules td:last-child').textContent", "(hike ledge hut)")
}

fn themes(it: &Session) -> Result<()> {
    it.open("solve docks.pddl docks-fetch.pddl", 0)?;
    let background = "getComputedStyle(document.body).backgroundColor";
    let first = it.browser.value(background)?;
    it.browser.click("#theme")?;
    it.expect(&format!("{background} === {first}"), false)
}

fn markup_in_names(it: &Session) -> Result<()> {
    // A name cannot hold a parenthesis or a quote, but a path, a comment and a plan file can.
    let (name, markup) = ("a</script><script>x=1</script>&amp", "<script>alert(\"x\")</script>");
    let domain = format!(
        "(define (domain {name}) (:predicates (on{name} ?x ?y) (stuck)) ; {markup}
           (:action go{name} :parameters (?x ?y ?z) :precondition (on{name} ?x ?y)
            :effect (and (on{name} ?x ?z) (not (on{name} ?x ?y)))))"
    );
    let problem = |goal: &str| {
        format!(
            "(define (problem {name}) (:domain {name}) (:objects {name} b<script> c<b>)
               (:init (on{name} b<script> {name})) (:goal {goal})) ; {markup}"
        )
    };
    let domain = it.write(&format!("{markup}.pddl"), &domain)?;
    let easy =
        it.write(&format!("{markup}1.pddl"), &problem(&format!("(on{name} b<script> c<b>)")))?;
    let stuck = it.write(&format!("{markup}2.pddl"), &problem("(stuck)"))?;
    let plan = it.write(&format!("{markup}.plan"), "(go<script> b<script>)")?;
    let searches = ["bfs", "regression", "goal-stack", "partial-order"];
    let searches = searches.map(|search| format!("solve --search {search}"));
    let mut runs = searches.iter().map(|run| (&**run, vec![&*domain, &easy], 0)).collect_vec();
    runs.push(("explore", vec![&domain, &easy], 0));
    runs.push(("explain", vec![&domain, &stuck], 11));
    runs.push(("validate", vec![&domain, &easy, &plan], 1));
    for (command, files, code) in runs {
        it.open_with(command, &files, code)?;
        it.expect("document.title", format!("{name} · shakey"))?;
        it.expect(&format!("$('footer').textContent.includes({})", json!(markup)), true)?;
        it.expect(
            "[$$('script').length, $$('b:not(.number)').length, 'x' in window]",
            json!([1, 0, false]),
        )
        .context(command.to_owned())?;
    }
    Ok(())
}

fn million_states(it: &Session) -> Result<()> {
    let domain = "(define (domain lamps) (:predicates (dark ?x) (lit ?x))
        (:action light :parameters (?x) :precondition (dark ?x) :effect (and (lit ?x) (not (dark ?x)))))";
    let each = |word: &str| (0..20).map(|index| format!("({word} l{index})")).join(" ");
    let (lamps, dark, lit) =
        ((0..20).map(|i| format!("l{i}")).join(" "), each("dark"), each("lit"));
    let problem = format!(
        "(define (problem twenty) (:domain lamps) (:objects {lamps}) (:init {dark}) (:goal (and {lit})))"
    );
    let files = [it.write("lamps.pddl", domain)?, it.write("twenty.pddl", &problem)?];
    for (command, count) in [("explore", "1,048,576"), ("solve --search bfs", "1,048,575")] {
        let bytes = it.open_with(command, &[&files[0], &files[1]], 0)?;
        println!("    {command}: {bytes} bytes");
        ensure!(bytes < 5_000_000, "the page is too large");
        it.expect(&format!("$('#statistics').textContent.includes('{count}')"), true)?;
        it.expect("$('#search .omission').checkVisibility()", true)?;
    }
    Ok(())
}

struct Session<'a> {
    browser: Browser,
    folder: &'a Path,
    shakey: &'a Path,
}

impl Session<'_> {
    fn open(&self, command: &str, code: i32) -> Result<u64> {
        self.open_with(command, &[], code)
    }

    /// Runs shakey among the worked examples, opens its page, and returns the size of that.
    fn open_with(&self, command: &str, files: &[&Path], code: i32) -> Result<u64> {
        let (_, page) =
            tempfile::Builder::new().suffix(".html").tempfile_in(self.folder)?.keep()?;
        let mut shakey = Command::new(self.shakey);
        shakey.args(command.split(' ')).args(files).arg("--report").arg(&page);
        let output = shakey.current_dir(root().join("pddl/textbook")).output()?;
        ensure!(output.status.code() == Some(code), "{command}: {output:?}");
        self.browser.open(&page)?;
        self.expect("performance.getEntriesByType('resource').length", 0)?;
        self.expect("document.documentElement.scrollWidth <= innerWidth", true)?;
        Ok(fs::metadata(page)?.len())
    }

    fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(self.folder))?;
        fs::write(&path, text)?;
        Ok(path)
    }

    fn expect(&self, expression: &str, expected: impl Into<Value>) -> Result<()> {
        let (found, expected) = (self.browser.value(expression)?, expected.into());
        ensure!(found == expected, "{expression} is {found}, not {expected}");
        Ok(())
    }

    fn expect_silence(&self) -> Result<()> {
        let messages = self.browser.console()?;
        ensure!(messages == json!([]), "the console shows {messages}");
        Ok(())
    }
}
