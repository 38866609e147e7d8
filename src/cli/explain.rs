//! `ptxsat explain`.

use super::{CommonArgs, Status, warn, write_output};
use crate::base::Error;
use crate::tools::explain::{self, Format, Request};
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(id = "explain")]
pub(super) struct Args {
    /// Explain only this kernel: its name, a part of that, or its number
    #[arg(long, value_name = "NAME", help_heading = "Explaining")]
    kernel: Vec<String>,
    /// Say what became of each match of this rule
    #[arg(long, value_name = "RULE", help_heading = "Explaining")]
    why_not: Vec<String>,
    /// Give the chain of rules from each access as written to the chosen one
    #[arg(long, help_heading = "Explaining")]
    steps: bool,
    /// Leave no kernel, finding or match out of the text, and cut no e-graph
    #[arg(long, help_heading = "Explaining")]
    all: bool,
    /// What to write
    #[arg(long, default_value = "text", help_heading = "Explaining")]
    format: Format,
    /// Where to write; - is standard output
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    common: CommonArgs,
}

pub(super) fn run(args: &Args) -> Result<Status, Error> {
    if args.common.stock {
        return Err(Error::Input("--stock plans nothing, so there is nothing to explain".into()));
    }
    if let Some(rule) = args.why_not.iter().find(|rule| args.common.disable_rule.contains(rule)) {
        return Err(format!("the rule `{rule}` is never tried: --disable-rule turns it off").into());
    }
    if matches!(args.format, Format::Dot | Format::EgraphSerialize)
        && (args.steps || !args.why_not.is_empty())
    {
        return Err(Error::Input("--why-not and --steps need --format text, json or html".into()));
    }
    args.common.protect_inputs(&args.output)?;
    let request = Request {
        format: args.format,
        kernels: &args.kernel,
        why_not: &args.why_not,
        steps: args.steps,
        all: args.all,
    };
    let explanation = explain::explain(args.common.session()?.load()?, &request)?;
    explanation.warnings.iter().for_each(|warning| warn(warning));
    write_output(&args.output, explanation.text.as_bytes())?;
    Ok(Status::Done)
}
