//! Work on printed PTX: parameter attributes, counts, and the audit that the plan survived.

mod audit;
mod patch;
pub(crate) mod ptxas;
pub(crate) mod scan;

pub(crate) use audit::Audit;
pub(crate) use patch::patch;

#[cfg(test)]
mod tests;
