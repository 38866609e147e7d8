//! The places where a running kernel asks us for something, and what can go wrong there.

use super::external::External;
use crate::compiler::target::Space;

/// Which program is running: the reference, or the PTX that is held to it.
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
    /// (mixed arguments)
    Call(External),
    /// (operands...) One of the program's computations.
    Compute(usize),
    /// (values...) This many more operands for the next asm.
    Operands(usize),
    /// Runs one of the program's fragments of PTX.
    Assembly(usize),
    /// One of the last asm's outputs.
    Result(usize),
    Register(Register),
    /// Any value, for `undef`.
    Junk,
    /// What changes the results that are left open.
    Leeway,
    Fence,
    GridWait,
    Enter,
    Leave,
    /// Once in each trip round a loop.
    Tick,
    /// (number, thread count or 0, vote)
    Barrier(Barrier),
    /// (mask, value, lane with the clamp in the upper half)
    Warp(WarpOperation),
}

impl Action {
    pub fn access(self) -> Option<Access> {
        if let Self::Access(access, _) = self { Some(access) } else { None }
    }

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
    /// A mask of the lanes around the thread's own.
    Lanes {
        below: bool,
        own: bool,
        above: bool,
    },
    Fixed(u64),
    /// One that the launch does not determine, such as a clock.
    Open,
}

impl Register {
    /// As PTX names it, without the `%`.
    pub fn named(name: &str) -> Option<Self> {
        let (name, axis) = name.split_once('.').unwrap_or((name, "x"));
        let axis = ["x", "y", "z"].iter().position(|&known| known == axis)?;
        let lanes = |below, own, above| Self::Lanes { below, own, above };
        Some(match name {
            "tid" => Self::Thread(axis),
            "ntid" => Self::BlockSize(axis),
            // Each block is a cluster of its own.
            "ctaid" | "clusterid" => Self::Block(axis),
            "nctaid" | "nclusterid" => Self::GridSize(axis),
            "cluster_ctaid" | "cluster_ctarank" => Self::Fixed(0),
            "cluster_nctaid" | "cluster_nctarank" => Self::Fixed(1),
            "laneid" => Self::Lane,
            "warpid" => Self::Warp,
            "warpsize" | "WARP_SZ" => Self::Fixed(32),
            "lanemask_eq" => lanes(false, true, false),
            "lanemask_lt" => lanes(true, false, false),
            "lanemask_le" => lanes(true, true, false),
            "lanemask_gt" => lanes(false, false, true),
            "lanemask_ge" => lanes(false, true, true),
            "clock" | "clock64" | "globaltimer" | "smid" | "gridid" => Self::Open,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Barrier {
    Sync,
    /// It counts the thread, which does not wait.
    Arrive,
    // These reduce a vote.
    Count,
    All,
    Any,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum WarpOperation {
    Sync,
    Active,
    Elect,
    Ballot,
    Any,
    All,
    Uniform,
    MatchAny,
    MatchAll,
    Index,
    Up,
    Down,
    Butterfly,
    Reduce(Reduction),
}

impl WarpOperation {
    /// By the name and the mode that PTX gives it.
    pub fn named(name: &str, mode: &str) -> Option<Self> {
        Some(match (name, mode) {
            ("bar", "warp") => Self::Sync,
            ("vote", "ballot") => Self::Ballot,
            ("vote", "any") => Self::Any,
            ("vote", "all") => Self::All,
            ("vote", "uni") => Self::Uniform,
            ("match", "any") => Self::MatchAny,
            ("match", "all") => Self::MatchAll,
            ("shfl", "idx") => Self::Index,
            ("shfl", "up") => Self::Up,
            ("shfl", "down") => Self::Down,
            ("shfl", "bfly") => Self::Butterfly,
            ("redux", "add") => Self::Reduce(Reduction::Add),
            ("redux", "min" | "umin") => Self::Reduce(Reduction::Min),
            ("redux", "max" | "umax") => Self::Reduce(Reduction::Max),
            ("redux", "and") => Self::Reduce(Reduction::And),
            ("redux", "or") => Self::Reduce(Reduction::Or),
            ("redux", "xor") => Self::Reduce(Reduction::Xor),
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Reduction {
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
}

/// What an instruction claims of the memory it touches.
#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    pub space: Space,
    pub align: u64,
    pub reads: bool,
    pub writes: bool,
    /// A load or store that is volatile or atomic, and so must happen as it is written.
    pub volatile: bool,
    /// It is atomic alone, so a read of a constant may give way to its value.
    pub foldable: bool,
    /// It acquires or releases.
    pub synchronises: bool,
    /// Whether other threads may run first, as a loop may be waiting for them.
    pub polls: bool,
    /// `!invariant.load`: `.nc` in global space.
    pub invariant: bool,
    /// Whether the lanes that make it together must use one address.
    pub uniform: bool,
    /// Whether it has an `!alias.scope`.
    pub scoped: bool,
    /// A store of an aggregate, which leaves its padding undefined.
    pub padded: bool,
    pub in_kernel: bool,
}

impl Access {
    pub fn plain(space: Space, align: u64, writes: bool) -> Self {
        Self {
            space,
            align: align.max(1),
            reads: !writes,
            writes,
            volatile: false,
            foldable: false,
            synchronises: false,
            polls: false,
            invariant: false,
            uniform: false,
            scoped: false,
            padded: false,
            in_kernel: false,
        }
    }
}

/// In the original, each of these makes the launch undefined. In our PTX it is a failure.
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
    #[error("a non-coherent load of bytes that the launch frees")]
    NoncoherentFreed,
    #[error(
        "a non-coherent load in a launch that waits for an earlier grid, which may write those bytes"
    )]
    NoncoherentNearWait,
    #[error(
        "a non-coherent load in a launch that acquires, releases or has a fence, and so may share those bytes with a writer"
    )]
    NoncoherentNearHandover,
    #[error("lanes of a warp use different addresses in an access that needs them to agree")]
    NotUniform,
    #[error("a lost volatile or atomic access")]
    LostVolatile,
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
    #[error(
        "a device function reads over 4,352 bytes of kernel parameters, which ptxas misplaces below sm_90"
    )]
    EntryLoadOfLargeParameters,
    #[error("threads that wait for each other for ever")]
    Deadlock,
    #[error("a division by zero, or one that overflows")]
    Division,
    #[error("a trap, or unreachable code")]
    Trap,
    #[error("a false llvm.assume")]
    Assumption,
    #[error("a call or a jump to no code that fits it")]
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
