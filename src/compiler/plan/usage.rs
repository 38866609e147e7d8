//! How often each key of the cost model is paid.

use crate::compiler::cost::{CostModel, Key};
use smallvec::SmallVec;

#[derive(Clone, Default)]
pub(crate) struct Usage {
    /// In one call, in units of 1 / [`ENTRY_FREQUENCY`](crate::compiler::ir::ENTRY_FREQUENCY).
    pub times: SmallVec<[(Key, u64); 1]>,
    /// How many local loads and stores stand in the code for it, before LLVM merges any.
    #[cfg(test)]
    pub local_accesses: u64,
}

impl Usage {
    pub(super) fn of(key: Key, count: u64, frequency: u64) -> Self {
        let mut usage = Self::default();
        usage.add(key, count, frequency);
        usage
    }

    /// Adds `count` instructions, each of which runs that often.
    pub(super) fn add(&mut self, key: Key, count: u64, frequency: u64) {
        let times = count.saturating_mul(frequency);
        self.times.extend((times > 0).then_some((key, times)));
        #[cfg(test)]
        if matches!(key, Key::LdLocal | Key::StLocal) {
            self.local_accesses += count;
        }
    }

    pub fn cost(&self, costs: &CostModel) -> u64 {
        const DEAREST: u64 = 1 << 55;
        let each =
            |&(key, times): &(Key, u64)| times.saturating_mul(costs.get(key).into()).min(DEAREST);
        self.times.iter().map(each).fold(0, u64::saturating_add)
    }
}
