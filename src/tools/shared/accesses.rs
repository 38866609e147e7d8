//! What the tools call the memory accesses of a plan.

use crate::compiler::{target::Space, terms::Op};

/// In the words of PTX, for an operator whose pointer is in `space`. `None` if it is no load or
/// store. The term language spells an atomic as a store.
pub(crate) fn instruction(op: Op, space: Space, is_atomic: bool) -> Option<String> {
    let (noun, mnemonic) = match op {
        Op::LdNc => return Some("ld.global.nc".into()),
        Op::Declared(declared) => return Some(declared.opcode.clone()),
        Op::Load | Op::Ld => ("load", "ld"),
        Op::Store | Op::St if is_atomic => ("atomic", "atom"),
        Op::Store | Op::St => ("store", "st"),
        _ => return None,
    };
    Some(match space {
        Space::Generic => format!("generic {noun}"),
        _ => format!("{mnemonic}.{}", space.name()),
    })
}
