//! A plain snapshot of a module, holding just what the analyses need.
//!
//! It has no LLVM handle in it, so functions can be analysed and planned on all cores.

mod cfg;
mod effects;
mod frequency;
mod limits;
mod loops;
mod variable;

pub(crate) use cfg::Cfg;
pub(crate) use effects::{Effects, Lanes};
pub(crate) use frequency::{ENTRY_FREQUENCY, Guesses};
pub(crate) use limits::{Limit, Reached};
pub(crate) use loops::{LoopId, Loops, Trips};
pub(crate) use variable::{Column, Content, Variable, VariableClass};

use crate::compiler::target::Space;
use index_vec::IndexVec;
use smallvec::SmallVec;
use std::ops::Range;

index_vec::define_index_type! {
    pub(crate) struct FunctionId = usize;
}
index_vec::define_index_type! {
    /// Blocks are numbered in reverse post-order, so a block comes after its dominators.
    pub(crate) struct BlockId = usize;
}
impl BlockId {
    pub const ENTRY: Self = Self::from_raw_unchecked(0);
}

type ByBlock<T> = IndexVec<BlockId, T>;

/// Parameters come first, then the instructions block by block, then constants.
pub(crate) type ValueId = usize;

pub(crate) struct Program {
    /// The module's definitions.
    pub functions: IndexVec<FunctionId, Function>,
    pub variables: Vec<Variable>,
    /// The size of a generic pointer.
    pub pointer_bytes: u64,
    /// Whether a variable's initializer, here or in another module, may hold an address that is not global.
    pub data_holds_non_global_address: bool,
}

pub(crate) struct Function {
    pub name: String,
    pub kernel: bool,
    /// False at -O0 and under `optnone`.
    pub optimise: bool,
    /// Whether it can be deleted once nothing in the module calls it.
    pub discardable: bool,
    /// Whether anything but a direct call names it.
    pub address_taken: bool,
    /// Whether a copy of it can be given other parameters.
    pub clonable: bool,
    /// Whether its inline asm can stand in it twice.
    pub unrollable: bool,
    /// The section of the cost profile that it is planned by, if it runs only for such kernels.
    pub section: Option<usize>,
    pub params: Vec<Param>,
    /// What they take of parameter space, padding included.
    pub parameter_bytes: u64,
    /// The most registers that a thread may have, by the launch bounds.
    pub registers: u64,
    /// How many words an array may take before a thread is thought to cost occupancy.
    pub spare_registers: u64,
    pub values: Vec<Value>,
    /// The blocks that can be reached.
    pub blocks: IndexVec<BlockId, Block>,
    pub cfg: Cfg,
    pub limits: Reached,
}

#[derive(Clone, Default)]
pub(crate) struct Param {
    /// The size of the pointee, where that is passed by value.
    pub byval: Option<u64>,
    /// The pointee's alignment, where stated. A byval always has one.
    pub align: Option<u64>,
    pub grid_constant: bool,
    pub noalias: bool,
    pub readonly: bool,
}

pub(crate) struct Block {
    pub values: Range<ValueId>,
    /// With each edge's weight, from `!prof` or else 1.
    pub successors: SmallVec<[(BlockId, u32); 2]>,
    /// Whether it traps or calls a function marked `cold`.
    pub cold: bool,
    /// Whether it closes a loop that is marked as not to be unrolled.
    pub keeps_loop: bool,
}

pub(crate) struct Value {
    pub op: Op,
    pub ty: Ty,
    /// The entry block for a parameter or constant.
    pub block: BlockId,
    pub args: SmallVec<[ValueId; 3]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ty {
    Void,
    Int(u32),
    Pointer(Space),
    /// A pointer into a space that we leave to LLVM, such as tensor memory.
    ForeignPointer {
        /// LLVM prints an access through a space that it has no name for as a generic one.
        acts_as_generic: bool,
    },
    Aggregate,
    Vector,
    Other,
}

pub(crate) enum Op {
    Param,
    Int(i64),
    /// A null pointer or an all-zero value that is no integer.
    Zero,
    Undefined,
    Variable(usize),
    /// With its size where that is fixed and it is allocated once.
    Alloca {
        size: Option<u64>,
        align: u64,
    },
    /// `[address]`
    Load(Access),
    /// `[value, address]`
    Store(Access),
    /// `[address, operands...]`
    Atomic(Access),
    /// `[to, from, length]`
    Copy(Transfer),
    /// `[to, byte, length]`
    Fill(Transfer),
    /// `[base, run-time indices...]`
    Gep(Box<Gep>),
    SpaceCast,
    /// The same of a vector of pointers, with the types of its elements.
    CastLanes {
        from: Ty,
        to: Ty,
    },
    BitCast,
    PtrToInt,
    IntToPtr,
    /// `[condition, then, otherwise]`
    Select,
    /// With the block that each operand comes from.
    Phi(Box<[BlockId]>),
    Compare(Relation),
    /// `[end, start]`: the difference of two pointers, whose `ptrtoint`s serve nothing else.
    Distance,
    Arith {
        op: Arith,
        no_signed_wrap: bool,
    },
    /// `[aggregate]`
    Member {
        offset: u64,
        bytes: u64,
    },
    /// `[aggregate, member]`
    Insert {
        offset: u64,
        bytes: u64,
    },
    /// Takes an element out of a vector.
    Lane,
    /// Builds a vector from elements or other vectors, or a constant aggregate from its members.
    Group,
    Freeze,
    /// Clears the low bits of a pointer.
    Realign,
    /// A special register, from 0 to `max`, with how many values a warp sees.
    Register {
        max: i64,
        spread: u8,
        axis: Axis,
    },
    /// `[arguments...]`
    Call(Box<Call>),
    /// A lifetime marker, an assumption or half of a distance: it names pointers but does not use them.
    Marker,
    Fence,
    Return,
    /// A two-way branch, taken to the first successor if `[condition]` holds.
    Branch,
    /// Anything else that touches no memory, with all its operands.
    Other,
    /// An instruction that may do all that unknown code may, such as `va_arg`.
    Unknown,
}

/// How a special register differs between the lanes of a warp.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Axis {
    /// It is the same in the whole block.
    Block,
    /// It counts the rows or planes of the block.
    Rows,
    /// It counts along a row.
    Lanes,
    Unknown,
}

#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub bytes: u64,
    pub align: u64,
    pub volatile: bool,
    pub atomic: bool,
    /// Whether it can take memory over from another agent, or hand it to one.
    pub synchronises: bool,
    /// A load with `!invariant.load`.
    pub invariant: bool,
    /// A load through an inlined `restrict` pointer that the function never writes through.
    pub scoped_read_only: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub bytes: Option<u64>,
    /// Of the destination and of the source.
    pub align: [u64; 2],
    pub volatile: bool,
}

/// Adds `fixed` bytes, and each run-time index times its scale.
pub(crate) struct Gep {
    pub fixed: i64,
    pub scales: SmallVec<[i64; 2]>,
    pub in_bounds: bool,
    pub no_signed_wrap: bool,
    pub no_unsigned_wrap: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Relation {
    Equal,
    Unequal,
    /// The first operand is below the second, or above it where `swapped`.
    Below {
        signed: bool,
        or_equal: bool,
        swapped: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arith {
    Add,
    Sub,
    Mul,
    UDiv,
    URem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    Trunc,
    ZExt,
    SExt,
    UMin,
    SMin,
    SMax,
}

pub(crate) struct Call {
    pub callee: Callee,
    /// One for each argument, and for each operand of a bundle that holds a pointer.
    pub operands: Vec<Operand>,
    /// Whether it can be rebuilt as a call of another function.
    pub redirectable: bool,
}

pub(crate) enum Callee {
    /// A definition that is sure to be the code that runs.
    Defined(FunctionId),
    /// An intrinsic, inline asm, a declaration or an indirect call.
    Opaque(Effects),
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Operand {
    /// The size and alignment of a pointee that is passed by value.
    pub byval: Option<(u64, u64)>,
    /// Whether an opaque callee may write through it.
    pub written: bool,
    /// Whether an opaque callee may keep it, store it or compute its result from it.
    pub captured: bool,
    /// Whether an opaque callee may store it to memory.
    pub stored: bool,
    /// Whether it is the address of generic accesses in inline asm that could be global ones, and
    /// whether they could be shared ones.
    pub takes: [bool; 2],
}

impl Function {
    pub fn instructions(&self) -> Range<ValueId> {
        self.params.len()..self.blocks.last().map_or(0, |block| block.values.end)
    }

    pub fn constants(&self) -> Range<ValueId> {
        self.instructions().end..self.values.len()
    }

    /// Every value after its operands, the back edges of phis aside.
    pub fn in_order(&self) -> impl Iterator<Item = ValueId> + use<> {
        self.constants().chain(0..self.instructions().end)
    }

    pub fn space_of(&self, value: ValueId) -> Option<Space> {
        match self.values[value].ty {
            Ty::Pointer(space) => Some(space),
            _ => None,
        }
    }

    /// Whether it is a phi with an operand that is computed after it.
    pub fn is_loop_phi(&self, at: ValueId) -> bool {
        let value = &self.values[at];
        matches!(&value.op, Op::Phi(from) if from.iter().any(|&from| from >= value.block))
    }

    /// The pointers that `value` is made from, if it only moves, converts or chooses pointers.
    pub fn pointer_sources(&self, value: ValueId) -> Option<&[ValueId]> {
        let space = self.space_of(value)?;
        let Value { op, args, .. } = &self.values[value];
        match op {
            // An offset from null is an integer in disguise.
            Op::Gep(_) if matches!(self.values[args[0]].op, Op::Zero) => None,
            Op::Gep(_) | Op::BitCast => self.space_of(args[0]).map(|_| &args[..1]),
            Op::SpaceCast => match (self.space_of(args[0])?, space) {
                // In a device function, LLVM means its own parameters by this space.
                (Space::Generic, Space::Param) | (Space::Param, Space::Generic) => {
                    self.kernel.then_some(&args[..1])
                }
                (_, to) => (to == Space::Generic).then_some(&args[..1]),
            },
            Op::Select => Some(&args[1..]),
            Op::Phi(_) => Some(args),
            _ => None,
        }
    }

    /// Whether every path to the instruction `later` passes `earlier` first, or they are the same.
    pub fn dominates(&self, earlier: ValueId, later: ValueId) -> bool {
        match (self.values[earlier].block, self.values[later].block) {
            (first, second) if first == second => earlier <= later,
            (first, second) => self.cfg.dominates(first, second),
        }
    }

    pub fn first_after_phis(&self, block: BlockId) -> ValueId {
        let values = self.blocks[block].values.clone();
        values.start + self.values[values].partition_point(|value| matches!(value.op, Op::Phi(_)))
    }

    /// The first instruction in front of which `value` can be used.
    pub fn first_use_point(&self, value: ValueId) -> ValueId {
        let block = self.values[value].block;
        match self.values[value].op {
            _ if !self.instructions().contains(&value) => self.instructions().start,
            Op::Phi(_) => self.first_after_phis(block),
            _ => (value + 1).min(self.terminator(block)),
        }
    }

    pub fn terminator(&self, block: BlockId) -> ValueId {
        self.blocks[block].values.end - 1
    }

    pub fn frequency(&self, instruction: ValueId) -> u64 {
        self.cfg.frequency[self.values[instruction].block]
    }

    pub fn calls(&self) -> impl Iterator<Item = (ValueId, &Call)> {
        self.instructions().filter_map(|at| match &self.values[at].op {
            Op::Call(call) => Some((at, &**call)),
            _ => None,
        })
    }

    /// The calls of definitions.
    pub fn callees(&self) -> impl Iterator<Item = (ValueId, FunctionId)> {
        self.calls().filter_map(|(at, call)| match call.callee {
            Callee::Defined(callee) => Some((at, callee)),
            Callee::Opaque(_) => None,
        })
    }
}

impl Operand {
    pub const EXPOSED: Self =
        Self { byval: None, written: true, captured: true, stored: true, takes: [false; 2] };
}
