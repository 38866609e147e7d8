//! Turns "no cycle of `needs`" into constraints on which classes are live, for the exact methods.
//!
//! Each `needs` edge becomes a free class, an arc, that is live when the edge is in use. Removing
//! the nodes one by one then shortens every cycle to two arcs: the arcs into and out of a removed
//! node imply one that skips it. This is the vertex elimination encoding of acyclicity.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::{Choice, Picks, Problem};

/// Knots that take more clauses than this for each arc are too dense for any exact method.
const MAX_CLAUSES_PER_ARC: usize = 8;

/// If both of `when` are live then so is `then`. With no `then`, they are never both live.
pub(super) struct Clause {
    pub when: [usize; 2],
    pub then: Option<usize>,
}

/// A problem whose cycles are all allowed, as its clauses rule out the bad ones.
pub(super) struct Unordered<'a> {
    /// The original classes, then the arcs.
    pub problem: Cow<'a, Problem>,
    pub clauses: Vec<Clause>,
    originals: usize,
}

/// The arcs between the nodes not yet removed, by their other end.
struct Arcs {
    outgoing: Vec<BTreeMap<usize, usize>>,
    incoming: Vec<BTreeMap<usize, usize>>,
    next_class: usize,
}

impl Arcs {
    fn class(&mut self, from: usize, to: usize) -> usize {
        *self.outgoing[from].entry(to).or_insert_with(|| {
            self.incoming[to].insert(from, self.next_class);
            self.next_class += 1;
            self.next_class - 1
        })
    }

    fn paths_through(&self, node: usize) -> usize {
        self.incoming[node].len() * self.outgoing[node].len()
    }

    /// Removes every node, cheapest first. Gives up past `budget` clauses.
    fn eliminate(&mut self, budget: usize) -> Option<Vec<Clause>> {
        let mut clauses = Vec::new();
        let mut queue: BinaryHeap<_> = (0..self.outgoing.len())
            .filter(|&node| !self.outgoing[node].is_empty())
            .map(|node| Reverse((self.paths_through(node), node)))
            .collect();
        while let Some(Reverse((paths, node))) = queue.pop() {
            if paths != self.paths_through(node) {
                continue;
            }
            if clauses.len() + paths > budget {
                return None;
            }
            let incoming = std::mem::take(&mut self.incoming[node]);
            let outgoing = std::mem::take(&mut self.outgoing[node]);
            for (&from, &first) in &incoming {
                self.outgoing[from].remove(&node);
                for (&to, &second) in &outgoing {
                    clauses.push(Clause {
                        when: [first, second],
                        then: (from != to).then(|| self.class(from, to)),
                    });
                }
            }
            for &to in outgoing.keys() {
                self.incoming[to].remove(&node);
            }
            for &other in incoming.keys().chain(outgoing.keys()) {
                queue.push(Reverse((self.paths_through(other), other)));
            }
        }
        Some(clauses)
    }
}

impl<'a> Unordered<'a> {
    /// Returns `None` if the knots are too dense. The problem must have no self loop.
    pub fn new(problem: &'a Problem) -> Option<Self> {
        let originals = problem.classes.len();
        let mut problem = Cow::Borrowed(problem);
        let mut clauses = Vec::new();
        if (problem.classes.iter().flatten()).any(|choice| !choice.needs.is_empty()) {
            let classes = &mut problem.to_mut().classes;
            let mut arcs = Arcs {
                outgoing: vec![BTreeMap::new(); originals],
                incoming: vec![BTreeMap::new(); originals],
                next_class: originals,
            };
            for (class, choices) in classes.iter_mut().enumerate() {
                for choice in choices {
                    for need in std::mem::take(&mut choice.needs) {
                        choice.carried.extend([need, arcs.class(class, need)]);
                    }
                }
            }
            clauses = arcs.eliminate((arcs.next_class - originals) * MAX_CLAUSES_PER_ARC)?;
            classes.resize(arcs.next_class, vec![Choice::default()]);
        }
        Some(Self { problem, clauses, originals })
    }

    /// For each live original class, the cheapest choice whose children are all live.
    pub fn picks(&self, live: &[bool]) -> Picks {
        (self.problem.classes[..self.originals].iter().zip(live))
            .map(|(choices, &is_live)| {
                (0..choices.len())
                    .filter(|&index| is_live && choices[index].children().all(|child| live[child]))
                    .min_by_key(|&index| choices[index].cost)
            })
            .collect()
    }
}
