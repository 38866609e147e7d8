//! Tuning the cost model: a kit of kernels to time on a GPU, and a profile fitted to the times.

pub(crate) mod fit;
#[allow(dead_code, reason = "ptxsat-gpu compiles this module too, and uses the rest")]
pub(crate) mod format;
pub(crate) mod kit;
mod probes;

pub(crate) use probes::LEAST_PTX;
