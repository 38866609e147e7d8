//! The flags of every command that reads a module.

use super::{llc::LlcFlags, output::refuse_to_overwrite};
use crate::base::Error;
use crate::compiler::{
    load::Source,
    options::{Assumption, Options},
    session::{Session, rule_files},
};
use crate::llvm;
use clap::ArgAction;
use std::{
    io::{self, IsTerminal},
    path::{Path, PathBuf},
};
use tracing_subscriber::{EnvFilter, fmt::format::FmtSpan};

#[derive(clap::Args, Clone, Debug)]
#[command(args_override_self = true)]
pub(crate) struct CommonArgs {
    /// LLVM IR, bitcode or archives of bitcode, which are linked; - is standard input
    #[arg(id = "modules", value_name = "INPUT", default_value = "-")]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

// For commands that take any number of inputs. A doc comment would become their help.
#[derive(clap::Args, Clone, Debug)]
pub(crate) struct Flags {
    /// The GPU [default: the module's, else sm_90]
    #[arg(long, value_name = "sm_NN", alias = "mcpu", help_heading = "Target")]
    pub arch: Option<String>,
    /// The PTX version [default: the module's, else 8.7; raised to what is needed]
    #[arg(long, value_name = "N.N", value_parser = parse_version, help_heading = "Target")]
    pub ptx: Option<u32>,
    /// Replace the module's triple
    #[arg(long, alias = "mtriple", help_heading = "Target")]
    pub triple: Option<String>,
    #[arg(long, hide = true, value_parser = ["nvptx64", "nvptx"])]
    march: Option<String>,
    #[arg(long, hide = true, value_delimiter = ',', allow_hyphen_values = true)]
    mattr: Vec<String>,

    /// The optimisation level, 0 to 3
    #[arg(short = 'O', default_value_t = 3, value_parser = clap::value_parser!(u8).range(..=3))]
    pub level: u8,
    /// Skip ptxsat's stages, and do what llc would
    #[arg(long)]
    pub stock: bool,
    /// Drop what no kernel reaches, and hide the other device functions
    #[arg(long)]
    pub whole_program: bool,
    /// Keep only the kernels and the symbols so named, as a whole program
    #[arg(long, value_name = "NAME")]
    pub export_symbol: Vec<String>,
    /// Run LLVM's optimiser first, at the level of -O
    #[arg(long)]
    pub opt: bool,
    /// Take missing definitions from this module, such as libdevice
    #[arg(long, value_name = "FILE")]
    pub link: Vec<PathBuf>,
    /// Promise what the compiler cannot prove
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub assume: Vec<Assumption>,

    /// Add a rule file, or a folder of them
    #[arg(long, value_name = "FILE_OR_DIR", help_heading = "Rules and costs")]
    pub rules: Vec<PathBuf>,
    /// Leave out the built-in rules
    #[arg(long, help_heading = "Rules and costs")]
    pub no_default_rules: bool,
    /// Leave out one rule
    #[arg(long, value_name = "NAME", help_heading = "Rules and costs")]
    pub disable_rule: Vec<String>,
    /// Use this cost profile
    #[arg(long, value_name = "FILE", help_heading = "Rules and costs")]
    pub cost: Option<PathBuf>,
    /// Override one cost
    #[arg(long, value_name = "KEY=VALUE", help_heading = "Rules and costs")]
    pub set: Vec<String>,

    /// Work on this many threads [default: what a jobserver lends, else RAYON_NUM_THREADS, else all cores]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
    /// Print the module whole, on one thread
    #[arg(long)]
    pub no_split: bool,
    /// Log each stage; twice or more for detail. RUST_LOG overrides this
    #[arg(short, long, action = ArgAction::Count)]
    pub verbose: u8,

    #[command(flatten)]
    llc: LlcFlags,
}

impl CommonArgs {
    /// Sets up logging and threads, and reads the input and the files that the flags name.
    pub fn session(&self) -> Result<Session, Error> {
        self.session_with(self.options()?)
    }

    /// Refuses an output that is one of the files that the flags name.
    pub fn protect_inputs(&self, output: &Path) -> Result<(), String> {
        let rules = self.rules.iter().flat_map(|path| rule_files(path).unwrap_or_default());
        let others = self.inputs.iter().chain(&self.link).chain(&self.cost).cloned();
        others.chain(rules).try_for_each(|input| refuse_to_overwrite(&input, output))
    }

    pub fn session_with(&self, options: Options) -> Result<Session, Error> {
        self.flags.session_joining(&self.inputs, options)
    }
}

impl std::ops::Deref for CommonArgs {
    type Target = Flags;

    fn deref(&self) -> &Flags {
        &self.flags
    }
}

impl Flags {
    pub fn session_for(&self, input: &Path, options: Options) -> Result<Session, Error> {
        self.session_joining(&[input.into()], options)
    }

    fn session_joining(&self, inputs: &[PathBuf], options: Options) -> Result<Session, Error> {
        self.start_logging();
        if let Some(jobs) = self.jobs {
            llvm::threads::use_exactly(jobs.into());
        }
        if inputs.iter().any(|input| input.as_os_str() == "-") && io::stdin().is_terminal() {
            return Err(Error::Input("no input: name a file or pipe one in; see --help".into()));
        }
        // A run has one set of options, so nothing will want to change them.
        llvm::use_options(&options.llvm_options())?;
        Session::joining(Source::read_all(inputs)?, options)
    }

    pub fn options(&self) -> Result<Options, Error> {
        let (mut arch, mut ptx) = (None, None);
        for feature in self.mattr.iter().filter(|f| !f.is_empty() && !f.starts_with('-')) {
            let name = feature.trim_start_matches('+');
            match name.strip_prefix("ptx").map(str::parse) {
                Some(Ok(version)) => ptx = ptx.max(Some(version)),
                _ if name.starts_with("sm_") => arch = Some(name.to_owned()),
                _ => Err(format!("-mattr: unknown feature `{feature}`; expected one like +ptx87"))?,
            }
        }
        let triple = match (&self.march, &self.triple) {
            (Some(first), Some(triple)) => {
                Some(format!("{first}{}", triple.find('-').map_or("", |dash| &triple[dash..])))
            }
            (first, triple) => first.clone().or(triple.clone()),
        };
        Ok(Options {
            arch: self.arch.clone().or(arch),
            ptx: self.ptx.or(ptx),
            triple,
            level: self.level,
            stock: self.stock,
            split: !self.no_split,
            whole_program: self.whole_program,
            export: self.export_symbol.clone(),
            optimise: self.opt,
            link: self.link.clone(),
            rules: self.rules.clone(),
            default_rules: !self.no_default_rules,
            disabled_rules: self.disable_rule.clone(),
            cost_file: self.cost.clone(),
            costs: self.set.clone(),
            assume: self.assume.clone(),
            ..self.llc.options()
        })
    }

    fn start_logging(&self) {
        let filter = match (std::env::var("RUST_LOG"), self.verbose) {
            (Ok(filter), _) if !filter.is_empty() => filter,
            (_, 0) => return,
            (_, 1) => "ptxsat=info".into(),
            (_, 2) => "ptxsat=debug".into(),
            _ => "ptxsat=trace,egg=debug".into(),
        };
        // This also routes egg's `log` records here. It fails only on a second call.
        let _ = tracing_subscriber::fmt()
            .with_env_filter(EnvFilter::new(filter))
            .with_span_events(FmtSpan::CLOSE)
            .with_timer(tracing_subscriber::fmt::time::uptime())
            .with_ansi(io::stderr().is_terminal())
            .with_writer(io::stderr)
            .log_internal_errors(false)
            .try_init();
    }
}

/// Takes `8.7`, `87` or `ptx87`.
fn parse_version(text: &str) -> Result<u32, String> {
    let digit = |byte: u8| u32::from(byte - b'0');
    match *text.trim_start_matches("ptx").as_bytes() {
        [major @ b'1'..=b'9', b'.', minor @ b'0'..=b'9']
        | [major @ b'1'..=b'9', minor @ b'0'..=b'9'] => Ok(digit(major) * 10 + digit(minor)),
        _ => Err("expected a version such as 8.7".into()),
    }
}
