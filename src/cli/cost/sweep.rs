//! `ptxsat cost sweep`.

use std::path::PathBuf;

use crate::base::Error;
use crate::cli::{args::Flags, warn, write_output};
use crate::compiler::{
    cost::{Key, parse_key},
    session::load_rules,
};
use crate::tools::{
    shared::progress,
    tune::sweep::{self, Report, Request},
};

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub(super) struct Args {
    /// The cost to vary, or two as KEY,KEY
    key: String,
    /// LLVM IR or bitcode; - is standard input
    #[arg(value_name = "INPUT", default_value = "-")]
    inputs: Vec<PathBuf>,
    /// What to print
    #[arg(long, default_value = "text")]
    format: Format,
    /// Where to write; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// The largest value of each key [default: no limit; for a map, one that shows the changes]
    #[arg(long, value_name = "N[,N]", value_delimiter = ',')]
    max: Vec<u32>,
    /// Sweep only this function
    #[arg(long, value_name = "NAME")]
    kernel: Vec<String>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Svg,
}

impl Args {
    /// A second key may also stand where the first input would, unless a file has its name.
    fn keys_and_inputs(&self, known: &[Key]) -> Result<(Vec<Key>, &[PathBuf]), String> {
        let mut keys = self
            .key
            .split(',')
            .map(|name| parse_key(name, known))
            .collect::<Result<Vec<_>, _>>()?;
        if let [first, rest @ ..] = &self.inputs[..]
            && let Some(key) = first.to_str().and_then(|name| Key::among(known, name))
            && !rest.is_empty()
            && !first.exists()
        {
            keys.push(key);
            return Ok((keys, rest));
        }
        Ok((keys, &self.inputs))
    }
}

pub(super) fn run(args: &Args) -> Result<(), Error> {
    if args.flags.stock {
        return Err(Error::Input("--stock uses no costs, so there is nothing to sweep".into()));
    }
    let (keys, inputs) = args.keys_and_inputs(&load_rules(&args.flags.options()?)?.cost_keys())?;
    let request = Request::new(&keys, &args.max)?;
    let mut modules = Vec::new();
    for input in inputs {
        let loaded = args.flags.session_for(input, args.flags.options()?)?.load()?;
        loaded.warnings.iter().for_each(|warning| warn(warning));
        modules.push(loaded.analyse()?);
    }
    let roots = sweep::roots(&modules, &args.kernel)?;
    let mut sweepers = Vec::from_iter(modules.iter().map(sweep::Sweeper::new));
    let mut report = Report::default();
    for (module, root) in progress::bar("sweeping", roots.len() as u64).wrap_iter(roots.into_iter())
    {
        report.functions.push(sweepers[module].sweep(root, &request)?);
    }
    let text = match args.format {
        Format::Text => report.to_string().trim_end().to_owned() + "\n",
        Format::Json => serde_json::to_string_pretty(&report).expect("a report is JSON") + "\n",
        Format::Svg => report.svg(),
    };
    write_output(&args.output, text.as_bytes())
}
