//! The whole flow: load a module, optimise it, and print the result.

use crate::base::{Error, files};
use crate::compiler::{
    cost::CostModel,
    emit,
    load::{self, Source},
    options::{Assumption, Emit, Options},
    pipeline::{Analysis, Assumptions, Outcome, Pick, Settings, analyse, optimise, pin},
    rules::RuleSet,
    target::Target,
};
use crate::llvm;
use crate::llvm::{Machine, Module, Stage};
use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};
use tracing::info_span;

/// The result of a compilation.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Output {
    /// PTX, IR or bitcode, as [`Options::emit`] asks.
    pub bytes: Vec<u8>,
    /// Whole messages, for the user.
    pub warnings: Vec<String>,
    /// How long each stage took, in order.
    pub timings: Vec<(&'static str, Duration)>,
}

/// Compiles an NVPTX module, given as text or bitcode. Messages call it `name`.
///
/// The work runs on a thread of its own, with a large stack. LLVM cannot recover from what it
/// calls a fatal error, such as an intrinsic that the GPU lacks, and would end the process. Here
/// that thread is put to sleep for good, its memory is leaked, and the call returns
/// [`Error::Input`]. To that end the first call installs LLVM's process-wide fatal error handler.
///
/// The library installs no signal handlers, so a crash inside LLVM still ends the process. Run the
/// `ptxsat` program on input that you do not trust.
pub fn compile(name: &str, module: &[u8], options: &Options) -> Result<Output, Error> {
    let (source, options) = (Source::new(name, module.to_vec())?, options.clone());
    llvm::survive_fatal_errors(move || Session::new(source, options)?.compile())?
}

/// An input with its options and every file that they name, read once.
pub(crate) struct Session {
    pub source: Source,
    pub options: Options,
    libraries: Vec<Source>,
    rules: RuleSet,
}

/// A verified module, ready for [`optimise`].
pub(crate) struct Loaded {
    pub name: String,
    pub module: Module,
    pub machine: Machine,
    pub settings: Settings,
    /// What reading the module gave rise to.
    pub warnings: Vec<String>,
}

impl Session {
    pub fn new(source: Source, options: Options) -> Result<Self, Error> {
        if options.level > 3 {
            return Err(format!("-O{} is not a level; use -O0 to -O3", options.level).into());
        }
        let libraries = options.link.iter().map(|path| Source::read(path));
        let libraries = libraries.collect::<Result<_, _>>()?;
        let rules = if options.stock { RuleSet::default() } else { load_rules(&options)? };
        Ok(Self { source, options, libraries, rules })
    }

    /// Reads the module afresh, with its triple, layout, libraries and `--whole-program` applied.
    pub fn load(&self) -> Result<Loaded, Error> {
        let _span = info_span!("read", file = self.source.name).entered();
        let loaded = load::load(&self.source, &self.libraries, &self.options)?;
        Ok(Loaded {
            name: self.source.name.clone(),
            settings: self.settings(loaded.target)?,
            module: loaded.module,
            machine: loaded.machine,
            warnings: loaded.warnings,
        })
    }

    fn settings(&self, target: Target) -> Result<Settings, Error> {
        let options = &self.options;
        let mut costs = match &options.cost_file {
            Some(path) => CostModel::load(path, target.sm)?,
            None => CostModel::for_sm(target.sm),
        };
        for setting in &options.costs {
            costs.apply(setting)?;
        }
        let assume = Assumptions {
            no_alias: options.assume.contains(&Assumption::NoAlias),
            scoped_restrict: options.assume.contains(&Assumption::ScopedRestrict),
        };
        let rules = self.rules.clone();
        Ok(Settings { target, level: options.level, rules, costs, assume, pick: Pick::Cheapest })
    }

    pub fn compile(&self) -> Result<Output, Error> {
        let start = Instant::now();
        let loaded = self.load()?;
        let mut timings = vec![("read", start.elapsed())];
        let outcome = (!self.options.stock).then(|| loaded.optimise(false)).transpose()?;
        timings.extend(outcome.iter().flat_map(|outcome| &outcome.timings));

        let start = Instant::now();
        let mut output = match &outcome {
            Some(outcome) => loaded.finish(outcome, self.options.emit)?,
            None => loaded.print(self.options.emit)?,
        };
        timings.push(("print", start.elapsed()));
        output.timings = timings;
        Ok(output)
    }
}

impl Loaded {
    /// Readies the module for planning, and lowers nothing.
    pub fn analyse(&self) -> Result<Analysis, Error> {
        let _stage = Stage::Optimise.enter(&self.name);
        let analysis = analyse(&self.module, &self.settings, &mut Outcome::default());
        analysis.map_err(|cause| self.internal(&cause))
    }

    pub fn optimise(&self, annotate: bool) -> Result<Outcome, Error> {
        let _stage = Stage::Optimise.enter(&self.name);
        optimise(&self.module, &self.settings, annotate).map_err(|cause| self.internal(&cause))
    }

    /// Pins, verifies and prints a module that has been optimised, then patches and audits the
    /// PTX. The output has all the warnings, the outcome's included.
    pub fn finish(mut self, outcome: &Outcome, emit: Emit) -> Result<Output, Error> {
        self.warnings.extend(outcome.warnings.iter().cloned());
        {
            let _stage = Stage::Optimise.enter(&self.name);
            pin(&self.module, &self.settings);
            let invalid = |cause| self.internal(&format!("the lowered IR is invalid: {cause}"));
            self.module.verify().map_err(invalid)?;
        }
        if emit != Emit::Ptx {
            return self.print(emit);
        }
        let audit = emit::Audit::new(&self.module, &outcome.expectations);
        let mut output = self.print(emit)?;

        let _span = info_span!("audit").entered();
        let text = String::from_utf8_lossy(&output.bytes);
        let undone = audit.check(&self.module, &text).map_err(|cause| self.internal(&cause))?;
        output.warnings.extend(undone.iter().map(|warning| format!("{}: {warning}", self.name)));
        output.bytes = emit::patch(&text, &outcome.expectations, &self.settings.target).into();
        Ok(output)
    }

    /// Prints the module as it is, as `llc` would. The back end spoils the module for further use.
    pub fn print(&self, emit: Emit) -> Result<Output, Error> {
        let _span = info_span!("print").entered();
        let _stage = Stage::Print.enter(&self.name);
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

    pub fn internal(&self, cause: &str) -> Error {
        Error::Internal(format!("{}: {}", self.name, cause.trim_end()))
    }
}

/// The rules that `--rules`, `--no-default-rules` and `--disable-rule` leave.
pub(crate) fn load_rules(options: &Options) -> Result<RuleSet, Error> {
    let mut rules = if options.default_rules { RuleSet::builtin() } else { RuleSet::default() };
    for path in &options.rules {
        for file in rule_files(path)? {
            rules.add(&file.display().to_string(), &files::read_text(&file)?)?;
        }
    }
    for name in &options.disabled_rules {
        rules.disable(name)?;
    }
    Ok(rules)
}

/// The file itself, or the `.rules` files of a folder in the order of their names.
pub(crate) fn rule_files(path: &Path) -> Result<Vec<PathBuf>, String> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let entries = fs::read_dir(path).and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> =
        entries.map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "rules"));
    files.sort();
    if files.is_empty() {
        return Err(format!("{}: the folder has no .rules files", path.display()));
    }
    Ok(files)
}
