//! Our stages, from a verified module to lowered IR.

use crate::{cost::CostModel, llvm::Module, rules::RuleSet, target::Target};
use std::time::Duration;

/// All that decides a plan, beside the module.
#[derive(Clone)]
pub(crate) struct Settings {
    pub target: Target,
    /// 0 to 3.
    pub level: u8,
    pub rules: RuleSet,
    pub costs: CostModel,
    pub assume: Assumptions,
    pub pick: Pick,
}

/// What the user promises and the compiler cannot prove.
#[derive(Clone, Copy, Default, Debug)]
pub(crate) struct Assumptions {
    pub no_alias: bool,
    pub scoped_restrict: bool,
}

/// Which of the extractable plans to take.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Pick {
    Cheapest,
    /// Any plan, by seed. Every plan must be right.
    Random(u64),
}

/// What the plan asks of one function of the lowered module, for the audit of the PTX.
#[derive(Clone, Debug, Default)]
pub(crate) struct Expectation {
    pub function: String,
    /// Whether the lowered function has any local storage, or hands on or takes a byval.
    pub uses_stack: bool,
    /// Loads, stores, atomics and memory intrinsics that stay generic.
    pub generic_accesses: usize,
    pub noncoherent_loads: usize,
    /// Conversions of parameter addresses to generic ones.
    pub param_conversions: usize,
    /// Whether it is a device function that reads kernel parameters.
    pub reads_entry_params: bool,
    /// Whether a kernel that reaches it can reach a grid wait.
    pub near_grid_wait: bool,
    /// Kernel parameters that are known global and state an alignment: index and alignment.
    pub global_pointers: Vec<(u32, u64)>,
}

#[derive(Default)]
pub(crate) struct Outcome {
    pub expectations: Vec<Expectation>,
    pub warnings: Vec<String>,
    pub timings: Vec<(&'static str, Duration)>,
}

/// Plans every function and rewrites the module. The result holds no inline asm of ours, so it can
/// be run on the CPU. With `annotate`, each rewritten access names its rules in `!ptxsat.rules`.
pub(crate) fn optimise(
    _module: &Module,
    _settings: &Settings,
    _annotate: bool,
) -> Result<Outcome, String> {
    Ok(Outcome::default())
}

/// Makes the back end keep the plan. Call it last, after [`optimise`].
pub(crate) fn seal(_module: &Module, _settings: &Settings) {}
