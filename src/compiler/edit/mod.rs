//! Edits of LLVM IR that several stages share.

pub(crate) mod copy;
pub(crate) mod dead_addresses;
pub(crate) mod known_bits;
pub(crate) mod masks;
pub(crate) mod scoped_atomics;
