//! Splits stack slots into pieces that no access spans. SROA gives up at a run-time index.

use crate::base::bytes::{overlap, power_of_two_in};
use crate::compiler::{
    analysis::{FunctionFacts, SplitSlot, slots_to_split},
    edit::{copy, dead_addresses},
    ir::{Function, Op, ValueId},
    snapshot::Handles,
};
use crate::llvm::{Builder, Module, Value};

/// Returns whether the function changed, which outdates its snapshot.
pub(super) fn split_slots(
    module: &Module,
    function: &Function,
    facts: &FunctionFacts,
    handles: &Handles,
) -> bool {
    let splits = slots_to_split(function, facts);
    let mut taken = Vec::new();
    let mut to_erase = Vec::new();
    for split in &splits {
        // A memcpy between two slots is rebuilt for one of them only.
        let instructions = || split.sites.iter().map(|site| facts.sites[site.0].at);
        if !instructions().any(|at| taken.contains(&at)) {
            taken
                .extend(instructions().filter(|&at| matches!(function.values[at].op, Op::Copy(_))));
            apply(module, function, facts, handles, split, &mut to_erase);
        }
    }
    for (at, value) in
        function.instructions().map(|at| (at, &function.values[at])).filter(|_| !splits.is_empty())
    {
        let names_split_slot = |&pointer: &ValueId| {
            facts
                .origins
                .of(pointer)
                .roots
                .iter()
                .any(|root| splits.iter().any(|split| split.slot == root.0))
        };
        if matches!(value.op, Op::Marker)
            && value.args.iter().any(names_split_slot)
            && !handles.values[at].is_used()
        {
            to_erase.push(handles.values[at]);
        }
    }
    to_erase.into_iter().for_each(Value::erase);
    if !splits.is_empty() {
        dead_addresses::erase(handles.function);
    }
    splits
        .iter()
        .map(|split| handles.values[split.slot])
        .filter(|slot| !slot.is_used())
        .for_each(Value::erase);
    !splits.is_empty()
}

fn apply(
    module: &Module,
    function: &Function,
    facts: &FunctionFacts,
    handles: &Handles,
    split: &SplitSlot,
    to_erase: &mut Vec<Value>,
) {
    let (builder, slot) = (module.builder(), handles.values[split.slot]);
    let align_at = |offset: i64| slot.alignment().min(power_of_two_in(offset) as u64);
    let allocate = |bytes: &std::ops::Range<i64>| {
        builder.before(slot).alloca(
            module.int_type(8).array((bytes.end - bytes.start) as u64),
            align_at(bytes.start),
        )
    };
    let pieces: Vec<_> = split.pieces.iter().map(|bytes| (bytes, allocate(bytes))).collect();
    for (id, span) in &split.sites {
        let site = &facts.sites[*id];
        let instruction = handles.values[site.at];
        builder.before(instruction);
        let mut touched = pieces.iter().filter(|piece| overlap(piece.0, span));
        let (Op::Copy(transfer) | Op::Fill(transfer)) = function.values[site.at].op else {
            let Some(&(bytes, piece)) = touched.next() else { continue };
            instruction.set_operand(
                site.operand as u32,
                rebased(
                    &builder,
                    function,
                    handles,
                    site.pointer,
                    builder.offset(piece, -bytes.start),
                ),
            );
            instruction.set_alignment(site.align.min(piece.alignment()));
            continue;
        };
        let name = instruction.callee().name();
        for &(bytes, piece) in touched {
            let inside = bytes.start <= span.start && span.end <= bytes.end;
            let skipped = (bytes.start - span.start).max(0);
            let mut ends = [0, 1].map(|end| {
                (
                    instruction.operand(end as u32),
                    transfer.align[end].min(power_of_two_in(skipped) as u64),
                )
            });
            let own = rebased(
                &builder,
                function,
                handles,
                site.pointer,
                builder.offset(piece, -bytes.start),
            );
            ends[site.operand] = (own, ends[site.operand].1.min(piece.alignment()));
            ends = ends.map(|(end, align)| {
                (
                    if end.ty().address_space().is_some() {
                        builder.offset(end, skipped)
                    } else {
                        end
                    },
                    align,
                )
            });
            let length = if inside {
                instruction.operand(2)
            } else {
                instruction.operand(2).ty().constant(span.end.min(bytes.end) - span.start - skipped)
            };
            copy::call_intrinsic(module, &builder, copy::base_name(&name), ends, length, false);
        }
        to_erase.push(instruction);
    }
}

/// The offsets that lead from a slot to `pointer`, added to `base`.
pub(super) fn rebased(
    builder: &Builder,
    function: &Function,
    handles: &Handles,
    mut pointer: ValueId,
    base: Value,
) -> Value {
    let ty = handles.values[pointer].ty();
    let mut geps = Vec::new();
    while let Some(&[source]) = function.pointer_sources(pointer) {
        geps.extend(
            matches!(function.values[pointer].op, Op::Gep(_)).then_some(handles.values[pointer]),
        );
        pointer = source;
    }
    let add = |base, gep: Value| {
        builder.gep(gep.gep_source_type(), base, &gep.operands().skip(1).collect::<Vec<_>>(), 0)
    };
    builder.space_cast(geps.into_iter().rev().fold(base, add), ty)
}
