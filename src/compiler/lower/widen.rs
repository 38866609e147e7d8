//! Spells out the copies and fills that are left once the plan is applied, in the widest words.
//!
//! It comes after the slots are promoted: a memcpy can be cut at any byte, and a wide word cannot.

use crate::base::bytes::WIDEST_ACCESS;
use crate::compiler::{
    edit::{
        copy::{self, Copier, End, SPELLED_OUT_BY_LLVM},
        known_bits::{self, InSlots},
    },
    target::Space,
};
use crate::llvm::{Layout, Module, Opcode, Type, TypeKind, Value};
use rustc_hash::FxHashSet;

/// LLVM moves an aggregate of fewer bytes than this without a loop.
const SHORT_AGGREGATE: u64 = 128;

/// One memcpy, memmove or memset.
struct Transfer {
    /// What reads, then what writes. Of an intrinsic, the call twice.
    instructions: [Value; 2],
    ends: [End; 2],
    length: Value,
    may_overlap: bool,
}

pub(super) fn widen_transfers(module: &Module, function: Value, words_unrolled: u64) {
    let (builder, layout) = (module.builder(), module.layout());
    let instructions = function.instructions();
    let transfers =
        instructions.iter().filter_map(|&it| intrinsic(it).or_else(|| pair(module, it)));
    let mut copied_slots = FxHashSet::default();
    for Transfer { instructions: [reader, writer], ends, length, may_overlap } in
        transfers.collect::<Vec<_>>()
    {
        let known = ends.map(|end| InSlots::of(layout, end.0));
        let ends = [0, 1].map(|end| {
            (ends[end].0, known[end].as_ref().map_or(1, InSlots::alignment).max(ends[end].1))
        });
        if reader != writer && is_best_by_fields(layout, reader, ends) {
            continue;
        }
        let held = if reader == writer { SPELLED_OUT_BY_LLVM } else { SHORT_AGGREGATE - 1 };
        let finish = |access: Value, is_load: bool| {
            let (original, marks): (_, &[_]) = match is_load {
                true => (reader, &["alias.scope", "noalias", "ptxsat.rules", "invariant.load"]),
                false => (writer, &["alias.scope", "noalias", "ptxsat.rules"]),
            };
            for kind in marks.iter().map(|name| module.metadata_kind(name)) {
                access.set_metadata(kind, original.metadata(kind));
            }
        };
        let copier = Copier {
            module,
            builder: &builder,
            insert_before: writer,
            words_unrolled,
            finish: &finish,
        };
        let unit = known_bits::factor(length);
        match length.as_int().map(u64::try_from) {
            _ if may_overlap && !are_apart(ends) => match in_one_space(module, writer, ends) {
                Some(ends) => copier.shift(ends, length, unit, held),
                None => continue,
            },
            Some(Ok(bytes)) if known.iter().any(Option::is_some) => {
                copier.copy_on_stack(ends, bytes)
            }
            Some(Ok(bytes)) => copier.copy(ends, bytes),
            _ => copier.copy_run(ends, length, unit),
        }
        copied_slots.extend(known[1].iter().flat_map(|known| known.slots.clone()));
        writer.erase();
        if reader != writer {
            reader.erase();
        }
    }
    if !copied_slots.is_empty() {
        freeze_stores(module, function, &copied_slots);
    }
}

fn intrinsic(call: Value) -> Option<Transfer> {
    if call.opcode() != Some(Opcode::Call) || call.argument_count() != 4 {
        return None;
    }
    let name = call.callee().name();
    let kind = copy::base_name(&name).strip_prefix("llvm.mem")?.trim_end_matches(".inline");
    let is_plain = ["cpy", "move", "set"].contains(&kind) && !name.contains(".pattern");
    (is_plain && call.operand(3).is_zero()).then(|| Transfer {
        instructions: [call; 2],
        ends: copy::ends_of(call),
        length: call.operand(2),
        may_overlap: kind == "move",
    })
}

/// A load of an aggregate that is stored at once, which LLVM would move field by field.
fn pair(module: &Module, load: Value) -> Option<Transfer> {
    if !load.is_plain(Opcode::Load) || !load.ty().is_aggregate() {
        return None;
    }
    let store =
        load.next().filter(|&next| next.is_plain(Opcode::Store) && load.users() == [next])?;
    Some(Transfer {
        instructions: [load, store],
        ends: [(store.operand(1), store.alignment()), (load.operand(0), load.alignment())],
        length: module.int_type(64).constant(module.layout().store_size(load.ty()) as i64),
        may_overlap: true,
    })
}

/// Whether LLVM moves the aggregate of `load` in no more accesses than words would take, or knows
/// its value.
fn is_best_by_fields(layout: Layout, load: Value, [to, from]: [End; 2]) -> bool {
    fn accesses(layout: Layout, ty: Type, align: u64) -> u64 {
        let of_member = |index| accesses(layout, ty.member(index), align);
        match ty.kind() {
            TypeKind::Struct => (0..ty.member_count()).map(of_member).sum(),
            TypeKind::Array => ty.member_count().saturating_mul(of_member(0)),
            _ => layout.store_size(ty).div_ceil(align.min(layout.align(ty))),
        }
    }
    let (ty, bytes) = (load.ty(), layout.store_size(load.ty()));
    let by_fields = |access_align| accesses(layout, ty, access_align);
    let by_words = |end: End| bytes.div_ceil(end.1.min(WIDEST_ACCESS));
    let stated = load.next().map_or(1, Value::alignment);
    bytes < SHORT_AGGREGATE
        && (by_fields(load.alignment()) + by_fields(stated) <= by_words(from) + by_words(to)
            || (from.0.is_variable() && from.0.is_constant_variable()))
}

fn space(end: End) -> Option<Space> {
    end.0.ty().address_space().and_then(Space::from_number)
}

/// Whether nothing writes the source, or the ends lie in two named spaces. Cluster space has no
/// `Space`, and it holds shared memory.
pub(super) fn are_apart(ends: [End; 2]) -> bool {
    let [to, from] = ends.map(|end| space(end).filter(|&space| space != Space::Generic));
    matches!(from, Some(Space::Param | Space::Const))
        || to.zip(from).is_some_and(|(to, from)| to != from)
}

/// Ends whose order can be told by comparing them. In a window of 32 bits that order may wrap round,
/// but not between two addresses that are accessed.
fn in_one_space(module: &Module, insert_before: Value, ends: [End; 2]) -> Option<[End; 2]> {
    if space(ends[0])? == space(ends[1])? {
        return Some(ends);
    }
    let (builder, generic) = (module.builder(), module.pointer_type(Space::Generic.number()));
    Some(ends.map(|(end, align)| (builder.before(insert_before).space_cast(end, generic), align)))
}

/// The back end may yet promote a slot, and a word that spans two fields is poison if either is.
fn freeze_stores(module: &Module, function: Value, slots: &FxHashSet<Value>) {
    let builder = module.builder();
    for store in function.instructions() {
        if store.opcode() == Some(Opcode::Store)
            && let value = store.operand(0)
            && value.is_instruction()
            && !matches!(value.opcode(), Some(Opcode::Load | Opcode::Freeze))
            && InSlots::of(module.layout(), store.operand(1))
                .is_some_and(|known| known.slots.iter().any(|slot| slots.contains(slot)))
        {
            store.set_operand(0, builder.before(store).freeze(value));
        }
    }
}
