//! Deletes the address computations that nothing uses any more, cycles of phis included.

use crate::llvm::{Opcode, Value};
use rustc_hash::FxHashSet;

pub(crate) fn erase(function: Value) {
    let computes_address = |instruction: &Value| {
        let pure = matches!(
            instruction.opcode(),
            Some(
                Opcode::Gep
                    | Opcode::Select
                    | Opcode::Phi
                    | Opcode::AddrSpaceCast
                    | Opcode::BitCast
            )
        );
        (pure && instruction.ty().address_space().is_some())
            || instruction.opcode() == Some(Opcode::PtrToInt)
    };
    let candidates: Vec<_> = function.instructions().into_iter().filter(computes_address).collect();
    let mut dead: FxHashSet<_> = candidates.iter().copied().collect();
    let mut live: Vec<_> = candidates
        .iter()
        .copied()
        .filter(|address| address.users().iter().any(|user| !dead.contains(user)))
        .collect();
    while let Some(address) = live.pop() {
        if dead.remove(&address) {
            live.extend(address.operands());
        }
    }
    for address in candidates.into_iter().rev().filter(|address| dead.contains(address)) {
        address.replace_uses_with(address.ty().poison());
        address.erase();
    }
}
