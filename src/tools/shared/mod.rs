//! What several tools need.

pub(crate) mod accesses;
pub(crate) mod kernels;
pub(crate) mod names;
pub(crate) mod progress;
pub(crate) mod ptxas;
pub(crate) mod response_files;
