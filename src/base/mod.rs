//! Errors, diagnostics, files and byte ranges. Nothing here knows of GPUs.

pub(crate) mod bytes;
pub(crate) mod demangle;
pub(crate) mod diagnostic;
mod error;
pub(crate) mod files;

pub use error::Error;
