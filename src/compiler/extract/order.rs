//! Orders of elimination. Each is found on the graph alone, so a problem that is too wide is
//! turned away before any table is filled.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::graph::Lists;

const MAX_WIDTH: usize = 18;
/// The table entries that an order may fill: so many, and so many for each variable it has passed.
const BASE_ENTRIES: usize = 1 << 21;
const ENTRIES_PER_VARIABLE: usize = 1 << 10;

/// Fewest neighbours first, which suits trees and hubs.
pub(super) fn by_degree(variables: usize, scopes: &Lists<u32>) -> Option<Vec<u32>> {
    in_stages(&vec![0; variables], scopes)
}

/// Users before their children. This sweeps down parallel webs one rung at a time, where
/// [`by_degree`] would break them in the middle and pay for two rungs at once.
pub(super) fn by_depth(children: &Lists, scopes: &Lists<u32>) -> Option<Vec<u32>> {
    let mut depths = vec![0; children.len()];
    let mut passed = vec![false; children.len()];
    for user in children.postorder(0..children.len()).into_iter().rev() {
        passed[user] = true;
        for &child in children[user].iter().filter(|&&child| !passed[child]) {
            depths[child] = depths[child].max(depths[user] + 1);
        }
    }
    in_stages(&depths, scopes)
}

/// Variables are neighbours if they share a factor or a table.
struct Neighbours {
    sets: Vec<FxHashSet<u32>>,
    /// The last clique that each variable joined. Two with the same one are neighbours already.
    last_clique: Vec<Option<usize>>,
    cliques: usize,
}

impl Neighbours {
    fn join(&mut self, clique: &[u32]) {
        for &one in clique {
            let last = self.last_clique[one as usize];
            for &other in clique {
                if other != one && (last.is_none() || last != self.last_clique[other as usize]) {
                    self.sets[one as usize].insert(other);
                }
            }
        }
        for &member in clique {
            self.last_clique[member as usize] = Some(self.cliques);
        }
        self.cliques += 1;
    }
}

/// Stage by stage, and within a stage by least degree, the variable last touched first.
fn in_stages(stage_of: &[usize], scopes: &Lists<u32>) -> Option<Vec<u32>> {
    let variables = stage_of.len();
    let mut neighbours = Neighbours {
        sets: vec![FxHashSet::default(); variables],
        last_clique: vec![None; variables],
        cliques: 0,
    };
    // A factor joins the graph with its first stage, so an early failure has cost little.
    let first_stages: Vec<_> = (0..scopes.len())
        .filter_map(|at| Some((scopes[at].iter().map(|&v| stage_of[v as usize]).min()?, at)))
        .collect();
    let stages = stage_of.iter().max().map_or(0, |last| last + 1);
    let factors = Lists::group(stages, &first_stages);
    let members = Lists::group(stages, &stage_of.iter().copied().zip(0..).collect::<Vec<_>>());

    let mut queues = vec![Vec::new(); MAX_WIDTH + 1];
    let enqueue = |queues: &mut [Vec<u32>], neighbours: &Neighbours, variable: u32| {
        if let Some(queue) = queues.get_mut(neighbours.sets[variable as usize].len()) {
            queue.push(variable);
        }
    };
    let mut budget = BASE_ENTRIES;
    let mut done = vec![false; variables];
    let mut order = Vec::with_capacity(variables);
    for stage in 0..stages {
        for &factor in &factors[stage] {
            neighbours.join(&scopes[factor]);
        }
        for &variable in &members[stage] {
            enqueue(&mut queues, &neighbours, variable);
        }
        let goal = order.len() + members[stage].len();
        while order.len() < goal {
            let (degree, variable) = (queues.iter_mut().enumerate())
                .find_map(|(degree, queue)| Some((degree, queue.pop()?)))?;
            let at = variable as usize;
            if done[at] || neighbours.sets[at].len() != degree {
                continue;
            }
            budget = (budget + ENTRIES_PER_VARIABLE).checked_sub(2 << degree)?;
            done[at] = true;
            order.push(variable);
            let mut clique: SmallVec<[u32; 20]> =
                std::mem::take(&mut neighbours.sets[at]).into_iter().collect();
            clique.sort_unstable();
            neighbours.join(&clique);
            for &other in &clique {
                neighbours.sets[other as usize].remove(&variable);
                if stage_of[other as usize] == stage {
                    enqueue(&mut queues, &neighbours, other);
                }
            }
        }
    }
    Some(order)
}
