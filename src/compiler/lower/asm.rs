//! Names the space of the generic accesses in inline asm.

use crate::compiler::{snapshot::with_space, target::Space};
use crate::llvm::{Module, Place, Value};

/// Builds a call like `call` in front of it, where some of `arguments` are no longer generic.
pub(super) fn with_spaces(
    module: &Module,
    call: Value,
    mut arguments: Vec<Value>,
) -> Option<Value> {
    let (mut template, constraints) = call.callee().as_inline_asm()?;
    let (builder, layout, count) = (module.builder(), module.layout(), arguments.len());
    let moved: Vec<_> =
        (0..).zip(&arguments).map(|(at, it)| it.ty() != call.operand(at).ty()).collect();
    for index in (0..count).filter(|&index| moved[index]) {
        let space = Space::from_number(arguments[index].ty().address_space()?)?;
        template = with_space(&template, &constraints, [index, count], space)?;
        // The asm wants a register as wide as before.
        let bits = layout.bits(call.operand(index as u32).ty());
        if layout.bits(arguments[index].ty()) != bits {
            arguments[index] =
                builder.before(call).ptr_to_int(arguments[index], module.int_type(bits as u32));
        }
    }
    let new = module.recall_asm(call, &template, &arguments, moved.iter().map(|moved| !moved));
    // What it says of the memory behind pointers does not cover an integer.
    if new.attribute(Place::Function, "memory").is_some_and(|memory| memory.number() != 0) {
        new.remove_attribute(Place::Function, "memory");
    }
    Some(new)
}
