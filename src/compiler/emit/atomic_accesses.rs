//! The atomic loads and stores that the back end dies on, or prints as an `atom` that may not run.

use super::pin::Pinner;
use crate::compiler::target::Space;
use crate::llvm::{Opcode, Ordering, Value};

/// LLVM prints an atomic load or store of this many bits as `atom.cas` or `atom.exch`.
const BITS_OF_ATOM: u64 = 128;
const IS_UNSHARED: &str = "{ .reg .pred p; isspacep.local $0, $1; isspacep.const p, $1; \
    or.pred $0, $0, p; isspacep.param p, $1; or.pred $0, $0, p; }";

impl Pinner<'_> {
    /// Where no other thread can write the bytes meanwhile, a plain access does the same.
    pub fn atomic_accesses(&self, function: Value) {
        for access in function.instructions() {
            let (address, value) = match access.opcode() {
                Some(Opcode::Load) => (0, access),
                Some(Opcode::Store) => (1, access.operand(0)),
                _ => continue,
            };
            if access.ordering() == Ordering::LLVMAtomicOrderingNotAtomic {
                continue;
            }
            access.widen_single_thread_scope();
            if self.module.layout().bits(value.ty()) < BITS_OF_ATOM {
                continue;
            }
            match access.operand(address).ty().address_space().and_then(Space::from_number) {
                Some(Space::Local | Space::Const | Space::Param) => access.drop_ordering(),
                Some(Space::Generic) => self.test_the_space(access, address),
                _ => {}
            }
        }
    }

    fn test_the_space(&self, access: Value, address: u32) {
        let builder = self.builder.before(access);
        let hidden = self.hidden(access.operand(address));
        access.set_operand(address, hidden);
        let constraints = format!("=b,{}", self.register(Space::Generic).1);
        let is_unshared = builder.memoryless_asm(
            self.module.int_type(1),
            IS_UNSHARED,
            &constraints,
            &[hidden],
            false,
        );
        let arms = builder.fork_before(access, is_unshared);
        let results = arms.map(|arm| builder.before(arm).duplicate(access));
        results[0].drop_ordering();
        if access.opcode() == Some(Opcode::Load) {
            access.replace_uses_with(builder.join(access, arms, results));
        }
        access.erase();
    }
}
