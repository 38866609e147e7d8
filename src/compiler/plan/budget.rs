//! Spends the budget for specialised code on the versions that save the most for their size.

use super::planner::{Pick, Planner, net_cost};
use crate::compiler::{
    analysis::{Passing, VersionId},
    cost::{CostModel, Key},
    ir::{ENTRY_FREQUENCY, FunctionId},
};
use index_vec::{IndexVec, index_vec};
use std::{cmp::Reverse, collections::BinaryHeap};

/// Specialised versions may add as many instructions as the module has, and at least this many.
const LEAST_BUDGET: usize = 20_000;

/// What is left of the budget.
struct Purse {
    instructions: usize,
    /// One version can take the place of a function that nothing else needs.
    replaceable: IndexVec<FunctionId, bool>,
}

/// A version's cheapest plan, were all versions to be had.
struct Trial {
    net_cost: i128,
    /// With how often each is made for one run of this version.
    calls: Vec<(VersionId, f64)>,
}

impl Planner<'_> {
    /// The versions that must go, so that the rest fit the budget.
    pub fn over_budget(&self, costs: &CostModel) -> Result<Vec<VersionId>, String> {
        let versions = &self.module_facts.versions;
        let specialised = || versions.indices().skip(self.program.functions.len());
        let mut purse = self.purse();
        if specialised().all(|id| self.pay(&mut purse, id)) {
            return Ok(Vec::new());
        }
        let trials = self.trials(costs)?;
        let worth = self.worth(&trials, costs);
        let (mut purse, mut queue) = (self.purse(), BinaryHeap::new());
        let mut queued: IndexVec<VersionId, _> =
            versions.indices().map(|id| !self.is_specialised(id)).collect();
        let mut kept = queued.clone();
        // A version is of use only once one that calls it is kept.
        let mut callers: Vec<_> = versions.indices().filter(|&id| kept[id]).collect();
        loop {
            for &(id, _) in callers.drain(..).flat_map(|caller| &trials[caller].calls) {
                if !std::mem::replace(&mut queued[id], true) {
                    // Numbers that are not negative are in the order of their bits.
                    queue.push((worth[id].to_bits(), Reverse(id)));
                }
            }
            let Some((_, Reverse(id))) = queue.pop() else { break };
            kept[id] = self.pay(&mut purse, id);
            callers.extend(kept[id].then_some(id));
        }
        // Other costs may find a use for those that no plan calls.
        Ok(specialised().filter(|&id| !kept[id] && !self.pay(&mut purse, id)).collect())
    }

    fn is_specialised(&self, id: VersionId) -> bool {
        id != VersionId::as_it_stands(self.module_facts.versions[id].function)
    }

    fn size(&self, id: VersionId) -> usize {
        self.program.functions[self.module_facts.versions[id].function].instructions().len()
    }

    fn purse(&self) -> Purse {
        let functions = || self.program.functions.iter();
        let size: usize = functions().map(|function| function.instructions().len()).sum();
        Purse {
            instructions: size.max(LEAST_BUDGET),
            replaceable: functions().map(|it| it.discardable && !it.address_taken).collect(),
        }
    }

    fn pay(&self, purse: &mut Purse, id: VersionId) -> bool {
        let function = self.module_facts.versions[id].function;
        let price =
            if std::mem::take(&mut purse.replaceable[function]) { 0 } else { self.size(id) };
        let left = purse.instructions.checked_sub(price);
        purse.instructions = left.unwrap_or(purse.instructions);
        left.is_some()
    }

    fn trials(&self, costs: &CostModel) -> Result<IndexVec<VersionId, Trial>, String> {
        let all = || self.module_facts.versions.indices();
        let mut trials = self.solve(all(), costs, Pick::Cheapest, |solution| {
            let times = |at| solution.input.function.frequency(at) as f64 / ENTRY_FREQUENCY as f64;
            let calls = solution.plan().calls.into_iter().map(|call| (call.callee, times(call.at)));
            let calls = calls.filter(|call| self.is_specialised(call.0)).collect();
            Trial { net_cost: net_cost(&solution), calls }
        })?;
        let unplanned = || Trial { net_cost: 0, calls: Vec::new() };
        Ok(all().map(|id| trials.take(id).unwrap_or_else(unplanned)).collect())
    }

    /// What each version and those below it save in one launch of every kernel, for each of their instructions.
    fn worth(
        &self,
        trials: &IndexVec<VersionId, Trial>,
        costs: &CostModel,
    ) -> IndexVec<VersionId, f64> {
        let versions = &self.module_facts.versions;
        let mut order: Vec<_> = versions.indices().collect();
        order.sort_by_key(|&id| versions[id].height);
        let mut sizes = index_vec![0.0; versions.len()];
        for &id in &order {
            let mut callees: Vec<_> = trials[id].calls.iter().map(|call| call.0).collect();
            callees.sort_unstable();
            callees.dedup();
            sizes[id] = self.size(id) as f64 + callees.iter().map(|&id| sizes[id]).sum::<f64>();
        }
        let mut runs: IndexVec<VersionId, _> =
            versions.indices().map(|id| f64::from(u8::from(!self.is_specialised(id)))).collect();
        for &id in order.iter().rev() {
            for &(callee, times) in &trials[id].calls {
                runs[callee] += runs[id] * times;
            }
        }
        let worth = |id: VersionId| {
            let version = &versions[id];
            let costs = costs.of(self.program.functions[version.function].section);
            let copy_word = f64::from(costs.get(Key::LdLocal)) + f64::from(costs.get(Key::StLocal));
            let params = self.program.functions[version.function].params.iter();
            let shared = params.zip(&version.passing).filter(|pair| *pair.1 != Passing::AsDeclared);
            let words: u64 = shared.filter_map(|pair| Some(pair.0.byval?.div_ceil(8))).sum();
            let general = trials[VersionId::as_it_stands(version.function)].net_cost;
            let saving = (general - trials[id].net_cost) as f64
                + words as f64 * copy_word * ENTRY_FREQUENCY as f64;
            Some(saving * runs[id] / sizes[id]).filter(|&worth| worth > 0.0).unwrap_or(0.0)
        };
        versions.indices().map(worth).collect()
    }
}
