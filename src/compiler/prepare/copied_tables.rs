//! Turns the reads of a slot that copies constant memory to that memory, and those of a slot of
//! numbers to a new constant.

use super::split_slots::rebased;
use crate::compiler::{
    analysis::{CopiedTable, FunctionFacts, TableSource},
    edit::{copy, dead_addresses},
    ir::{Function, Op},
    snapshot::Handles,
    target::Space,
};
use crate::llvm::{Module, TypeKind, Value};

pub(super) fn read_sources(
    module: &Module,
    function: &Function,
    facts: &FunctionFacts,
    handles: &Handles,
    tables: &[CopiedTable],
) {
    let builder = module.builder();
    for table in tables {
        let (source, offset) = match &table.source {
            &TableSource::At(source, offset) => (handles.values[source], offset),
            TableSource::Numbers { slot, size, numbers } => {
                let numbers =
                    numbers.iter().map(|(&at, &number)| (at as u64, handles.values[number]));
                let claimed = table.reads.iter().map(|&(_, align)| align);
                let align = claimed.fold(handles.values[*slot].alignment(), u64::max);
                (constant_table(module, numbers, *size as u64, align), 0)
            }
        };
        for &(id, align) in &table.reads {
            let site = &facts.sites[id];
            let read = handles.values[site.at];
            let start = builder.before(read).offset(source, offset);
            let address = rebased(&builder, function, handles, site.pointer, start);
            if let Op::Copy(transfer) = function.values[site.at].op {
                let (name, ends) =
                    (read.callee().name(), [copy::ends_of(read)[0], (address, align)]);
                let name = copy::base_name(&name);
                copy::call_intrinsic(
                    module,
                    &builder,
                    name,
                    ends,
                    read.operand(2),
                    transfer.volatile,
                );
                read.erase();
            } else {
                read.set_operand(0, address);
                read.set_alignment(align);
            }
        }
        table.fills.iter().for_each(|&fill| handles.values[fill].erase());
    }
    dead_addresses::erase(handles.function);
}

/// Whether a value is a constant that is no address, and fills the bytes that it takes.
pub(super) fn is_number(module: &Module, value: Value) -> bool {
    let (layout, ty) = (module.layout(), value.ty());
    matches!(ty.kind(), TypeKind::Int(_) | TypeKind::Float)
        && layout.bits(ty) <= 64
        && value.is_constant()
        && value.opcode().is_none()
        && !value.is_undefined()
        && layout.bits(ty) == 8 * layout.size(ty)
}

/// The numbers are in the order of their offsets. Constant space may be full, so it is global.
fn constant_table(
    module: &Module,
    numbers: impl Iterator<Item = (u64, Value)>,
    size: u64,
    align: u64,
) -> Value {
    let zeros = |bytes: u64| (bytes > 0).then(|| module.int_type(8).array(bytes).zero());
    let (mut members, mut end) = (Vec::new(), 0);
    for (offset, number) in numbers {
        members.extend(zeros(offset - end).into_iter().chain([number]));
        end = offset + module.layout().size(number.ty());
    }
    members.extend(zeros(size - end));
    let value = module.packed_constant(&members);
    module.add_constant("__ptxsat_table", value, Space::Global.number(), align)
}
