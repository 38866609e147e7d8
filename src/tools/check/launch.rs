//! The inputs of one launch.

use crate::compiler::target::Space;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Launch {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// The kernel's arguments in order, then variables and buffers.
    pub regions: Vec<Region>,
}

/// Bytes that the host fills.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Region {
    pub kind: RegionKind,
    pub bytes: Vec<u8>,
    /// Addresses to write over `bytes`, once the buffers have theirs.
    pub pointers: Vec<Pointer>,
}

#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub(crate) enum RegionKind {
    Argument,
    /// A variable of the module, by name.
    Variable(String),
    /// An allocation in global, shared or const memory.
    Buffer {
        space: Space,
        /// Whether the one pointer to it is `noalias`.
        exclusive: bool,
        /// Whether the one pointer to it is `readonly`.
        read_only: bool,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Pointer {
    /// Where the pointer lies in its region, and its size.
    pub at: usize,
    pub size: usize,
    /// The space of the pointer's type.
    pub space: Space,
    /// The region that it points into, and how far.
    pub buffer: usize,
    pub offset: usize,
}

impl Region {
    pub(super) fn new(kind: RegionKind, bytes: Vec<u8>) -> Self {
        Self { kind, bytes, pointers: Vec::new() }
    }

    pub fn is_buffer(&self) -> bool {
        matches!(self.kind, RegionKind::Buffer { .. })
    }
}

impl Launch {
    pub(super) fn block_threads(&self) -> usize {
        self.block.iter().map(|&size| size as usize).product()
    }

    pub(super) fn blocks(&self) -> usize {
        self.grid.iter().map(|&size| size as usize).product()
    }

    pub(super) fn threads(&self) -> usize {
        self.blocks() * self.block_threads()
    }

    /// Whether two pointers lead into one buffer.
    pub(super) fn has_overlap(&self) -> bool {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut pointers = self.regions.iter().flat_map(|region| &region.pointers);
        pointers.any(|pointer| !seen.insert(pointer.buffer))
    }
}
