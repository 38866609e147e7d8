//! E-graphs for other tools: Graphviz's DOT, and the JSON of the `egraph-serialize` crate.

use super::{model::Function, picture::Picture, words::number};
use crate::tools::shared::names::short_name;
use egraph_serialize::{ClassData, Cost, EGraph, Node};

/// A DOT string that Graphviz shows as it is. It would read `\n` as an escape and `&lt;` as an entity.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
}

/// One cluster for each function, and within it one for each class.
pub(super) fn dot<'a>(graphs: impl Iterator<Item = (&'a Function, &'a Picture)>) -> String {
    let mut lines = vec![
        "digraph ptxsat {".to_owned(),
        "  compound=true; rankdir=LR; fontname=monospace".into(),
        "  node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=monospace]".into(),
    ];
    for (id, (function, picture)) in graphs.enumerate() {
        let cut = picture.cut.as_ref().map_or(String::new(), |cut| format!(". {cut}"));
        lines.push(format!("  subgraph cluster_{id} {{"));
        lines.push(format!("    label={}", quoted(&(short_name(&function.name) + &cut))));
        let mut edges = Vec::new();
        for (at, class) in picture.classes.iter().enumerate() {
            lines.push(format!("    subgraph cluster_{id}_{at} {{"));
            lines.push(format!("      label={}; style=\"dashed,rounded\"", quoted(&class.caption)));
            for (choice, node) in class.nodes.iter().enumerate() {
                let name = format!("n{id}_{at}_{choice}");
                let cost =
                    if node.cost > 0.0 { format!(" ({})", number(node.cost)) } else { "".into() };
                let (fill, line) = match node.chosen {
                    true => (", fillcolor=palegreen", "color=darkgreen, penwidth=2"),
                    false => ("", "color=gray"),
                };
                lines.push(format!(
                    "      {name} [label={}{fill}]",
                    quoted(&(node.label.clone() + &cost))
                ));
                for edge in &node.edges {
                    let to = format!("{id}_{}", edge.to);
                    let head =
                        if edge.to == at { "".into() } else { format!(", lhead=cluster_{to}") };
                    let back = if edge.closes_cycle { ", style=dashed" } else { "" };
                    edges.push(format!("    {name} -> n{to}_0 [{line}{head}{back}]"));
                }
            }
            lines.push("    }".into());
        }
        lines.extend(edges);
        lines.push("  }".into());
    }
    lines.join("\n") + "\n}\n"
}

/// All the functions as one extraction problem, and the number of edges that were left out.
///
/// Other extractors ban cycles, so the edges that close a legal one go.
pub(super) fn serialized<'a>(pictures: impl Iterator<Item = &'a Picture>) -> (EGraph, usize) {
    let (mut graph, mut dropped) = (EGraph::default(), 0);
    for (id, picture) in pictures.enumerate() {
        for (at, class) in picture.classes.iter().enumerate() {
            let eclass = format!("{id}.{at}");
            let mut data = ClassData { typ: Some(class.sort.clone()), extra: Default::default() };
            for (choice, node) in class.nodes.iter().enumerate() {
                let name = format!("{eclass}.{choice}");
                let edges = node.edges.iter().filter(|edge| !edge.closes_cycle);
                let children: Vec<_> =
                    edges.map(|edge| format!("{id}.{}.0", edge.to).into()).collect();
                dropped += node.edges.len() - children.len();
                data.extra.extend(node.chosen.then(|| ("chosen".into(), name.clone())));
                let (op, eclass) = (node.label.clone(), eclass.clone().into());
                let cost = Cost::new(node.cost).unwrap_or_default();
                graph.add_node(name, Node { op, children, eclass, cost, subsumed: false });
            }
            graph.root_eclasses.extend(class.root.then(|| eclass.clone().into()));
            graph.class_data.insert(eclass.into(), data);
        }
    }
    (graph, dropped)
}
