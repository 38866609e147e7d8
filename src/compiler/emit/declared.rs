//! Turns the accesses that a plan labelled with a declared instruction into inline asm.

use super::{inference, pin::Pinner};
use crate::base::bytes::{WIDEST_ACCESS, power_of_two_in};
use crate::compiler::{
    edit::masks::take_lanes_apart,
    target::{Space, Target},
    terms::{Declared, Role},
};
use crate::llvm::{Builder, Machine, Module, Opcode, Place, Type, TypeKind, Value};
use rustc_hash::FxHashSet;

/// What the back end runs in order to merge neighbouring accesses. It cannot merge asm.
const MERGE: &str = "separate-const-offset-from-gep,slsr,early-cse,nary-reassociate,early-cse,load-store-vectorizer";
/// Values of LLVM's `memory` attribute.
const READS_ARGUMENTS: u64 = 1;
const WRITES_ARGUMENTS: u64 = 2;

pub(crate) fn spell_declared(
    module: &Module,
    machine: &Machine,
    target: &Target,
    level: u8,
    instructions: &[Declared],
) -> Result<(), String> {
    if instructions.is_empty() {
        return Ok(());
    }
    let labelled = |access: Value| {
        let (role, address) = match access.opcode() {
            Some(Opcode::Load) if access.is_plain(Opcode::Load) => (Role::Read, 0),
            Some(Opcode::Store) if access.is_plain(Opcode::Store) => (Role::Write, 1),
            Some(Opcode::Call) if is_read_over_gaps(access) => (Role::Read, 0),
            _ => return None,
        };
        // The pieces of a memcpy have the labels of both its ends.
        let space = access.operand(address).ty().address_space();
        let fits = |it: &&Declared| (it.role, Some(it.space.number())) == (role, space);
        let found = instructions.iter().filter(fits).find(|it| module.has_label(access, &it.name));
        Some((access, *found?))
    };
    // In inline asm LLVM would name an unprotected variable by an alias, which PTX does not have.
    module.variables().into_iter().for_each(Value::protect);
    let mut merged = FxHashSet::default();
    for function in module.functions() {
        let find = || Vec::from_iter(function.instructions().into_iter().filter_map(labelled));
        if level > 0 && !function.has_attribute(Place::Function, "optnone") && !find().is_empty() {
            inference::promote_slots(module, function)?;
            Pinner { module, builder: module.builder() }.repair_for_merging(function);
            module.run_passes(MERGE, Some(function), Some(machine))?;
            merged.insert(function);
        }
        for (access, instruction) in find() {
            let has_long_vectors =
                instruction.space == Space::Global && target.has_32_byte_accesses();
            let widest = if has_long_vectors { 2 * WIDEST_ACCESS } else { WIDEST_ACCESS };
            let is_masked = access.opcode() == Some(Opcode::Call);
            let align = if is_masked { access.stated_alignment(0) } else { access.alignment() };
            let builder = module.builder();
            Speller { module, builder, instruction, access, align, widest }.replace();
        }
    }
    // The back end expects no mask so early, and would copy an argument that is read under one.
    take_lanes_apart(module, |function| merged.contains(function))
}

/// What LLVM makes of neighbouring loads with holes between them. It too would read the holes.
fn is_read_over_gaps(call: Value) -> bool {
    call.callee().name().starts_with("llvm.masked.load.")
        && call.operand(1).is_constant()
        && call.operand(2).is_undefined()
}

struct Speller<'a> {
    module: &'a Module,
    builder: Builder,
    instruction: Declared,
    access: Value,
    align: u64,
    /// Of a plain access, in bytes.
    widest: u64,
}

/// One instruction of those that move a value.
struct Piece {
    offset: u64,
    /// In bytes, as the value's words are.
    word: u64,
    words: u64,
    /// A short word is loaded into a whole register, with its sign.
    signed: bool,
}

impl Speller<'_> {
    fn replace(&self) {
        let (access, reads) = (self.access, self.instruction.role == Role::Read);
        let ty = if reads { access.ty() } else { access.operand(0).ty() };
        if !self.fits(ty, 0) {
            return;
        }
        self.builder.before(access);
        if reads && self.is_only_sign_extended() {
            let loaded = self.asm(&Piece { signed: true, ..self.pieces(ty, 0).remove(0) }, &[]);
            for extension in access.users() {
                extension.replace_uses_with(self.builder.resize(loaded, extension.ty(), true));
                extension.erase();
            }
        } else if reads {
            access.replace_uses_with(self.load(ty, 0));
        } else {
            // One lane that is poison must not spoil the others in its word.
            self.store(self.builder.freeze(access.operand(0)), 0);
        }
        access.erase();
    }

    fn is_only_sign_extended(&self) -> bool {
        matches!(self.access.ty().kind(), TypeKind::Int(8 | 16))
            && self.pieces(self.access.ty(), 0).len() == 1
            && self.access.each_user().all(|user| user.opcode() == Some(Opcode::SExt))
    }

    /// The type and the offset of each member of an aggregate.
    fn members(&self, ty: Type, offset: u64) -> impl Iterator<Item = (u32, Type, u64)> {
        let layout = self.module.layout();
        let count = if layout.size(ty) == 0 { 0 } else { ty.member_count() };
        (0..count).map(move |index| {
            (index as u32, ty.member(index), offset + layout.member_offset(ty, index))
        })
    }

    /// Whether the instruction moves the value in as few accesses as a plain one does.
    fn fits(&self, ty: Type, offset: u64) -> bool {
        if ty.is_aggregate() {
            return self.members(ty, offset).all(|(_, ty, offset)| self.fits(ty, offset));
        }
        let is_narrow = |piece: &Piece| piece.word * piece.words <= self.instruction.widest;
        !self.is_irregular(ty) && self.pieces(ty, offset).iter().all(is_narrow)
    }

    /// Whether LLVM would not turn the value into the words that it has in memory, or would crash.
    fn is_irregular(&self, ty: Type) -> bool {
        let layout = self.module.layout();
        let (lane, bytes) = (layout.bits(ty.scalar()), layout.store_size(ty));
        (ty != ty.scalar() && !(lane >= 8 && lane.is_power_of_two()))
            || (ty.scalar().kind() == TypeKind::Float && lane > 64)
            || (self.instruction.role == Role::Write && bytes > 4 && bytes % 4 != 0)
    }

    /// The widest that alignment allows. Like LLVM's, a load may run past the end of a vector.
    fn pieces(&self, ty: Type, start: u64) -> Vec<Piece> {
        let layout = self.module.layout();
        let end = start + layout.store_size(ty);
        let (mut pieces, mut offset) = (Vec::new(), start);
        while offset < end {
            let aligned = self.align.min(power_of_two_in(offset as i64) as u64).min(self.widest);
            let left = end - offset;
            let overruns = self.instruction.role == Role::Read && ty != ty.scalar();
            let bytes =
                aligned.min(if overruns { left.next_power_of_two() } else { 1 << left.ilog2() });
            let word = bytes.min(if layout.bits(ty.scalar()) >= 64 { 8 } else { 4 });
            pieces.push(Piece { offset, word, words: bytes / word, signed: false });
            offset += bytes;
        }
        pieces
    }

    fn integer(&self, bytes: u64) -> Type {
        self.module.int_type(8 * bytes as u32)
    }

    /// The type that `ty` can be cast to bit for bit, with integers for pointers.
    fn without_pointers(&self, ty: Type) -> Type {
        let lane = self.module.int_type(self.module.layout().bits(ty.scalar()) as u32);
        if ty == ty.scalar() { lane } else { lane.vector(ty.member_count() as u32) }
    }

    /// A value is taken apart as a vector of its smallest words, which LLVM keeps in registers.
    fn as_units(&self, ty: Type, pieces: &[Piece]) -> (u64, Type) {
        let size = self.module.layout().store_size(ty);
        let most = power_of_two_in(size as i64) as u64;
        let unit = pieces.iter().map(|piece| piece.word.min(most)).min().unwrap_or(1);
        (unit, self.integer(unit).vector((size / unit) as u32))
    }

    fn load(&self, ty: Type, start: u64) -> Value {
        let (builder, layout) = (&self.builder, self.module.layout());
        if ty.is_aggregate() {
            return self.members(ty, start).fold(ty.poison(), |whole, (index, ty, offset)| {
                builder.insert(whole, self.load(ty, offset), index)
            });
        }
        let pieces = self.pieces(ty, start);
        let (unit, all_units) = self.as_units(ty, &pieces);
        let mut units = Vec::new();
        for piece in &pieces {
            let loaded = self.asm(piece, &[]);
            for index in 0..piece.words as u32 {
                let word = if piece.words > 1 { builder.extract(loaded, index) } else { loaded };
                let count = (piece.word / unit) as u32;
                let word = builder.resize(word, self.integer(piece.word), false);
                let parts = builder.bit_cast(word, self.integer(unit).vector(count));
                units.extend((0..count).map(|part| builder.extract(parts, part)));
            }
        }
        units.truncate(all_units.member_count() as usize);
        let insert = |whole, (index, unit)| builder.insert(whole, unit, index);
        let mut whole = (0..).zip(units).fold(all_units.poison(), insert);
        if layout.bits(ty) != layout.bits(all_units) {
            whole = builder.bit_cast(whole, self.integer(layout.store_size(ty)));
            whole = builder.resize(whole, self.module.int_type(layout.bits(ty) as u32), false);
        }
        match ty.scalar().address_space() {
            Some(_) => builder.int_to_ptr(builder.bit_cast(whole, self.without_pointers(ty)), ty),
            None => builder.bit_cast(whole, ty),
        }
    }

    fn store(&self, mut value: Value, start: u64) {
        let (builder, layout, ty) = (&self.builder, self.module.layout(), value.ty());
        if ty.is_aggregate() {
            return (self.members(ty, start))
                .for_each(|(index, _, offset)| self.store(builder.extract(value, index), offset));
        }
        let pieces = self.pieces(ty, start);
        let (unit, all_units) = self.as_units(ty, &pieces);
        if ty.scalar().address_space().is_some() {
            value = builder.ptr_to_int(value, self.without_pointers(ty));
        } else if layout.bits(ty) != layout.bits(all_units) {
            value = builder.bit_cast(value, self.module.int_type(layout.bits(ty) as u32));
            value = builder.resize(value, self.integer(layout.store_size(ty)), false);
        }
        let units = builder.bit_cast(value, all_units);
        for piece in &pieces {
            let count = (piece.word / unit) as u32;
            let word = |index: u64| {
                let first = ((piece.offset - start + index * piece.word) / unit) as u32;
                let parts = (0..count)
                    .fold(self.integer(unit).vector(count).poison(), |all, part| {
                        builder.insert(all, builder.extract(units, first + part), part)
                    });
                let word = builder.bit_cast(parts, self.integer(piece.word));
                builder.resize(word, self.register(piece).0, false)
            };
            self.asm(piece, &Vec::from_iter((0..piece.words).map(word)));
        }
    }

    /// The type and the constraint of the register that holds a word. None has a single byte.
    fn register(&self, piece: &Piece) -> (Type, char) {
        let bytes = piece.word.max(if piece.signed { 4 } else { 2 });
        (self.integer(bytes), ['h', 'r', 'l'][bytes.ilog2() as usize - 1])
    }

    /// `stored` is empty for a load. LLVM prints the address in its brackets, with any fixed offset.
    fn asm(&self, piece: &Piece, stored: &[Value]) -> Value {
        let (reads, count) = (stored.is_empty(), piece.words as usize);
        let (word_type, class) = self.register(piece);
        let first = usize::from(!reads);
        let mut data = Vec::from_iter((first..first + count).map(|it| format!("${it}"))).join(", ");
        let mut opcode = self.instruction.opcode.clone();
        if count > 1 {
            (data, opcode) = (format!("{{{data}}}"), format!("{opcode}.v{count}"));
        }
        let opcode = format!("{opcode}.{}{}", if piece.signed { 's' } else { 'b' }, 8 * piece.word);
        let (result, template, constraints) = match reads {
            true => (
                if count > 1 {
                    self.module.struct_type(&vec![word_type; count])
                } else {
                    word_type
                },
                format!("{opcode} {data}, ${count};"),
                format!("={class},").repeat(count) + "*m",
            ),
            false => (
                self.module.void_type(),
                format!("{opcode} $0, {data};"),
                "=*m".to_owned() + &format!(",{class}").repeat(count),
            ),
        };
        let address = self.builder.offset(self.access.operand(first as u32), piece.offset as i64);
        let arguments = [&[address], stored].concat();
        let call = self.builder.asm(result, &template, &constraints, &arguments, false);
        let moved = self.integer(piece.word * piece.words);
        call.add_type_attribute(Place::Parameter(0), "elementtype", moved);
        let memory = if reads { READS_ARGUMENTS } else { WRITES_ARGUMENTS };
        call.add_number_attribute(Place::Function, "memory", memory);
        // Moved past a branch, it could be run by lanes that disagree on the address.
        let stays = self.instruction.needs.uniform.then_some("convergent");
        for name in ["nounwind", "willreturn"].into_iter().chain(stays) {
            call.add_number_attribute(Place::Function, name, 0);
        }
        call
    }
}
