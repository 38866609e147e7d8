//! The addresses that a kernel sees. They are numbers of our own, never the host's, so a stray one
//! harms nothing and every run repeats.
//!
//! Each space has a window of generic addresses. As on a GPU, a global pointer is its generic
//! address, and a pointer of another space is a smaller number that needs a conversion.

use crate::compiler::target::Space;
use crate::llvm::Layout;

pub(super) const WINDOW: u64 = 1 << 28;
/// Set in the result of a cast to the wrong space, which is harmless until it is used.
const MISCAST: u64 = 1 << 62;

pub(super) fn space_numbered(number: u32) -> Result<Space, String> {
    Space::from_number(number).ok_or(format!("it uses address space {number}"))
}

/// Local and param are neighbours, so a copy and its source order alike against all else.
fn window(space: Space) -> u64 {
    WINDOW
        * match space {
            Space::Shared => 1,
            Space::Const => 2,
            Space::Generic | Space::Global => 3,
            Space::Local => 4,
            Space::Param => 5,
        }
}

/// What is wrong with a pointer, whatever memory holds.
pub(super) enum Misuse {
    /// It has the bits of a pointer of this other space.
    Unconverted(Space),
    /// It was cast to a space, but points into this one.
    Miscast(Space),
    Wild,
}

#[derive(Clone, Copy)]
pub(super) struct AddressMap {
    /// Added to a window to make it generic.
    base: u64,
    /// The bytes of a generic pointer.
    pub word: usize,
    short_pointers: bool,
}

impl AddressMap {
    pub fn new(layout: Layout) -> Self {
        let word = layout.pointer_bytes(0) as usize;
        let base = if word == 8 { 0x7e31_8000_0000 } else { 0x8000_0000 };
        Self { base, word, short_pointers: layout.pointer_bytes(3) == 4 }
    }

    /// The first generic address of a space.
    pub fn start(self, space: Space) -> u64 {
        self.base + window(space)
    }

    /// Addresses of functions lie past every space.
    pub fn function(self, index: usize) -> u64 {
        self.base + 6 * WINDOW + 16 * index as u64
    }

    /// The space that a generic address points into.
    pub fn space_of(self, generic: u64) -> Option<Space> {
        Self::space_of_offset(generic.wrapping_sub(self.base))
    }

    fn space_of_offset(offset: u64) -> Option<Space> {
        Space::ALL[1..].iter().copied().find(|&space| offset.wrapping_sub(window(space)) < WINDOW)
    }

    /// Short pointers live in 64-bit registers here, where they do not wrap on their own.
    fn wrap(self, pointer: u64, space: Space) -> u64 {
        let long = self.word == 8
            && (!self.short_pointers || matches!(space, Space::Generic | Space::Global));
        let is_miscast = pointer >> 62 == 1;
        if long || is_miscast { pointer } else { pointer & u64::from(u32::MAX) }
    }

    /// The generic address that a pointer of `space` stands for.
    pub fn resolve(self, pointer: u64, space: Space) -> Result<u64, Misuse> {
        let pointer = self.wrap(pointer, space);
        if let Some(actual) = self.space_of(pointer ^ MISCAST) {
            return Err(Misuse::Miscast(actual));
        }
        let generic_bits = matches!(space, Space::Generic | Space::Global);
        match (self.space_of(pointer), Self::space_of_offset(pointer)) {
            (Some(_), _) if space == Space::Generic => Ok(pointer),
            (Some(Space::Global), _) if generic_bits => Ok(pointer),
            (Some(actual), _) if generic_bits => Err(Misuse::Miscast(actual)),
            (Some(_), _) => Err(Misuse::Unconverted(Space::Generic)),
            (_, None | Some(Space::Global)) => Err(Misuse::Wild),
            (_, Some(actual)) if actual == space => Ok(pointer + self.base),
            (_, Some(actual)) => Err(Misuse::Unconverted(actual)),
        }
    }

    pub fn cast(self, pointer: u64, from: Space, to: Space) -> u64 {
        let generic = match self.resolve(pointer, from) {
            Ok(generic) => generic,
            Err(Misuse::Wild | Misuse::Miscast(_)) => return pointer,
            Err(Misuse::Unconverted(_))
                if [from, to]
                    .iter()
                    .all(|space| matches!(space, Space::Generic | Space::Global)) =>
            {
                return pointer;
            }
            // A conversion too many must not cancel a missing one.
            Err(Misuse::Unconverted(_)) => return pointer ^ (MISCAST >> 1) ^ (WINDOW * 7),
        };
        match (to, self.space_of(generic) == Some(to)) {
            (Space::Generic, _) | (Space::Global, true) => generic,
            (_, true) => generic - self.base,
            (_, false) => generic | MISCAST,
        }
    }

    /// The generic address that was cast to a wrong space to give `pointer`.
    pub fn before_miscast(self, pointer: u64) -> u64 {
        pointer & !MISCAST
    }
}
