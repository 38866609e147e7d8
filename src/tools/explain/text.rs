//! The report for a terminal: short, with the costly things first.

use super::{
    model::*,
    words::{counted, number, tallies},
};
use crate::base::demangle::demangle;
use crate::tools::shared::names::{clipped, listed, printable, short_name};
use comfy_table::{CellAlignment, Table, presets};
use rustc_hash::FxHashSet;

/// How many findings, kernels, callees or matches of one kind are shown without `--all`.
const MOST_SHOWN: usize = 8;
const INSTRUCTION_WIDTH: usize = 96;

struct Page<'a> {
    report: &'a Report,
    limit: usize,
    lines: Vec<String>,
}

pub(super) fn render(report: &Report, in_full: bool, all: bool) -> String {
    let limit = if all { usize::MAX } else { MOST_SHOWN };
    let mut page = Page { report, limit, lines: Vec::new() };
    let kernels = counted(report.kernels.len(), "kernel");
    page.line(0, format!("{}: {kernels}, {}, PTX {}", report.file, report.arch, report.ptx));
    page.line(0, "Costs are the cost model's estimates for one thread, not timings.");
    if !report.why_not.is_empty() {
        report.why_not.iter().for_each(|rule| page.why_not(rule));
    } else if in_full {
        report.kernels.iter().for_each(|kernel| page.kernel(kernel));
    } else {
        page.overview();
    }
    page.lines.join("\n") + "\n"
}

/// A finding, with its cost over all the calls that reach it.
pub(super) struct Weighed<'a> {
    /// The index of `function` in the report.
    pub id: usize,
    pub function: &'a Function,
    pub finding: &'a Finding,
    pub avoidable: f64,
}

/// The findings of a kernel and its callees, the dearest first.
pub(super) fn findings<'a>(report: &'a Report, kernel: &KernelReport) -> Vec<Weighed<'a>> {
    let mut all = Vec::new();
    for run in &kernel.runs {
        let function = &report.functions[run.function];
        all.extend(function.findings.iter().map(|finding| Weighed {
            id: run.function,
            function,
            finding,
            avoidable: finding.avoidable * run.times,
        }));
    }
    all.sort_by(|left, right| right.avoidable.total_cmp(&left.avoidable));
    all
}

/// The dearest first.
pub(super) fn callees<'a>(report: &Report, kernel: &'a KernelReport) -> Vec<&'a Run> {
    let cost = |run: &Run| run.times * report.functions[run.function].cost;
    let mut callees = Vec::from_iter(&kernel.runs[1..]);
    callees.sort_by(|left, right| cost(right).total_cmp(&cost(left)));
    callees
}

pub(super) fn proof(proved: bool) -> &'static str {
    if proved { "optimum proved" } else { "optimum not proved" }
}

impl Page<'_> {
    fn line(&mut self, indent: usize, text: impl AsRef<str>) {
        self.lines.push(format!("{:indent$}{}", "", text.as_ref()).trim_end().into());
    }

    fn more(&mut self, indent: usize, total: usize, noun: &str) {
        if let Some(hidden @ 1..) = total.checked_sub(self.limit) {
            let hidden = counted(hidden, &format!("more {noun}"));
            self.line(indent, format!("… and {hidden}; --all shows them"));
        }
    }

    fn table(&mut self, indent: usize, header: &[&str], numbers: &[usize], rows: Vec<Vec<String>>) {
        let mut table = Table::new();
        table.load_style(presets::NOTHING).set_header(header).add_rows(rows);
        for (index, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, 2));
            if numbers.contains(&index) {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        table.lines().for_each(|line| self.line(indent, line));
    }

    fn overview(&mut self) {
        let report = self.report;
        // Instances of one template repeat each other, and are told once.
        let mut causes = Vec::<(Weighed, &KernelReport, Vec<usize>)>::new();
        let mut all: Vec<_> = (report.kernels.iter())
            .flat_map(|kernel| findings(report, kernel).into_iter().map(move |one| (one, kernel)))
            .filter(|(one, _)| one.avoidable > 0.0)
            .collect();
        all.sort_by(|left, right| right.0.avoidable.total_cmp(&left.0.avoidable));
        for (one, kernel) in all {
            let alike = |(first, ..): &&mut (Weighed, _, _)| {
                let [a, b] = [first.finding, one.finding].map(|finding| &finding.reason);
                let source = |reason: &Reason| reason.forced_by.clone().and_then(|at| at.source);
                first.finding.kind == one.finding.kind
                    && (&a.because, &a.advice, source(a)) == (&b.because, &b.advice, source(b))
            };
            match causes.iter_mut().find(alike) {
                Some((_, first, others)) => {
                    others.extend((first.number != kernel.number).then_some(kernel.number));
                }
                None => causes.push((one, kernel, Vec::new())),
            }
        }
        for (_, _, others) in &mut causes {
            let mut seen = FxHashSet::default();
            others.retain(|&number| seen.insert(number));
        }
        self.line(0, "");
        if causes.is_empty() {
            self.line(0, "No copy, generic access or missed .nc can be avoided.");
        } else {
            self.line(0, "Most avoidable cost first, with the worst case of each cause:");
        }
        for (one, kernel, others) in causes.iter().take(self.limit) {
            let whose = format!("kernel {}, {}: ", kernel.number, short_name(&kernel.name));
            self.finding(one, &whose, &kernel.symbol);
            if !others.is_empty() {
                let numbers: Vec<_> = others.iter().map(usize::to_string).collect();
                let noun = if others.len() == 1 { "kernel" } else { "kernels" };
                self.line(10, format!("also     in {noun} {}", listed(&numbers)));
            }
        }
        self.more(2, causes.len(), "cause");

        let row = |kernel: &KernelReport| {
            let all = findings(report, kernel);
            let count = |kind| {
                let those = all.iter().map(|one| one.finding).filter(|one| one.kind == kind);
                let size =
                    |one: &Finding| if kind == FindingKind::Copy { 1 } else { one.sites.len() };
                those.filter(|one| one.is_notable()).map(size).sum::<usize>().to_string()
            };
            let kinds = [FindingKind::Copy, FindingKind::Generic, FindingKind::MissedNc];
            let figures =
                [kernel.number.to_string(), number(kernel.cost), number(kernel.avoidable)];
            [&figures[..], &kinds.map(count), &[short_name(&kernel.name)]].concat()
        };
        self.line(0, "");
        let header = ["#", "cost", "avoidable", "copies", "generic", "missed .nc", "kernel"];
        let rows = report.kernels.iter().take(self.limit).map(row).collect();
        self.table(2, &header, &[0, 1, 2, 3, 4, 5], rows);
        self.more(2, report.kernels.len(), "kernel");
        let open: Vec<_> =
            report.kernels.iter().filter(|k| !k.proved).map(|k| k.number.to_string()).collect();
        self.line(0, "");
        match open[..] {
            [] => self.line(0, "The optimum is proved for every kernel."),
            _ => self.line(0, format!("The optimum is not proved for kernel {}.", listed(&open))),
        }
        self.line(0, "--kernel NUMBER or --kernel NAME shows a kernel's arguments.");
    }

    fn kernel(&mut self, kernel: &KernelReport) {
        let report = self.report;
        let (name, cost) = (short_name(&kernel.name), number(kernel.cost));
        self.line(0, "");
        self.line(
            0,
            format!("kernel {}, {name}: cost {cost}, {}", kernel.number, proof(kernel.proved)),
        );
        if let Some(section) = &kernel.section {
            self.line(2, format!("Its costs are those of the profile's section for `{section}`."));
        }
        self.function(&report.functions[kernel.runs[0].function], 2);
        let callees = callees(report, kernel);
        for run in callees.iter().take(self.limit) {
            let function = &report.functions[run.function];
            let name = short_name(&function.name);
            let kind = if function.specialised { "a specialised " } else { "" };
            self.line(0, "");
            self.line(
                2,
                format!(
                    "calls {kind}{name} ×{}: cost {} each",
                    number(run.times),
                    number(function.cost)
                ),
            );
            self.function(function, 4);
        }
        self.more(2, callees.len(), "callee");
        let mut all = findings(report, kernel);
        all.retain(|one| one.finding.is_notable() || self.limit > MOST_SHOWN);
        if !all.is_empty() {
            self.line(0, "");
            self.line(2, "Most avoidable cost first:");
        }
        all.iter().take(self.limit).for_each(|one| self.finding(one, "", &kernel.symbol));
        self.more(2, all.len(), "finding");
    }

    fn function(&mut self, function: &Function, indent: usize) {
        let row = |argument: &Argument| {
            let (access, cost) = (tallies(&argument.access), number(argument.cost));
            vec![
                argument.name.clone(),
                argument.passing(),
                access,
                cost,
                argument.next_best.to_string(),
            ]
        };
        let pointers = function.arguments.iter().filter(|one| one.kind != ArgumentKind::Scalar);
        let rows: Vec<_> = pointers.map(row).collect();
        if !rows.is_empty() {
            self.table(
                indent,
                &["argument", "passed as", "access", "cost", "next best"],
                &[3],
                rows,
            );
        }
        for Group { arguments, method, proved } in &function.decided_together {
            let names = listed(arguments);
            self.line(
                indent,
                format!("{names} were decided together, by {method}: {}.", proof(*proved)),
            );
        }
        for array in function.stack_arrays.iter().take(self.limit) {
            self.line(indent, array.to_string());
        }
        self.more(indent, function.stack_arrays.len(), "stack array");
        for limit in &function.limits {
            self.line(indent, format!("A limit was reached: {limit}."));
        }
        for rewrite in &function.rewrites {
            self.line(0, "");
            self.line(indent, self.place(&rewrite.site, &function.symbol));
            let width = rewrite.steps.iter().map(|step| step.rule.len()).max().unwrap_or(0);
            for Step { rule, from, to } in &rewrite.steps {
                self.line(indent + 2, format!("{rule:width$}  {from} => {to}"));
            }
            self.line(indent + 2, format!("{:width$}  {}", "chosen", rewrite.chosen));
        }
    }

    fn finding(&mut self, weighed: &Weighed, whose: &str, kernel: &str) {
        let Weighed { function, finding, avoidable, .. } = weighed;
        let callee = match function.symbol == kernel {
            true => String::new(),
            false => format!(", in {}", short_name(&function.name)),
        };
        self.line(0, "");
        self.line(0, format!("{:>8}  {whose}{}{callee}", number(*avoidable), finding.summary));
        let shown = if self.limit > MOST_SHOWN { self.limit } else { 1 };
        let others =
            finding.sites.iter().filter(|&at| Some(at) != finding.reason.forced_by.as_ref());
        for site in others.take(shown) {
            self.line(10, format!("at       {}", self.place(site, &function.symbol)));
        }
        self.reason(&finding.reason, 10, &function.symbol);
    }

    fn reason(&mut self, reason: &Reason, indent: usize, within: &str) {
        self.line(indent, format!("because  {}", reason.because));
        if let Some(place) = &reason.forced_by {
            self.line(indent + 9, self.place(place, within));
        }
        if let Some(advice) = &reason.advice {
            self.line(indent, format!("try      {advice}"));
        }
    }

    /// The function is named only if it is not `within`.
    fn place(&self, place: &Place, within: &str) -> String {
        let source = place.source.as_ref().map_or(String::new(), |source| format!("{source}: "));
        let function = match place.function == within {
            true => String::new(),
            false => format!("  (in {})", short_name(&printable(&demangle(&place.function)))),
        };
        format!("{source}{}{function}", clipped(&place.instruction, INSTRUCTION_WIDTH))
    }

    fn why_not(&mut self, rule: &WhyNot) {
        self.line(0, "");
        rule.text.lines().for_each(|line| self.line(0, printable(&line.replace('\t', "  "))));
        self.line(0, "");
        self.line(0, rule.verdict());
        rule.near_misses.iter().for_each(|term| self.line(2, term));
        let sole = match &self.report.functions[..] {
            [function] => function.symbol.as_str(),
            _ => "",
        };
        for (heading, matches) in rule.by_outcome() {
            self.line(0, "");
            self.line(0, format!("{heading}:"));
            for Match { site, term, outcome } in matches.iter().take(self.limit) {
                self.line(2, self.place(site, sole));
                self.line(4, outcome.describe(term));
                if let MatchOutcome::Refused { reason, .. } = outcome {
                    self.reason(reason, 4, &site.function);
                }
            }
            self.more(2, matches.len(), "match");
        }
    }
}
