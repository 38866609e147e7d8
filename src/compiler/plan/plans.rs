//! The solutions and the plans of a whole module.

use super::{solution::Solution, steps::Plan};
use crate::compiler::analysis::VersionId;
use index_vec::{IndexVec, index_vec};
use rayon::prelude::*;

/// Has nothing for a version that is over the code-size budget, or was not asked for.
pub(crate) struct ByVersion<T>(pub(super) IndexVec<VersionId, Option<T>>);

pub(crate) type Solutions<'a> = ByVersion<Solution<'a>>;
pub(crate) type Plans = ByVersion<Plan>;

impl<T> ByVersion<T> {
    pub fn get(&self, id: VersionId) -> Option<&T> {
        self.0[id].as_ref()
    }

    pub fn take(&mut self, id: VersionId) -> Option<T> {
        self.0[id].take()
    }

    pub fn iter(&self) -> impl Iterator<Item = (VersionId, &T)> {
        self.0.iter_enumerated().filter_map(|(id, item)| Some((id, item.as_ref()?)))
    }

    /// Runs `work` on each, on all cores.
    pub fn map<U: Send>(&mut self, work: impl Fn(&mut T) -> U + Sync) -> ByVersion<U>
    where
        T: Send,
    {
        ByVersion(IndexVec::from_vec(
            self.0.raw.par_iter_mut().map(|item| item.as_mut().map(&work)).collect(),
        ))
    }
}

impl Solutions<'_> {
    pub fn plans(&self) -> Plans {
        ByVersion(IndexVec::from_vec(
            self.0.raw.par_iter().map(|solution| solution.as_ref().map(Solution::plan)).collect(),
        ))
    }
}

impl Plans {
    /// Every plan is right, and so is any mixture of the plans of different versions.
    pub fn take_from(&mut self, mut other: Self, is_wanted: impl Fn(VersionId) -> bool) {
        for id in self.0.indices().filter(|&id| is_wanted(id)) {
            self.0[id] = other.take(id);
        }
    }

    /// The versions that run when `roots` do, in order.
    pub fn reachable(&self, roots: impl IntoIterator<Item = VersionId>) -> Vec<VersionId> {
        let mut reached = index_vec![false; self.0.len()];
        let mut pending = Vec::from_iter(roots);
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut reached[id], true) {
                pending.extend(
                    self.get(id).iter().flat_map(|plan| &plan.calls).map(|call| call.callee),
                );
            }
        }
        reached.indices().filter(|&id| reached[id]).collect()
    }
}
