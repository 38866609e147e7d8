//! Tools for those who write rules: count what each does, and hunt for kernels that it breaks.

mod attempt;
mod force;
mod statistics;
mod suite;
#[cfg(test)]
mod tests;
mod verify;

pub(crate) use statistics::{Tally, tally};
pub(crate) use suite::Suite;
pub(crate) use verify::{Budget, Counterexample, Finding, Report, verify};
