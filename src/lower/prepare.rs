//! Exposes pointers before they are analysed. Nothing here is a choice of lowering.

use super::{aggregate, scoped_atomic};
use crate::llvm::{Module, Opcode, Place, Value};

pub(crate) fn prepare(module: &Module, level: u8) -> Result<(), String> {
    let optimised = |function: &Value| {
        level > 0
            && !function.is_declaration()
            && !function.has_attribute(Place::Function, "optnone")
    };
    scoped_atomic::open(module);
    for function in module.functions().into_iter().filter(optimised) {
        // The back end would run SROA anyway, but too late for us.
        if function.entry_block().instructions().any(is_promotable) {
            module.run_passes("sroa,instsimplify", Some(function), None)?;
        }
        if function.is_kernel() {
            aggregate::pass_in_place(module, function);
        }
    }
    Ok(())
}

/// Whether it is an alloca that is only read and written at fixed offsets.
fn is_promotable(instruction: Value) -> bool {
    if instruction.opcode() != Some(Opcode::Alloca) {
        return false;
    }
    let mut pending = vec![instruction];
    while let Some(pointer) = pending.pop() {
        for user in pointer.users() {
            match user.opcode() {
                Some(Opcode::Load) => {}
                Some(Opcode::Store) if user.operand(0) != pointer => {}
                Some(Opcode::Gep | Opcode::BitCast | Opcode::AddrSpaceCast)
                    if user.operands().skip(1).all(Value::is_constant) =>
                {
                    pending.push(user)
                }
                Some(Opcode::Call)
                    if ["llvm.mem", "llvm.lifetime"]
                        .iter()
                        .any(|prefix| user.callee().name().starts_with(prefix)) => {}
                _ => return false,
            }
        }
    }
    true
}
