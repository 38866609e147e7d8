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

/// Compiles an NVPTX module, given as text or bitcode. Messages call it `name`.
///
/// The work runs on a thread of its own, with a large stack. LLVM cannot recover from what it
/// calls a fatal error, such as an intrinsic that the GPU lacks, and would end the process. Here
/// that thread is put to sleep for good, its memory is leaked, and the call returns
/// [`Error::Input`], or [`Error::Internal`] if LLVM can compile the module as it was given.
/// To that end the first call installs LLVM's process-wide fatal error handler.
///
/// The library installs no signal handlers, so a crash inside LLVM still ends the process. Run the
/// `ptxsat` program on input that you do not trust.
pub fn compile(name: &str, module: &[u8], options: &Options) -> Result<Output, Error> {
    let (source, options) = (Source::new(name, module.to_vec())?, options.clone());
    llvm::survive_fatal_errors(move || Session::new(source, options)?.compile())?
}

/// An input with its options and every file that they name, read once.
pub(crate) struct Session {
    input: Arc<Input>,
    rules: RuleSet,
}

impl Session {
    pub fn new(source: Source, options: Options) -> Result<Self, Error> {
        if options.level > 3 {
            return Err(format!("-O{} is not a level; use -O0 to -O3", options.level).into());
        }
        let libraries = options.link.iter().map(|path| Source::read(path));
        let libraries = libraries.collect::<Result<_, _>>()?;
        let rules = if options.stock { RuleSet::default() } else { load_rules(&options)? };
        Ok(Self { input: Arc::new(Input { source, libraries, options }), rules })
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
