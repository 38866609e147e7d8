//! `ptxsat explain`.

use super::{CommonArgs, Status, best_of::BestOf, warn, write_output};
use crate::base::Error;
use crate::tools::{
    best_of::{self, Contest},
    explain::{self, Format, Request},
};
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
    #[command(flatten)]
    best_of: BestOf,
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
    if args.best_of.plans().is_some() && !matches!(args.format, Format::Text | Format::Json) {
        return Err(Error::Input("--best-of needs --format text or json".into()));
    }
    args.common.protect_inputs(&args.output)?;
    let request = Request {
        format: args.format,
        kernels: &args.kernel,
        why_not: &args.why_not,
        steps: args.steps,
        all: args.all,
    };
    let session = args.common.session()?;
    let mut explanation = explain::explain(session.load()?, &request)?;
    if let Some(most) = args.best_of.plans() {
        let contests = best_of::contests(session.load()?, most, &args.kernel)?;
        append(&mut explanation.text, args.format, &contests);
    }
    explanation.warnings.iter().for_each(|warning| warn(warning));
    write_output(&args.output, explanation.text.as_bytes())?;
    Ok(Status::Done)
}

fn append(text: &mut String, format: Format, contests: &[Contest]) {
    if !matches!(format, Format::Json) {
        return text.push_str(&best_of::text(contests));
    }
    // One more member of the object, whose others keep their order.
    let member = format!("{:#}", best_of::json(contests)).replace('\n', "\n  ");
    let members = text.trim_end().strip_suffix('}').unwrap_or(text).trim_end();
    *text = format!("{members},\n  \"best_of\": {member}\n}}\n");
}
