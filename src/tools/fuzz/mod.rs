//! A seeded generator of small kernels, each with flags to compile it under.
//!
//! Every access is in bounds, aligned and of initialised memory, and every promise holds. Threads
//! may race on global and shared data, which `check` runs in one fixed order.

mod accesses;
mod addresses;
mod calls;
mod copies;
mod fuzzer;
mod kernel;
mod mirrors;
mod scope;
mod signature;
mod statements;
#[cfg(test)]
mod tests;
mod trial;
mod values;
mod view;
mod writer;

pub(crate) use fuzzer::{Fuzzer, Tally};
pub(crate) use kernel::{RandomKernel, generate};
pub(crate) use trial::shrink;
