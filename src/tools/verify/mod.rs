//! Tools for those who write rules: count what each does, and hunt for kernels that it breaks.

mod attempt;
mod force;
#[cfg(test)]
mod fuzz_tests;
#[cfg(test)]
mod guard_tests;
mod opcodes;
#[cfg(test)]
mod price_tests;
mod search;
mod statistics;
mod suite;

pub(crate) use attempt::check_forced;
pub(crate) use search::{Budget, Counterexample, Finding, Report, verify};
pub(crate) use statistics::{Tally, tally};
pub(crate) use suite::Suite;
