//! What holds in one kernel and all that it calls.

pub(super) mod conclude;
pub(super) mod flow;
pub(super) mod memory;
pub(super) mod provenance;
pub(super) mod solve;
pub(super) mod unwritten;
mod variables;
pub(super) mod version;
