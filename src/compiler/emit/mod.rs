//! Work on printed PTX: parameter attributes, counts, and the audit that the plan survived.

mod audit;
mod patch;
mod pin;
pub(crate) mod scan;

pub(crate) use audit::Audit;
pub(crate) use patch::patch;
pub(crate) use pin::pin;

#[cfg(test)]
mod tests;
