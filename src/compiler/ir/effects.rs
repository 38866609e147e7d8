//! What a call may do, where its callee cannot be seen into.

/// What a call may do beyond reading and writing through its operands.
#[derive(Clone, Copy, Default, Debug, PartialEq, Eq)]
pub(crate) struct Effects {
    /// Anything at all.
    pub unknown: bool,
    /// Is code from another module, which may name this one's variables or call its functions.
    pub foreign: bool,
    /// Takes memory over from another agent, or hands it to one.
    pub synchronises: bool,
    /// Waits for an earlier grid.
    pub waits: bool,
    /// Writes global memory that it has no pointer to.
    pub writes_blindly: bool,
    /// May write shared memory, whatever its operands are said to allow.
    pub writes_shared: bool,
    /// Its result may come from memory.
    pub loads: bool,
    /// May put what it computes where other code can find it.
    pub stores: bool,
    /// Turns an offset into a generic address that is not global.
    pub makes_non_global_address: bool,
    /// Takes a generic address to be local, or asks what would tell a local one from a parameter.
    pub casts_to_local: bool,
    /// Returns fresh global memory.
    pub allocates: bool,
    pub lanes: Lanes,
}

/// How a call's result differs between the lanes of a warp. It only steers costs.
#[derive(Clone, Copy, Default, Debug, PartialEq, Eq)]
pub(crate) enum Lanes {
    /// As its arguments do.
    #[default]
    Computed,
    /// As its arguments do, and a special register of which a warp sees this many values.
    WithRegister(u8),
    /// Every lane gets the same.
    Uniform,
    /// Each lane gets one argument as another lane has it.
    Fetched {
        value: u8,
        /// The argument that names the lane, unless that is fixed.
        lane: Option<u8>,
        /// How many parts of the warp fetch apart from each other.
        segments: u8,
    },
}

impl Effects {
    pub const UNKNOWN: Self = Self {
        unknown: true,
        foreign: true,
        synchronises: false,
        waits: false,
        writes_blindly: false,
        writes_shared: true,
        loads: true,
        stores: true,
        makes_non_global_address: false,
        casts_to_local: false,
        allocates: false,
        lanes: Lanes::Computed,
    };
}
