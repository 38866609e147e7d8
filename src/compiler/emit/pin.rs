//! Keeps the back end from undoing the plan. It lowers arguments and infers spaces after us.

use super::{inference, initial_values, scan, signatures};
use crate::base::bytes::power_of_two_in;
use crate::compiler::{
    edit::scoped_atomics,
    lower::READS_ENTRY_PARAMS,
    target::{Space, Target},
};
use crate::llvm::{Builder, Module, Opcode, Place, Type, TypeKind, Value};

/// `spell_declared` may run LLVM's passes, so it comes before the pins that those would remove.
pub(crate) fn pin(
    module: &Module,
    target: &Target,
    level: u8,
    spell_declared: impl FnOnce() -> Result<(), String>,
) -> Result<(), String> {
    let pinner = Pinner { module, builder: module.builder() };
    let definitions = || module.functions().into_iter().filter(|it| !it.is_declaration());
    let folds_casts =
        |function: Value| level > 0 && !function.has_attribute(Place::Function, "optnone");
    pinner.repair_intrinsics()?;
    initial_values::respell(module, target);
    for function in definitions() {
        scoped_atomics::pin(module, &pinner.builder, function);
        signatures::pin(module, function);
        if function.is_kernel() {
            pinner.kernel(function, target.has_cvta_param() && folds_casts(function));
        } else if function.has_attribute(Place::Function, READS_ENTRY_PARAMS) {
            function.remove_attribute(Place::Function, READS_ENTRY_PARAMS);
            pinner.instructions(function);
        }
        pinner.short_arguments(function);
    }
    spell_declared()?;
    for function in definitions() {
        if folds_casts(function) {
            inference::guard(module, function)?;
        }
        pinner.late_slots(function, target);
        pinner.repair(function);
        if target.sm >= 100 {
            pinner.loads_of_odd_lanes(function);
        }
    }
    Ok(())
}

pub(super) struct Pinner<'a> {
    pub module: &'a Module,
    pub builder: Builder,
}

fn in_param_space(value: Value) -> bool {
    value.ty().address_space() == Some(Space::Param.number())
}

impl Pinner<'_> {
    /// The width and the asm constraint of a pointer in a space.
    pub fn register(&self, space: Space) -> (u32, char) {
        let bits = 8 * self.module.layout().pointer_bytes(space.number());
        (bits, if bits == 64 { 'l' } else { 'r' })
    }

    fn kernel(&self, kernel: Value, by_grid_constant: bool) {
        let parameters = kernel.parameters();
        let is_byval = |index: u32| kernel.has_attribute(Place::Parameter(index), "byval");
        if (0..parameters.len() as u32).any(is_byval) {
            self.instructions(kernel);
        }
        for (index, parameter) in (0..).zip(parameters) {
            let place = Place::Parameter(index);
            if !is_byval(index) {
                // From these LLVM would infer `.nc`, even across a grid wait.
                ["readonly", "readnone"]
                    .into_iter()
                    .for_each(|name| kernel.remove_attribute(place, name));
                continue;
            }
            let uses = direct_uses(parameter);
            // LLVM erases the operands of a comparison, and makes a `ptrtoint` generic.
            let is_rewritten_well = |used: &Option<Opcode>| {
                use Opcode::{AddrSpaceCast, Call, Load, Phi, Select};
                matches!(used, Some(Load | Call | Select | Phi | AddrSpaceCast))
            };
            if self.is_over_aligned(kernel, place) {
                self.address_by_name(kernel, index, parameter);
            } else if uses.iter().all(|&used| used == Some(Opcode::Load)) {
                // LLVM reads it in place, on any target.
            } else if by_grid_constant && uses.iter().all(is_rewritten_well) {
                kernel.add_text_attribute(place, "nvvm.grid_constant", "");
            } else {
                self.address_by_name(kernel, index, parameter);
            }
        }
    }

    /// A parameter's address counts from a base that is aligned to 16, and only their sum has the
    /// declared alignment. LLVM would trust the address to have it, and turn an add into an `or`.
    fn is_over_aligned(&self, kernel: Value, place: Place) -> bool {
        const BASE_ALIGNMENT: u64 = 16;
        let stated =
            ["align", "alignstack"].map(|name| Some(kernel.attribute(place, name)?.number()));
        let natural =
            kernel.attribute(place, "byval").map(|byval| self.module.layout().align(byval.ty()));
        stated.into_iter().chain([natural]).flatten().any(|align| align > BASE_ALIGNMENT)
    }

    /// Takes a parameter's address from its symbol, so that LLVM sees no use and makes no copy.
    fn address_by_name(&self, kernel: Value, index: u32, parameter: Value) {
        let (bits, register) = self.register(Space::Param);
        let template = format!("mov.b{bits} $0, {};", parameter_symbol(kernel, index));
        let address = |before: Value| {
            let ty = self.module.pointer_type(Space::Param.number());
            self.builder.before(before).memoryless_asm(
                ty,
                &template,
                &format!("={register}"),
                &[],
                false,
            )
        };
        if in_param_space(parameter) {
            return parameter.replace_uses_with(address(kernel.entry_block().first_after_phis()));
        }
        for cast in parameter.users().into_iter().filter(|&user| in_param_space(user)) {
            cast.replace_uses_with(address(cast));
            cast.erase();
        }
    }

    /// With 32-bit local pointers, LLVM 22 dies as it takes the address of a device function's
    /// by-value parameter. That address is local.
    fn short_arguments(&self, function: Value) {
        let ((bits, register), (local_bits, _)) =
            (self.register(Space::Generic), self.register(Space::Local));
        if function.is_kernel() || local_bits == bits {
            return;
        }
        for (index, parameter) in (0..).zip(function.parameters()) {
            if function.has_attribute(Place::Parameter(index), "byval") && parameter.is_used() {
                let builder = self.builder.before(function.entry_block().first_after_phis());
                let template = format!("mov.b{bits} $0, {};", parameter_symbol(function, index));
                let offset = builder.memoryless_asm(
                    self.module.int_type(bits),
                    &template,
                    &format!("={register}"),
                    &[],
                    false,
                );
                let local =
                    builder.int_to_ptr(offset, self.module.pointer_type(Space::Local.number()));
                parameter.replace_uses_with(builder.space_cast(local, parameter.ty()));
            }
        }
    }

    fn instructions(&self, function: Value) {
        for instruction in function.instructions() {
            match instruction.opcode() {
                Some(Opcode::AddrSpaceCast) if in_param_space(instruction.operand(0)) => {
                    self.convert(instruction, function.is_kernel())
                }
                Some(Opcode::Load)
                    if in_param_space(instruction.operand(0)) && !function.is_kernel() =>
                {
                    self.builder.before(instruction);
                    instruction.replace_uses_with(self.entry_load(
                        instruction.ty(),
                        instruction.operand(0),
                        0,
                        instruction.alignment(),
                    ));
                    instruction.erase();
                }
                _ => {}
            }
        }
    }

    /// LLVM would fold a plain cast into the loads after it, which is wanted only where a kernel
    /// passes the bytes on by value.
    fn convert(&self, cast: Value, in_kernel: bool) {
        let passes_by_value = |user: &Value| {
            let is_byval = |index| {
                user.operand(index) != cast || user.has_attribute(Place::Parameter(index), "byval")
            };
            user.opcode() == Some(Opcode::Call)
                && user.block() == cast.block()
                && (0..user.argument_count()).all(is_byval)
        };
        if in_kernel && cast.users().iter().all(passes_by_value) {
            return;
        }
        let ((bits, register), (param_bits, _)) =
            (self.register(Space::Generic), self.register(Space::Param));
        let builder = self.builder.before(cast);
        let mut address = cast.operand(0);
        if param_bits != bits {
            address = builder.ptr_to_int(address, self.module.int_type(bits));
        }
        cast.replace_uses_with(builder.memoryless_asm(
            cast.ty(),
            &format!("cvta.param.u{bits} $0, $1;"),
            &format!("={register},{register}"),
            &[address],
            false,
        ));
        cast.erase();
    }

    /// A plain load would print `ld.param`, which in a device function reads local memory.
    fn entry_load(&self, ty: Type, address: Value, offset: u64, align: u64) -> Value {
        let (builder, layout) = (&self.builder, self.module.layout());
        let align_at = |extra: u64| align.min(power_of_two_in((offset + extra) as i64) as u64);
        let packed_vector = ty.kind() == TypeKind::Vector
            && layout.bits(ty.member(0)) != 8 * layout.size(ty.member(0));
        if layout.size(ty) == 0 {
            return ty.zero();
        } else if ty.is_aggregate() || (ty.kind() == TypeKind::Vector && !packed_vector) {
            let member = |whole, index| {
                builder.insert(
                    whole,
                    self.entry_load(
                        ty.member(index),
                        address,
                        offset + layout.member_offset(ty, index),
                        align,
                    ),
                    index as u32,
                )
            };
            return (0..ty.member_count()).fold(ty.poison(), member);
        }
        let bytes = layout.store_size(ty);
        let whole_type = self.module.int_type(8 * bytes as u32);
        let (mut whole, mut done) = (None, 0);
        while done < bytes {
            let piece = align_at(done).min(8).min(1 << (bytes - done).ilog2());
            let (bits, register) =
                [(16, 'h'), (16, 'h'), (32, 'r'), (64, 'l')][piece.ilog2() as usize];
            let template = format!("ld.param::entry.u{} $0, [$1+{}];", 8 * piece, offset + done);
            let constraints = format!("={register},{}", self.register(Space::Param).1);
            // Not movable, since the address may be valid only on this path. ptxas still moves it.
            let loaded = builder.memoryless_asm(
                self.module.int_type(bits),
                &template,
                &constraints,
                &[address],
                true,
            );
            let loaded = builder.resize(loaded, whole_type, false);
            whole = Some(whole.map_or(loaded, |low| {
                builder.or(low, builder.shl(loaded, whole_type.constant(8 * done as i64)))
            }));
            done += piece;
        }
        let number = builder.resize(
            whole.unwrap_or(whole_type.zero()),
            self.module.int_type(layout.bits(ty) as u32),
            false,
        );
        if ty.address_space().is_some() {
            builder.int_to_ptr(number, ty)
        } else {
            builder.bit_cast(number, ty)
        }
    }
}

/// What a parameter's address reaches through nothing but offsets.
fn direct_uses(parameter: Value) -> Vec<Option<Opcode>> {
    let (mut pending, mut uses) = (parameter.users(), Vec::new());
    while let Some(user) = pending.pop() {
        match user.opcode() {
            Some(Opcode::Gep | Opcode::AddrSpaceCast) if in_param_space(user) => {
                pending.extend(user.users())
            }
            opcode => uses.push(opcode),
        }
    }
    uses
}

/// As inline asm names it.
fn parameter_symbol(function: Value, index: u32) -> String {
    if function.name().is_empty() {
        function.set_name(if function.is_kernel() {
            "__unnamed_kernel"
        } else {
            "__unnamed_function"
        });
    }
    format!("{}_param_{index}", scan::spelling(&function.name()).replace('$', "$$"))
}
