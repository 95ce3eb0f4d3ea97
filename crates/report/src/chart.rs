//! Lays out a graph in layers, with dagre.

use askama::Template;
use askama::filters::HtmlSafe;
use dagre::graph::{Graph, GraphOptions};
use dagre::layout::types::LabelPos;
use dagre::{EdgeLabel, GraphLabel, LayoutOptions, NodeLabel, Point, RankDir};
use itertools::Itertools;

use crate::picture::Picture;
use crate::text::width;

/// The height of a line of text.
const LINE: f64 = 17.0;
const PADDING: f64 = 8.0;
const MARGIN: f64 = 22.0;
const DOT: f64 = 32.0;
/// The room for a graph on a small projector.
const CANVAS: (f64, f64) = (960.0, 680.0);

pub const DOWN: &[RankDir] = &[RankDir::TB];
pub const DOWN_OR_ACROSS: &[RankDir] = &[RankDir::TB, RankDir::LR];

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
    label: Point,
}

type Layout = Graph<NodeLabel, EdgeLabel>;

impl Chart {
    /// Runs in that of the `directions` in which it can be shown largest. Of the edges that are
    /// not extra, none may be a loop or join the same nodes as another.
    pub fn new(nodes: Vec<Node>, edges: Vec<Edge>, directions: &[RankDir]) -> Self {
        let layouts = directions.iter().map(|&direction| layout(&nodes, &edges, direction));
        let excess = |graph: &Layout| {
            let (width, height) = size(graph);
            (width / CANVAS.0).max(height / CANVAS.1).max(1.0)
        };
        let graph = layouts
            .take_while_inclusive(|graph| excess(graph) > 1.0)
            .min_by(|a, b| excess(a).total_cmp(&excess(b)));
        let graph = graph.expect("there is a direction");
        let rectangle = |index| {
            let node = graph.node(&key(index)).expect("the layout keeps every node");
            let (x, y) = (node.x.unwrap_or_default(), node.y.unwrap_or_default());
            Rectangle { x, y, width: node.width, height: node.height }
        };
        let rectangles = (0..nodes.len()).map(rectangle).collect_vec();
        let route = |edge: Edge| {
            let route = match graph.edge(&key(edge.from), &key(edge.to), None) {
                Some(laid) if !edge.is_extra => Route::through(laid),
                _ => Route::arc(rectangles[edge.from], rectangles[edge.to]),
            };
            (edge, route)
        };
        let edges = edges.into_iter().map(route).collect();
        let (width, height) = size(&graph);
        Self { width, height, nodes: nodes.into_iter().zip(rectangles).collect(), edges }
    }

    /// The number of nodes.
    pub fn len(&self) -> usize {
        self.nodes.len()
    }
}

fn layout(nodes: &[Node], edges: &[Edge], rankdir: RankDir) -> Layout {
    let options = GraphOptions { multigraph: true, compound: true, ..GraphOptions::default() };
    let mut graph = Graph::with_options(options);
    for (index, node) in nodes.iter().enumerate() {
        let (width, height) = node.size();
        graph.set_node(key(index), Some(NodeLabel { width, height, ..NodeLabel::default() }));
    }
    for edge in edges.iter().filter(|edge| !edge.is_extra) {
        let ((width, height), labelpos) = (edge.size(), LabelPos::Center);
        let label = EdgeLabel { width, height, labelpos, ..EdgeLabel::default() };
        graph.set_edge(key(edge.from), key(edge.to), Some(label), None);
    }
    let options = LayoutOptions {
        rankdir,
        nodesep: 22.0,
        edgesep: 14.0,
        ranksep: 40.0,
        marginx: MARGIN,
        marginy: MARGIN,
        tie_keep_first: true,
        ..LayoutOptions::default()
    };
    dagre::layout(&mut graph, Some(options));
    graph
}

fn size(graph: &Layout) -> (f64, f64) {
    let whole = graph.graph_label::<GraphLabel>().expect("the layout labels the graph");
    (whole.width.ceil(), whole.height.ceil())
}

/// Keys sort as their numbers do, which keeps siblings in order.
fn key(index: usize) -> String {
    format!("{index:04}")
}

fn extent(lines: &[String]) -> (f64, f64) {
    let widest = lines.iter().map(|line| width(line)).max().unwrap_or(0);
    (widest.into(), LINE * lines.len() as f64)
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

    fn size(&self) -> (f64, f64) {
        let (width, height) = match &self.picture {
            _ if self.is_dot() => return (DOT, DOT),
            Some(picture) => (picture.width as f64 * 0.6, picture.height as f64 * 0.6),
            None => extent(&self.lines),
        };
        ((width + 2.0 * PADDING).round(), (height + 2.0 * PADDING).round())
    }
}

impl Edge {
    /// Of the label, which is set in smaller type.
    fn size(&self) -> (f64, f64) {
        let (width, height) = extent(&self.lines);
        ((width * 0.86).round(), height)
    }
}

impl Route {
    /// A smooth curve that the points of the layout pull on.
    fn through(laid: &EdgeLabel) -> Self {
        let text = |x: f64, y: f64| format!("{x:.0} {y:.0}");
        let mut path = laid.points.iter().take(1).map(|p| format!("M{}", text(p.x, p.y))).join("");
        for (index, (a, b)) in laid.points.iter().skip(1).tuple_windows().enumerate() {
            let is_last = index + 3 == laid.points.len();
            let end = if is_last { (b.x, b.y) } else { (a.x.midpoint(b.x), a.y.midpoint(b.y)) };
            path += &format!("Q{} {}", text(a.x, a.y), text(end.0, end.1));
        }
        Self { path, label: Point::new(laid.x.unwrap_or_default(), laid.y.unwrap_or_default()) }
    }

    /// Bends to one side, so that the way back is another curve.
    fn arc(from: Rectangle, to: Rectangle) -> Self {
        let (dx, dy) = (to.x - from.x, to.y - from.y);
        let bend = (50.0 / dx.hypot(dy)).min(0.35);
        let via = Point::new(from.x + dx / 2.0 - dy * bend, from.y + dy / 2.0 + dx * bend);
        let (a, b) = (from.border_towards(&via), to.border_towards(&via));
        let path =
            format!("M{:.0} {:.0}Q{:.0} {:.0} {:.0} {:.0}", a.x, a.y, via.x, via.y, b.x, b.y);
        Self { path, label: via }
    }
}

impl Rectangle {
    fn border_towards(self, point: &Point) -> Point {
        let (dx, dy) = (point.x - self.x, point.y - self.y);
        let share = (self.width / dx.abs()).min(self.height / dy.abs()).min(2.0) / 2.0;
        Point::new(self.x + dx * share, self.y + dy * share)
    }
}
