//! Turns the reads of a slot that copies constant memory to that memory.

use super::split_slots::rebased;
use crate::compiler::{
    analysis::{CopiedTable, FunctionFacts},
    edit::{copy, dead_addresses},
    ir::{Function, Op},
    snapshot::Handles,
};
use crate::llvm::Module;

pub(super) fn read_sources(
    module: &Module,
    function: &Function,
    facts: &FunctionFacts,
    handles: &Handles,
    tables: &[CopiedTable],
) {
    let builder = module.builder();
    for table in tables {
        for &(id, align) in &table.reads {
            let site = &facts.sites[id];
            let read = handles.values[site.at];
            let start = builder.before(read).offset(handles.values[table.source.0], table.source.1);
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
