//! Our stages, from a verified module to lowered IR.

use crate::compiler::{
    analysis::{self, ModuleFacts},
    cost::CostModel,
    emit,
    ir::Program,
    lower, plan, prepare,
    rules::RuleSet,
    snapshot::{self, Handles},
    target::Target,
};
use crate::llvm::Module;
use std::time::{Duration, Instant};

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
    /// Kernel parameters that are known global and state an alignment: index and alignment.
    pub global_pointers: Vec<(u32, u64)>,
}

#[derive(Default)]
pub(crate) struct Outcome {
    pub expectations: Vec<Expectation>,
    pub warnings: Vec<String>,
    pub timings: Vec<(&'static str, Duration)>,
}

impl Outcome {
    fn stage<T>(&mut self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let _span = tracing::info_span!("stage", name).entered();
        let started = Instant::now();
        let result = work();
        self.timings.push((name, started.elapsed()));
        result
    }
}

/// A module that is ready to be planned, any number of times.
pub(crate) struct Analysis {
    pub program: Program,
    /// By function.
    pub handles: Vec<Handles>,
    pub module_facts: ModuleFacts,
}

/// The stages before planning. They put the module into the form that the facts describe.
pub(crate) fn analyse(
    module: &Module,
    settings: &Settings,
    outcome: &mut Outcome,
) -> Result<Analysis, String> {
    outcome.stage("prepare", || prepare::prepare(module, settings.level))?;
    Ok(outcome.stage("analyse", || {
        let read = || {
            let (program, handles) = snapshot::read(module, settings.level);
            (analysis::function_facts(&program, settings), program, handles)
        };
        let (mut function_facts, mut program, mut handles) = read();
        let split = |id: &usize| {
            prepare::split_slots(
                module,
                &program.functions[*id],
                &function_facts[*id],
                &handles[*id],
            )
        };
        if (0..function_facts.len()).filter(split).count() > 0 {
            (function_facts, program, handles) = read();
        }
        Analysis {
            module_facts: analysis::analyse(&program, function_facts, settings),
            program,
            handles,
        }
    }))
}

/// Plans every function and rewrites the module. The result holds no inline asm of ours, so it can
/// be run on the CPU. With `annotate`, each rewritten access names its rules in `!ptxsat.rules`.
pub(crate) fn optimise(
    module: &Module,
    settings: &Settings,
    annotate: bool,
) -> Result<Outcome, String> {
    let mut outcome = Outcome::default();
    let Analysis { program, handles, module_facts } = analyse(module, settings, &mut outcome)?;
    let plans = outcome.stage("plan", || {
        plan::all(&program, &module_facts, settings, |solution| solution.plan())
    })?;
    outcome.warnings = plan::warnings(&plans, &program, &module_facts, settings);
    let rules = annotate.then_some(&settings.rules);
    outcome.expectations = outcome
        .stage("lower", || lower::module(module, &program, handles, &module_facts, &plans, rules));
    Ok(outcome)
}

/// Makes the back end keep the plan. Call it last, after [`optimise`].
pub(crate) fn pin(module: &Module, settings: &Settings) {
    emit::pin(module, &settings.target, settings.level);
}
