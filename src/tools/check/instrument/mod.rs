//! Rewrites a kernel so that it runs on this machine, and asks before it touches memory.

mod assembly;
mod calls;
mod constants;
mod leeway;
mod mnemonics;
mod values;

use super::{
    address::AddressMap,
    ptx::{self, Computation},
    signature::{Parameter, Passing},
    site::{Access, Action, Problem, Site},
    symbols::Symbols,
};
use crate::llvm::{
    Builder, Layout, Module, Opcode, Ordering, Place, Predicate, Type, TypeKind, Value,
    host::request_address,
};
use constants::{Constants, gep_terms, space_of};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) struct Instrumented {
    /// The entry, then the functions whose address is taken.
    pub exports: Vec<Value>,
    pub callable: Vec<u64>,
    pub sites: Vec<Site>,
    pub computations: Vec<Computation>,
    pub fragments: Vec<ptx::Code>,
    pub symbols: Symbols,
    pub function_names: Vec<String>,
}

pub(super) struct Instrumenter<'a> {
    module: &'a Module,
    layout: Layout,
    host_layout: Layout,
    builder: Builder,
    constants: Constants<'a>,
    word: Type,
    pointer: Type,
    sites: Vec<Site>,
    computations: Vec<Computation>,
    fragments: Vec<ptx::Code>,
    map: AddressMap,
    /// The definitions that the kernel reaches, itself first.
    reached: Vec<Value>,
    /// The function and the instruction being rewritten.
    position: (usize, Option<usize>),
    /// This function's stand-ins for `undef`.
    junk: FxHashMap<Type, Value>,
    leeway: Option<Value>,
    has_atomics: bool,
}

impl<'a> Instrumenter<'a> {
    pub fn new(module: &'a Module, host_layout: Layout, map: AddressMap) -> Self {
        Self {
            module,
            layout: module.layout(),
            host_layout,
            builder: module.builder(),
            constants: Constants::new(module, map),
            word: module.int_type(64),
            pointer: module.pointer_type(0),
            sites: Vec::new(),
            reached: Vec::new(),
            position: (0, None),
            junk: FxHashMap::default(),
            leeway: None,
            computations: Vec::new(),
            fragments: Vec::new(),
            map,
            has_atomics: false,
        }
    }

    /// Leaves only what the kernel reaches in the module.
    pub fn run(mut self, kernel: Value, parameters: &[Parameter]) -> Result<Instrumented, String> {
        self.reached.push(kernel);
        let mut callable = Vec::new();
        let mut next = 0;
        while let Some(&function) = self.reached.get(next) {
            self.position = (next, None);
            self.function(function)?;
            next += 1;
            callable = self.constants.functions.clone();
            callable.retain(|(function, _)| !function.is_declaration());
            callable.iter().for_each(|&(function, _)| self.reach(function));
        }
        let function_names = self.reached.iter().map(|function| function.name()).collect();
        let reached: FxHashSet<_> = self.reached.iter().copied().collect();
        self.module.variables().into_iter().for_each(Value::discard_global);
        for function in self.module.functions() {
            if reached.contains(&function) {
                function.make_plain();
                function.make_internal();
                function.add_number_attribute(Place::Function, "nounwind", 0);
                // The back end calls library functions by name, and must not find these.
                function.set_name("");
            } else if !function.is_declaration() {
                function.discard_global();
            }
        }
        let entry = self.entry(kernel, parameters)?;
        if self.has_atomics {
            // Threads take turns, so plain operations are atomic.
            self.module.run_passes("function(lower-atomic)", None, None)?;
        }
        Ok(Instrumented {
            exports: [entry].into_iter().chain(callable.iter().map(|taken| taken.0)).collect(),
            callable: callable.iter().map(|taken| taken.1).collect(),
            sites: self.sites,
            computations: self.computations,
            fragments: self.fragments,
            symbols: self.constants.symbols,
            function_names,
        })
    }

    fn reach(&mut self, function: Value) {
        if !self.reached.contains(&function) {
            self.reached.push(function);
        }
    }

    /// A function that fetches the arguments and calls the kernel.
    fn entry(&mut self, kernel: Value, parameters: &[Parameter]) -> Result<Value, String> {
        self.position = (0, None);
        let entry = self.module.add_function("", self.module.void_type().function(&[]));
        entry.add_number_attribute(Place::Function, "nounwind", 0);
        self.builder.at_end(entry.append_block());
        let mut arguments = Vec::new();
        for (index, value) in kernel.parameters().into_iter().enumerate() {
            arguments.push(if parameters[index].passing == Passing::Value {
                // LLVM gives each lane of a mask a byte in a parameter, and a bit in memory.
                if holds_mask(value.ty()) {
                    return Err("it has a parameter with a vector of i1".into());
                }
                let bytes = self.ask(Action::Argument(index), &[], self.pointer);
                self.load(value.ty(), bytes)?
            } else {
                self.ask(Action::Argument(index), &[], value.ty())
            });
        }
        self.builder.call(kernel, &arguments);
        self.builder.return_void();
        Ok(entry)
    }

    /// Emits a request. The operands are pointers or integers.
    fn ask(&mut self, action: Action, operands: &[Value], result: Type) -> Value {
        let mut arguments = vec![self.word.constant(self.sites.len() as i64)];
        arguments.extend(operands.iter().map(|&operand| match operand.ty().kind() {
            TypeKind::Int(_) => self.builder.resize(operand, self.word, false),
            _ => operand,
        }));
        self.sites.push(Site { action, function: self.position.0, instruction: self.position.1 });
        let callee = self.word.constant(request_address() as i64);
        self.builder.call_address(result, self.builder.int_to_ptr(callee, self.pointer), &arguments)
    }

    fn tell(&mut self, action: Action, operands: &[Value]) {
        self.ask(action, operands, self.module.void_type());
    }

    fn stop(&mut self, problem: Problem) {
        self.tell(Action::Require(problem), &[self.word.zero()]);
    }

    fn function(&mut self, function: Value) -> Result<(), String> {
        let instructions = function.instructions();
        let blocks = function.blocks();
        let order: FxHashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        self.junk.clear();
        self.leeway = None;
        self.builder.before(instructions[0]);
        if self.position.0 != 0 {
            self.prologue(function)?;
        }
        for (index, instruction) in instructions.into_iter().enumerate() {
            self.position.1 = Some(index);
            self.fold_operands(instruction)?;
            self.builder.before(instruction);
            let block = instruction.block();
            // Every cycle has an edge that goes back in the order of the blocks.
            if instruction == block.terminator()
                && block.successors().any(|next| order[&next] <= order[&block])
            {
                self.tell(Action::Tick, &[]);
            }
            self.instruction(instruction)?;
        }
        Ok(())
    }

    fn prologue(&mut self, function: Value) -> Result<(), String> {
        self.tell(Action::Enter, &[]);
        for (index, parameter) in function.parameters().into_iter().enumerate() {
            let place = Place::Parameter(index as u32);
            let align = function.attribute(place, "align").map(|found| found.number());
            if let Some(ty) = function.attribute(place, "byval").map(|found| found.ty()) {
                let source = self.access(parameter, align.unwrap_or(1), false)?;
                let action = Action::CopyArgument(source, self.layout.size(ty));
                let align =
                    self.word.constant(align.unwrap_or(1).max(self.layout.align(ty)) as i64);
                let copy = self.ask(action, &[parameter, align], parameter.ty());
                parameter.replace_uses_with(copy);
                copy.set_operand(1, parameter);
            } else if let Some(align) =
                align.filter(|_| parameter.ty().address_space().is_some() && parameter.is_used())
            {
                // The optimiser passes poison for one that is not used.
                self.tell(Action::Aligned(align), &[parameter]);
            }
        }
        Ok(())
    }

    fn fold_operands(&mut self, instruction: Value) -> Result<(), String> {
        let is_call = instruction.opcode() == Some(Opcode::Call);
        let count = instruction.operand_count();
        for index in 0..count {
            let operand = instruction.operand(index);
            let is_callee = is_call && index + 1 == count && operand.is_function();
            if operand.is_constant() && !is_callee {
                let folded = self.constants.fold(operand)?;
                instruction.set_operand(index, self.with_junk(folded, instruction));
            }
        }
        Ok(())
    }

    fn instruction(&mut self, instruction: Value) -> Result<(), String> {
        let ty = instruction.ty();
        let replacement = match instruction.opcode().unwrap_or(Opcode::Other) {
            Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg => {
                return self.memory_instruction(instruction);
            }
            Opcode::Call => return self.call(instruction),
            Opcode::Alloca => {
                let size = self.layout.size(instruction.allocated_type());
                let (align, space) = (instruction.alignment(), space_of(instruction)?);
                self.ask(Action::Allocate { size, align, space }, &[instruction.operand(0)], ty)
            }
            Opcode::AddrSpaceCast => self.on_each_lane(instruction, |this, operands, ty| {
                let (from, to) = (space_of(operands[0])?, space_of(ty.zero())?);
                Ok(this.ask(Action::Cast { from, to }, &operands[..1], ty))
            })?,
            // As bytes, since this machine may lay types out differently.
            Opcode::Gep => {
                let moved = self.on_each_lane(instruction, |this, operands, _| {
                    space_of(operands[0])?;
                    let (fixed, scaled) =
                        gep_terms(this.layout, instruction.gep_source_type(), &operands[1..]);
                    let add = |base, (index, scale)| {
                        this.builder.gep(this.module.int_type(8).array(scale), base, &[index], 0)
                    };
                    Ok(scaled.into_iter().fold(this.builder.offset(operands[0], fixed as i64), add))
                })?;
                self.settle_bounds(instruction, moved)
            }
            Opcode::Fence => self.ask(Action::Fence, &[], ty),
            opcode @ (Opcode::FloatToSigned | Opcode::FloatToUnsigned) => {
                self.float_to_integer(instruction, opcode == Opcode::FloatToSigned)
            }
            // LLVM's `frem` for the GPU is less exact than this machine's.
            Opcode::Invoke | Opcode::VaArg | Opcode::FRem => {
                return Err(format!("it has `{instruction}`"));
            }
            other => {
                self.guard(instruction, other);
                return Ok(());
            }
        };
        replace(instruction, replacement);
        Ok(())
    }

    /// Builds a scalar result, or each lane of a vector, from the operands and the type of one.
    fn on_each_lane(
        &mut self,
        instruction: Value,
        build: impl Fn(&mut Self, &[Value], Type) -> Result<Value, String>,
    ) -> Result<Value, String> {
        let (ty, operands) = (instruction.ty(), Vec::from_iter(instruction.operands()));
        if ty.kind() != TypeKind::Vector {
            return build(self, &operands, ty);
        }
        (0..ty.member_count() as u32).try_fold(ty.poison(), |whole, lane| {
            let of_lane = |&operand: &Value| match operand.ty().kind() {
                TypeKind::Vector => self.builder.extract(operand, lane),
                _ => operand,
            };
            let operands = Vec::from_iter(operands.iter().map(of_lane));
            let result = build(self, &operands, ty.member(0))?;
            Ok(self.builder.insert(whole, result, lane))
        })
    }

    /// Handles the instructions that stay as they are.
    fn guard(&mut self, instruction: Value, opcode: Opcode) {
        match opcode {
            Opcode::Ret if self.position.0 != 0 => self.tell(Action::Leave, &[]),
            Opcode::Unreachable => self.stop(Problem::Trap),
            Opcode::UDiv | Opcode::URem => self.guard_division(instruction, false),
            Opcode::SDiv | Opcode::SRem => self.guard_division(instruction, true),
            Opcode::Other => self.settle_float(instruction),
            _ => _ = instruction.take_fast_math(),
        }
        self.settle_integer(instruction, opcode);
    }

    fn guard_division(&mut self, division: Value, signed: bool) {
        let (left, right) = (division.operand(0), division.operand(1));
        if right.as_int().is_some_and(|divisor| divisor > 0) {
            return;
        }
        for lane in 0..division.ty().member_count().max(1) as u32 {
            let build = &self.builder;
            let [left, right] = [left, right].map(|value| match value.ty().kind() {
                TypeKind::Vector => build.extract(value, lane),
                _ => value,
            });
            let ty = left.ty();
            let differs = |value, other| build.compare(Predicate::LLVMIntNE, value, other);
            let mut defined = differs(right, ty.zero());
            if signed {
                let least = build.shl(ty.constant(1), ty.constant(self.layout.bits(ty) as i64 - 1));
                let fits = build.or(differs(left, least), differs(right, ty.constant(-1)));
                defined = build.and(defined, fits);
            }
            self.tell(Action::Require(Problem::Division), &[defined]);
        }
    }

    fn access(&self, pointer: Value, align: u64, writes: bool) -> Result<Access, String> {
        Ok(Access {
            in_kernel: self.position.0 == 0,
            ..Access::plain(space_of(pointer)?, align, writes)
        })
    }

    fn has_metadata(&self, instruction: Value, name: &str) -> bool {
        instruction.metadata(self.module.metadata_kind(name)).is_some()
    }

    fn memory_instruction(&mut self, instruction: Value) -> Result<(), String> {
        let opcode = instruction.opcode();
        let (is_load, is_store) = (opcode == Some(Opcode::Load), opcode == Some(Opcode::Store));
        let pointer = instruction.operand(is_store.into());
        let ty = if is_load { instruction } else { instruction.operand((!is_store).into()) }.ty();
        // LLVM at times claims more for a shared variable than it has, which no access can use.
        let align =
            instruction.alignment().min(self.layout.store_size(ty).next_power_of_two().max(16));
        let volatile = instruction.is_volatile();
        let ordered = !matches!(
            instruction.ordering(),
            Ordering::LLVMAtomicOrderingNotAtomic | Ordering::LLVMAtomicOrderingUnordered
        );
        let access = Access {
            reads: !is_store,
            // The padding of an aggregate is not accessed.
            volatile: (volatile || ordered) && (is_load || is_store) && !ty.is_aggregate(),
            foldable: !volatile,
            synchronises: ordered
                && instruction.ordering() != Ordering::LLVMAtomicOrderingMonotonic,
            polls: !is_store && (volatile || ordered),
            invariant: is_load && self.has_metadata(instruction, "invariant.load"),
            scoped: self.has_metadata(instruction, "alias.scope"),
            padded: is_store && ty.is_aggregate(),
            ..self.access(pointer, align, !is_load)?
        };
        let action = Action::Access(access, self.layout.store_size(ty));
        let bytes = self.ask(action, &[pointer], self.pointer);
        if is_load {
            let loaded = self.load(ty, bytes)?;
            replace(instruction, self.settle_range(instruction, loaded));
        } else if is_store {
            self.store(instruction.operand(0), bytes)?;
            instruction.erase();
        } else if self.is_laid_out_alike(ty) {
            instruction.set_operand(0, bytes);
            self.has_atomics = true;
        } else {
            return Err(format!("it has an atomic operation on a short {ty}"));
        }
        Ok(())
    }
}

fn replace(instruction: Value, replacement: Value) {
    if instruction.is_used() {
        instruction.replace_uses_with(replacement);
    }
    instruction.erase();
}

fn holds_mask(ty: Type) -> bool {
    match ty.kind() {
        TypeKind::Vector => ty.member(0).kind() == TypeKind::Int(1),
        TypeKind::Array => holds_mask(ty.member(0)),
        _ => (0..ty.member_count()).any(|index| holds_mask(ty.member(index))),
    }
}
