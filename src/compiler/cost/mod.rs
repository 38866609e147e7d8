//! The cost model: what each kind of instruction weighs.

mod file;
mod key;
mod profile;

use std::path::Path;

pub(crate) use file::parse_key;
pub(crate) use key::Key;
pub(crate) use profile::{Basis, Entry, Profile};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CostModel([u32; Key::ALL.len()]);

impl CostModel {
    /// The built-in profile nearest to a target.
    pub fn for_sm(sm: u32) -> Self {
        Profile::for_sm(sm).model()
    }

    /// Reads a profile. The costs that it leaves out are those of the target `sm`.
    pub fn load(path: &Path, sm: u32) -> Result<Self, String> {
        Ok(Profile::load(path, sm)?.model())
    }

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

#[cfg(test)]
mod tests;
