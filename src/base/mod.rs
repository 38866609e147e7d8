//! Errors, diagnostics, files, byte ranges and disjoint sets. Nothing here knows of GPUs.

pub(crate) mod bytes;
pub(crate) mod demangle;
pub(crate) mod diagnostic;
mod error;
pub(crate) mod files;
pub(crate) mod sets;

pub use error::Error;
