//! How often one call of a function pays each cost.

use crate::compiler::cost::{CostModel, Key};
use std::collections::BTreeMap;

/// Holds no zeros, so that equal counts compare equal.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Counts(BTreeMap<Key, f64>);

impl Counts {
    pub fn of(&self, key: Key) -> f64 {
        self.0.get(&key).copied().unwrap_or(0.0)
    }

    pub fn add(&mut self, key: Key, count: f64) {
        if count > 0.0 {
            // Deep nests of calls in loops must stay finite.
            self.0.insert(key, (self.of(key) + count).min(1e24));
        }
    }

    pub fn nonzero(&self) -> impl Iterator<Item = (Key, f64)> {
        self.0.iter().map(|(&key, &count)| (key, count))
    }

    pub fn weighed(&self, weight: impl Fn(Key) -> f64) -> f64 {
        self.nonzero().fold(0.0, |sum, (key, count)| sum + count * weight(key))
    }

    pub fn price(&self, costs: &CostModel) -> f64 {
        self.weighed(|key| costs.get(key).into())
    }
}
