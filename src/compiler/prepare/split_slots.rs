//! Cuts stack slots into pieces that no access spans. SROA gives up at a run-time index.

use crate::compiler::{
    analysis::{Cut, Shape, cuts, overlap, power_of_two_in},
    edit::{copy, dead_addresses},
    ir::{Function, Op, ValueId},
    snapshot::Handles,
};
use crate::llvm::{Builder, Module, Value};

/// Returns whether the function changed, which outdates its snapshot.
pub(crate) fn cut_slots(
    module: &Module,
    function: &Function,
    shape: &Shape,
    handles: &Handles,
) -> bool {
    let cuts = cuts(function, shape);
    let mut taken = Vec::new();
    let mut retired = Vec::new();
    for cut in &cuts {
        // A memcpy between two slots is rebuilt for one of them only.
        let instructions = || cut.sites.iter().map(|site| shape.sites[site.0].at);
        if !instructions().any(|at| taken.contains(&at)) {
            taken
                .extend(instructions().filter(|&at| matches!(function.values[at].op, Op::Copy(_))));
            apply(module, function, shape, handles, cut, &mut retired);
        }
    }
    for (at, value) in
        function.instructions().map(|at| (at, &function.values[at])).filter(|_| !cuts.is_empty())
    {
        let names_cut_slot = |&pointer: &ValueId| {
            shape
                .origins
                .of(pointer)
                .roots
                .iter()
                .any(|root| cuts.iter().any(|cut| cut.slot == root.0))
        };
        if matches!(value.op, Op::Marker)
            && value.args.iter().any(names_cut_slot)
            && !handles.values[at].is_used()
        {
            retired.push(handles.values[at]);
        }
    }
    retired.into_iter().for_each(Value::erase);
    if !cuts.is_empty() {
        dead_addresses::erase(handles.function);
    }
    cuts.iter()
        .map(|cut| handles.values[cut.slot])
        .filter(|slot| !slot.is_used())
        .for_each(Value::erase);
    !cuts.is_empty()
}

fn apply(
    module: &Module,
    function: &Function,
    shape: &Shape,
    handles: &Handles,
    cut: &Cut,
    retired: &mut Vec<Value>,
) {
    let (builder, slot) = (module.builder(), handles.values[cut.slot]);
    let align_at = |offset: i64| slot.alignment().min(power_of_two_in(offset) as u64);
    let allocate = |bytes: &std::ops::Range<i64>| {
        builder.before(slot).alloca(
            module.int_type(8).array((bytes.end - bytes.start) as u64),
            align_at(bytes.start),
        )
    };
    let pieces: Vec<_> = cut.pieces.iter().map(|bytes| (bytes, allocate(bytes))).collect();
    for (id, span) in &cut.sites {
        let site = &shape.sites[*id];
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
        retired.push(instruction);
    }
}

/// The offsets that lead from a slot to `pointer`, added to `base`.
fn rebased(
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
