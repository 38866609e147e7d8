//! A kernel and its callees, decoded and linked.

use super::{compute::Computation, syntax::Register, types::Type};
use crate::compiler::target::Space;
use crate::tools::check::{
    external::External,
    site::{self, Access, Barrier, Problem, WarpOperation},
};
use smallvec::SmallVec;
use std::ops::Range;

pub(in crate::tools::check) struct Code {
    /// The kernel comes first.
    pub(super) functions: Vec<Function>,
    /// Each function's address, where that is taken, and its index.
    pub(super) callable: Vec<(u64, usize)>,
}

#[derive(Default)]
pub(super) struct Function {
    pub name: String,
    /// The site of its first instruction. Each instruction has one.
    pub first_site: usize,
    pub instructions: Vec<Instruction>,
    /// Empty unless some access of the kernel needs its lanes to agree.
    pub meeting_points: Vec<Option<usize>>,
    pub register_count: usize,
    /// The size and alignment of each local object of a call. The first holds all its `.param`s.
    pub frame: Vec<(u64, u64)>,
    /// Within that first object.
    pub results: Vec<Range<usize>>,
    pub parameters: Vec<Range<usize>>,
}

pub(super) struct Instruction {
    pub text: String,
    pub guard: Source,
    pub operation: Operation,
    /// `None` discards one.
    pub results: SmallVec<[Option<Register>; 1]>,
    pub operands: SmallVec<[Source; 3]>,
    /// Whether it costs no machine instruction.
    pub is_free: bool,
}

impl Instruction {
    /// For an access: whether it is to a call's argument or result, which travel in registers.
    pub fn passes_argument(&self) -> bool {
        matches!(self.operands.first(), Some(Source::Frame(0, _)))
    }
}

#[derive(Clone, Copy)]
pub(super) enum Source {
    Number(u64),
    /// Plus an offset.
    Register(usize, u64),
    Not(usize),
    /// The local address of an object of this call, plus an offset.
    Frame(usize, u64),
    Special(site::Register),
}

/// The operands of each are in brackets.
pub(super) enum Operation {
    Compute(Computation),
    /// Gives each of several results this many bits of the computation's.
    Spread(Computation, u32),
    /// Joins operands of this many bits, the lowest first.
    Pack(u32),
    /// (address)
    Load(Access, Type),
    /// (address, values...)
    Store(Access, Type),
    /// (address, values...) Stores what the computation makes of the old value and the others.
    Atomic(Access, Type, Computation),
    /// (to, from, bytes to write, bytes to read) The rest is filled with zeros.
    Copy {
        to: Access,
        from: Access,
    },
    /// (pointer)
    Cast {
        from: Space,
        to: Space,
    },
    /// (pointer)
    IsIn(Space),
    /// (bytes, alignment)
    Allocate,
    Jump(usize),
    /// (index)
    JumpTable(Vec<usize>),
    /// The results and arguments are bytes of the caller's first object.
    Call {
        callee: Callee,
        results: Vec<Range<usize>>,
        arguments: Vec<Range<usize>>,
    },
    Return,
    Exit,
    Stop(Problem),
    /// (number, thread count or 0, vote)
    Barrier(Barrier),
    /// (mask, value, lane, clamp)
    Warp(WarpOperation, Type),
    Fence,
    GridWait,
    Nothing,
}

#[derive(Clone, Copy)]
pub(super) enum Callee {
    Defined(usize),
    /// (address)
    Indirect,
    External(External),
}

impl Code {
    /// The function that holds a site, and its instruction there.
    pub(in crate::tools::check) fn instruction_at(&self, site: site::Site) -> (&str, Option<&str>) {
        let function = &self.functions[site.function];
        (&function.name, site.instruction.map(|index| function.instructions[index].text.as_str()))
    }
}
