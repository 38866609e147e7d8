//! Calls: the intrinsics, library functions and inline asm that we model.

use super::{Access, Action, Instrumenter, Problem, replace, space_of};
use crate::compiler::target::Space;
use crate::llvm::{Place, TypeKind, Value};
use crate::tools::check::site::{Register, WarpOperation};
use std::hash::BuildHasher;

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
    "llvm.nvvm.griddepcontrol.",
    "llvm.nvvm.membar.",
    "llvm.nvvm.fence.",
    "llvm.nvvm.nanosleep",
    "llvm.nvvm.reflect",
    "__nvvm_reflect",
    "vprintf",
];

/// The same for PTX instructions.
const IDLE_INSTRUCTIONS: &[&str] = &["prefetch", "griddepcontrol.", "membar.", "fence."];

impl Instrumenter<'_> {
    pub(super) fn call(&mut self, call: Value) -> Result<(), String> {
        let callee = call.callee();
        call.clear_fast_math();
        if let Some((template, _)) = callee.as_inline_asm() {
            if call.ty().kind() != TypeKind::Void || !is_idle_asm(&template) {
                return Err(format!("it has inline asm: {template:?}"));
            }
            call.erase();
        } else if !callee.is_function() {
            let target = self.ask(Action::Resolve, &[callee], callee.ty());
            call.set_operand(call.operand_count() - 1, target);
            call.make_plain();
        } else if !callee.is_declaration() {
            self.reach(callee);
            call.make_plain();
        } else if let Some(result) = self.model(call, &callee.name())? {
            replace(call, result);
        } else {
            self.settle_nan(call);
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
        } else if starts(&["llvm.trap", "llvm.debugtrap", "llvm.ubsantrap", "__assertfail"])
            || !starts(&["llvm."]) && call.callee().has_attribute(Place::Function, "noreturn")
        {
            self.stop(Problem::Trap);
        } else if starts(&["llvm.launder.invariant.group", "llvm.strip.invariant.group"]) {
            return Ok(Some(arguments[0]));
        } else if starts(&["llvm.ptrmask.p"]) {
            let mask = self.builder.resize(arguments[1], self.word, true);
            word = self.builder.and(self.builder.ptr_to_int(arguments[0], self.word), mask);
        } else if starts(&["llvm.nvvm.barrier.cta.sync."]) {
            self.tell(Action::Barrier, &[]);
        } else if let Some(register) = nvvm.strip_prefix("read.ptx.sreg.").and_then(register) {
            word = self.ask(Action::Register(register), &[], self.word);
        } else if let Some(space) = nvvm.strip_prefix("isspacep.").and_then(space_named) {
            word = self.ask(Action::IsIn(space), &arguments, self.word);
        } else if let Some(operation) = warp_operation(nvvm) {
            // The first argument is the mask of the lanes that take part.
            let operands: Vec<_> =
                arguments.iter().skip(1).map(|&operand| self.word_from_number(operand)).collect();
            word = self.ask(Action::Warp(operation), &operands, self.word);
        } else if (starts(&["__nv_"]) || is_pure && !nvvm.is_empty() && !arguments.is_empty())
            && arguments.iter().chain([&call]).all(is_number)
        {
            let start = self.word.constant(rustc_hash::FxBuildHasher.hash_one(name) as i64);
            let mixed = arguments.iter().fold(start, |mixed, &argument| {
                let shifted = self.builder.mul(mixed, self.word.constant(1_000_003));
                self.builder.add(shifted, self.word_from_number(argument))
            });
            word = self.ask(Action::Scramble, &[mixed], self.word);
            if ty.kind() == TypeKind::Float {
                return Ok(Some(self.builder.int_to_float(word, ty)));
            }
        } else if starts(&["llvm."])
            && nvvm.is_empty()
            && is_pure
            && !arguments.iter().any(has_pointer)
        {
            return Ok(None);
        } else {
            return Err(format!("it calls @{name}, which is not defined here and not modelled"));
        }
        Ok(Some(self.value_from_word(word, ty)))
    }

    fn memory_intrinsic(&mut self, call: Value, fills: bool) -> Result<(), String> {
        let arguments = call.arguments();
        let side = |index: u32| {
            let align = call.attribute(Place::Parameter(index), "align");
            let align = align.map_or(1, |found| found.number());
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

fn is_idle_asm(template: &str) -> bool {
    let lines = template.lines().filter_map(|line| line.split("//").next());
    lines.flat_map(|line| line.split([';', '{', '}'])).map(str::trim).all(|statement| {
        statement.is_empty() || IDLE_INSTRUCTIONS.iter().any(|idle| statement.starts_with(idle))
    })
}

fn register(name: &str) -> Option<Register> {
    let (name, axis) = name.split_once('.').unwrap_or((name, "x"));
    let axis = ["x", "y", "z"].iter().position(|&known| known == axis)?;
    Some(match name {
        "tid" => Register::Thread(axis),
        "ntid" => Register::BlockSize(axis),
        "ctaid" => Register::Block(axis),
        "nctaid" => Register::GridSize(axis),
        "laneid" => Register::Lane,
        "warpid" => Register::Warp,
        "warpsize" => Register::WarpSize,
        _ => return None,
    })
}

fn space_named(name: &str) -> Option<Space> {
    Some(match name {
        "global" => Space::Global,
        "shared" => Space::Shared,
        "const" => Space::Const,
        "local" => Space::Local,
        _ => return None,
    })
}

fn warp_operation(name: &str) -> Option<WarpOperation> {
    Some(match name.strip_suffix(".i32").or(name.strip_suffix(".f32")).unwrap_or(name) {
        "bar.warp.sync" => WarpOperation::Sync,
        "vote.ballot.sync" => WarpOperation::Ballot,
        "vote.any.sync" => WarpOperation::Any,
        "vote.all.sync" => WarpOperation::All,
        "shfl.sync.idx" => WarpOperation::Index,
        "shfl.sync.up" => WarpOperation::Up,
        "shfl.sync.down" => WarpOperation::Down,
        "shfl.sync.bfly" => WarpOperation::Butterfly,
        _ => return None,
    })
}
