//! One version, with all that its plan was chosen from.

use super::problem::Priced;
use crate::compiler::{
    analysis::VersionId,
    extract::Selection,
    rules::{Log, RuleSet, Saturation, Trace},
    terms::{FunctionGraph, PlanInput, lift},
};
use std::sync::Arc;

pub(crate) struct Solution<'a> {
    pub id: VersionId,
    pub input: PlanInput<'a>,
    pub terms: Arc<FunctionGraph>,
    pub saturation: Arc<Saturation>,
    pub priced: Priced,
    pub selection: Selection,
}

impl Solution<'_> {
    /// Saturates again, and keeps a log. That is deterministic, so the ids are those of `terms`.
    /// There are no attempts if the planner threw the saturated graph away.
    pub fn replay(&self, rules: &RuleSet) -> (Log, Saturation) {
        let rules = &rules.muting(&self.saturation.muted);
        let (mut log, saturation) = Log::record(&mut lift(self.input, rules.wanted()).graph, rules);
        if self.saturation.abandoned {
            log.attempts.clear();
        }
        (log, saturation)
    }

    pub fn trace(&self, rules: &RuleSet) -> Trace {
        Trace::new(&self.terms.graph, rules, self.replay(rules))
    }
}
