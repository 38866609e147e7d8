//! Seeded generators of small kernels, in IR and in CUDA, each with flags to compile it under.
//!
//! Every access is in bounds, aligned and of initialised memory, and every promise holds. Threads
//! may race on global and shared data, which `check` runs in one fixed order.

mod cuda;
mod dice;
mod front_end;
mod fuzzer;
mod ir;
mod kernel;
#[cfg(test)]
mod tests;
mod trial;

pub(crate) use front_end::Clang;
pub(crate) use fuzzer::{Fuzzer, Tally};
pub(crate) use kernel::{Language, RandomKernel, generate};
pub(crate) use trial::shrink;
