//! Plans each version of each function: lift, saturate, price, extract.

mod budget;
mod candidates;
mod planner;
mod plans;
mod price;
mod problem;
mod solution;
mod steps;
mod storage;
mod usage;
mod warnings;

pub(crate) use candidates::COPY_STORAGE;
pub(crate) use planner::{Graphs, Pick, Planner, Progress};
pub(crate) use plans::{Plans, Solutions};
pub(crate) use problem::Entry;
pub(crate) use solution::Solution;
pub(crate) use steps::{Detail, Plan, SitePlan, Step, StepId};
pub(crate) use storage::Kept;
pub(crate) use warnings::warnings;
