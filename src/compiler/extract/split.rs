//! Splits a simplified problem into parts that share no class.

use super::{
    Problem,
    graph::{Lists, Sets},
};

#[derive(Default)]
pub(super) struct Part {
    /// The number that each of the part's classes has in the whole problem, ascending.
    pub classes: Vec<usize>,
    pub problem: Problem,
}

/// The connected parts, among what the roots can reach, that have something to decide.
pub(super) fn split(whole: Problem) -> Vec<Part> {
    let len = whole.classes.len();
    let children = Lists::children(&whole);
    let mut reached = children.postorder(whole.roots.iter().copied());
    reached.sort_unstable();
    let mut sets = Sets::new(len);
    for &class in &reached {
        for &child in &children[class] {
            sets.attach(class, child);
        }
    }

    let mut parts: Vec<Part> = Vec::new();
    let mut part_of = vec![None; len];
    for &class in reached.iter().filter(|&&c| whole.classes[c].len() > 1) {
        part_of[sets.find(class)].get_or_insert_with(|| {
            parts.push(Part::default());
            parts.len() - 1
        });
    }
    let mut renumbered = vec![0; len];
    for &class in &reached {
        if let Some(part) = part_of[sets.find(class)] {
            renumbered[class] = parts[part].classes.len();
            parts[part].classes.push(class);
        }
    }
    for &root in &whole.roots {
        if let Some(part) = part_of[sets.find(root)] {
            parts[part].problem.roots.push(renumbered[root]);
        }
    }

    let mut classes = whole.classes;
    for part in &mut parts {
        for &class in &part.classes {
            let mut choices = std::mem::take(&mut classes[class]);
            for choice in &mut choices {
                for child in choice.needs.iter_mut().chain(&mut choice.carried) {
                    *child = renumbered[*child];
                }
            }
            part.problem.classes.push(choices);
        }
    }
    parts
}
