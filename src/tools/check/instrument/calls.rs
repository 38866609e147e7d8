//! Calls: the intrinsics and library functions that we model.

use super::{
    Access, Action, Instrumenter, Problem,
    mnemonics::{mnemonic, template},
    replace, space_of,
};
use crate::compiler::target::Space;
use crate::llvm::{Place, TypeKind, Value};
use crate::tools::check::{
    external::External,
    ptx,
    site::{Barrier, Register, WarpOperation},
};

/// Functions, by the start of their name, that change nothing that we model.
const IDLE_FUNCTIONS: &[&str] = &[
    "llvm.dbg.",
    "llvm.donothing",
    "llvm.sideeffect",
    "llvm.experimental.noalias.scope.decl",
    "llvm.invariant.",
    "llvm.stacksave",
    "llvm.stackrestore",
    "llvm.prefetch",
    "llvm.nvvm.prefetch",
    "llvm.nvvm.griddepcontrol.launch",
    "llvm.nvvm.nanosleep",
];

impl Instrumenter<'_> {
    pub(super) fn call(&mut self, call: Value) -> Result<(), String> {
        let callee = call.callee();
        if let Some((template, constraints)) = callee.as_inline_asm() {
            replace(call, self.assembly(call, &template, &constraints)?);
        } else if !callee.is_function() {
            let target = self.ask(Action::Resolve, &[callee], callee.ty());
            call.set_operand(call.operand_count() - 1, target);
            call.take_fast_math();
            call.make_plain();
        } else if !callee.is_declaration() {
            self.reach(callee);
            call.take_fast_math();
            call.make_plain();
        } else if let Some(result) = self.model(call, &callee.name())? {
            replace(call, result);
        } else {
            self.settle_float(call);
        }
        Ok(())
    }

    /// Emits what a declared function does. `None` leaves the call to this machine's back end.
    fn model(&mut self, call: Value, name: &str) -> Result<Option<Value>, String> {
        let (ty, arguments) = (call.ty(), call.arguments());
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        let is_number =
            |value: &Value| matches!(value.ty().kind(), TypeKind::Int(_) | TypeKind::Float);
        let has_pointer = |value: &Value| match value.ty().kind() {
            TypeKind::Vector => value.ty().member(0).address_space().is_some(),
            _ => value.ty().address_space().is_some(),
        };
        let nvvm = name.strip_prefix("llvm.nvvm.").unwrap_or_default();
        let memory = call.callee().attribute(Place::Function, "memory");
        let is_pure = memory.is_some_and(|effects| effects.number() == 0);
        let mut word = self.word.zero();
        if starts(IDLE_FUNCTIONS) {
        } else if starts(&["llvm.memcpy.", "llvm.memmove.", "llvm.memset.p", "llvm.memset.inline"])
        {
            self.memory_intrinsic(call, name.starts_with("llvm.memset"))?;
        } else if starts(&["llvm.lifetime."]) {
            let slot = arguments[arguments.len() - 1];
            self.tell(Action::Forget(space_of(slot)?), &[slot]);
        } else if name == "llvm.assume" {
            self.tell(Action::Require(Problem::Assumption), &arguments);
        } else if starts(&["llvm.trap", "llvm.debugtrap", "llvm.ubsantrap"]) {
            self.stop(Problem::Trap);
        } else if starts(&["llvm.launder.invariant.group", "llvm.strip.invariant.group"]) {
            return Ok(Some(arguments[0]));
        } else if starts(&["llvm.ptrmask.p"]) {
            let mask = self.builder.resize(arguments[1], self.word, true);
            word = self.builder.and(self.builder.ptr_to_int(arguments[0], self.word), mask);
        } else if starts(&["llvm.nvvm.membar.", "llvm.nvvm.fence."]) {
            self.tell(Action::Fence, &[]);
        } else if nvvm == "griddepcontrol.wait" {
            self.tell(Action::GridWait, &[]);
        } else if starts(&["llvm.nvvm.barrier.cta.sync."]) {
            let count = arguments.get(1).copied().unwrap_or(word);
            self.tell(Action::Barrier(Barrier::Sync), &[arguments[0], count]);
        } else if let Some(register) = nvvm
            .strip_prefix("read.ptx.sreg.")
            .and_then(|name| Register::named(&name.replace("lanemask.", "lanemask_")))
        {
            word = self.ask(Action::Register(register), &[], self.word);
        } else if let Some(space) = nvvm.strip_prefix("isspacep.").and_then(Space::named) {
            word = self.ask(Action::IsIn(space), &arguments, self.word);
        } else if let Some(result) = self.warp_operation(nvvm, call) {
            word = result;
        } else if is_number(&call)
            && let Some((text, constraints)) =
                template(name, self.layout.bits(ty), ty.kind() == TypeKind::Float)
        {
            return self.assembly(call, &text, &constraints).map(Some);
        } else if let Some(external) = External::of(self.layout, call.callee()) {
            let mixed = arguments.iter().filter(|it| is_number(it) || has_pointer(it)).fold(
                word,
                |mixed, &argument| {
                    let shifted =
                        self.builder.mul(mixed, self.word.constant(External::MIXER as i64));
                    self.builder.add(shifted, self.word_from_scalar(argument))
                },
            );
            word = self.ask(Action::Call(external), &[mixed], self.word);
        } else if starts(&["llvm.fma.", "llvm.fmuladd."]) {
            // Unfused, as the interpreter of PTX has it.
            let sum =
                self.builder.fadd(self.builder.fmul(arguments[0], arguments[1]), arguments[2]);
            call.replace_uses_with(sum);
            if sum.is_instruction() {
                self.settle_float(sum);
            }
            return Ok(Some(sum));
        } else if let Some(computation) = mnemonic(name).as_deref().and_then(ptx::computation)
            && arguments.len() <= 3
            && arguments.iter().all(is_number)
        {
            self.computations.push(computation);
            let operands =
                Vec::from_iter(arguments.iter().map(|&operand| self.word_from_scalar(operand)));
            word = self.ask(Action::Compute(self.computations.len() - 1), &operands, self.word);
        } else if starts(&["llvm."])
            && nvvm.is_empty()
            && is_pure
            && !arguments.iter().any(has_pointer)
        {
            return Ok(None);
        } else {
            return Err(External::unknown(name));
        }
        Ok(Some(self.value_from_word(word, ty)))
    }

    /// Emits an intrinsic such as `shfl.sync.up.i32`, whose first argument is the mask of lanes.
    fn warp_operation(&mut self, name: &str, call: Value) -> Option<Value> {
        let mut words = name.split('.').filter(|&word| word != "sync");
        let (kind, mode) = (words.next()?, words.next()?);
        let operation = WarpOperation::named(kind, mode)
            .filter(|_| name.contains(".sync") && !call.ty().is_aggregate())?;
        let mut operands = Vec::from_iter(
            call.arguments().into_iter().map(|operand| self.word_from_scalar(operand)),
        );
        let build = &self.builder;
        if kind == "redux" {
            // Its mask comes last.
            operands =
                vec![operands[1], build.resize(call.operand(0), self.word, !mode.starts_with('u'))];
        } else if let [_, _, source, clamp] = operands[..] {
            operands.splice(2.., [build.or(source, build.shl(clamp, self.word.constant(32)))]);
        }
        Some(self.ask(Action::Warp(operation), &operands, self.word))
    }

    fn memory_intrinsic(&mut self, call: Value, fills: bool) -> Result<(), String> {
        let arguments = call.arguments();
        let side = |index: u32| {
            let align = call.stated_alignment(index);
            Ok::<_, String>(Access {
                volatile: !arguments[3].is_zero(),
                scoped: self.has_metadata(call, "alias.scope"),
                ..self.access(arguments[index as usize], align, index == 0)?
            })
        };
        let to = side(0)?;
        let action = if fills { Action::Fill(to) } else { Action::Copy { to, from: side(1)? } };
        self.tell(action, &arguments[..3]);
        Ok(())
    }
}
