//! Tuning the cost model: where plans break even, a kit of kernels to time on a GPU, and a
//! profile fitted to the times.

mod counts;
pub(crate) mod declared;
mod explorer;
pub(crate) mod fit;
#[allow(dead_code, reason = "ptxsat-gpu compiles this module too, and uses the rest")]
pub(crate) mod format;
pub(crate) mod kernels;
pub(crate) mod kit;
pub(crate) mod probes;
pub(crate) mod sweep;
