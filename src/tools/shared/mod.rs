//! What several tools need.

pub(crate) mod progress;
pub(crate) mod ptxas;
