//! The value of each changing fluent along a plan.

use askama::Template;
use askama::filters::HtmlSafe;
use itertools::Itertools;
use shakey_validate::{Course, Exact, Series};

use crate::text::{clip, counted, term};

const MOST_PLOTS: usize = 36;
const LONGEST_NUMBER: usize = 12;
/// The area of a curve, in pixels.
const WIDTH: f64 = 260.0;
const HEIGHT: f64 = 90.0;

#[derive(Template)]
#[template(path = "plots.html")]
pub struct Plots {
    plots: Vec<Plot>,
    steps: usize,
    /// How many fluents change.
    total: usize,
}

impl HtmlSafe for Plots {}

struct Plot {
    fluent: String,
    /// As SVG path data.
    curve: String,
    lowest: String,
    highest: String,
    /// The first value and the last.
    ends: String,
}

impl Plots {
    /// `None` if no fluent changes. Of many, those that change most often are kept.
    pub fn new(course: &Course) -> Option<Self> {
        let busiest = (0..course.series.len())
            .sorted_by_key(|&index| std::cmp::Reverse(course.series[index].values.len()));
        let shown = busiest.take(MOST_PLOTS).sorted();
        let plots =
            shown.filter_map(|it| Plot::new(&course.series[it], course.length)).collect_vec();
        (!plots.is_empty()).then_some(Self {
            plots,
            steps: course.length,
            total: course.series.len(),
        })
    }

    pub fn omission(&self) -> Option<String> {
        let (shown, fluents) = (self.plots.len(), counted(self.total, "changing fluent"));
        (shown < self.total).then(|| format!("There are plots for {shown} of {fluents}."))
    }
}

impl Plot {
    fn new(Series { fluent, values }: &Series, steps: usize) -> Option<Self> {
        let (lowest, highest) = values.iter().map(|(_, value)| value).minmax().into_option()?;
        let range = highest.minus(lowest);
        let y = |value: &Exact| {
            let share = highest.minus(value).apply(shakey_pddl::Arithmetic::Divide, &range);
            (share.map_or(0.5, |share| share.to_f64()) * HEIGHT).round() as u32
        };
        // The last value needs room to be seen, as if for one more step.
        let x = |count: usize| (count as f64 / (steps + 1) as f64 * WIDTH).round() as u32;
        let mut curve = format!("M{} {}", x(values[0].0), y(&values[0].1));
        // Of the changes within one pixel, only the extremes and the last can be seen.
        for (x, changes) in &values[1..].iter().chunk_by(|(count, _)| x(*count)) {
            let ys = changes.map(|(_, value)| y(value)).collect_vec();
            let seen = [ys.iter().min(), ys.iter().max(), ys.last()].into_iter().flatten().dedup();
            curve += &format!("H{x}V{}", seen.format("V"));
        }
        let first = if values[0].0 == 0 { number(&values[0].1) } else { "undefined".into() };
        Some(Self {
            fluent: term(fluent),
            curve: format!("{curve}H{WIDTH}"),
            lowest: number(lowest),
            highest: number(highest),
            ends: format!("{first} → {}", number(&values.last()?.1)),
        })
    }
}

/// A value in few characters.
pub fn number(value: &Exact) -> String {
    match (value.to_string(), value.to_f64()) {
        (text, _) if text.len() <= LONGEST_NUMBER => text,
        (_, float) if (0.01..1e6).contains(&float.abs()) => format!("≈{float:.4}"),
        (_, float) if float.is_normal() => format!("≈{float:.3e}"),
        (text, _) => clip(&text, LONGEST_NUMBER),
    }
}
