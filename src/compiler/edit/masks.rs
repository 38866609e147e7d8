//! Turns a masked load or store, a gather or a scatter into one access for each lane, or into one
//! for all if the lanes lie side by side and share their condition.
//!
//! The back end does the same with most of them, and joins neighbouring lanes again where it can.

use crate::base::bytes::power_of_two_in;
use crate::llvm::{Builder, Module, Opcode, TypeKind, Value};

const DEEPEST_ADDRESS: u32 = 8;

pub(crate) fn take_lanes_apart(
    module: &Module,
    is_wanted: impl Fn(&Value) -> bool,
) -> Result<(), String> {
    let mut changed = Vec::new();
    for intrinsic in module.functions() {
        let name = intrinsic.name();
        let stores = match name.strip_prefix("llvm.masked.").and_then(|rest| rest.split('.').next())
        {
            Some("load" | "gather") => false,
            Some("store" | "scatter") => true,
            _ => continue,
        };
        for call in intrinsic.users().into_iter().filter(|it| it.opcode() == Some(Opcode::Call)) {
            let function = call.block().function();
            if is_wanted(&function) && expand(module, call, stores) && !changed.contains(&function)
            {
                changed.push(function);
            }
        }
    }
    // It finds the lanes of the vectors that addresses came in, and drops those vectors.
    changed
        .into_iter()
        .try_for_each(|function| module.run_passes("instsimplify", Some(function), None))
}

/// Returns whether it could: lanes of a few bits have no address.
fn expand(module: &Module, call: Value, stores: bool) -> bool {
    let (builder, layout, at) = (module.builder(), module.layout(), u32::from(stores));
    let (address, mask) = (call.operand(at), call.operand(at + 1));
    let mut vector = call.operand(if stores { 0 } else { 2 });
    let (ty, bytes) = (vector.ty().scalar(), layout.size(vector.ty().scalar()));
    if layout.bits(ty) != 8 * bytes {
        return false;
    }
    let stated = call.stated_alignment(at);
    let shared = splatted(mask).filter(|_| address.ty().kind() != TypeKind::Vector);
    let (ty, count) =
        if shared.is_some() { (vector.ty(), 1) } else { (ty, vector.ty().member_count()) };
    for index in 0..count as u32 {
        builder.before(call);
        let is_on = shared.unwrap_or_else(|| builder.extract(mask, index));
        if is_on.is_undefined() || is_on.as_int() == Some(0) {
            continue;
        }
        let offset = i64::from(index) * bytes as i64;
        let (address, align) = match address.ty().kind() {
            TypeKind::Vector => (lane(&builder, address, index, DEEPEST_ADDRESS), stated),
            _ => (builder.offset(address, offset), stated.min(power_of_two_in(offset) as u64)),
        };
        let given = if shared.is_some() { vector } else { builder.extract(vector, index) };
        let arms = is_on.as_int().is_none().then(|| builder.fork_before(call, is_on));
        builder.before(arms.map_or(call, |arms| arms[0]));
        let access = if stores {
            builder.store(given, address, align)
        } else {
            builder.load(ty, address, align)
        };
        let marks = ["alias.scope", "noalias", "invariant.load"];
        for kind in marks[..3 - at as usize].iter().map(|name| module.metadata_kind(name)) {
            access.set_metadata(kind, call.metadata(kind));
        }
        if !stores {
            let loaded = arms.map_or(access, |arms| builder.join(call, arms, [access, given]));
            builder.before(call);
            vector = if shared.is_some() { loaded } else { builder.insert(vector, loaded, index) };
        }
    }
    if !stores {
        call.replace_uses_with(vector);
    }
    call.erase();
    true
}

/// The one condition of all lanes.
fn splatted(mask: Value) -> Option<Value> {
    let inserted = mask.splatted_vector()?;
    (inserted.opcode() == Some(Opcode::InsertElement) && inserted.operand(2).is_zero())
        .then(|| inserted.operand(1))
}

/// One lane of a vector, or a scalar as it is. An address is computed afresh, from its own base.
fn lane(builder: &Builder, value: Value, index: u32, depth: u32) -> Value {
    let of = |operand| lane(builder, operand, index, depth - 1);
    match value.opcode().filter(|_| depth > 0) {
        _ if value.ty().kind() != TypeKind::Vector => value,
        Some(Opcode::Gep) => {
            let operands: Vec<_> = value.operands().map(of).collect();
            builder.gep(value.gep_source_type(), operands[0], &operands[1..], value.gep_flags())
        }
        Some(Opcode::AddrSpaceCast) => {
            builder.space_cast(of(value.operand(0)), value.ty().scalar())
        }
        _ => builder.extract(value, index),
    }
}
