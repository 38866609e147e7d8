//! Explains plans: what was chosen, what it costs, what came second, and what stood in the way.
//!
//! A [`view::SolutionView`] answers questions about one solved version. The answers make up a
//! [`model::Report`], which each format then prints.

mod arguments;
mod export;
mod findings;
mod history;
mod html;
mod kernels;
mod language;
mod layers;
mod listing;
mod model;
mod picture;
mod reasons;
mod stack;
mod svg;
mod terms;
mod text;
mod view;
mod what_if;
mod why_not;
mod words;

use crate::base::{Error, demangle::demangle};
use crate::compiler::{
    analysis::VersionId,
    cost::CostModel,
    emit::scan,
    options::Emit,
    pipeline::{Annotate, Loaded},
    plan::Solution,
    target::PtxVersion,
};
use crate::tools::shared::names::printable;
use history::History;
use language::Language;
use model::{Function, KernelReport, Match, Report, Run, WhyNot};
use picture::Picture;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use view::{Setting, SolutionView};
use words::counted;

/// With more kernels than this, the text is an overview unless more is asked for.
const MOST_IN_FULL: usize = 3;
/// The page has the chains of rules unasked, up to this many sites in a function.
const MOST_SITES_WITH_STEPS: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// A short report, the costly things first
    Text,
    /// The whole report, with a version
    Json,
    /// One page with the costs, the IR beside the PTX, and the e-graph
    Html,
    /// The e-graph, for Graphviz
    Dot,
    /// The e-graph, for other extractors
    EgraphSerialize,
}

pub(crate) struct Request<'a> {
    pub format: Format,
    /// All of them, if it is empty.
    pub kernels: &'a [String],
    pub why_not: &'a [String],
    /// Whether to give the chain of rules behind each site.
    pub steps: bool,
    /// Whether to leave nothing out of the text, and to draw whole e-graphs.
    pub all: bool,
}

pub(crate) struct Explanation {
    pub text: String,
    pub warnings: Vec<String>,
}

/// All that is gathered from one version.
struct Gathered {
    function: Function,
    /// By rule that was asked about: its matches and its near misses.
    why_not: Vec<(Vec<Match>, Vec<String>)>,
    /// Empty unless the format has e-graphs.
    picture: Picture,
    notes: BTreeMap<usize, String>,
}

pub(crate) fn explain(loaded: Loaded, request: &Request) -> Result<Explanation, Error> {
    let analysed = loaded.analyse()?;
    let (name, settings) = (analysed.name(), analysed.settings());
    let asked = request.why_not.iter().map(|name| settings.rules.position(name));
    let asked: Vec<_> = asked.collect::<Result<_, _>>()?;
    let roots = kernels::select(&analysed.program, request.kernels)
        .map_err(|cause| format!("{name}: {cause}"))?;
    let listings = listing::all(analysed.module(), &analysed.handles);
    let solutions = analysed.solve(&settings.costs, settings.pick)?;
    let plans = solutions.plans();
    let mut warnings = analysed.warnings(&plans);

    let (mut versions, mut index) = (Vec::new(), FxHashMap::default());
    let mut run = |(id, times): (VersionId, f64)| {
        let version = solutions.get(id)?;
        let function = *index.entry(id).or_insert_with(|| {
            versions.push(version);
            versions.len() - 1
        });
        Some(Run { function, times })
    };
    let runs: Vec<Vec<_>> = (roots.iter())
        .map(|root| {
            kernels::runs(VersionId::as_it_stands(root.1), &analysed, &plans)
                .into_iter()
                .filter_map(&mut run)
                .collect()
        })
        .collect();

    let in_full = roots.len() <= MOST_IN_FULL || request.all || request.steps;
    let next_best = match request.format {
        Format::Text => in_full && asked.is_empty(),
        format => matches!(format, Format::Json | Format::Html),
    };
    let module =
        Setting { settings, listings: &listings, language: Language::of(analysed.module()) };
    let bar = crate::tools::shared::progress::bar("explaining", versions.len() as u64);
    let mut gathered: Vec<_> = (versions.par_iter())
        .map(|version| gather(&SolutionView::new(module, version), request, &asked, next_best))
        .inspect(|_| bar.inc(1))
        .collect();
    drop(bar);

    let why_not = |(position, &rule): (usize, &usize)| {
        let rule = &settings.rules.rules[rule];
        let found = gathered.iter_mut().map(|one| std::mem::take(&mut one.why_not[position]));
        let (matches, near_misses): (Vec<_>, Vec<_>) = found.unzip();
        let matches: Vec<_> = matches.into_iter().flatten().collect();
        let shown = if matches.is_empty() { 8 } else { 0 };
        WhyNot {
            rule: rule.name.clone(),
            text: rule.file.text[rule.span.clone()].into(),
            near_misses: near_misses.into_iter().flatten().take(shown).collect(),
            matches,
        }
    };
    let why_not = asked.iter().enumerate().map(why_not).collect();
    let (functions, (pictures, notes)): (Vec<_>, (Vec<_>, Vec<_>)) =
        gathered.into_iter().map(|one| (one.function, (one.picture, one.notes))).unzip();
    let mut kernels: Vec<_> = roots
        .iter()
        .zip(runs)
        .map(|(root, runs)| kernel(root.0, runs, &functions, &settings.costs))
        .collect();
    kernels.sort_by(|a, b| b.avoidable.total_cmp(&a.avoidable).then(b.cost.total_cmp(&a.cost)));
    let report = Report {
        version: model::VERSION,
        file: printable(name),
        arch: settings.target.arch.clone(),
        ptx: PtxVersion(settings.target.ptx).to_string(),
        kernels,
        functions,
        why_not,
    };
    let text = match request.format {
        Format::Text => text::render(&report, in_full, request.all),
        Format::Json => json(&report)?,
        Format::Dot => export::dot(report.functions.iter().zip(&pictures)),
        Format::EgraphSerialize => {
            let (graph, dropped) = export::serialized(pictures.iter());
            warnings.extend((dropped > 0).then(|| {
                format!(
                    "the export leaves out {} that close a legal cycle",
                    counted(dropped, "edge")
                )
            }));
            json(&graph)?
        }
        Format::Html => {
            let output = analysed.lower_copy(&plans, Annotate::No)?.emit(Emit::Ptx)?;
            warnings = output.warnings;
            let ptx = String::from_utf8_lossy(&output.bytes);
            let functions = scan::functions(&ptx);
            let printed = functions.iter().map(|function| (function.name, function)).collect();
            let exhibit = |(at, solution): (usize, &&Solution)| html::Exhibit {
                picture: &pictures[at],
                ir: &listings[solution.input.version.function].lines,
                notes: &notes[at],
                ptx: printed_as(solution, &printed),
            };
            html::render(&report, &versions.iter().enumerate().map(exhibit).collect::<Vec<_>>())
        }
    };
    Ok(Explanation { text, warnings })
}

/// A version keeps its function's name, or adds its own number.
fn printed_as<'a>(
    solution: &Solution,
    printed: &FxHashMap<&str, &'a scan::Function<'a>>,
) -> Option<&'a scan::Function<'a>> {
    let name = &solution.input.function.name;

    let names = [scan::spelling(&format!("{name}.{}", solution.id)), scan::spelling(name)];
    names.iter().find_map(|name| printed.get(name.as_str()).copied())
}

fn json(value: &impl serde::Serialize) -> Result<String, Error> {
    let text = serde_json::to_string_pretty(value);
    Ok(text.map_err(|cause| Error::Internal(cause.to_string()))? + "\n")
}

fn gather(view: &SolutionView, request: &Request, asked: &[usize], next_best: bool) -> Gathered {
    let is_small = view.solution.terms.sites.len() <= MOST_SITES_WITH_STEPS;
    let steps = request.steps || (request.format == Format::Html && is_small);
    let history = (steps || !asked.is_empty()).then(|| History::new(view, asked));
    let answer = |history, &rule| (view.matches(history, rule), view.near_misses(rule));
    // What the user asked for comes first, while the budget for second opinions lasts.
    let why_not = history.iter().flat_map(|h| asked.iter().map(move |r| answer(h, r))).collect();
    let symbol = view.listing.symbol.clone();
    let function = Function {
        name: printable(&demangle(&symbol)),
        symbol,
        specialised: view.solution.id
            != VersionId::as_it_stands(view.solution.input.version.function),
        cost: view.live().map(|(class, pick)| view.cost(class, pick)).sum(),
        proved: view.solution.selection.proved && view.solution.saturation.over_budget.is_empty(),
        findings: view.findings(),
        stack_arrays: view.stack_arrays(),
        limits: view.limits(),
        arguments: view.arguments(next_best),
        decided_together: view.groups(),
        rewrites: history.filter(|_| steps).map_or(Vec::new(), |h| h.rewrites()),
    };
    let picture = match request.format {
        Format::Text | Format::Json => Picture::default(),
        Format::Html | Format::Dot if !request.all => view.picture(picture::MOST_DRAWN),
        _ => view.picture(usize::MAX),
    };
    Gathered { function, why_not, picture, notes: view.notes() }
}

fn kernel(
    number: usize,
    runs: Vec<Run>,
    functions: &[Function],
    costs: &CostModel,
) -> KernelReport {
    let total = |cost: fn(&Function) -> f64| {
        runs.iter().fold(0.0, |sum, run| sum + run.times * cost(&functions[run.function]))
    };
    let own = &functions[runs[0].function];
    KernelReport {
        number,
        symbol: own.symbol.clone(),
        name: own.name.clone(),
        cost: total(|function| function.cost),
        avoidable: total(|function| function.findings.iter().map(|one| one.avoidable).sum()),
        proved: runs.iter().all(|run| functions[run.function].proved),
        section: costs.section_of(&own.symbol).map(|it| printable(costs.section_name(it))),
        runs,
    }
}
