//! What holds in one kernel and all that it calls.

mod calls;
pub(super) mod conclude;
pub(super) mod family;
mod flow;
mod groups;
pub(super) mod hazards;
mod memory;
mod outlook;
pub(super) mod pattern;
mod provenance;
mod reuse;
mod scan;
pub(super) mod solve;
pub(super) mod unwritten;
mod variables;
pub(super) mod version;
