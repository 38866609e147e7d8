//! What a set of imports must keep to. Each check returns its complaints.

use crate::imports::Import;
use petgraph::{algo::kosaraju_scc, graphmap::DiGraphMap};
use std::collections::{BTreeMap, BTreeSet};

/// For each child of a folder, the other children that it may import.
pub type Allowed<'a> = BTreeMap<&'a str, Vec<&'a str>>;

pub fn is_within(module: &str, folder: &str) -> bool {
    module == folder || child_of(folder, module).is_some()
}

/// The child of `folder` that is or holds `module`.
pub fn child_of<'a>(folder: &str, module: &'a str) -> Option<&'a str> {
    let rest =
        if folder.is_empty() { module } else { module.strip_prefix(folder)?.strip_prefix("::")? };
    rest.split("::").next().filter(|child| !child.is_empty())
}

pub fn describe(Import { from, to, item }: &Import) -> String {
    format!("{from} imports {to}::{item}")
}

pub fn wrong_way(imports: &BTreeSet<Import>, folder: &str, allowed: &Allowed) -> Vec<String> {
    let complaint = |import: &Import| {
        let from = child_of(folder, &import.from)?;
        let Some(allowed) = allowed.get(from) else {
            return Some(format!("{from} has no place among the layers of `{folder}`"));
        };
        let to = child_of(folder, &import.to)?;
        (to != from && !allowed.contains(&to)).then(|| describe(import))
    };
    imports.iter().filter_map(complaint).collect()
}

/// In each folder, circles among its `mod.rs`, its files, and its folders taken whole.
pub fn circles(imports: &BTreeSet<Import>) -> Vec<String> {
    let mut folders = BTreeMap::<String, DiGraphMap<&str, &Import>>::new();
    for import in imports {
        let shared = import.from.split("::").zip(import.to.split("::")).take_while(|(a, b)| a == b);
        let folder = shared.map(|pair| pair.0).collect::<Vec<_>>().join("::");
        let [from, to] =
            [&import.from, &import.to].map(|it| child_of(&folder, it).unwrap_or("mod.rs"));
        folders.entry(folder).or_default().add_edge(from, to, import);
    }
    let mut complaints = Vec::new();
    for graph in folders.values() {
        for circle in kosaraju_scc(graph).into_iter().filter(|members| members.len() > 1) {
            let inner = graph
                .all_edges()
                .filter(|edge| circle.contains(&edge.0) && circle.contains(&edge.1));
            complaints.push(inner.map(|edge| describe(edge.2)).collect::<Vec<_>>().join("\n"));
        }
    }
    complaints
}
