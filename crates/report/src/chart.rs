//! Draws a graph.

use askama::Template;
use askama::filters::HtmlSafe;
use itertools::Itertools;

use crate::layers::{self, Layout, Pair};
use crate::picture::Picture;
use crate::text::width;

/// The height of a line of text.
const LINE: f64 = 17.0;
const PADDING: f64 = 8.0;
const MARGIN: f64 = 22.0;
const DOT: f64 = 32.0;
/// The room for a graph on a small projector.
const CANVAS: Pair = [960.0, 680.0];

/// The way in which a graph runs.
#[derive(Clone, Copy)]
pub enum Direction {
    Down,
    /// Across only if it can then be shown larger.
    DownOrAcross,
}

#[derive(Template)]
#[template(path = "chart.html")]
pub struct Chart {
    width: f64,
    height: f64,
    nodes: Vec<(Node, Rectangle)>,
    edges: Vec<(Edge, Route)>,
}

impl HtmlSafe for Chart {}

#[derive(Default)]
pub struct Node {
    /// Shown in a badge, or by itself if there is neither a picture nor text.
    pub name: String,
    pub picture: Option<Picture>,
    pub lines: Vec<String>,
    pub tooltip: String,
    pub classes: Vec<&'static str>,
    /// The frame of the stepper in which it appears.
    pub met: usize,
    /// The frames that are about it.
    pub frames: Vec<usize>,
}

#[derive(Default)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub lines: Vec<String>,
    pub tooltip: String,
    pub classes: Vec<&'static str>,
    /// The frame of the stepper in which it appears.
    pub met: usize,
    /// Whether it is drawn over the finished layout, which it then cannot distort.
    pub is_extra: bool,
}

/// By its centre.
#[derive(Clone, Copy)]
struct Rectangle {
    x: f64,
    y: f64,
    width: f64,
    height: f64,
}

struct Route {
    /// As SVG path data.
    path: String,
    label: Pair,
}

impl Chart {
    /// No edge may be a loop.
    pub fn new(nodes: Vec<Node>, edges: Vec<Edge>, direction: Direction) -> Self {
        let excess = |it: &Layout| (it.size[0] / CANVAS[0]).max(it.size[1] / CANVAS[1]);
        let mut laid = layout(&nodes, &edges, |pair| pair);
        if matches!(direction, Direction::DownOrAcross) && excess(&laid) > 1.0 {
            let across = layout(&nodes, &edges, |[x, y]| [y, x]);
            laid = std::cmp::min_by(laid, across, |a, b| excess(a).total_cmp(&excess(b)));
        }
        let Layout { size: [width, height], centres, routes } = laid;
        let rectangle = |(node, [x, y]): (&Node, Pair)| {
            let [width, height] = node.size();
            Rectangle { x, y, width, height }
        };
        let rectangles = nodes.iter().zip(centres).map(rectangle).collect_vec();
        let mut routes = routes.into_iter();
        let route = |edge: Edge| {
            let (from, to) = (rectangles[edge.from], rectangles[edge.to]);
            let route = match edge.is_extra {
                true => Route::arc(from, to),
                false => Route::through(from, &routes.next().expect("it was laid out"), to),
            };
            (edge, route)
        };
        let edges = edges.into_iter().map(route).collect();
        Self { width, height, nodes: nodes.into_iter().zip(rectangles).collect(), edges }
    }

    /// The number of nodes.
    pub fn len(&self) -> usize {
        self.nodes.len()
    }
}

/// `turn` leads from the page's axes to those of the layers, and back.
fn layout(nodes: &[Node], edges: &[Edge], turn: fn(Pair) -> Pair) -> Layout {
    let sizes = nodes.iter().map(|node| turn(node.size())).collect_vec();
    let edges = edges.iter().filter(|edge| !edge.is_extra);
    let edges = edges.map(|edge| (edge.from, edge.to, turn(edge.size()))).collect_vec();
    let mut laid = layers::layout(&sizes, &edges);
    for point in laid.routes.iter_mut().flatten().chain(&mut laid.centres) {
        *point = turn(*point).map(|at| at + MARGIN);
    }
    Layout { size: turn(laid.size).map(|length| (length + 2.0 * MARGIN).ceil()), ..laid }
}

fn extent(lines: &[String]) -> Pair {
    let widest = lines.iter().map(|line| width(line)).max().unwrap_or(0);
    [widest.into(), LINE * lines.len() as f64]
}

/// Each line with the height of its middle, when all are centred on 0.
fn centred(lines: &[String]) -> impl Iterator<Item = (f64, &String)> {
    let first = -LINE * (lines.len() as f64 - 1.0) / 2.0;
    lines.iter().enumerate().map(move |(index, line)| (first + LINE * index as f64, line))
}

impl Node {
    fn is_dot(&self) -> bool {
        self.picture.is_none() && self.lines.is_empty()
    }

    fn size(&self) -> Pair {
        let inside = match &self.picture {
            _ if self.is_dot() => return [DOT; 2],
            Some(picture) => [picture.width, picture.height].map(|it| f64::from(it) * 0.6),
            None => extent(&self.lines),
        };
        inside.map(|length| (length + 2.0 * PADDING).round())
    }
}

impl Edge {
    /// Of the label, which is set in smaller type.
    fn size(&self) -> Pair {
        let [width, height] = extent(&self.lines);
        [(width * 0.86).round(), height]
    }
}

impl Route {
    /// A smooth curve that the `points` pull on.
    fn through(from: Rectangle, points: &[Pair], to: Rectangle) -> Self {
        let text = |[x, y]: Pair| format!("{x:.0} {y:.0}");
        let mut path = format!("M{}", text(from.border_towards(points[0])));
        let joints = points.iter().tuple_windows();
        let joints = joints.map(|(a, b)| [a[0].midpoint(b[0]), a[1].midpoint(b[1])]);
        let ends = joints.chain([to.border_towards(points[points.len() - 1])]);
        for (&point, end) in points.iter().zip(ends) {
            path += &format!("Q{} {}", text(point), text(end));
        }
        Self { path, label: points[points.len() / 2] }
    }

    /// Bends to one side, so that the way back is another curve.
    fn arc(from: Rectangle, to: Rectangle) -> Self {
        let (dx, dy) = (to.x - from.x, to.y - from.y);
        let bend = (50.0 / dx.hypot(dy)).min(0.35);
        Self::through(from, &[[from.x + dx / 2.0 - dy * bend, from.y + dy / 2.0 + dx * bend]], to)
    }
}

impl Rectangle {
    fn border_towards(self, [x, y]: Pair) -> Pair {
        let (dx, dy) = (x - self.x, y - self.y);
        let share = (self.width / dx.abs()).min(self.height / dy.abs()).min(2.0) / 2.0;
        [self.x + dx * share, self.y + dy * share]
    }
}
