//! The costs alone, as the planner reads them.

use super::{Key, file};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct CostModel {
    built_in: [u32; Key::IN_PROFILE.len()],
    /// Only those that differ from their defaults, so that equal costs make equal models.
    declared: BTreeMap<Key, u32>,
}

impl CostModel {
    /// Applies one `KEY=VALUE` of a built-in key.
    pub fn apply(&mut self, setting: &str) -> Result<(), String> {
        let (key, cost) = file::parse_setting(setting, &Key::IN_PROFILE)?;
        self.set(key, cost);
        Ok(())
    }

    pub fn get(&self, key: Key) -> u32 {
        match key.place() {
            Ok(place) => self.built_in[place],
            Err(declaration) => self.declared.get(&key).copied().unwrap_or(declaration.default),
        }
    }

    /// The same model with one other cost.
    pub fn with(&self, key: Key, cost: u32) -> Self {
        let mut model = self.clone();
        model.set(key, cost);
        model
    }

    pub fn set(&mut self, key: Key, cost: u32) {
        match key.place() {
            Ok(place) => self.built_in[place] = cost,
            Err(declaration) if declaration.default == cost => drop(self.declared.remove(&key)),
            Err(_) => drop(self.declared.insert(key, cost)),
        }
    }
}
