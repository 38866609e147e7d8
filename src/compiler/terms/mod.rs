//! The term language: how each pointer is computed, and how each site uses it.
//!
//! Effects stay in the function. A term names them by site, so two sites never merge.

mod analysis;
mod declared;
mod facts;
mod lift;
mod operator;
mod sort;

pub(crate) use analysis::{Data, SiteRef, Sorts};
pub(crate) use declared::{Declared, Instruction, Needs};
pub(crate) use facts::{GuardFacts, ObjectFacts, OffsetFacts, SiteFacts, Spaces, ValueFacts};
pub(crate) use lift::{FunctionGraph, PlanInput, Wanted, lift};
pub(crate) use operator::Op;
pub(crate) use sort::{Kind, Role, Slot, Sort};

use egg::{Id, Language};
use smallvec::SmallVec;
use std::sync::LazyLock;

pub(crate) type Graph = egg::EGraph<Node, Sorts>;

/// Restores the graph's invariants.
pub(crate) fn rebuild(graph: &mut Graph) {
    // egg times each rebuild for its log, and its clock spins for up to 200 ms on first use.
    static STOPPED: LazyLock<quanta::Clock> = LazyLock::new(|| quanta::Clock::mock().0);
    if !graph.clean {
        quanta::with_clock(&STOPPED, || graph.rebuild());
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Node {
    pub op: Op,
    pub children: SmallVec<[Id; 4]>,
}

impl Node {
    pub fn new(op: Op, children: &[Id]) -> Self {
        Self { op, children: SmallVec::from_slice(children) }
    }
}

impl Language for Node {
    type Discriminant = std::mem::Discriminant<Op>;

    fn discriminant(&self) -> Self::Discriminant {
        std::mem::discriminant(&self.op)
    }

    fn matches(&self, other: &Self) -> bool {
        self.op == other.op && self.children.len() == other.children.len()
    }

    fn children(&self) -> &[Id] {
        &self.children
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.children
    }
}
