//! Reads an LLVM module into the plain data of [`super::ir`].

mod callees;
mod inline_asm;
mod instruction;
mod module;

pub(crate) use module::{Handles, read};
