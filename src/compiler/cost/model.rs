//! The costs alone, as the planner reads them.

use super::{Key, file};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CostModel(pub(super) [u32; Key::IN_PROFILE.len()]);

impl CostModel {
    /// Applies one `KEY=VALUE`.
    pub fn apply(&mut self, setting: &str) -> Result<(), String> {
        let (key, cost) = file::parse_setting(setting)?;
        self.set(key, cost);
        Ok(())
    }

    pub fn get(&self, key: Key) -> u32 {
        self.0[key as usize]
    }

    /// The same model with one other cost.
    pub fn with(&self, key: Key, cost: u32) -> Self {
        let mut model = self.clone();
        model.set(key, cost);
        model
    }

    pub fn set(&mut self, key: Key, cost: u32) {
        self.0[key as usize] = cost;
    }
}
