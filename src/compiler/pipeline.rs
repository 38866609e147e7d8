//! The order of the stages. Each type is a module that has passed one more of them:
//!
//! ```text
//! Loaded --analyse--> Analysed --lower--> Lowered --emit--> Output
//!                       |          ^
//!                     solve      plans
//!                       v          |
//!                       Solutions -+
//! ```
//!
//! Only [`Lowered::emit`] prints a module that we changed, so none is printed without its pins.

use crate::base::Error;
use crate::compiler::{
    analysis::{self, ModuleFacts, VersionId},
    cost::CostModel,
    emit,
    ir::{FunctionId, Program},
    load::{self, Input, Parsed},
    lower::{self, Expectation},
    options::Emit,
    plan::{self, Graphs, Pick, Planner, Plans, Solutions},
    prepare::{self, Owner, Owners, Snapshot},
    rules::RuleSet,
    settings::Settings,
    snapshot::Handles,
    target::Target,
};
use crate::llvm::{self, Machine, Module, Original, Stage, threads::in_parallel};
use index_vec::IndexVec;
use rustc_hash::FxHashSet;
use std::{
    cell::RefCell,
    sync::Arc,
    time::{Duration, Instant},
};
use tracing::info_span;

/// The result of a compilation.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Output {
    /// PTX, IR or bitcode, as [`Options::emit`](crate::Options::emit) asks.
    pub bytes: Vec<u8>,
    /// Whole messages, for the user.
    pub warnings: Vec<String>,
    /// How long each stage took, in order.
    pub timings: Vec<(&'static str, Duration)>,
}

/// A verified module, as the user gave it.
pub(crate) struct Loaded {
    pub name: String,
    pub settings: Settings,
    /// What the stages so far gave rise to.
    pub warnings: Vec<String>,
    module: Module,
    machine: Machine,
    input: Arc<Input>,
    timings: RefCell<Vec<(&'static str, Duration)>>,
}

/// A module with all that is proved of it. It can be planned any number of times.
pub(crate) struct Analysed {
    pub program: Program,
    pub handles: IndexVec<FunctionId, Handles>,
    pub module_facts: ModuleFacts,
    /// The functions whose slots were rewritten before they were analysed.
    pub rewritten: FxHashSet<FunctionId>,
    graphs: Graphs,
    prepared: Loaded,
}

/// A module that follows its plans. It holds no inline asm of ours yet.
pub(crate) struct Lowered {
    expectations: Vec<Expectation>,
    lowered: Loaded,
}

/// Whether each rewritten access names its rules in `!ptxsat.rules`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Annotate {
    No,
    WithRules,
}

impl Loaded {
    pub fn read(input: Arc<Input>, rules: RuleSet) -> Result<Self, Error> {
        let options = &input.options;
        Self::read_with(input.clone(), |module, target| {
            let kernels = module.functions().into_iter().filter(|it| it.is_kernel());
            Settings::new(options, target, rules, &Vec::from_iter(kernels.map(|it| it.name())))
        })
    }

    fn read_again(input: &Arc<Input>, settings: &Settings) -> Result<Self, Error> {
        Self::read_with(input.clone(), |_, _| Ok((settings.clone(), Vec::new())))
    }

    fn read_with(
        input: Arc<Input>,
        settings: impl FnOnce(&Module, Target) -> Result<(Settings, Vec<String>), Error>,
    ) -> Result<Self, Error> {
        let _span = info_span!("read", file = input.source.name).entered();
        let started = Instant::now();
        let Parsed { module, machine, target, mut warnings } = load::load(&input)?;
        let (settings, doubts) = settings(&module, target)?;
        warnings.extend(doubts);
        let timings = RefCell::new(vec![("read", started.elapsed())]);
        Ok(Self {
            name: input.source.name.clone(),
            settings,
            warnings,
            module,
            machine,
            input,
            timings,
        })
    }

    pub fn module(&self) -> &Module {
        &self.module
    }

    /// All the stages, with the plan that the settings pick.
    pub fn compile(self, emit: Emit) -> Result<Output, Error> {
        let analysed = self.analyse()?;
        let plans = analysed.plan()?;
        analysed.lower(&plans, Annotate::No).emit_last(emit)
    }

    /// All the stages, with each kernel and its callees planned under the costs of its group.
    pub fn compile_apart(
        self,
        costs: &[CostModel],
        group_of: &dyn Fn(&str) -> usize,
        emit: Emit,
    ) -> Result<Output, Error> {
        let (owners, pick) = (self.prepare(group_of)?, self.settings.pick);
        let analysed = self.analyse_prepared(&owners, costs)?;
        let versions = &analysed.module_facts.versions;
        let group =
            |id: VersionId| owners.of(analysed.handles[versions[id].function].function).group;
        let mut plans = analysed.solve(&costs[0], pick)?.plans();
        for (place, costs) in costs.iter().enumerate().skip(1) {
            if versions.indices().any(|id| group(id) == place) {
                plans.take_from(analysed.solve(costs, pick)?.plans(), |id| group(id) == place);
            }
        }
        analysed.lower(&plans, Annotate::No).emit_last(emit)
    }

    /// Prints the module as it is, as `llc` would.
    pub fn emit_stock(self, emit: Emit) -> Result<Output, Error> {
        let output = self.stage("print", || self.print(emit, None))?;
        Ok(Output { timings: self.timings.take(), ..output })
    }

    pub fn analyse(self) -> Result<Analysed, Error> {
        let (owners, costs) = (self.prepare(&|_| 0)?, [self.settings.costs.clone()]);
        self.analyse_prepared(&owners, &costs)
    }

    fn analyse_prepared(self, owners: &Owners, groups: &[CostModel]) -> Result<Analysed, Error> {
        let (program, handles, module_facts, rewritten) = self.stage("analyse", || {
            let Snapshot { mut program, handles, function_facts, rewritten } =
                self.snapshot(owners, groups)?;
            let Settings { target, assume, rules, costs, .. } = &self.settings;
            let mut module_facts =
                in_parallel(|| analysis::analyse(&mut program, function_facts, target, *assume));
            let planner = Planner {
                program: &program,
                module_facts: &module_facts,
                target,
                rules,
                graphs: None,
            };
            for id in
                in_parallel(|| planner.over_budget(costs)).map_err(|cause| self.internal(&cause))?
            {
                module_facts.versions[id].within_budget = false;
            }
            Ok::<_, Error>((program, handles, module_facts, rewritten))
        })?;
        Ok(Analysed {
            program,
            handles,
            graphs: Graphs::new(&module_facts),
            module_facts,
            rewritten,
            prepared: self,
        })
    }

    /// Kernels get callees of their own where their groups, or their sections of the profile, differ.
    fn prepare(&self, group_of: &dyn Fn(&str) -> usize) -> Result<Owners, Error> {
        let Settings { level, costs, .. } = &self.settings;
        let owner =
            |kernel: &str| Owner { section: costs.section_of(kernel), group: group_of(kernel) };
        self.stage("prepare", || {
            prepare::prepare(&self.module, *level).map_err(|cause| self.internal(&cause))?;
            Ok(prepare::separate_callees(&self.module, *level, &owner))
        })
    }

    /// Of each group's costs, only whether it rewrites slots counts here.
    fn snapshot(&self, owners: &Owners, groups: &[CostModel]) -> Result<Snapshot, Error> {
        let Settings { level, target, costs, .. } = &self.settings;
        prepare::settle(&self.module, *level, target, costs, owners, groups)
            .map_err(|cause| self.internal(&cause))
    }

    /// Prints a module that we changed. If LLVM fails on that alone, the fault is ours.
    fn print_changed(&self, emit: Emit) -> Result<Output, Error> {
        let (input, settings) = (self.input.clone(), self.settings.clone());
        let original: Original = Arc::new(move || {
            Self::read_again(&input, &settings).and_then(|stock| stock.emit_stock(emit)).is_ok()
        });
        self.print(emit, Some(original.clone())).map_err(|error| match error {
            Error::Input(message) if original() => Error::Internal(message),
            error => error,
        })
    }

    /// The back end spoils the module for further use.
    fn print(&self, emit: Emit, original: Option<Original>) -> Result<Output, Error> {
        let _stage = Stage::Print.enter(&self.name).with_original(original);
        let mut warnings = self.warnings.clone();
        let bytes = match emit {
            Emit::LlvmIr => self.module.to_text().into_bytes(),
            Emit::LlvmBc => self.module.to_bitcode(),
            Emit::Ptx => {
                let printed = self.machine.print(&self.module);
                warnings.extend(llvm::take_diagnostics(&self.name)?);
                printed.map_err(|cause| format!("{}: {cause}", self.name))?.into_bytes()
            }
        };
        Ok(Output { bytes, warnings, timings: Vec::new() })
    }

    /// Logs and times `work`, and takes the blame if LLVM dies in it.
    fn stage<T>(&self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let _span = info_span!("stage", name).entered();
        let _stage = Stage::Optimise.enter(&self.name);
        let started = Instant::now();
        let result = work();
        let mut timings = self.timings.borrow_mut();
        match timings.last_mut() {
            Some((last, time)) if *last == name => *time += started.elapsed(),
            _ => timings.push((name, started.elapsed())),
        }
        result
    }

    fn internal(&self, cause: &str) -> Error {
        Error::Internal(format!("{}: {}", self.name, cause.trim_end()))
    }
}

impl Analysed {
    pub fn name(&self) -> &str {
        &self.prepared.name
    }

    pub fn settings(&self) -> &Settings {
        &self.prepared.settings
    }

    /// In the form that the facts describe.
    pub fn module(&self) -> &Module {
        &self.prepared.module
    }

    /// Plans once, as the settings say. Each e-graph is dropped as soon as it has a plan.
    pub fn plan(&self) -> Result<Plans, Error> {
        let Settings { costs, pick, .. } = self.settings();
        let (planner, all) =
            (Planner { graphs: None, ..self.planner() }, self.module_facts.versions.indices());
        self.planning(|| planner.solve(all, costs, *pick, |solution| solution.plan()))
    }

    /// The first call saturates each version, and later ones only choose.
    pub fn solve(&self, costs: &CostModel, pick: Pick) -> Result<Solutions<'_>, Error> {
        let (planner, all) = (self.planner(), self.module_facts.versions.indices());
        self.planning(|| planner.solve(all, costs, pick, |solution| solution))
    }

    /// As [`Planner::solve_from`].
    pub fn solve_from(
        &self,
        root: VersionId,
        costs: &CostModel,
        progress: &mut plan::Progress,
    ) -> Result<(Vec<plan::Solution<'_>>, bool), Error> {
        let planner = self.planner();
        self.planning(|| planner.solve_from(root, costs, progress))
    }

    /// Those of reading the module, then those of planning it.
    pub fn warnings(&self, plans: &Plans) -> Vec<String> {
        let own = plan::warnings(plans, &self.program, &self.module_facts, &self.settings().rules);
        [self.prepared.warnings.clone(), own].concat()
    }

    pub fn lower(self, plans: &Plans, annotate: Annotate) -> Lowered {
        let warnings = self.warnings(plans);
        let Self { program, handles, module_facts, prepared, .. } = self;
        Lowered::new(
            Loaded { warnings, ..prepared },
            &program,
            handles,
            &module_facts,
            plans,
            annotate,
        )
    }

    /// As [`Self::lower`], but leaves the analysis for other plans. The copy is read and prepared
    /// afresh: a clone would order each value's uses differently, which can change the PTX.
    pub fn lower_copy(&self, plans: &Plans, annotate: Annotate) -> Result<Lowered, Error> {
        let copy = Loaded { warnings: self.warnings(plans), ..self.read_again()? };
        let (owners, costs) = (copy.prepare(&|_| 0)?, [copy.settings.costs.clone()]);
        let Snapshot { handles, .. } = copy.stage("analyse", || copy.snapshot(&owners, &costs))?;
        Ok(Lowered::new(copy, &self.program, handles, &self.module_facts, plans, annotate))
    }

    /// The module as the user gave it, with the same settings.
    pub fn read_again(&self) -> Result<Loaded, Error> {
        Loaded::read_again(&self.prepared.input, self.settings())
    }

    fn planner(&self) -> Planner<'_> {
        let Settings { target, rules, .. } = self.settings();
        Planner {
            program: &self.program,
            module_facts: &self.module_facts,
            target,
            rules,
            graphs: Some(&self.graphs),
        }
    }

    fn planning<T: Send>(
        &self,
        work: impl FnOnce() -> Result<T, String> + Send,
    ) -> Result<T, Error> {
        let planned = self.prepared.stage("plan", || in_parallel(work));
        planned.map_err(|cause| self.prepared.internal(&cause))
    }
}

impl Lowered {
    fn new(
        prepared: Loaded,
        program: &Program,
        handles: IndexVec<FunctionId, Handles>,
        module_facts: &ModuleFacts,
        plans: &Plans,
        annotate: Annotate,
    ) -> Self {
        let rules = (annotate == Annotate::WithRules).then_some(&prepared.settings.rules);
        let lower =
            || lower::module(&prepared.module, program, handles, module_facts, plans, rules);
        Self { expectations: prepared.stage("lower", lower), lowered: prepared }
    }

    pub fn module(&self) -> &Module {
        &self.lowered.module
    }

    /// For a trial of the other kernels. One that the module names elsewhere stays.
    pub fn drop_kernels(&self, is_unwanted: impl Fn(&str) -> bool) {
        for function in self.module().functions() {
            if function.is_kernel() && !function.is_used() && is_unwanted(&function.name()) {
                function.erase_function();
            }
        }
    }

    /// Pins, verifies and prints the module, then audits and patches the PTX.
    pub fn emit(self, emit: Emit) -> Result<Output, Error> {
        self.spoil_and_emit(emit)
    }

    /// As [`Self::emit`], for the output that was asked for.
    pub fn emit_last(self, emit: Emit) -> Result<Output, Error> {
        let output = self.spoil_and_emit(emit);
        if self.lowered.input.options.is_last {
            std::mem::forget(self);
        }
        output
    }

    fn spoil_and_emit(&self, emit: Emit) -> Result<Output, Error> {
        let output = self.lowered.stage("print", || self.pin_and_print(emit))?;
        Ok(Output { timings: self.lowered.timings.take(), ..output })
    }

    fn pin_and_print(&self, emit: Emit) -> Result<Output, Error> {
        let Self { lowered, expectations } = self;
        let Loaded { name, module, settings, .. } = lowered;
        let Settings { target, level, rules, .. } = settings;
        let spell_declared =
            || emit::spell_declared(module, &lowered.machine, target, *level, &rules.instructions);
        emit::pin(module, target, *level, spell_declared)
            .map_err(|cause| lowered.internal(&cause))?;
        let invalid = |cause| lowered.internal(&format!("the lowered IR is invalid: {cause}"));
        module.verify().map_err(invalid)?;
        if emit != Emit::Ptx {
            return lowered.print_changed(emit);
        }
        let mut warnings = lowered.warnings.clone();
        let options = &lowered.input.options;
        let in_parts = (options.split && !options.watches_llvm())
            .then(|| emit::parts::print(module, &lowered.machine, expectations, &settings.target));
        let printed = match in_parts.flatten() {
            Some(printed) => printed,
            None => emit::print(module, expectations, &settings.target, || {
                let output = lowered.print_changed(emit)?;
                warnings = output.warnings;
                String::from_utf8(output.bytes)
                    .map_err(|error| lowered.internal(&error.to_string()))
            })?
            .map_err(|cause| lowered.internal(&cause))?,
        };
        let may_optimise = settings.level > 0 && !module.has_full_debug_info();
        let bytes = emit::patch_header(&printed.ptx, may_optimise).into();
        warnings.extend(printed.warnings().map(|warning| format!("{name}: {warning}")));
        Ok(Output { bytes, warnings, timings: Vec::new() })
    }
}
