//! The way in: reads the files that the options name, and starts the pipeline.

use crate::base::{Error, files};
use crate::compiler::{
    load::{Input, Source},
    options::Options,
    pipeline::{Loaded, Output},
    rules::RuleSet,
};
use crate::llvm;
use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

/// Compiles an NVPTX module, given as text, bitcode or an archive of bitcode. Messages call it `name`.
///
/// The work runs on a thread of its own, with a large stack. LLVM cannot recover from what it
/// calls a fatal error, such as an intrinsic that the GPU lacks, and would end the process. Here
/// that thread is put to sleep for good, its memory is leaked, and the call returns
/// [`Error::Input`], or [`Error::Internal`] if LLVM can compile the module as it was given.
/// To that end the first call installs LLVM's process-wide fatal error handler.
///
/// LLVM takes some floating-point options only for the whole process. Calls that agree on them run
/// side by side, and others take turns. Such an option stays set until a call wants another, which
/// then resets all of LLVM's command-line options.
///
/// The library installs no signal handlers, so a crash inside LLVM still ends the process. Run the
/// `ptxsat` program on input that you do not trust.
pub fn compile(name: &str, module: &[u8], options: &Options) -> Result<Output, Error> {
    let (sources, options) = (Source::all_in(name, module.to_vec())?, options.clone());
    // Held by this thread, as the other may never end.
    let _in_force = llvm::use_options(&options.llvm_options())?;
    llvm::survive_fatal_errors(move || Session::joining(sources, options)?.compile())?
}

/// An input with its options and every file that they name, read once.
pub(crate) struct Session {
    input: Arc<Input>,
    rules: RuleSet,
}

impl Session {
    pub fn new(source: Source, options: Options) -> Result<Self, Error> {
        Self::joining(vec![source], options)
    }

    /// The sources are linked into one module. The caller puts [`Options::llvm_options`] in force.
    pub fn joining(sources: Vec<Source>, options: Options) -> Result<Self, Error> {
        let mut sources = sources.into_iter();
        let source = sources
            .next()
            .ok_or("no input is a module: the archives hold no bitcode".to_owned())?;
        if options.level > 3 {
            return Err(format!("-O{} is not a level; use -O0 to -O3", options.level).into());
        }
        let libraries = Source::read_all(&options.link)?;
        // Even under `--stock`, `--cost` and `--set` may name the costs that rule files declare.
        let needs_none = options.stock && options.rules.is_empty();
        let rules = if needs_none { RuleSet::default() } else { load_rules(&options)? };
        let input = Input { others: sources.collect(), libraries, ..Input::new(source, options) };
        Ok(Self { input: Arc::new(input), rules })
    }

    /// What messages call the input.
    pub fn name(&self) -> &str {
        &self.input.source.name
    }

    /// Reads the module afresh.
    pub fn load(&self) -> Result<Loaded, Error> {
        Loaded::read(self.input.clone(), self.rules.clone())
    }

    pub fn compile(&self) -> Result<Output, Error> {
        let Options { stock, emit, .. } = self.input.options;
        if stock { self.load()?.emit_stock(emit) } else { self.load()?.compile(emit) }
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
