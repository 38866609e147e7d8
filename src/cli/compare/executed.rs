//! `ptxsat compare --run`: what each compiler's PTX executes, on the same launch.

use super::tables::{new_table, shorten};
use crate::base::{demangle::demangle, files};
use crate::compiler::pipeline::Loaded;
use crate::tools::check::{self, Executed, GivenInputs, Options, Outcome, Tally};
use serde::Serialize;
use std::path::PathBuf;

/// The names of the two sides that `compare` compiles itself.
pub(super) const OWN_SIDES: [&str; 2] = ["stock", "ptxsat"];
/// The busiest of this many guessed launches is taken.
const GUESSES: usize = 8;

#[derive(clap::Args)]
#[group(id = "executed")]
#[command(next_help_heading = "Executed counts")]
pub(super) struct Args {
    /// Also count what a thread executes, in the PTX interpreter
    #[arg(long)]
    run: bool,
    /// Run another compiler's PTX for the same source too
    #[arg(long, value_name = "NAME=FILE", requires = "run", value_parser = named_file)]
    with: Vec<(String, PathBuf)>,
    /// Compile nothing, and run only the files of --with
    #[arg(long, requires = "with")]
    pub no_compile: bool,
    /// Take the launches of some kernels from this TOML file
    #[arg(long, value_name = "FILE", requires = "run")]
    inputs: Option<PathBuf>,
    /// Decides the launches
    #[arg(long, default_value_t = 0, requires = "run")]
    seed: u64,
}

fn named_file(text: &str) -> Result<(String, PathBuf), String> {
    match text.split_once('=') {
        Some((name, file)) if !name.is_empty() && !file.is_empty() => {
            Ok((name.into(), file.into()))
        }
        _ => Err("it takes a name and a file, as in nvcc=kernel.ptx".into()),
    }
}

/// The files that the flags name, read before any work starts.
pub(super) struct Request {
    /// A name, and PTX.
    further: Vec<(String, String)>,
    options: Options,
}

#[derive(Serialize)]
pub(super) struct KernelRun {
    symbol: String,
    name: String,
    /// Why it has no launch. The fields below are empty then.
    not_run: Option<String>,
    launches: Vec<Shape>,
    threads: u64,
    compilers: Vec<CompilerRun>,
}

#[derive(Serialize)]
struct Shape {
    grid: [u32; 3],
    block: [u32; 3],
}

#[derive(Serialize)]
struct CompilerRun {
    compiler: String,
    /// Why it has no counts.
    not_run: Option<String>,
    failure: Option<String>,
    counts: Option<Counts>,
}

#[derive(Serialize)]
struct Counts {
    memory_accesses: u64,
    constant_reads: u64,
    #[serde(flatten)]
    tally: Tally,
}

impl Args {
    /// `None` without `--run`.
    pub fn request(&self) -> Result<Option<Request>, String> {
        let mut further = Vec::<(String, String)>::new();
        for (name, path) in &self.with {
            let is_own = !self.no_compile && OWN_SIDES.contains(&name.as_str());
            if is_own || further.iter().any(|(taken, _)| taken == name) {
                return Err(format!("--with: the name `{name}` is taken"));
            }
            let ptx = files::read_text(path)?;
            if !ptx.lines().any(|line| line.trim_start().starts_with(".version")) {
                return Err(format!("{} is not PTX: it has no .version", path.display()));
            }
            further.push((name.clone(), ptx));
        }
        let options = Options {
            seed: self.seed,
            launches: GUESSES,
            inputs: GivenInputs::read(self.inputs.as_deref())?,
            isolate: true,
            ..Options::default()
        };
        Ok(self.run.then_some(Request { further, options }))
    }
}

impl Request {
    /// `compiled` has the name and the PTX of each side that `compare` made.
    pub fn run(
        self,
        loaded: &Loaded,
        compiled: Vec<(String, String)>,
    ) -> Result<Vec<KernelRun>, String> {
        let (names, texts): (Vec<_>, Vec<_>) = compiled.into_iter().chain(self.further).unzip();
        let versions = Vec::from_iter(texts.iter().map(String::as_str));
        let kernels =
            check::count_executed(loaded.module(), &versions, &loaded.settings, &self.options)
                .map_err(|cause| format!("{}: {cause}", loaded.name))?;
        Ok(kernels
            .into_iter()
            .map(|(symbol, found)| KernelRun::new(symbol, found, &names))
            .collect())
    }
}

impl KernelRun {
    fn new(symbol: String, found: Result<Executed, String>, compilers: &[String]) -> Self {
        let not_run = found.as_ref().err().cloned();
        let Executed { shapes, threads, versions } = found.unwrap_or_default();
        let compiler = |(name, Outcome { tally, failure }): (&String, Outcome)| CompilerRun {
            compiler: name.clone(),
            not_run: tally.as_ref().err().cloned(),
            failure,
            counts: tally.ok().map(|tally| Counts {
                memory_accesses: tally.memory_accesses(),
                constant_reads: tally.constant_reads(),
                tally,
            }),
        };
        Self {
            name: demangle(&symbol),
            symbol,
            not_run,
            launches: shapes.into_iter().map(|(grid, block)| Shape { grid, block }).collect(),
            threads,
            compilers: compilers.iter().zip(versions).map(compiler).collect(),
        }
    }

    /// What the table cannot say.
    fn remarks(&self) -> impl Iterator<Item = String> {
        let own = self.not_run.iter().map(|reason| format!(": not run: {reason}"));
        let of_compilers =
            self.compilers.iter().filter_map(|it| match (&it.not_run, &it.failure) {
                (Some(reason), _) => Some(format!(", {}: not run: {reason}", it.compiler)),
                (_, Some(failure)) => {
                    Some(format!(", {}: differs from the IR: {failure}", it.compiler))
                }
                _ => None,
            });
        own.chain(of_compilers).map(|remark| shorten(&self.name) + &remark)
    }
}

type Column = (&'static str, fn(Tally) -> u64);

const COLUMNS: [Column; 7] = [
    ("instructions", |tally| tally.instructions),
    ("memory", Tally::memory_accesses),
    ("global", |tally| tally.named.global),
    ("shared", |tally| tally.named.shared),
    ("local", |tally| tally.named.local),
    ("generic", |tally| tally.generic.total()),
    ("param, const", Tally::constant_reads),
];

pub(super) fn table(kernels: &[KernelRun]) -> String {
    let counts = COLUMNS.iter().map(|(title, _)| *title);
    let titles = ["kernel", "threads", "compiler"].into_iter().chain(counts);
    let mut table = new_table(titles.chain(["generic lands in"]));
    for kernel in kernels {
        let mean = |count: u64| match count % kernel.threads {
            0 => (count / kernel.threads).to_string(),
            _ => format!("{:.2}", count as f64 / kernel.threads as f64),
        };
        let mut heading = [shorten(&kernel.name), kernel.threads.to_string()];
        for CompilerRun { compiler, counts, .. } in &kernel.compilers {
            let Some(Counts { tally, .. }) = *counts else { continue };
            let landed = tally.generic.each().into_iter().filter(|&(_, count)| count > 0);
            let landed = landed.map(|(space, count)| format!("{space} {}", mean(count)));
            let cells = COLUMNS.iter().map(|(_, get)| mean(get(tally)));
            let cells = cells.chain([Vec::from_iter(landed).join(", ")]);
            let names = std::mem::take(&mut heading).into_iter().chain([compiler.clone()]);
            table.add_row(names.chain(cells));
        }
    }
    let counted = (!table.is_empty()).then(|| {
        format!(
            "{table}\n\nExecuted counts of PTX for the mean thread, on the same launch. They are \
             not timings.\nInstructions that ptxas drops, such as moves, are left out."
        )
    });
    let remarks = Vec::from_iter(kernels.iter().flat_map(KernelRun::remarks)).join("\n");
    let parts = counted.into_iter().chain((!remarks.is_empty()).then_some(remarks));
    Vec::from_iter(parts).join("\n\n")
}
