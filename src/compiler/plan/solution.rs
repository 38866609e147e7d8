//! One version, with all that its plan was chosen from.

use super::problem::Priced;
use crate::compiler::{
    analysis::VersionId,
    extract::Selection,
    rules::Saturation,
    terms::{FunctionGraph, PlanInput},
};
use std::sync::Arc;

pub(crate) struct Solution<'a> {
    pub id: VersionId,
    pub input: PlanInput<'a>,
    pub terms: Arc<FunctionGraph>,
    pub saturation: Arc<Saturation>,
    pub priced: Priced,
    pub selection: Selection,
}
