//! From lowered IR to PTX that keeps the plan: pin, then audit and patch what LLVM prints.

mod atomic_accesses;
mod audit;
mod inference;
mod initial_values;
mod patch;
mod pin;
mod repairs;
pub(crate) mod scan;
mod signatures;
pub(crate) mod specific;
mod sums;
pub(crate) mod survey;

pub(crate) use audit::audit;
pub(crate) use patch::{patch, patch_header};
pub(crate) use pin::pin;

#[cfg(test)]
mod tests;
