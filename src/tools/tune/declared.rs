//! The costs of the instructions that rule files declare.

use super::format::manifest::{DeclaredCost, DeclaredCosts};
use crate::compiler::{
    cost::{CostModel, Key},
    rules::RuleSet,
    target::Space,
    terms::{Instruction, Role},
};

/// What a kit says of them.
pub(crate) fn costs(rules: &RuleSet) -> DeclaredCosts {
    let described = |instruction: &Instruction| {
        let (key, in_place_of) = (instruction.key, plain_key(instruction).name().into());
        let (meaning, default) = (key.meaning().into(), CostModel::default().get(key));
        (key.name().into(), DeclaredCost { meaning, default, in_place_of })
    };
    rules.instructions.iter().map(|declared| described(declared)).collect()
}

/// The cost of the access that it equals.
pub(super) fn plain_key(instruction: &Instruction) -> Key {
    match (instruction.role, instruction.space) {
        (Role::Read, Space::Shared) => Key::LdShared,
        (Role::Read, Space::Const) => Key::LdConst,
        (Role::Read, _) => Key::LdGlobal,
        (_, Space::Shared) => Key::StShared,
        _ => Key::StGlobal,
    }
}
