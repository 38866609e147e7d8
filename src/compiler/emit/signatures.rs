//! Changes what a function or a call says of its parameters, where the back end would misread it.

use crate::compiler::target::Space;
use crate::llvm::{Module, Opcode, Place, Type, TypeKind, Value};

pub(super) fn pin(module: &Module, function: Value) {
    if function.is_kernel() {
        keep_layout(module, function);
    } else {
        pass_as_words(module, function, function, function.parameters().len() as u32);
    }
    for call in function.instructions() {
        if call.opcode() == Some(Opcode::Call) {
            pass_as_words(module, call, call.callee(), call.argument_count());
        }
    }
}

/// LLVM aligns the aggregates and halves of an internal function to 16, unless its address is taken. A
/// kernel's are laid out by the host, so a variable that is never printed takes that address.
fn keep_layout(module: &Module, kernel: Value) {
    if kernel.has_local_linkage() {
        module.add_unprinted_constant("nvvm.launched", kernel, Space::Global.number());
    }
}

/// LLVM passes a `byval` argument field by field, though the bits between may hold a union's data.
/// Words of the type's own alignment give the same size and alignment, and leave nothing out.
fn pass_as_words(module: &Module, holder: Value, callee: Value, count: u32) {
    let layout = module.layout();
    for place in (0..count).map(Place::Parameter) {
        let declared = || callee.is_function().then(|| callee.attribute(place, "byval"))?;
        let Some(ty) = holder.attribute(place, "byval").or_else(declared).map(|it| it.ty()) else {
            continue;
        };
        if ty.contains(&|part| has_gap(module, part)) {
            let align = layout.align(ty);
            let word = match align {
                ..=8 => module.int_type(8 * align as u32),
                _ => module.int_type(64).vector(align as u32 / 8),
            };
            holder.add_type_attribute(place, "byval", word.array(layout.size(ty) / align));
        }
    }
}

/// Whether some of its bits belong to none of its members, or to no value.
fn has_gap(module: &Module, ty: Type) -> bool {
    let layout = module.layout();
    match ty.kind() {
        TypeKind::Struct => {
            let members = (0..ty.member_count()).map(|index| layout.size(ty.member(index)));
            members.sum::<u64>() != layout.size(ty)
        }
        _ => layout.bits(ty) != 8 * layout.size(ty),
    }
}
