//! `ptxsat compare`: each kernel's static figures, beside stock LLVM's.

mod executed;
mod tables;

use super::{CommonArgs, Status, best_of::BestOf, print, warn};
use crate::base::{Error, demangle::demangle};
use crate::compiler::{
    emit::scan::{self, Function},
    options::Emit,
    session::Session,
    target::{PtxVersion, Space},
};
use crate::llvm;
use crate::tools::{
    best_of,
    shared::{progress, ptxas::Ptxas},
};
use serde::Serialize;
use std::collections::HashMap;
use tables::{new_table, shorten};

const JSON_VERSION: u32 = 1;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Print JSON, not a table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    common: CommonArgs,
    #[command(flatten)]
    best_of: BestOf,
    #[command(flatten)]
    executed: executed::Args,
}

#[derive(Serialize)]
struct Comparison {
    version: u32,
    file: String,
    arch: String,
    ptx: String,
    llvm: u32,
    /// Empty with `--no-compile`.
    kernels: Vec<KernelComparison>,
    /// With `--run`.
    #[serde(skip_serializing_if = "Option::is_none")]
    executed: Option<Vec<executed::KernelRun>>,
}

#[derive(Serialize)]
struct KernelComparison {
    symbol: String,
    name: String,
    stock: Figures,
    ptxsat: Figures,
}

/// Of a kernel and all that it can call, each function once.
#[derive(Default, Serialize)]
struct Figures {
    functions: usize,
    instructions: u64,
    generic_accesses: u64,
    local_accesses: u64,
    global_loads: u64,
    noncoherent_loads: u64,
    param_conversions: u64,
    local_bytes: u64,
    /// These two come from ptxas.
    stack_bytes: Option<u64>,
    registers: Option<u64>,
}

pub(super) fn run(args: &Args) -> Result<Status, Error> {
    if args.common.stock {
        return Err(Error::Input("compare shows both sides; leave out --stock".into()));
    }
    let request = args.executed.request()?;
    let session = args.common.session()?;
    let (mut kernels, mut compiled) = (Vec::new(), Vec::new());
    let loaded = session.load()?;
    let target = &loaded.settings.target;
    if !args.executed.no_compile {
        let sides = compile(&session, args.best_of)?;
        kernels = compare(&sides, &target.arch);
        compiled.extend(executed::OWN_SIDES.map(String::from).into_iter().zip(sides));
    }
    let comparison = Comparison {
        version: JSON_VERSION,
        file: session.name().into(),
        ptx: PtxVersion(target.ptx).to_string(),
        arch: target.arch.clone(),
        llvm: llvm::major_version(),
        kernels,
        executed: request.map(|request| request.run(&loaded, compiled)).transpose()?,
    };
    let text = match args.json {
        true => {
            serde_json::to_string_pretty(&comparison).map_err(|e| Error::Internal(e.to_string()))?
        }
        false => comparison.text(),
    };
    print(&(text + "\n"))?;
    Ok(Status::Done)
}

/// Stock LLVM's PTX, and ours.
fn compile(session: &Session, best_of: BestOf) -> Result<[String; 2], Error> {
    let progress = progress::bar("compiling", 2);
    progress.tick();
    let ours = match best_of.plans() {
        Some(most) => best_of::compile(session.load()?, most, Emit::Ptx)?,
        None => session.load()?.compile(Emit::Ptx)?,
    };
    progress.suspend(|| ours.warnings.iter().for_each(|warning| warn(warning)));
    progress.inc(1);
    let mut loaded = session.load()?;
    loaded.name += " (with --stock)";
    let stock = loaded.emit_stock(Emit::Ptx)?;
    Ok([stock, ours].map(|output| String::from_utf8_lossy(&output.bytes).into_owned()))
}

fn compare([stock, ours]: &[String; 2], arch: &str) -> Vec<KernelComparison> {
    let ((ours, our_trouble), (stock, stock_trouble)) =
        rayon::join(|| measure(ours, arch), || measure(stock, arch));
    our_trouble.or(stock_trouble).iter().for_each(|trouble| warn(trouble));
    let mut stock: HashMap<_, _> = stock.into_iter().collect();
    let pair = |(symbol, ptxsat): (String, Figures)| {
        Some(KernelComparison {
            name: demangle(&symbol),
            stock: stock.remove(&symbol)?,
            ptxsat,
            symbol,
        })
    };
    ours.into_iter().filter_map(pair).collect()
}

/// Each kernel's figures, and what went wrong with ptxas, if anything did.
fn measure(ptx: &str, arch: &str) -> (Vec<(String, Figures)>, Option<String>) {
    let (resources, trouble) = match Ptxas::find(None).resources(ptx, arch) {
        Ok(resources) => (resources.unwrap_or_default(), None),
        Err(trouble) => (Default::default(), Some(trouble)),
    };
    let functions = scan::functions(ptx);
    let kernel = |reached: Vec<&Function>| {
        let resources = resources.get(reached[0].name);
        let figures = Figures {
            stack_bytes: resources.map(|resources| resources.stack_bytes),
            registers: resources.map(|resources| resources.registers),
            ..count(&reached)
        };
        (reached[0].name.to_owned(), figures)
    };
    (scan::kernels_with_callees(ptx, &functions).into_iter().map(kernel).collect(), trouble)
}

fn count(functions: &[&Function]) -> Figures {
    let mut figures = Figures {
        functions: functions.len(),
        local_bytes: functions.iter().map(|function| function.local_bytes).sum(),
        ..Figures::default()
    };
    for instruction in functions.iter().flat_map(|function| function.instructions()) {
        figures.instructions += 1;
        figures.param_conversions += u64::from(instruction.converts_param());
        let Some(access) = instruction.access() else { continue };
        figures.noncoherent_loads += u64::from(access.noncoherent);
        match access.space {
            Space::Generic => figures.generic_accesses += 1,
            Space::Local => figures.local_accesses += 1,
            Space::Global if !access.writes => figures.global_loads += 1,
            _ => {}
        }
    }
    figures
}

type Column = (&'static str, fn(&Figures) -> Option<u64>);

const COUNT_COLUMNS: usize = 6;
const COLUMNS: [Column; 8] = [
    ("instructions", |figures| Some(figures.instructions)),
    ("generic", |figures| Some(figures.generic_accesses)),
    ("local", |figures| Some(figures.local_accesses)),
    ("ld.global", |figures| Some(figures.global_loads)),
    (".nc", |figures| Some(figures.noncoherent_loads)),
    ("cvta.param", |figures| Some(figures.param_conversions)),
    ("stack", |figures| figures.stack_bytes),
    ("registers", |figures| figures.registers),
];

impl Comparison {
    fn text(&self) -> String {
        let executed = self.executed.as_deref().filter(|kernels| !kernels.is_empty());
        let tables =
            [(!self.kernels.is_empty()).then(|| self.table()), executed.map(executed::table)];
        match Vec::from_iter(tables.into_iter().flatten()) {
            tables if tables.is_empty() => format!("{} has no kernels.", self.file),
            tables => tables.join("\n\n"),
        }
    }

    fn table(&self) -> String {
        let Self { file, arch, ptx, llvm, kernels, .. } = self;
        let is_known = |(_, get): &&Column| {
            kernels.iter().all(|kernel| get(&kernel.stock).and(get(&kernel.ptxsat)).is_some())
        };
        let columns: Vec<_> = COLUMNS.iter().filter(is_known).collect();
        let row = |name: String, kernels: &[KernelComparison]| {
            let cells = columns.iter().map(|(_, get)| {
                let stock: u64 = kernels.iter().filter_map(|kernel| get(&kernel.stock)).sum();
                let ours: u64 = kernels.iter().filter_map(|kernel| get(&kernel.ptxsat)).sum();
                if stock == ours { ours.to_string() } else { format!("{stock} -> {ours}") }
            });
            [name].into_iter().chain(cells).collect::<Vec<_>>()
        };

        let mut table =
            new_table(["kernel"].into_iter().chain(columns.iter().map(|(title, _)| *title)));
        table.add_rows(kernels.chunks(1).map(|one| row(shorten(&one[0].name), one)));
        if kernels.len() > 1 {
            // Stack and registers do not add up across kernels.
            table.add_row(row("total".into(), kernels).into_iter().take(1 + COUNT_COLUMNS));
        }
        let note = match columns.len() == COLUMNS.len() {
            true => "Stack bytes and registers come from ptxas.",
            false => "Stack and registers need a working ptxas, on PATH or in $PTXAS.",
        };
        format!(
            "{file}, {arch}, PTX {ptx}: stock LLVM {llvm} -> ptxsat\n\n{table}\n\n\
             Static counts of PTX instructions, for each kernel with its callees.\n{note}"
        )
    }
}
