//! Keeps LLVM's inference of address spaces from what it gets wrong. It stops at a `freeze`, which
//! a later pass removes.

use crate::compiler::target::Space;
use crate::llvm::{Module, Opcode, Place, Predicate, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// The back end does this first, which may bring out more of what it gets wrong.
pub(super) fn promote_slots(module: &Module, function: Value) -> Result<(), String> {
    if function.entry_block().instructions().any(|it| it.opcode() == Some(Opcode::Alloca)) {
        module.run_passes("sroa<preserve-cfg>", Some(function), None)?;
    }
    Ok(())
}

pub(super) fn guard(module: &Module, function: Value) -> Result<(), String> {
    promote_slots(module, function)?;
    hide_round_trips(module, function);
    let instructions = function.instructions();
    let mut uses = null_arms(&instructions);
    uses.extend(compared_windows(module, function, &instructions));
    uses.extend(spaceless_arms(&instructions));

    let (builder, mut hidden) = (module.builder(), FxHashMap::default());
    for (user, address) in uses {
        let hide = || {
            let place = match address.opcode().filter(|_| address.is_instruction()) {
                None => function.entry_block().first_after_phis(),
                Some(Opcode::Phi) => address.block().first_after_phis(),
                Some(_) => address.next().unwrap_or(user),
            };
            builder.before(place).freeze(address)
        };
        user.replace_operand(address, *hidden.entry(address).or_insert_with(hide));
    }
    Ok(())
}

/// LLVM looks through a pointer that is made an integer and back, but does not follow that way when
/// it revises a space.
fn hide_round_trips(module: &Module, function: Value) {
    let builder = module.builder();
    for back in function.instructions() {
        if back.opcode() == Some(Opcode::IntToPtr)
            && back.operand(0).opcode() == Some(Opcode::PtrToInt)
        {
            back.set_operand(0, builder.before(back).freeze(back.operand(0)));
        }
    }
}

/// An instruction, and the operand that it must not be seen to have.
type Use = (Value, Value);

/// LLVM 22 gives no space to an address made of nothing but null, undef and numbers, and crashes
/// where a select or phi joins it to one that has a space.
fn spaceless_arms(instructions: &[Value]) -> Vec<Use> {
    let derived: Vec<_> =
        instructions.iter().copied().filter(|&value| sources(value).next().is_some()).collect();
    let mut spaceless: FxHashSet<_> = derived.iter().copied().collect();
    let is_placed = |source: Value| !spaceless.contains(&source) && !is_spaceless_constant(source);
    let mut placed: Vec<_> =
        derived.iter().copied().filter(|&value| sources(value).any(is_placed)).collect();
    while let Some(address) = placed.pop() {
        if spaceless.remove(&address) {
            placed.extend(address.users());
        }
    }
    let uses = derived.iter().flat_map(|&user| sources(user).map(move |source| (user, source)));
    uses.filter(|(user, source)| spaceless.contains(source) && !spaceless.contains(user)).collect()
}

/// LLVM would convert null to the space of the other arm and back, which does not give null.
fn null_arms(instructions: &[Value]) -> Vec<Use> {
    let choices = instructions
        .iter()
        .filter(|value| matches!(value.opcode(), Some(Opcode::Select | Opcode::Phi)));
    let uses = choices.flat_map(|&user| sources(user).map(move |source| (user, source)));
    uses.filter(|&(_, source)| is_spaceless_constant(source) && !source.is_undefined()).collect()
}

/// LLVM would compare offsets into shared or constant memory. There an object may lie at 0, which
/// is what null converts to, and below which an unsigned offset wraps round.
fn compared_windows(module: &Module, function: Value, instructions: &[Value]) -> Vec<Use> {
    let compares = instructions
        .iter()
        .copied()
        .filter(|it| it.opcode() == Some(Opcode::ICmp) && is_generic(it.operand(0)));
    let (equalities, others): (Vec<_>, Vec<_>) = compares.partition(|compare| {
        matches!(compare.predicate(), Predicate::LLVMIntEQ | Predicate::LLVMIntNE)
            && !compare.operands().any(is_spaceless_constant)
    });
    // LLVM takes a space from `assume(isspacep)` too, for any address on the way.
    let assumes_space = instructions
        .iter()
        .any(|&call| calls(call, "llvm.assume") && calls(call.operand(0), "llvm.nvvm.isspacep."));
    let leaves_window = |address: Value| {
        let start = if address.is_constant() { address.without_offsets() } else { address };
        match start.opcode() {
            Some(Opcode::AddrSpaceCast) => {
                let from = start.operand(0).ty().scalar().address_space();
                from != Some(Space::Global.number()) && from != Some(Space::Local.number())
            }
            _ => assumes_space && !address.is_constant(),
        }
    };
    // A device function's by-value parameters are local too.
    let by_value = |&(index, _): &(u32, Value)| {
        !function.is_kernel() && function.has_attribute(Place::Parameter(index), "byval")
    };
    let by_value = Vec::from_iter((0..).zip(function.parameters()).filter(by_value).map(|it| it.1));
    let is_on_stack = |address: Value| is_slot(address) || by_value.contains(&address);
    // Where the sides leave a window or the stack, and whether a step on the way may be long.
    let trace = |compares: Vec<Value>| {
        let mut pending: Vec<_> = compares
            .into_iter()
            .flat_map(|user| user.operands().map(move |side| (user, side)))
            .collect();
        let (mut starts, mut seen, mut may_step_far) = (Vec::new(), FxHashSet::default(), false);
        while let Some((user, address)) = pending.pop() {
            if leaves_window(address) || is_on_stack(address) {
                starts.push((user, address));
            } else if address.is_instruction() && seen.insert(address) {
                may_step_far |=
                    address.opcode() == Some(Opcode::Gep) && address.gep_flags() & 1 == 0;
                pending.extend(sources(address).map(|source| (address, source)));
            }
        }
        (starts, may_step_far)
    };
    // The stack lies far above 0, so only a long step takes its offsets below that.
    let (mut uses, may_step_far) = trace(others);
    uses.retain(|&(_, start)| may_step_far || !is_on_stack(start));
    // Equal offsets are equal addresses, unless a long step has wrapped a short pointer.
    let bytes = |space: Space| module.layout().pointer_bytes(space.number());
    if bytes(Space::Shared) < bytes(Space::Generic)
        && let (starts, true) = trace(equalities)
    {
        uses.extend(starts);
    }
    uses
}

fn is_slot(address: Value) -> bool {
    match address.opcode() {
        Some(Opcode::AddrSpaceCast) => {
            address.operand(0).ty().address_space() == Some(Space::Local.number())
        }

        opcode => opcode == Some(Opcode::Alloca),
    }
}

fn calls(value: Value, prefix: &str) -> bool {
    value.opcode() == Some(Opcode::Call) && value.callee().name().starts_with(prefix)
}

fn is_generic(value: Value) -> bool {
    value.ty().scalar().address_space() == Some(Space::Generic.number())
}

/// The addresses from which LLVM infers the space of a generic one.
fn sources(value: Value) -> impl Iterator<Item = Value> {
    let indices = match value.opcode() {
        Some(Opcode::Gep | Opcode::BitCast) if is_generic(value) => 0..1,
        Some(Opcode::Select) if is_generic(value) => 1..3,
        Some(Opcode::Phi) if is_generic(value) => 0..value.operand_count(),
        _ => 0..0,
    };
    indices.map(move |index| value.operand(index))
}

fn is_spaceless_constant(value: Value) -> bool {
    value.is_constant() && {
        let start = value.without_offsets();
        !start.is_variable() && start.opcode() != Some(Opcode::AddrSpaceCast)
    }
}
