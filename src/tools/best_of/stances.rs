//! The other costs under which each kernel is planned, from `rules/best-of.toml`.

use crate::compiler::cost::CostModel;
use serde::Deserialize;
use std::{collections::BTreeMap, sync::LazyLock};

/// A way to look at costs, which leads to a plan.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Stance {
    pub name: String,
    /// The costs that it overrides.
    #[serde(default)]
    set: BTreeMap<String, u32>,
}

/// The place of the stance that overrides nothing.
pub(super) const DEFAULT: usize = 0;
/// The place of the one that leads closest to LLVM's own plan.
pub(super) const PLAIN: usize = 1;

pub(super) fn all() -> &'static [Stance] {
    #[derive(Deserialize)]
    struct File {
        plan: Vec<Stance>,
    }
    static FILE: LazyLock<File> = LazyLock::new(|| {
        toml::from_str(include_str!("../../../rules/best-of.toml")).expect("a test reads the file")
    });
    &FILE.plan
}

/// The costs under each, where `base` are those in force.
pub(super) fn costs(base: &CostModel) -> Result<Vec<CostModel>, String> {
    all().iter().map(|stance| stance.applied_to(base)).collect()
}

impl Stance {
    /// Each as `KEY=VALUE`.
    pub fn settings(&self) -> impl Iterator<Item = String> {
        self.set.iter().map(|(key, cost)| format!("{key}={cost}"))
    }

    fn applied_to(&self, costs: &CostModel) -> Result<CostModel, String> {
        let mut costs = costs.clone();
        self.settings().try_for_each(|setting| costs.apply(&setting))?;
        Ok(costs)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_stance_but_the_first_changes_the_costs() {
        let costs = CostModel::for_sm(90);
        for (place, stance) in all().iter().enumerate() {
            assert_eq!(stance.applied_to(&costs).unwrap() == costs, place == DEFAULT);
        }
        assert_eq!(all()[PLAIN].name, "plain");
    }
}
