//! Work on printed PTX: parameter attributes, counts, and the audit that the plan survived.

mod patch;

pub(crate) use patch::patch;
