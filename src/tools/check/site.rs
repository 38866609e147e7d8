//! The places where a running kernel asks us for something, and what can go wrong there.

use crate::compiler::target::Space;

/// Which of the two programs is running. They differ in what a by-value argument is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Role {
    Original,
    Lowered,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Site {
    pub action: Action,
    /// An index into the program's function names.
    pub function: usize,
    /// The position of the instruction in its function; `None` for the function's entry.
    pub instruction: Option<usize>,
}

/// The operands of each request are in brackets.
#[derive(Clone, Copy, Debug)]
pub(super) enum Action {
    /// (pointer) Answers with the host address to load from or store to.
    Access(Access, u64),
    /// (to, from, length)
    Copy {
        to: Access,
        from: Access,
    },
    /// (to, byte, length)
    Fill(Access),
    /// (pointer)
    Cast {
        from: Space,
        to: Space,
    },
    /// (pointer)
    IsIn(Space),
    /// (count)
    Allocate {
        size: u64,
        align: u64,
        space: Space,
    },
    /// (pointer, alignment) A device function's own copy of a by-value argument.
    CopyArgument(Access, u64),
    /// (pointer) The start or end of a stack slot's life.
    Forget(Space),
    /// The address of a kernel's by-value argument, or the host address of any other's bytes.
    Argument(usize),
    /// (pointer) The host address of a function.
    Resolve,
    /// (pointer) A parameter's `align`.
    Aligned(u64),
    /// (condition)
    Require(Problem),
    /// (mixed operands) Stands in for a function of numbers alone.
    Scramble,
    Register(Register),
    /// Any value, for `undef`.
    Junk,
    Enter,
    Leave,
    /// Once in each trip round a loop.
    Tick,
    Barrier,
    /// (value, lane, clamp)
    Warp(WarpOperation),
}

impl Action {
    pub fn touches_memory(self) -> bool {
        matches!(self, Self::Access(..) | Self::Copy { .. } | Self::Fill(_))
    }

    pub fn writes(self) -> bool {
        self.touches_memory() && !matches!(self, Self::Access(access, _) if !access.writes)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Register {
    Thread(usize),
    BlockSize(usize),
    Block(usize),
    GridSize(usize),
    Lane,
    Warp,
    WarpSize,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum WarpOperation {
    Sync,
    Ballot,
    Any,
    All,
    Index,
    Up,
    Down,
    Butterfly,
}

/// What an instruction claims of the memory it touches.
#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    pub space: Space,
    pub align: u64,
    pub reads: bool,
    pub writes: bool,
    pub volatile: bool,
    /// Whether other threads may run first, as a loop may be waiting for them.
    pub polls: bool,
    /// `!invariant.load`: `.nc` in global space.
    pub invariant: bool,
    /// Whether it has an `!alias.scope`.
    pub scoped: bool,
    /// A store of an aggregate, which leaves its padding undefined.
    pub padded: bool,
    pub in_kernel: bool,
}

/// In the original, each of these makes the launch undefined. In the lowered IR it is a failure.
#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error("a write to a kernel parameter")]
    ParamWrite,
    #[error("a write to read-only memory")]
    ReadOnlyWrite,
    #[error("ld.param of {0} memory, which is no kernel parameter")]
    NotParam(Space),
    #[error("a {claimed} access to {actual} memory")]
    WrongSpace { claimed: Space, actual: Space },
    #[error("an access through a pointer into {0} memory that was cast to another space")]
    Miscast(Space),
    #[error("a missing conversion: the bits of a {actual} pointer are used as a {claimed} one")]
    Unconverted { claimed: Space, actual: Space },
    #[error("an access through a null or invalid pointer")]
    Wild,
    #[error("an out-of-bounds access to {0} memory")]
    OutOfBounds(Space),
    #[error("an access to another thread's local memory")]
    ForeignLocal,
    #[error("a misaligned address: it claims {claimed} bytes and has {actual}")]
    Misaligned { claimed: u64, actual: u64 },
    #[error("a non-coherent or invariant load of bytes that the launch writes")]
    NotInvariant,
    #[error("a write to memory that a restrict pointer reads")]
    BrokenScope,
    #[error("an atomic operation on local memory")]
    LocalAtomic,
    #[error("a volatile or atomic ld.param")]
    VolatileParam,
    #[error("cvta.param on a target that lacks it")]
    NoCvtaParam,
    #[error("a device function reads kernel parameters, on a target without ld.param::entry")]
    NoEntryLoads,
    #[error("a division by zero, or one that overflows")]
    Division,
    #[error("a trap, or unreachable code")]
    Trap,
    #[error("a false llvm.assume")]
    Assumption,
    #[error("a call through a pointer to no known function")]
    BadCall,
    #[error("no end within the limit of steps")]
    Endless,
    #[error("calls nested too deeply, or too much local memory")]
    StackOverflow,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) struct Fault {
    pub problem: Problem,
    pub site: usize,
}
