//! `ptxsat cost kit`.

use crate::base::{Error, demangle::demangle, files::read_text};
use crate::cli::{args::Flags, print, warn, write_output};
use crate::compiler::{options::Options, session::load_rules};
use crate::tools::{
    check::{self, GivenInputs},
    shared::{
        kernels::{Overloads, require_symbols, select},
        progress,
    },
    tune::{
        format::manifest::{self, Manifest},
        kernels::{Input, KitOutcome, Wishes},
        kit::Kit,
        probes,
    },
};
use std::{
    fs,
    path::{Path, PathBuf},
};

#[derive(clap::Args)]
#[command(args_override_self = true)]
#[command(mut_arg("arch", |arch| arch.help("The GPU [default: sm_90]")))]
pub(super) struct Args {
    /// Modules whose kernels to time, beside the probes
    #[arg(value_name = "INPUT")]
    modules: Vec<PathBuf>,
    /// The folder to write
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The most plans to time for each kernel, beside stock LLVM's
    #[arg(long, value_name = "N", default_value_t = 4, help_heading = "Kernels")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    plans: u16,
    /// How many threads to launch
    #[arg(long, value_name = "N", default_value_t = 1 << 19, help_heading = "Kernels")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1 << 24))]
    threads: u32,
    /// Skip a kernel whose launch takes longer than this to find and check
    #[arg(long, value_name = "SECONDS", default_value_t = 1200, help_heading = "Kernels")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Decides the launches
    #[arg(long, default_value_t = 0, help_heading = "Kernels")]
    seed: u64,
    /// Take the launches of some kernels from this TOML file, as check does
    #[arg(long, value_name = "FILE", help_heading = "Kernels")]
    inputs: Option<PathBuf>,
    /// Time only this kernel
    #[arg(long, value_name = "NAME", help_heading = "Kernels")]
    kernel: Vec<String>,
    #[command(flatten)]
    flags: Flags,
}

pub(super) fn run(args: &Args) -> Result<(), Error> {
    if args.flags.stock {
        return Err(Error::Input("a kit has both sides; leave out --stock".into()));
    }
    // One card runs the whole kit, so a module's own target gives way.
    let mut options = args.flags.options()?;
    let target = probes::target(options.arch.get_or_insert("sm_90".into()))?;
    let rules = load_rules(&options)?;
    let mut kit = probes::kit(&target, &rules)?;
    for instruction in rules.instructions.iter().filter(|it| it.least_sm > target.sm) {
        warn(&format!(
            "no probe for {}, which needs sm_{}",
            instruction.name, instruction.least_sm
        ));
    }
    let manifest = args.output.join(manifest::FILE_NAME);
    if manifest.exists() && !Manifest::is_one(&read_text(&manifest)?) {
        Err(format!("{} is not a kit's manifest; choose another folder", manifest.display()))?;
    }
    add_kernels(&mut kit, args, &options)?;
    write(&kit, &args.output)
}

fn add_kernels(kit: &mut Kit, args: &Args, options: &Options) -> Result<(), Error> {
    let inputs = match &args.inputs {
        Some(path) => GivenInputs::parse(&path.display().to_string(), &read_text(path)?)?,
        None => GivenInputs::default(),
    };
    let launches = check::Options { seed: args.seed, inputs, ..<_>::default() };
    let wishes =
        Wishes { plans: args.plans.into(), threads: args.threads, seconds: args.timeout, launches };
    let sessions = args.modules.iter().map(|path| args.flags.session_for(path, options.clone()));
    let sessions = sessions.collect::<Result<Vec<_>, _>>()?;
    let mut modules = sessions.iter().map(Input::new).collect::<Result<Vec<_>, _>>()?;

    let all = modules.iter().enumerate().flat_map(|(index, module)| {
        module.kernels().into_iter().map(move |(kernel, symbol)| ((index, kernel), symbol))
    });
    let wanted = select(all.clone(), &args.kernel, Overloads::Excluded)?;
    require_symbols(
        wishes.launches.inputs.kernels(),
        &Vec::from_iter(all.map(|(_, symbol)| symbol)),
    )?;
    let progress = progress::bar("kernels", wanted.len() as u64);
    for (index, module) in modules.iter_mut().enumerate() {
        let (file, kernels) = (module.original.name.clone(), module.kernels());
        progress.suspend(|| {
            module.original.warnings.iter().for_each(|warning| warn(warning));
            if kernels.is_empty() {
                warn(&format!("{file}: skipped: the module has no kernel"));
            }
        });
        for (kernel, symbol) in kernels.into_iter().filter(|&(id, _)| wanted.contains(&(index, id)))
        {
            let outcome = module.add_to(kit, kernel, &wishes)?;
            progress.suspend(|| report(&format!("{file}: {}", demangle(&symbol)), outcome))?;
            progress.inc(1);
        }
    }
    Ok(())
}

fn report(kernel: &str, outcome: KitOutcome) -> Result<(), Error> {
    match outcome {
        KitOutcome::Skipped(reason) => warn(&format!("{kernel}: skipped: {reason}")),
        KitOutcome::Added { plans, without_stock, threads, uncompared } => {
            let ending = if plans == 1 { "" } else { "s" };
            let stock = if without_stock.is_some() { "" } else { "stock and " };
            print(&format!("{kernel}: {stock}{plans} plan{ending}, on {threads} threads\n"))?;
            if let Some(cause) = without_stock {
                warn(&format!("{kernel}: no stock version, as --stock fails: {cause}"));
            }
            if uncompared > 0 {
                warn(&format!(
                    "{kernel}: {uncompared} of its buffers will not be compared between versions: \
                     the result depends on the order of threads, or on undefined values"
                ));
            }
        }
    }
    Ok(())
}

/// A folder without a manifest is no kit, so an old one goes first and the new one comes last.
fn write(kit: &Kit, folder: &Path) -> Result<(), Error> {
    let (path, json) = (folder.join(manifest::FILE_NAME), kit.manifest_json()?);
    let failed = |error| format!("cannot write the kit to {}: {error}", folder.display());
    fs::create_dir_all(folder).map_err(failed)?;
    if path.exists() {
        fs::remove_file(&path).map_err(failed)?;
    }
    for (name, ptx) in &kit.files {
        write_output(&folder.join(name), ptx.as_bytes())?;
    }
    write_output(&path, json.as_bytes())?;
    let Manifest { groups, arch, .. } = &kit.manifest;
    let (groups, folder) = (groups.len(), folder.display());
    print(&format!("Wrote {groups} groups of kernels for {arch}. Time them: ptxsat-gpu {folder}\n"))
}
