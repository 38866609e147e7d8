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
            gather_by_words(module, aggregate::pass_in_place(module, function));
        }
    }
    Ok(())
}

/// Where a slot gathers several small arguments, copies each as one load and one store, which can
/// be forwarded. A slot mirrors only one source.
fn gather_by_words(module: &Module, kernel: Value) {
    const LARGEST: i64 = 32;
    let builder = module.builder();
    let root = |mut pointer: Value| {
        while pointer.opcode() == Some(Opcode::Gep) {
            pointer = pointer.operand(0);
        }
        pointer
    };
    let is_small_copy = |call: &Value| {
        let is_memcpy = call.opcode() == Some(Opcode::Call)
            && call.callee().name().starts_with("llvm.memcpy.p0.p0")
            && call.operand(3).is_zero();
        is_memcpy
            && call
                .operand(2)
                .as_int()
                .is_some_and(|bytes| (4..=LARGEST).contains(&bytes) && bytes % 4 == 0)
            && root(call.operand(1)).is_argument()
            && root(call.operand(0)).opcode() == Some(Opcode::Alloca)
    };
    if !kernel
        .entry_block()
        .instructions()
        .any(|instruction| instruction.opcode() == Some(Opcode::Alloca))
    {
        return;
    }
    let copies: Vec<_> = kernel
        .instructions()
        .into_iter()
        .filter(is_small_copy)
        .map(|call| (call, root(call.operand(0)), root(call.operand(1))))
        .collect();
    for &(call, slot, source) in &copies {
        if copies.iter().any(|other| other.1 == slot && other.2 != source) {
            let bytes = call.operand(2).as_int().unwrap_or(0) as u64;
            let word = if bytes.is_multiple_of(8) { 8 } else { 4 };
            let align = |index| {
                call.attribute(Place::Parameter(index), "align").map_or(1, |align| align.number())
            };
            let words = builder.before(call).load(
                module.int_type(8 * word).array(bytes / u64::from(word)),
                call.operand(1),
                align(1),
            );
            builder.store(words, call.operand(0), align(0));
            call.erase();
        }
    }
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
