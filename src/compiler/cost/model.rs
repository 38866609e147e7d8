//! The costs alone, as the planner reads them.

use super::{Key, file};
use crate::base::demangle::demangle;
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct CostModel {
    built_in: [u32; Key::IN_PROFILE.len()],
    /// Only those that differ from their defaults, so that equal costs make equal models.
    declared: BTreeMap<Key, u32>,
    /// The whole costs of the kernels that have their own, in the order of their names.
    pub(super) sections: Vec<(String, CostModel)>,
}

impl CostModel {
    /// Applies one `KEY=VALUE` of a built-in key.
    pub fn apply(&mut self, setting: &str) -> Result<(), String> {
        let (key, cost) = file::parse_setting(setting, &Key::IN_PROFILE)?;
        self.set(key, cost);
        Ok(())
    }

    /// Which section gives a kernel its costs. There is none if those are the general ones.
    pub fn section_of(&self, symbol: &str) -> Option<usize> {
        let named = |name: &str| self.sections.binary_search_by(|it| it.0.as_str().cmp(name)).ok();
        self.sections.first()?;
        let section = named(symbol).or_else(|| named(&demangle(symbol)))?;
        (self.sections[section].1 != self.general()).then_some(section)
    }

    pub fn section_name(&self, section: usize) -> &str {
        &self.sections[section].0
    }

    /// The costs of a function in `section`. A model without sections holds for every function.
    pub fn of(&self, section: Option<usize>) -> &Self {
        section.and_then(|section| self.sections.get(section)).map_or(self, |it| &it.1)
    }

    /// One kernel's costs, as a model without sections.
    pub fn for_kernel(&self, symbol: &str) -> Self {
        self.of(self.section_of(symbol)).general()
    }

    /// The same without its sections.
    pub fn general(&self) -> Self {
        Self { built_in: self.built_in, declared: self.declared.clone(), sections: Vec::new() }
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

    /// As `--set` does: in the sections too.
    pub fn set(&mut self, key: Key, cost: u32) {
        self.sections.iter_mut().for_each(|(_, section)| section.set(key, cost));
        match key.place() {
            Ok(place) => self.built_in[place] = cost,
            Err(declaration) if declaration.default == cost => drop(self.declared.remove(&key)),
            Err(_) => drop(self.declared.insert(key, cost)),
        }
    }
}
