//! `ptxsat fuzz`: random kernels through `check`.

use super::{Status, print};
use crate::base::Error;
use crate::compiler::{options::Options, session::load_rules};
use crate::tools::{
    fuzz::{Clang, Fuzzer, Language, Tally},
    shared::ptxas::Ptxas,
};
use std::{path::PathBuf, thread};

#[derive(clap::Args)]
#[group(id = "fuzz")]
pub(super) struct Args {
    /// How many kernels to check
    #[arg(long, value_name = "N", default_value_t = 1000)]
    count: u32,
    /// The first kernel's seed; the others follow it
    #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(u64).range(..1 << 63))]
    seed: u64,
    /// Random plans to check for each kernel, beside the cheapest
    #[arg(long, value_name = "N", default_value_t = 2)]
    plans: u16,
    /// Write CUDA and compile it with clang, in place of IR
    #[arg(long)]
    cuda: bool,
    /// The CUDA compiler [default: clang-22, or clang]
    #[arg(long, value_name = "PROGRAM", requires = "cuda")]
    clang: Option<PathBuf>,
    /// Also assemble each plan with ptxas
    #[arg(long)]
    assemble: bool,
    /// The assembler [default: $PTXAS, or ptxas]
    #[arg(long, value_name = "PROGRAM")]
    ptxas: Option<PathBuf>,
    /// Stop after this many failures
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    failures: u32,
    /// Print a failing kernel as it is
    #[arg(long)]
    no_shrink: bool,
    /// Fail a kernel that takes longer than this
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Print the kernels with their flags, and check nothing
    #[arg(long)]
    print: bool,
    /// Add a rule file, or a folder of them
    #[arg(long, value_name = "FILE_OR_DIR")]
    rules: Vec<PathBuf>,
    /// Leave out the built-in rules
    #[arg(long)]
    no_default_rules: bool,
    /// Leave out one rule
    #[arg(long, value_name = "NAME")]
    disable_rule: Vec<String>,
    /// Use this many processes [default: all cores]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
}

pub(super) fn run(args: &Args) -> Result<Status, Error> {
    let seeds = args.seed..args.seed + u64::from(args.count);
    let language = if args.cuda {
        let clang = Clang::find(args.clang.as_deref());
        Language::Cuda(clang.map_err(|cause| format!("--cuda needs clang, see --clang: {cause}"))?)
    } else {
        Language::Ir
    };
    if args.print {
        return seeds
            .map(|seed| language.generate(seed))
            .try_for_each(|it| print(&it.listing("")))
            .map(|()| Status::Done);
    }
    let assembler = args.assemble.then(|| Ptxas::find(args.ptxas.as_deref()));
    if let Some(ptxas) = &assembler {
        ptxas.try_out().map_err(|cause| format!("--assemble {cause}; see --ptxas"))?;
    }
    let rules = load_rules(&Options {
        rules: args.rules.clone(),
        default_rules: !args.no_default_rules,
        disabled_rules: args.disable_rule.clone(),
        ..Options::default()
    })?;
    let cores = || thread::available_parallelism().map_or(1, usize::from);
    let fuzzer = Fuzzer {
        language,
        rules,
        seconds: args.timeout,
        shrinks: !args.no_shrink,
        plans: args.plans.into(),
        assembler,
        most_failures: args.failures,
        processes: args.jobs.map_or_else(cores, usize::from),
    };
    let Tally { passed, failed, not_checked, assembled, plans, launches } =
        fuzzer.run(seeds, print)?;
    let assembled = if args.assemble { format!(", {assembled} assembled") } else { String::new() };
    print(&format!(
        "{} kernels: {passed} executed and passed ({plans} plans, {launches} launches{assembled}), \
         {failed} failed, {not_checked} not checked\n",
        passed + failed + not_checked
    ))?;
    Ok(match (failed, not_checked) {
        (1.., _) => Status::Failed,
        (_, 1..) => Status::NotChecked,
        _ => Status::Done,
    })
}
