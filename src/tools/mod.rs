//! What checks, explains and tunes the compiler. Each tool enters it through its pipeline.

pub(crate) mod best_of;
pub(crate) mod check;
pub(crate) mod explain;
pub(crate) mod fuzz;
pub(crate) mod launch;
pub(crate) mod shared;
pub(crate) mod tune;
pub(crate) mod verify;
