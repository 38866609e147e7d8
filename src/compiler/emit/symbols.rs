//! The module's symbols, by their names in the PTX.

use super::scan::spelling;
use crate::llvm::{Linkage, Module, Value};
use rustc_hash::FxHashMap;

pub(super) struct Symbols {
    /// Each one's place among the functions, then the aliases, then the variables.
    places: FxHashMap<String, usize>,
    /// How many function bodies the PTX has.
    pub definitions: usize,
}

impl Symbols {
    pub fn of(module: &Module) -> Result<Self, &'static str> {
        name_unnamed(module);
        let all = all_of(module);
        if all.iter().any(|symbol| symbol.name().is_empty()) {
            return Err("a visible symbol has no name");
        }
        let mut places = FxHashMap::default();
        for (place, symbol) in all.iter().enumerate() {
            // LLVM tells such symbols apart by a number that depends on the others.
            if places.insert(spelling(&symbol.name()), place).is_some() {
                return Err("two names are spelt alike in PTX");
            }
        }
        let is_printed = |function: &Value| {
            !function.is_declaration()
                && function.linkage() != Linkage::LLVMAvailableExternallyLinkage
        };
        Ok(Self { places, definitions: module.functions().into_iter().filter(is_printed).count() })
    }

    /// None for a symbol of the back end's own making.
    pub fn place(&self, name: &str) -> Option<usize> {
        self.places.get(name).copied()
    }
}

/// Names the internal symbols that have no name. LLVM would number them as it meets them, which
/// differs from part to part.
pub(super) fn name_unnamed(module: &Module) {
    let is_unnamed = |symbol: &Value| symbol.name().is_empty();
    let unnamed = Vec::from_iter(all_of(module).into_iter().filter(is_unnamed));
    // LLVM's own numbers must not meet ours.
    if unnamed.iter().all(|symbol| symbol.has_local_linkage()) {
        for (number, symbol) in (1..).zip(unnamed) {
            symbol.set_name(&format!("__unnamed_{number}"));
        }
    }
}

fn all_of(module: &Module) -> Vec<Value> {
    [module.functions(), module.aliases(), module.variables()].concat()
}
