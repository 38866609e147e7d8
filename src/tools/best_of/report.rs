//! Shows each kernel's candidates, and why one won.

use super::{
    contest::{Candidate, Contest},
    verdict::{Reason, Verdict},
};
use crate::base::demangle::demangle;
use crate::tools::shared::names::{printable, short_name};
use comfy_table::{CellAlignment, Table, presets};
use serde_json::{Value, json};

const HEADINGS: [&str; 6] = ["plan", "warps", "registers", "spills", "stack", "instructions"];

pub(crate) fn text(contests: &[Contest]) -> String {
    let judged = contests.iter().filter_map(|contest| Some((contest, contest.verdict?)));
    let mut sections = Vec::from_iter(judged.map(|(contest, verdict)| section(contest, verdict)));
    let alone = contests.len() - sections.len();
    if !sections.is_empty() {
        sections.push(
            "Registers, and bytes of spills and stack, are from ptxas. Warps are those that fit on a \
             multiprocessor.\nInstructions are an estimate: those of the PTX, weighted by their loops.\n"
                .into(),
        );
    }
    sections.extend(match alone {
        0 => None,
        1 => Some("--best-of: 1 kernel has only one plan.\n".into()),
        _ => Some(format!("--best-of: {alone} kernels have only one plan each.\n")),
    });
    sections.iter().flat_map(|section| ["\n", section]).collect()
}

fn section(contest: &Contest, verdict: Verdict) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(HEADINGS);
    for candidate in &contest.candidates {
        let it = candidate.figures;
        let figures =
            [it.warps, it.registers, it.spill_bytes, it.stack_bytes, it.weighted_instructions];
        let figures = figures.map(|figure| figure.to_string());
        table.add_row([candidate.names().join(", ")].into_iter().chain(figures));
    }
    table.column_iter_mut().skip(1).for_each(|it| it.set_cell_alignment(CellAlignment::Right));
    let rows = String::from_iter(table.lines().map(|line| format!(" {}\n", line.trim_end())));

    let [winner, rival] = [verdict.winner, verdict.rival].map(|it| contest.candidates[it].stance());
    let why = match verdict.reason {
        Reason::Occupancy => format!("more warps fit than with `{}`", rival.name),
        Reason::Spills => format!("it spills less than `{}`", rival.name),
        Reason::Stack => format!("it needs less stack than `{}`", rival.name),
        Reason::Instructions => format!("it has fewer instructions than `{}`", rival.name),
        Reason::RivalLosesToPlain => {
            format!("`{}` has more spills, stack or instructions than `plain`", rival.name)
        }
        Reason::Costs => "no other is notably better, and it costs least".into(),
    };
    let flags = String::from_iter(winner.settings().map(|setting| format!(" --set {setting}")));
    let how = match flags.is_empty() {
        true => flags,
        false => format!("  The plan above is `default`. To explain this one:{flags}\n"),
    };
    let (number, name) = (contest.number, printable(&short_name(&demangle(&contest.symbol))));
    let count = contest.candidates.len();
    format!(
        "kernel {number}, {name}: best of {count} plans\n{rows}  `{}` wins: {why}.\n{how}",
        winner.name
    )
}

pub(crate) fn json(contests: &[Contest]) -> Value {
    let candidate = |it: &Candidate| {
        let settings = Vec::from_iter(it.stance().settings());
        json!({ "names": it.names(), "set": settings, "figures": it.figures })
    };
    let contest = |it: &Contest| {
        json!({
            "symbol": it.symbol,
            "candidates": Vec::from_iter(it.candidates.iter().map(candidate)),
            "winner": it.verdict.map(|verdict| verdict.winner),
            "reason": it.verdict.map(|verdict| verdict.reason),
        })
    };
    contests.iter().map(contest).collect()
}
