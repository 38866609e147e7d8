//! The report as one page, with no script and nothing to fetch. `maud` escapes all text.

use super::{
    model::*,
    picture::Picture,
    svg,
    text::{self, Weighed, proof},
    words::{counted, number, tallies},
};
use crate::compiler::{emit::scan, target::Space};
use crate::tools::shared::names::{clipped, listed, printable, short_name};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// How many of a finding's accesses are listed.
const MOST_SITES: usize = 4;
/// How many callees, and findings in them, a kernel's card lists. Each callee has a card of its own.
const MOST_OF_CALLEES: usize = 8;

/// What the page shows of a function, beside the report.
pub(super) struct Exhibit<'a> {
    pub picture: &'a Picture,
    pub ir: &'a [String],
    /// By line of the IR: what the plan does there.
    pub notes: &'a BTreeMap<usize, String>,
    pub ptx: Option<&'a scan::Function<'a>>,
}

struct Page<'a> {
    report: &'a Report,
    /// By function of the report.
    exhibits: &'a [Exhibit<'a>],
    first_versions: FxHashMap<&'a str, usize>,
}

pub(super) fn render(report: &Report, exhibits: &[Exhibit]) -> String {
    let symbols = report.functions.iter().map(|function| function.symbol.as_str()).enumerate();
    let first_versions = symbols.rev().map(|(id, symbol)| (symbol, id)).collect();
    let page = Page { report, exhibits, first_versions };
    let kernels: FxHashSet<_> = report.kernels.iter().map(|it| it.runs[0].function).collect();
    let markup = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (report.file) " · ptxsat explain" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { (report.file) }
                p.dim {
                    "ptxsat explain · " (counted(report.kernels.len(), "kernel")) " · " (report.arch) " · PTX " (report.ptx)
                    " · costs are the cost model's estimates for one thread, not timings"
                }
                @for rule in &report.why_not { (page.why_not(rule)) }
                @if report.kernels.len() > 1 { (page.overview()) }
                @for (position, kernel) in report.kernels.iter().enumerate() { (page.kernel(kernel, position == 0)) }
                @for id in (0..report.functions.len()).filter(|id| !kernels.contains(id)) { (page.callee(id)) }
            }
        }
    };
    markup.into_string() + "\n"
}

fn proof_tag(proved: bool) -> Markup {
    html! { span.tag.good[proved].warn[!proved] { (proof(proved)) } }
}

/// A line of PTX, with the opcode of an access marked.
fn ptx_line(line: &str) -> Markup {
    let line = &printable(&line.replace('\t', " "));
    let (opcode, operands) = line.split_once(' ').unwrap_or((line, ""));
    let instruction = scan::Instruction { opcode, operands, in_inline_asm: false };
    let slow =
        instruction.access().map(|access| matches!(access.space, Space::Generic | Space::Local));
    html! {
        span {
            @if !line.ends_with(':') { "  " }
            @match slow {
                Some(slow) => b.slow[slow] { (opcode) },
                None => (opcode),
            }
            " " (operands.trim_start())
        }
    }
}

impl Page<'_> {
    fn link(&self, id: usize) -> Markup {
        let name = &self.report.functions[id].name;
        html! { a href={ "#f" (id) } title=(name) { (short_name(name)) } }
    }

    fn overview(&self) -> Markup {
        html! {
            section.card {
                table {
                    tr { th.number { "#" } th { "kernel" } th.number { "cost" } th.number { "avoidable" } th { "dearest finding" } }
                    @for kernel in &self.report.kernels {
                        @let findings = text::findings(self.report, kernel);
                        tr {
                            td.number { (kernel.number) }
                            td { (self.link(kernel.runs[0].function)) }
                            td.number { (number(kernel.cost)) }
                            td.number { (number(kernel.avoidable)) }
                            td { @if let Some(first) = findings.first().filter(|first| first.avoidable > 0.0) { (first.finding.summary) } }
                        }
                    }
                }
            }
        }
    }

    fn kernel(&self, kernel: &KernelReport, open: bool) -> Markup {
        let id = kernel.runs[0].function;
        let dearest = text::callees(self.report, kernel);
        let (mut findings, mut of_callees) = (text::findings(self.report, kernel), 0);
        findings.retain(|one| {
            of_callees += usize::from(one.id != id);
            one.id == id || of_callees <= MOST_OF_CALLEES
        });
        let callees = html! {
            @if kernel.runs.len() > 1 {
                p {
                    "Calls "
                    @for (position, run) in dearest.iter().take(MOST_OF_CALLEES).enumerate() {
                        @if position > 0 { ", " }
                        (self.link(run.function)) " ×" (number(run.times))
                    }
                    @if dearest.len() > MOST_OF_CALLEES { ", and " (dearest.len() - MOST_OF_CALLEES) " more" }
                    "."
                    @if of_callees > MOST_OF_CALLEES {
                        " Their own cards have " (counted(of_callees - MOST_OF_CALLEES, "more finding")) "."
                    }
                }
            }
        };
        html! {
            details.card open[open] {
                summary {
                    h2 title=(kernel.name) { (short_name(&kernel.name)) }
                    span.tag { "kernel " (kernel.number) }
                    span.tag { "cost " (number(kernel.cost)) }
                    (proof_tag(kernel.proved))
                }
                (self.function(id, callees, &findings))
            }
        }
    }

    fn callee(&self, id: usize) -> Markup {
        let function = &self.report.functions[id];
        let weigh = |finding| Weighed { id, function, finding, avoidable: finding.avoidable };
        html! {
            details.card {
                summary {
                    h2 title=(function.name) { (short_name(&function.name)) }
                    span.tag { @if function.specialised { "specialised " } "callee" }
                    span.tag { "cost " (number(function.cost)) }
                    (proof_tag(function.proved))
                }
                (self.function(id, html! {}, &function.findings.iter().map(weigh).collect::<Vec<_>>()))
            }
        }
    }

    fn function(&self, id: usize, callees: Markup, findings: &[Weighed]) -> Markup {
        let (function, exhibit) = (&self.report.functions[id], &self.exhibits[id]);
        let mut pointers =
            function.arguments.iter().filter(|one| one.kind != ArgumentKind::Scalar).peekable();
        html! {
            // A link to the inside of a closed card opens it.
            div id={ "f" (id) } {
                @if pointers.peek().is_some() {
                    table {
                        tr { th { "argument" } th { "passed as" } th { "access" } th.number { "cost" } th { "next best" } }
                        @for argument in pointers {
                            tr {
                                td { code { (argument.name) } }
                                td.dim { (argument.passing()) }
                                td { (tallies(&argument.access)) }
                                td.number { (number(argument.cost)) }
                                td.dim { (argument.next_best.to_string()) }
                            }
                        }
                    }
                }
                @for group in &function.decided_together {
                    p { (listed(&group.arguments)) " were decided together, by " (group.method) ": " (proof(group.proved)) "." }
                }
                @for array in &function.stack_arrays { p { (array.to_string()) } }
                @for limit in &function.limits { p { "A limit was reached: " (limit) "." } }
                (callees)
                @if !findings.is_empty() { h3 { "Findings" } }
                @for finding in findings { (self.finding(finding, id)) }
                @if !exhibit.picture.classes.is_empty() {
                    h3 { "E-graph " span.dim { "A box holds equal terms, with their costs. The plan is green. " (exhibit.picture.cut.as_deref().unwrap_or_default()) } }
                    div.well { (svg::draw(exhibit.picture)) }
                }
                (self.listings(id))
                @if !function.rewrites.is_empty() { h3 { "Rules" } }
                @for rewrite in &function.rewrites {
                    details.item {
                        summary { code { (clipped(&rewrite.site.instruction, 120)) } }
                        table {
                            @for step in &rewrite.steps {
                                tr { td { (step.rule) } td { code { (step.from) } } td { code { (step.to) } } }
                            }
                        }
                        p { span.tag.good { "chosen" } code { (rewrite.chosen) } }
                    }
                }
            }
        }
    }

    fn listings(&self, id: usize) -> Markup {
        let exhibit = &self.exhibits[id];
        let is_code = |line: &&str| {
            !["//", ".loc\t", ".reg ", "$L__tmp", "$L__func"]
                .iter()
                .any(|noise| line.starts_with(noise))
        };
        let ptx = exhibit.ptx.iter().flat_map(|function| function.body.lines()).map(str::trim);
        html! {
            div.beside {
                div {
                    h3 { "LLVM IR" }
                    pre.listing.well {
                        @for (row, line) in exhibit.ir.iter().enumerate() {
                            span id={ "f" (id) "-" (row) } {
                                (line)
                                @if let Some(note) = exhibit.notes.get(&row) {
                                    @let slow = note.contains("generic") || note.contains(".local");
                                    span.tag.good[!slow].warn[slow] { (note) }
                                }
                            }
                        }
                    }
                }
                div {
                    h3 { "PTX" }
                    pre.listing.well {
                        @for line in ptx.filter(|line| !line.is_empty()).filter(is_code) { (ptx_line(line)) }
                        @if exhibit.ptx.is_none() { span.dim { "The back end printed no function of this name." } }
                    }
                }
            }
        }
    }

    fn finding(&self, &Weighed { id, finding, avoidable, .. }: &Weighed, within: usize) -> Markup {
        let sites =
            finding.sites.iter().filter(|&at| Some(at) != finding.reason.forced_by.as_ref());
        html! {
            div.item.costly[avoidable > 0.0] {
                (finding.summary)
                @if id != within { ", in " (self.link(id)) }
                " " span.tag.warn[avoidable > 0.0] { "avoidable cost " (number(avoidable)) }
                dl {
                    @for site in sites.take(MOST_SITES) { dt { "at" } dd { (self.place(site, Some(id))) } }
                    (self.reason(&finding.reason, Some(id)))
                }
            }
        }
    }

    fn reason(&self, reason: &Reason, within: Option<usize>) -> Markup {
        html! {
            dt { "because" }
            dd {
                (reason.because)
                @if let Some(place) = &reason.forced_by { ": " (self.place(place, within)) }
            }
            @if let Some(advice) = &reason.advice {
                dt { "try" }
                dd { @for (index, part) in advice.split('`').enumerate() {
                    @if index % 2 == 1 { code { (part) } } @else { (part) }
                } }
            }
        }
    }

    /// Links to the instruction, in the version `within` if that is of its function.
    fn place(&self, place: &Place, within: Option<usize>) -> Markup {
        let functions = &self.report.functions;
        let id = (within.filter(|&id| functions[id].symbol == place.function))
            .or_else(|| self.first_versions.get(place.function.as_str()).copied());
        html! {
            a href=[id.map(|id| format!("#f{id}-{}", place.row))] { code { (clipped(&place.instruction, 120)) } }
            @if let Some(source) = &place.source { " " span.dim { (source.to_string()) } }
        }
    }

    fn why_not(&self, rule: &WhyNot) -> Markup {
        html! {
            section.card {
                h2 { "Why not " (rule.rule) "?" }
                pre { (rule.text) }
                p { (rule.verdict()) }
                @for term in &rule.near_misses { div.item { code { (term) } } }
                @for (heading, matches) in rule.by_outcome() {
                    h3 { (heading) }
                    @for Match { site, term, outcome } in matches {
                        div.item {
                            (self.place(site, None))
                            p { code { (outcome.describe(term)) } }
                            @if let MatchOutcome::Refused { reason, .. } = outcome { dl { (self.reason(reason, None)) } }
                        }
                    }
                }
            }
        }
    }
}
