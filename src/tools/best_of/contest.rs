//! One kernel's different plans, and what became of them.

use super::{
    figures::Figures,
    stances::{self, DEFAULT, Stance},
    verdict::Verdict,
};

pub(crate) struct Contest {
    /// From 1, among the module's kernels.
    pub(super) number: usize,
    pub(super) symbol: String,
    /// The default plan comes first. Empty if the kernel has no other.
    pub(super) candidates: Vec<Candidate>,
    pub(super) verdict: Option<Verdict>,
}

pub(super) struct Candidate {
    /// The places of those under which it is the cheapest, in order.
    pub stances: Vec<usize>,
    pub figures: Figures,
}

impl Contest {
    pub(super) fn winning_stance(&self) -> usize {
        self.verdict.map_or(DEFAULT, |verdict| self.candidates[verdict.winner].stances[0])
    }
}

impl Candidate {
    /// The one that found it.
    pub fn stance(&self) -> &'static Stance {
        &stances::all()[self.stances[0]]
    }

    pub fn names(&self) -> Vec<&'static str> {
        self.stances.iter().map(|&place| stances::all()[place].name.as_str()).collect()
    }
}
