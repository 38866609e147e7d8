//! Exposes pointers before they are analysed. Nothing here is a choice of lowering.

mod aggregates;
mod alignments;
mod callees;
mod chosen_slots;
mod control_flow;
mod copied_tables;
mod local_slots;
mod narrow_integers;
mod settle;
mod split_slots;

pub(crate) use callees::{Owner, Owners, separate_callees};
pub(crate) use settle::{Snapshot, settle};

use crate::compiler::{
    edit::{copy, masks, scoped_atomics},
    target::Space,
};
use crate::llvm::{Linkage, Module, Opcode, Place, Value};

pub(crate) fn prepare(module: &Module, level: u8) -> Result<(), String> {
    let definitions =
        || module.functions().into_iter().filter(|function| !function.is_declaration());
    let optimised =
        |function: &Value| level > 0 && !function.has_attribute(Place::Function, "optnone");
    for function in definitions() {
        // LLVM would neither define nor declare it.
        if function.linkage() == Linkage::LLVMAvailableExternallyLinkage && function.is_used() {
            function.set_linkage(Linkage::LLVMLinkOnceODRLinkage);
        }

        control_flow::drop_dead_blocks(module, function)?;
        control_flow::settle_calls(module, function)?;
        local_slots::make_generic(module, function);
        if function.is_kernel() {
            alignments::keep_low(module, function);
            narrow_integers::widen_parameters(module, function);
        }
    }
    narrow_integers::widen_lengths(module);
    scoped_atomics::open(module);
    masks::take_lanes_apart(module, optimised)?;
    for function in definitions().filter(optimised) {
        store_no_poison(function);
        promote_slots(module, function)?;
        if function.is_kernel() {
            let kernel = aggregates::pass_in_place(module, function);
            assign_to_slots(module, kernel);
            gather_by_words(module, kernel);
        }
    }
    Ok(())
}

/// The back end would run SROA anyway, but too late for us.
fn promote_slots(module: &Module, function: Value) -> Result<(), String> {
    if function.entry_block().instructions().any(is_promotable) {
        module.run_passes("sroa", Some(function), None)?;
        module.run_passes("instsimplify", Some(function), None)?;
    }
    Ok(())
}

/// SROA merges a store into a wider word, all of which poison would spoil. `undef` spoils no more.
fn store_no_poison(function: Value) {
    fn without_poison(constant: Value) -> Value {
        if constant.is_undefined() {
            return constant.ty().undef();
        } else if constant.ty().member_count() == 0
            || constant.opcode().is_some()
            || constant.operand_count() == 0
        {
            return constant;
        }
        Value::constant_of(constant.ty(), &Vec::from_iter(constant.operands().map(without_poison)))
    }
    for store in function.instructions() {
        let index = match store.opcode() {
            Some(Opcode::Store) => 0,
            Some(Opcode::Call) if store.callee().name().starts_with("llvm.memset.") => 1,
            _ => continue,
        };
        if store.operand(index).is_constant() {
            store.set_operand(index, without_poison(store.operand(index)));
        }
    }
}

/// An argument that is assigned to as a whole becomes a slot, which can mirror a choice.
fn assign_to_slots(module: &Module, kernel: Value) {
    let (builder, layout) = (module.builder(), module.layout());
    for (index, argument) in (0..).zip(kernel.parameters()) {
        let attribute = |name| kernel.attribute(Place::Parameter(index), name);
        let Some(ty) = attribute("byval").map(|byval| byval.ty()).filter(|_| {
            attribute("nvvm.grid_constant").is_none() && argument.ty().address_space() == Some(0)
        }) else {
            continue;
        };
        let size = module.int_type(64).constant(layout.size(ty) as i64);
        let assigns = |user: &Value| {
            is_memcpy(*user)
                && user.operand(0) == argument
                && user.operand(2).as_int() == size.as_int()
        };
        let users = argument.users();
        // A cast to parameter space names the parameter itself.
        let names_parameter = || {
            kernel
                .instructions()
                .iter()
                .any(|instruction| instruction.ty().address_space() == Some(Space::Param.number()))
        };
        if users.iter().any(assigns) && !names_parameter() {
            let align = attribute("align").map_or(layout.param_align(ty), |align| align.number());
            let slot = builder.before(kernel.entry_block().first_after_phis()).alloca(ty, align);
            argument.replace_uses_with(slot);
            copy::call_intrinsic(
                module,
                &builder,
                "llvm.memcpy",
                [(slot, align), (argument, align)],
                size,
                false,
            );
            users
                .into_iter()
                .filter(|user| user.opcode() == Some(Opcode::Call) && !user.is_must_tail())
                .for_each(Value::clear_tail);
        }
    }
}

/// Between generic addresses, and not volatile.
fn is_memcpy(call: Value) -> bool {
    call.opcode() == Some(Opcode::Call)
        && call.callee().name().starts_with("llvm.memcpy.p0.p0")
        && call.operand(3).is_zero()
}

/// Where a slot gathers several small arguments, copies each as one load and one store, which can
/// be forwarded. A slot mirrors only one source.
fn gather_by_words(module: &Module, kernel: Value) {
    const LARGEST: i64 = 32;
    let builder = module.builder();
    let root = Value::without_offsets;
    let is_small_copy = |call: &Value| {
        is_memcpy(*call)
            && call
                .operand(2)
                .as_int()
                .is_some_and(|bytes| (4..=LARGEST).contains(&bytes) && bytes % 4 == 0)
            && root(call.operand(1)).is_argument()
            && root(call.operand(0)).opcode() == Some(Opcode::Alloca)
            && is_only_read(root(call.operand(1)))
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
    let is_gathered = |&&(call, slot, source): &&(Value, Value, Value)| {
        copies.iter().any(|other| {
            other.1 == slot && other.2 != source && other.0.operand(0) != call.operand(0)
        })
    };
    for &(call, ..) in copies.iter().filter(is_gathered).collect::<Vec<_>>() {
        let bytes = call.operand(2).as_int().unwrap_or(0) as u64;
        let word = if bytes.is_multiple_of(8) { 8 } else { 4 };
        let align = |index| call.stated_alignment(index);
        let words = builder.before(call).load(
            module.int_type(8 * word).array(bytes / u64::from(word)),
            call.operand(1),
            align(1),
        );
        builder.store(words, call.operand(0), align(0));
        call.erase();
    }
}

/// A word that spans two fields is poison if either is, so only unwritten bytes move by words.
fn is_only_read(pointer: Value) -> bool {
    let mut pending = vec![pointer];
    while let Some(pointer) = pending.pop() {
        for user in pointer.users() {
            match user.opcode() {
                Some(Opcode::Gep) => pending.push(user),
                Some(Opcode::Load) => {}
                _ if is_memcpy(user) && user.operand(0) != pointer => {}
                _ => return false,
            }
        }
    }
    true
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
