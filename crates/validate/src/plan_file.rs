//! Reads the plan in a plan file or in a planner's log.
//!
//! A log is mostly noise, and a mistyped step must not pass for more of it. So noise is tolerated
//! only before and after the steps, only if it does not resemble one, and only with a warning
//! unless a planner announced the plan. Around unannounced steps without parentheses it is an error.

use rustc_hash::FxHashMap;
use shakey_budget::{Budget, Stop};
use shakey_pddl::{
    ActionId, Diagnostic, FileId, Model, ObjectId, Quoted, Span, Step, Variable, did_you_mean,
};

use crate::query::fits;
use crate::spelling::{Item, Scanner, is_punctuation};

/// How many mistakes of each sort are reported.
const MAX_REPORTS: usize = 20;

/// What a plan file says.
#[derive(Clone, Debug, Default)]
pub struct PlanFile {
    /// The steps before the first of `wrong_steps`.
    pub steps: Vec<Step>,
    /// The place of each of `steps`.
    pub spans: Vec<Span>,
    /// Steps with an unknown action or with wrong arguments. They make the plan invalid.
    pub wrong_steps: Vec<Diagnostic>,
    /// Text that cannot be read. With any, the file holds no plan to judge.
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

/// Reads `text`, the contents of `file`. Of several announced plans, the last counts.
pub fn read_plan(
    model: &Model,
    file: FileId,
    text: &str,
    budget: &mut Budget,
) -> Result<PlanFile, Stop> {
    let names = Names::new(model, file, text);
    let mut scanner = Scanner::new(text);
    let (mut section, mut earlier) = (Section::default(), None);
    while let Some(item) = scanner.next_item() {
        budget.tick(200)?;
        let words = &scanner.words[..];
        match item {
            Item::Announcement => {
                let done = std::mem::replace(&mut section, Section::announced());
                earlier = Some(done).filter(|done| done.count > 0).or(earlier);
            }
            Item::Step { text, stamp } => section.step(&names, text, words, stamp, budget)?,
            Item::Bare(text) if names.resemble_a_step(words) || names.quotes_a_step(text) => {
                if text.contains(['(', ')', ',']) || !words[0].contains(char::is_alphabetic) {
                    section.error(names.span(text), "write a step as `(action object ...)`");
                } else {
                    section.has_bare_steps = true;
                    section.step(&names, text, words, None, budget)?;
                }
            }
            Item::Bare(text) => section.noise = section.noise.or(Some(names.span(text))),
            Item::Malformed(text, reason) => section.error(names.span(text), reason),
        }
    }
    let is_blank = section.count == 0 && section.plan.errors.is_empty();
    Ok(earlier.filter(|_| is_blank).unwrap_or(section).finish())
}

/// The text between two announcements.
#[derive(Default)]
struct Section {
    plan: PlanFile,
    announced: bool,
    /// Whether a step has neither parentheses nor a number, so that any line might be one.
    has_bare_steps: bool,
    /// The number of steps, right or wrong.
    count: usize,
    stamp: Option<f64>,
    /// The first line of noise since the last step.
    noise: Option<Span>,
}

impl Section {
    fn announced() -> Self {
        Self { announced: true, ..Self::default() }
    }

    fn step(
        &mut self,
        names: &Names,
        text: &str,
        words: &[&str],
        stamp: Option<f64>,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        match self.noise.take() {
            Some(noise) if self.count > 0 => self.error(noise, "this lies between two steps"),
            Some(noise) => self.skip(noise, "before"),
            None => {}
        }
        // FF ends some plans with an action of its own.
        if words[0].eq_ignore_ascii_case("reach-goal") && names.actions(words[0]).is_empty() {
            return Ok(());
        }
        self.count += 1;
        let span = names.span(text);
        if stamp.is_some() && stamp < self.stamp && self.plan.warnings.len() < MAX_REPORTS {
            let message = "the steps are taken in the order of the file, not of their numbers";
            let warning = Diagnostic::warning("plan-order", message);
            self.plan.warnings.push(warning.label(span, "numbered lower than the step before"));
        }
        self.stamp = stamp;
        if self.plan.wrong_steps.len() < MAX_REPORTS {
            match names.resolve(span, words) {
                Ok(step) if self.plan.wrong_steps.is_empty() => {
                    self.plan.steps.push(step);
                    self.plan.spans.push(span);
                }
                Ok(_) => {}
                Err(mut wrong) => {
                    wrong.message = format!("step {}: {}", self.count, wrong.message);
                    self.plan.wrong_steps.push(wrong);
                    budget.check()?;
                }
            }
        }
        Ok(())
    }

    fn error(&mut self, span: Span, reason: &str) {
        if self.plan.errors.len() < MAX_REPORTS {
            let error =
                Diagnostic::error("plan-syntax", "cannot read this line as a step of a plan");
            self.plan.errors.push(error.label(span, reason));
        }
    }

    fn skip(&mut self, noise: Span, side: &str) {
        if self.has_bare_steps && !self.announced {
            self.error(noise, "neither a known step nor a comment");
        } else if !self.announced {
            let message = format!("the text {side} the steps is not read as part of the plan");
            let warning = Diagnostic::warning("plan-noise", message);
            self.plan.warnings.push(warning.label(noise, "skipped from here"));
        }
    }

    fn finish(mut self) -> PlanFile {
        match self.noise {
            Some(noise) if self.count > 0 => self.skip(noise, "after"),
            Some(noise) if !self.announced && self.plan.errors.is_empty() => {
                let error = Diagnostic::error("no-plan", "this file holds no plan");
                let error = error.help("write one step on each line, as `(action object ...)`");
                self.plan.errors.push(error.label(noise, "not a step"));
            }
            _ => {}
        }
        self.plan
    }
}

/// Looks up the words of steps.
struct Names<'a> {
    model: &'a Model,
    file: FileId,
    text: &'a str,
    actions: FxHashMap<&'a str, Vec<ActionId>>,
    objects: FxHashMap<&'a str, ObjectId>,
}

impl<'a> Names<'a> {
    fn new(model: &'a Model, file: FileId, text: &'a str) -> Self {
        let mut actions = FxHashMap::<_, Vec<_>>::default();
        for (id, action) in model.actions.iter_enumerated() {
            actions.entry(&*action.name).or_default().push(id);
        }
        let objects = model.objects.iter_enumerated().map(|(id, o)| (&*o.name, id)).collect();
        Self { model, file, text, actions, objects }
    }

    fn actions(&self, word: &str) -> &[ActionId] {
        look_up(&self.actions, word).map_or(&[], Vec::as_slice)
    }

    /// The place of `part`, which is a slice of the file's text.
    fn span(&self, part: &str) -> Span {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        Span::new(self.file, start..start + part.len())
    }

    /// Whether a line is a step, perhaps with a mistake in it, rather than a sentence.
    fn resemble_a_step(&self, words: &[&str]) -> bool {
        let bullets = words.iter().take_while(|word| !word.contains(char::is_alphabetic)).count();
        let [name, arguments @ ..] = &words[bullets..] else { return false };
        let known = arguments.iter().filter(|word| look_up(&self.objects, word).is_some()).count();
        match self.actions(name) {
            [] => known > 0 && known == arguments.len() && !name.ends_with(':'),
            _ => 2 * known >= arguments.len(),
        }
    }

    /// Whether a parenthesis somewhere in `line` opens with an action and an object.
    fn quotes_a_step(&self, line: &str) -> bool {
        line.split('(').skip(1).any(|rest| {
            let mut words = rest.split(is_punctuation);
            words.next().is_some_and(|word| !self.actions(word).is_empty())
                && words.next().is_some_and(|word| look_up(&self.objects, word).is_some())
        })
    }

    fn resolve(&self, span: Span, words: &[&str]) -> Result<Step, Diagnostic> {
        let (model, name, words) = (self.model, words[0], &words[1..]);
        let candidates = self.actions(name);
        let Some(&first) = candidates.first() else {
            let known = model.actions.iter().map(|action| &*action.name);
            return Err(self.unknown("unknown-action", "action", name, known));
        };
        let Some(&id) = candidates.iter().find(|&&id| model.actions[id].arity == words.len())
        else {
            let action = &model.actions[first];
            let plural = if action.arity == 1 { "" } else { "s" };
            let (name, arity, given) = (&action.name, action.arity, words.len());
            let message = format!("`{name}` takes {arity} argument{plural}, not {given}");
            let error =
                Diagnostic::error("wrong-arity", message).label(span, format!("{given} given"));
            return Err(error.label(action.span, "declared here"));
        };
        let arguments = words.iter().zip(&model.actions[id].variables);
        let arguments = arguments.map(|(word, parameter)| self.argument(word, parameter));
        Ok(Step { action: id, arguments: arguments.collect::<Result<_, _>>()? })
    }

    fn argument(&self, word: &str, parameter: &Variable) -> Result<ObjectId, Diagnostic> {
        let model = self.model;
        let Some(&object) = look_up(&self.objects, word) else {
            let range = model.range(parameter);
            let known = range.iter().map(|&object| &*model.objects[object].name);
            return Err(self.unknown("unknown-object", "object", word, known));
        };
        if fits(model, parameter, object) {
            return Ok(object);
        }
        let ty = type_text(model, parameter);
        let message = format!("`{word}` is not of type `{ty}`, which `{}` needs", parameter.name);
        Err(Diagnostic::error("wrong-type", message)
            .label(self.span(word), "wrong type")
            .label(parameter.span, "the parameter")
            .label(model.objects[object].span, "the object"))
    }

    fn unknown(
        &self,
        code: &'static str,
        kind: &str,
        word: &str,
        known: impl Iterator<Item = &'a str>,
    ) -> Diagnostic {
        Diagnostic::error(code, format!("unknown {kind} {}", Quoted(word)))
            .label(self.span(word), "not declared")
            .suggest(did_you_mean(&word.to_ascii_lowercase(), known))
    }
}

fn look_up<'t, T>(table: &'t FxHashMap<&str, T>, word: &str) -> Option<&'t T> {
    table.get(word).or_else(|| table.get(&*word.to_ascii_lowercase()))
}

/// The type of `variable`, as PDDL.
pub fn type_text(model: &Model, variable: &Variable) -> String {
    let names: Vec<_> = variable.types.iter().map(|&ty| &*model.types[ty].name).collect();
    if let [only] = names[..] { only.into() } else { format!("(either {})", names.join(" ")) }
}
