//! Initial values that LLVM prints at the wrong offsets.
//!
//! It leaves out the padding of a value that does not fill its room, such as a `<3 x float>` or an
//! `i24`, and gives each packed lane a byte. Such values are respelt in types that have neither.
//! Under the OpenCL triple it also prints a constant's generic address as its offset.

use crate::compiler::target::{Space, Target};
use crate::llvm::{Builder, Module, Opcode, Type, TypeKind, Value};

pub(super) fn respell(module: &Module, target: &Target) {
    for variable in module.variables() {
        // LLVM declares these as numbers, which the patch widens.
        let is_number = matches!(variable.value_type().kind(), TypeKind::Int(..=64));
        if let Some(value) = variable.initializer().filter(|_| !is_number)
            && let moved = if target.cuda { value } else { kept_generic(&module.builder(), value) }
            && let respelt = filling_its_room(module, moved).unwrap_or(moved)
            && respelt != value
        {
            module.reinitialise(variable, respelt);
        }
    }
}

/// LLVM keeps the conversion if it cannot strip the offsets off an address.
fn kept_generic(builder: &Builder, value: Value) -> Value {
    if value.is_zero() || value.is_undefined() || !value.ty().holds_pointer() {
        return value;
    } else if value.ty().member_count() == 0 {
        let is_constant = |it: Value| it.ty().address_space() == Some(Space::Const.number());
        let start = value.without_offsets();
        let converts =
            start.opcode() == Some(Opcode::AddrSpaceCast) && is_constant(start.operand(0));
        return if converts { builder.offset(builder.offset(value, 1), -1) } else { value };
    }
    let member = |index| Some(kept_generic(builder, value.constant_member(index)?));
    let members: Option<Vec<_>> = (0..value.ty().member_count()).map(member).collect();
    members.map_or(value, |members| Value::constant_of(value.ty(), &members))
}

/// The same bytes. None if a member is an expression that cannot be taken apart.
fn filling_its_room(module: &Module, value: Value) -> Option<Value> {
    let (layout, builder, ty) = (module.layout(), module.builder(), value.ty());
    let has_gap = |ty: Type| {
        matches!(ty.kind(), TypeKind::Int(_) | TypeKind::Vector)
            && layout.bits(ty) != 8 * layout.size(ty)
    };
    let is_packed = |ty: Type| ty.kind() == TypeKind::Vector && has_gap(ty.scalar());
    if value.is_zero() || value.is_undefined() || !ty.contains(&|ty| has_gap(ty) || is_packed(ty)) {
        return Some(value);
    }
    if matches!(ty.kind(), TypeKind::Int(_)) || is_packed(ty) {
        let room = module.int_type(8 * layout.size(ty) as u32);
        let lanes = match ty.member_count() {
            0 => vec![value],
            count => (0..count).map(|index| value.constant_member(index)).collect::<Option<_>>()?,
        };
        let bits = layout.bits(ty.scalar()) as i64;
        return (0..).zip(lanes).filter(|(_, lane)| !lane.is_undefined()).try_fold(
            room.zero(),
            |whole, (index, lane)| {
                // Only plain numbers fold.
                lane.opcode().is_none().then(|| {
                    builder.or(
                        whole,
                        builder.shl(builder.resize(lane, room, false), room.constant(index * bits)),
                    )
                })
            },
        );
    }
    let (mut members, mut end) = (Vec::new(), 0);
    let padding = |bytes| (bytes > 0).then(|| module.int_type(8).array(bytes).zero());
    for index in 0..ty.member_count() {
        let offset = layout.member_offset(ty, index);
        members.extend(padding(offset - end));
        members.push(filling_its_room(module, value.constant_member(index)?)?);
        end = offset + layout.size(ty.member(index));
    }
    members.extend(padding(layout.size(ty) - end));
    Some(module.packed_constant(&members))
}
