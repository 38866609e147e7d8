//! Keeps a value that is only loaded and stored, and is too large for registers, in a stack slot.
//!
//! LLVM 22 would copy it from its source at the store, by when that may have changed. Pinning stops
//! that for smaller values, at the price of an instruction for each word.

use crate::base::bytes::WIDEST_ACCESS;
use crate::compiler::{edit::copy::Copier, target::Space};
use crate::llvm::{Module, Opcode, Ordering, Value};

/// What a thread's registers hold.
const MOST_BYTES: u64 = 1024;

pub(super) fn keep_in_slots(module: &Module, function: Value, words_unrolled: u64) {
    let (builder, layout) = (module.builder(), module.layout());
    let invariant = module.metadata_kind("invariant.load");
    let is = |access: Value, opcode| {
        access.opcode() == Some(opcode)
            && access.ordering() == Ordering::LLVMAtomicOrderingNotAtomic
    };
    let is_huge_copy = |&load: &Value| {
        is(load, Opcode::Load)
            && layout.store_size(load.ty()) > MOST_BYTES
            && matches!(load.users()[..], [store] if is(store, Opcode::Store))
    };
    let loads: Vec<_> = function.instructions().into_iter().filter(is_huge_copy).collect();
    for load in loads {
        let (store, bytes) = (load.users()[0], layout.store_size(load.ty()));
        let entry = function.entry_block().first_after_phis();
        let slot = builder.before(entry).alloca(module.int_type(8).array(bytes), WIDEST_ACCESS);
        let slot =
            (builder.space_cast(slot, module.pointer_type(Space::Local.number())), WIDEST_ACCESS);
        for (access, ends) in [
            (store, [(store.operand(1), store.alignment()), slot]),
            (load, [slot, (load.operand(0), load.alignment())]),
        ] {
            let finish = |piece: Value, is_load: bool| {
                if is_load == (access == load) {
                    piece.set_volatile(access.is_volatile());
                    piece.set_metadata(invariant, access.metadata(invariant));
                }
            };
            Copier {
                module,
                builder: &builder,
                insert_before: access,
                words_unrolled,
                finish: &finish,
            }
            .copy(ends, bytes);
            access.erase();
        }
    }
}
