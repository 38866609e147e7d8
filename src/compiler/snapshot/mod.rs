//! Reads an LLVM module into the plain data of [`super::ir`].

mod asm_addresses;
mod asm_text;
mod callees;
mod context;
mod function;
mod inline_asm;
mod instruction;
mod lanes;
mod mnemonics;
mod module;
mod variables;

pub(crate) use asm_addresses::with_space;
pub(crate) use context::Handles;
pub(crate) use function::reverse_post_order;
pub(crate) use module::read;
