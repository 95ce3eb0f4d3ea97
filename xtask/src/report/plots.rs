//! Cactus and scatter plots, as SVG.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use plotters::prelude::*;

use super::{Pair, Row};
use crate::records::Run;

/// Where the time axes begin, in seconds.
const SHORTEST: f64 = 0.001;
const FONT: (&str, u32) = ("sans-serif", 17);
/// Okabe and Ito's colours, which stay distinct under colour blindness.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];

/// The number of tasks that each planner decides within a given time.
pub fn cactus(path: &Path, rows: &[Row]) -> Result<()> {
    let longest = rows[0].iter().map(|run| run.limit_s).fold(SHORTEST, f64::max);
    let canvas = SVGBackend::new(path, (760, 460)).into_drawing_area();
    canvas.fill(&WHITE)?;
    let mut chart =
        frame(&canvas).build_cartesian_2d((SHORTEST..longest).log_scale(), 0..rows.len())?;
    chart
        .configure_mesh()
        .light_line_style(TRANSPARENT)
        .label_style(FONT)
        .x_label_formatter(&tick)
        .x_desc("Seconds")
        .y_desc(format!("Tasks decided, of {}", rows.len()))
        .draw()?;
    for ((column, first), colour) in rows[0].iter().enumerate().zip(COLOURS.iter().cycle()) {
        let decided = rows.iter().map(|row| row[column]).filter(|run| run.decided());
        let times =
            decided.map(|run| run.wall_s.min(run.limit_s).max(SHORTEST)).sorted_by(f64::total_cmp);
        let edges = [SHORTEST].into_iter().chain(times).chain([first.limit_s]).tuple_windows();
        let steps = edges.enumerate().flat_map(|(count, (from, to))| [(from, count), (to, count)]);
        let style = colour.stroke_width(2);
        chart
            .draw_series(LineSeries::new(steps, style))?
            .label(&first.planner)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
    }
    let mut legend = chart.configure_series_labels();
    legend
        .position(SeriesLabelPosition::LowerRight)
        .label_font(FONT)
        .background_style(WHITE)
        .draw()?;
    Ok(canvas.present()?)
}

/// Time against a peer's time, with lines at equal time and at 10 and 100 times faster.
pub fn scatter(path: &Path, peer: &str, pairs: &[Pair]) -> Result<()> {
    let unsolved = 2.0 * pairs[0].0.limit_s.max(pairs[0].1.limit_s);
    let axis = || (SHORTEST..unsolved).log_scale();
    let canvas = SVGBackend::new(path, (560, 540)).into_drawing_area();
    canvas.fill(&WHITE)?;
    let mut chart = frame(&canvas).build_cartesian_2d(axis(), axis())?;
    chart
        .configure_mesh()
        .light_line_style(TRANSPARENT)
        .label_style(FONT)
        .x_label_formatter(&tick)
        .y_label_formatter(&tick)
        .x_desc(format!("Seconds for {peer} (right edge: unsolved)"))
        .y_desc(format!("Seconds for {} (top edge: unsolved)", pairs[0].0.planner))
        .draw()?;
    for factor in [1.0, 10.0, 100.0] {
        let ends = [(SHORTEST * factor, SHORTEST), (unsolved, unsolved / factor)];
        chart.draw_series(LineSeries::new(ends, BLACK.mix(0.4)))?;
        chart.draw_series([
            EmptyElement::at(ends[0]) + Text::new(format!("{factor}x"), (22, -16), FONT)
        ])?;
    }
    let time = |run: &Run| if run.decided() { run.wall_s.max(SHORTEST) } else { unsolved };
    let point = |&(first, peer): &Pair| {
        Circle::new((time(peer), time(first)), 4, COLOURS[0].mix(0.6).filled())
    };
    chart.draw_series(pairs.iter().map(point))?;
    Ok(canvas.present()?)
}

fn frame<'a, 'b, Backend: DrawingBackend>(
    canvas: &'a DrawingArea<Backend, plotters::coord::Shift>,
) -> ChartBuilder<'a, 'b, Backend> {
    let mut builder = ChartBuilder::on(canvas);
    builder.margin(18).x_label_area_size(45).y_label_area_size(65);
    builder
}

/// Single precision hides the rounding errors of a logarithmic axis.
fn tick(seconds: &f64) -> String {
    (*seconds as f32).to_string()
}
