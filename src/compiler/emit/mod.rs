//! From lowered IR to PTX that keeps the plan: pin, then audit and patch what LLVM prints.

mod atomic_accesses;
mod audit;
mod constants;
mod declared;
mod inference;
mod initial_values;
mod late_slots;
mod odd_lanes;
pub(crate) mod parts;
mod patch;
mod pin;
mod print;
mod repairs;
pub(crate) mod scan;
mod signatures;
mod specific;
mod strides;
mod sums;
mod survey;
mod symbols;
mod variables;

pub(crate) use declared::spell_declared;
pub(crate) use patch::patch_header;
pub(crate) use pin::pin;
pub(crate) use print::print;

#[cfg(test)]
mod tests;
