//! A plan as panels of states.

use askama::Template;
use askama::filters::HtmlSafe;
use itertools::Itertools;
use shakey::{Budget, History, Sources, Stop, Verdict};
use shakey_pddl::Step;
use shakey_validate::{Course, Series};

use crate::facts::{State, Vocabulary};
use crate::picture::{Painter, Scene};
use crate::plots::number;
use crate::text::{Listed, counted, sentence, term};

const MOST_PANELS: usize = 60;
/// For all panels together: the facts that change, and those that are loaded to replay the plan.
const MOST_FACTS: usize = 6_000;
const MOST_LOADED_FACTS: usize = 3_000_000;
const MOST_LISTED_STEPS: usize = 2_000;

/// The states that a plan passes through.
pub struct Replay {
    /// Every step that could be read.
    texts: Listed,
    /// The steps that are shown.
    moves: Vec<Move>,
    /// How many steps apply.
    applied: usize,
    pub course: Course,
    failure: Option<Failure>,
}

struct Move {
    number: usize,
    action: String,
    before: State,
    after: State,
}

struct Failure {
    /// The number and the text of the step; `None` if no step is at fault.
    step: Option<(usize, String)>,
    unmet: Listed,
    /// Why, line by line.
    message: Vec<String>,
    /// The numbers of the steps that made an unmet condition false.
    culprits: Vec<usize>,
}

#[derive(Template)]
#[template(path = "plan.html")]
pub struct Panels {
    start: Scene,
    panels: Vec<Panel>,
    failure: Option<Failure>,
    goal: Scene,
    texts: Listed,
}

impl HtmlSafe for Panels {}

struct Panel {
    number: usize,
    /// How many steps before this one have no panel.
    skipped: usize,
    action: String,
    scene: Scene,
    deletes: Listed,
    adds: Listed,
    values: Listed,
    is_culprit: bool,
}

impl Replay {
    /// Replays the plan in the last of `sources`. Of a long one it keeps the first steps and the
    /// last that apply.
    pub fn new(
        vocabulary: &Vocabulary,
        start: &State,
        sources: &Sources,
        verdict: Option<&Verdict>,
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let (model, file) = (vocabulary.model, sources.last_idx());
        let plan = shakey_validate::read_plan(model, file, &sources[file].text, budget)?;
        let text = |step: &Step| model.step_text(step);
        let unreadable = plan.wrong_steps.first().and_then(|wrong| wrong.labels.first());
        let failure = verdict.and_then(|verdict| {
            Failure::new(verdict, |index| match (plan.steps.get(index), unreadable) {
                (Some(step), _) => text(step),
                (None, label) => label.map_or("", |(span, _)| span.text(sources)).to_owned(),
            })
        });
        let failing = failure.as_ref().and_then(|failure| failure.step.as_ref());
        let applied = failing.map_or(plan.steps.len(), |(number, _)| number - 1);

        let loaded: usize = model.init.iter().map(|tuples| tuples.spans.len()).sum();
        let room = (MOST_FACTS / (start.len() + 1)).min(MOST_LOADED_FACTS / (loaded + 1));
        let room = room.clamp(3, MOST_PANELS).min(applied);
        let mut moves: Vec<Move> = Vec::new();
        for index in (0..room - room / 3).chain(applied - room / 3..applied) {
            let mut after = |count| {
                let all = shakey_validate::State::after(model, &plan.steps[..count], budget)?;
                Ok(vocabulary.state(&all))
            };
            let before = match moves.last() {
                Some(last) if last.number == index => last.after.clone(),
                _ => after(index)?,
            };
            let (number, action) = (index + 1, term(&text(&plan.steps[index])));
            moves.push(Move { number, action, before, after: after(number)? });
        }
        let texts = Listed::first(MOST_LISTED_STEPS, plan.steps.iter().map(text));
        let course = Course::new(model, &plan.steps, budget)?;
        Ok(Self { texts, moves, applied, course, failure })
    }

    /// The number of steps in the plan.
    pub fn length(&self) -> usize {
        self.texts.items.len() + self.texts.more
    }

    pub fn states(&self) -> impl Iterator<Item = &State> {
        self.moves.iter().map(|step| &step.after)
    }

    pub fn omission(&self) -> Option<String> {
        let (shown, steps) = (self.moves.len(), counted(self.applied, "step"));
        (shown < self.applied).then(|| format!("The plan has panels for {shown} of its {steps}."))
    }

    pub fn panels(self, vocabulary: &Vocabulary, painter: &Painter, ends: [Scene; 2]) -> Panels {
        let (Self { texts, moves, course, failure, .. }, [start, goal]) = (self, ends);
        let mut previous = 0;
        let panel = |Move { number, action, before, after }| {
            let adds = after.difference(&before).collect_vec();
            Panel {
                number,
                skipped: number - 1 - std::mem::replace(&mut previous, number),
                action,
                scene: painter.scene(&after, &adds),
                deletes: vocabulary.list(before.difference(&after).collect()),
                adds: vocabulary.list(adds),
                values: new_values(&course, number),
                is_culprit: failure.as_ref().is_some_and(|it| it.culprits.contains(&number)),
            }
        };
        let panels = moves.into_iter().map(panel).collect();
        Panels { start, panels, failure, goal, texts }
    }
}

/// The values that the step with the number `step` gives to fluents.
fn new_values(course: &Course, step: usize) -> Listed {
    let new_value = |Series { fluent, values }: &Series| {
        let place = values.binary_search_by_key(&step, |(count, _)| *count).ok()?;
        Some(format!("{fluent} = {}", number(&values[place].1)))
    };
    Listed::new(course.series.iter().filter_map(new_value).collect_vec())
}

impl Panels {
    /// The number of steps in the plan.
    pub fn length(&self) -> usize {
        self.texts.items.len() + self.texts.more
    }
}

impl Failure {
    fn new(verdict: &Verdict, text: impl Fn(usize) -> String) -> Option<Self> {
        let Verdict::Invalid { step, unmet, message } = verdict else { return None };
        let culprits = unmet.iter().filter_map(|unmet| match unmet.history {
            History::UndoneBy(index) => Some(index + 1),
            History::NeverHeld | History::Unknown => None,
        });
        Some(Self {
            step: step.map(|index| (index + 1, term(&text(index)))),
            unmet: Listed::new(unmet.iter().map(|unmet| &unmet.text)),
            message: message.lines().map(|line| sentence(line.trim())).collect(),
            culprits: culprits.collect(),
        })
    }
}
