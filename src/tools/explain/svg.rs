//! Draws an e-graph: a box for each class, a row for each of its nodes.

use super::{
    layers::{Frame, Layout},
    picture::{Class, Node, Picture},
    words::number,
};
use crate::tools::shared::names::clipped;
use maud::{Markup, html};

/// Of the 11 px monospace font that the style sheet asks for.
const LETTER: f64 = 6.7;
const CAPTION: f64 = 15.0;
const ROW: f64 = 18.0;
const INSET: f64 = 7.0;
const MARGIN: f64 = 30.0;
const LONGEST_LABEL: usize = 30;

fn price(node: &Node) -> String {
    // Below this is only what breaks ties.
    if node.cost < 0.01 { String::new() } else { number(node.cost) }
}

fn size(class: &Class) -> (f64, f64) {
    let letters = |text: &str| text.chars().count().min(LONGEST_LABEL + 1) as f64 * LETTER;
    let rows = class.nodes.iter().map(|node| letters(&node.label) + letters(&price(node)) + INSET);
    let width = rows.fold(letters(&class.caption) * 0.87, f64::max) + 2.0 * INSET;
    (width.ceil(), CAPTION + ROW * class.nodes.len() as f64 + 2.0)
}

fn row_top(frame: Frame, row: usize) -> f64 {
    frame.y + CAPTION + ROW * row as f64
}

fn path(layout: &Layout, from: usize, row: usize, to: usize) -> String {
    let (start, end) = (layout.frames[from], layout.frames[to]);
    let (mut x, mut y) = (start.x + start.width, row_top(start, row) + ROW / 2.0);
    let mut path = format!("M{x} {y}");
    if end.x <= start.x {
        // Back over the top of both boxes.
        let (top, middle) = (start.y.min(end.y) - 4.0, end.middle());
        let (right, left) = (x + 20.0, end.x - 20.0);
        return format!(
            "{path}C{right} {y} {right} {top} {x} {top}H{0}C{left} {top} {left} {middle} {0} {middle}",
            end.x
        );
    }
    for stop in layout.route(from, to).chain([Frame { width: 0.0, ..end }]) {
        let (bend, next) = ((x + stop.x) / 2.0, stop.middle());
        path += &format!("C{bend} {y} {bend} {next} {} {next}h{}", stop.x, stop.width);
        (x, y) = (stop.x + stop.width, next);
    }
    path
}

pub(super) fn draw(picture: &Picture) -> Markup {
    let classes = &picture.classes;
    let targets = |class: &Class| {
        class.nodes.iter().flat_map(|node| &node.edges).map(|edge| edge.to).collect()
    };
    let layout = Layout::new(
        &classes.iter().map(size).collect::<Vec<_>>(),
        &classes.iter().map(targets).collect::<Vec<_>>(),
    );
    let extent =
        |far: fn(&Frame) -> f64| layout.frames.iter().map(far).fold(0.0, f64::max) + MARGIN;
    let (width, height) = (extent(|at| at.x + at.width), extent(|at| at.y + at.height));
    // The plan is drawn last, so that it lies on top.
    let nodes = |chosen: bool| {
        let all = classes.iter().enumerate();
        let all = all.flat_map(|(at, class)| (0..).zip(&class.nodes).map(move |row| (at, row)));
        all.filter(move |(_, (_, node))| node.chosen == chosen)
    };
    html! {
        svg role="img" aria-label="The e-graph, with the chosen nodes marked" width=(width) height=(height)
            viewBox={ (-MARGIN / 2.0) " " (-MARGIN / 2.0) " " (width) " " (height) } {
            @for (class, frame) in classes.iter().zip(&layout.frames) {
                g.class.live[class.live()] {
                    rect x=(frame.x) y=(frame.y) width=(frame.width) height=(frame.height) rx="6" {}
                    text x=(frame.x + INSET) y=(frame.y + 11.0) { (clipped(&class.caption, LONGEST_LABEL)) }
                }
            }
            @for (at, (row, node)) in nodes(false).chain(nodes(true)) {
                @let (frame, top) = (layout.frames[at], row_top(layout.frames[at], row));
                g.node.chosen[node.chosen] {
                    title { (node.label) ": " @match &node.rule { Some(rule) => { "by " (rule) }, None => "as written" } }
                    @for edge in &node.edges {
                        path.back[edge.closes_cycle] d=(path(&layout, at, row, edge.to)) {}
                    }
                    rect x=(frame.x + 2.0) y=(top) width=(frame.width - 4.0) height=(ROW) rx="4" {}
                    text x=(frame.x + INSET) y=(top + 13.0) { (clipped(&node.label, LONGEST_LABEL)) }
                    text.price x=(frame.x + frame.width - INSET) y=(top + 13.0) { (price(node)) }
                }
            }
        }
    }
}
