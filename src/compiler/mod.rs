//! IR in, PTX out. [`pipeline`] has the order of the stages.

pub(crate) mod analysis;
pub(crate) mod cost;
pub(crate) mod edit;
pub(crate) mod emit;
pub(crate) mod extract;
pub(crate) mod ir;
pub(crate) mod load;
pub(crate) mod lower;
pub(crate) mod options;
pub(crate) mod pipeline;
#[cfg(test)]
mod pipeline_tests;
pub(crate) mod plan;
pub(crate) mod prepare;
pub(crate) mod rules;
pub(crate) mod session;
pub(crate) mod settings;
pub(crate) mod snapshot;
pub(crate) mod target;
pub(crate) mod terms;
