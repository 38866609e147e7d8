//! The addresses that a kernel sees. They are numbers of our own, never the host's, so a stray one
//! harms nothing and every run repeats.
//!
//! Each space has a window of generic addresses. As on a GPU, a global pointer is its generic
//! address, and a pointer of another space is an offset into its window, which may be 0.

use crate::compiler::target::{Space, Target};
use crate::llvm::Layout;

pub(super) const WINDOW: u64 = 1 << 28;

pub(super) fn space_numbered(number: u32) -> Result<Space, String> {
    Space::from_number(number).ok_or(format!("it uses address space {number}"))
}

/// The first address from `free` on with this alignment and no more, so that no larger claim holds.
pub(super) fn barely_aligned(free: u64, align: u64) -> u64 {
    free.next_multiple_of(2 * align) + align
}

#[derive(Clone, Copy)]
pub(super) struct AddressMap {
    /// The windows lie above this.
    base: u64,
    /// The bytes of a generic pointer.
    pub word: usize,
    short_pointers: bool,
    /// Where the parameters start in their window. Their addresses count from there.
    parameter_base: u64,
}

impl AddressMap {
    pub fn new(layout: Layout, target: &Target) -> Self {
        let word = layout.pointer_bytes(0) as usize;
        Self {
            base: if word == 8 { 0x7e31_8000_0000 } else { 0x8000_0000 },
            word,
            short_pointers: layout.pointer_bytes(Space::Shared.number()) == 4,
            parameter_base: match target.sm {
                ..90 => 0x160,
                90..100 => 0x210,
                100.. => 0x380,
            },
        }
    }

    /// The first generic address of a space. Local and param are neighbours, so a copy and its
    /// source order alike against all else.
    pub fn start(self, space: Space) -> u64 {
        let window = match space {
            Space::Shared => 1,
            Space::Const => 2,
            Space::Generic | Space::Global => 3,
            Space::Local => 4,
            Space::Param => 5,
        };
        self.base + window * WINDOW
    }

    /// Addresses of functions lie past every space.
    pub fn function(self, index: usize) -> u64 {
        self.base + 6 * WINDOW + 16 * index as u64
    }

    /// The generic addresses of a kernel's parameters, given the size and alignment of each.
    pub fn parameter_addresses(self, parameters: impl Iterator<Item = (u64, u64)>) -> Vec<u64> {
        let mut end = self.origin(Space::Param);
        let place = |(size, align): (u64, u64)| {
            let address = end.next_multiple_of(align);
            end = address + size.max(1);
            address
        };
        parameters.map(place).collect()
    }

    /// The space that a generic address points into.
    pub fn space_of(self, generic: u64) -> Option<Space> {
        Space::ALL[1..]
            .iter()
            .copied()
            .find(|&space| generic.wrapping_sub(self.start(space)) < WINDOW)
    }

    /// As `isspacep` answers. The window of the parameters lies inside the global one.
    pub fn is_in(self, generic: u64, space: Space) -> bool {
        let actual = self.space_of(self.cast(generic, Space::Generic, Space::Generic));
        actual == Some(space) || (space, actual) == (Space::Global, Some(Space::Param))
    }

    /// The generic address of a space's pointer 0.
    fn origin(self, space: Space) -> u64 {
        match space {
            Space::Generic | Space::Global => 0,
            Space::Param => self.start(space) + self.parameter_base,
            _ => self.start(space),
        }
    }

    /// Moves a pointer to another space and loses nothing, even if it does not lie there.
    pub fn cast(self, pointer: u64, from: Space, to: Space) -> u64 {
        // A short pointer may be in a 64-bit register here, where it does not wrap on its own.
        let is_short = self.short_pointers && self.origin(from) != 0;
        let pointer = if is_short { pointer as i32 as u64 } else { pointer };
        let generic = pointer.wrapping_add(self.origin(from));
        let generic = if self.word == 4 { u64::from(generic as u32) } else { generic };
        generic.wrapping_sub(self.origin(to))
    }

    /// As `cvta` does it. A GPU keeps only the low bits of a shared, constant or local offset, so a
    /// pointer that lies elsewhere, null included, does not come back from a trip through one.
    pub fn convert(self, pointer: u64, from: Space, to: Space) -> u64 {
        const BELOW_ZERO: u64 = WINDOW / 32;
        let offset = (pointer.wrapping_add(BELOW_ZERO) % WINDOW).wrapping_sub(BELOW_ZERO);
        self.cast(
            if matches!(from, Space::Shared | Space::Const | Space::Local) {
                offset
            } else {
                pointer
            },
            from,
            to,
        )
    }
}
