//! `ptxsat rules list`.

use crate::base::Error;
use crate::cli::{Status, args::Flags, print, warn};
use crate::compiler::{
    rules::{
        RuleSet,
        guard::{COMPARISONS, FACTS, FEATURES, Fact, MEASURES},
    },
    session::load_rules,
    target::PtxVersion,
    terms::{Kind, Op, Slot, Sort},
};
use crate::tools::{
    shared::progress,
    verify::{self, Tally},
};
use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, Table, presets};
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(id = "list")]
pub(super) struct Args {
    /// Count what each rule does on these modules
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

pub(super) fn run(args: &Args) -> Result<Status, Error> {
    if args.flags.stock {
        return Err(Error::Input("--stock uses no rules, so there is nothing to list".into()));
    }
    let options = args.flags.options()?;
    let rules = load_rules(&options)?;
    if args.inputs.is_empty() {
        let mut sections = vec![sentences(&rules)];
        sections.extend((!rules.instructions.is_empty()).then(|| instructions(&rules)));
        sections.extend([operators(&rules), guards(), measures()]);
        print(&sections.join("\n"))?;
        return Ok(Status::Done);
    }
    let mut tallies = vec![Tally::default(); rules.rules.len()];
    let bar = progress::bar("planning", args.inputs.len() as u64);
    for input in &args.inputs {
        let loaded = args.flags.session_for(input, options.clone())?.load()?;
        let warnings = verify::tally(loaded, &mut tallies)?;
        bar.suspend(|| warnings.iter().for_each(|warning| warn(warning)));
        bar.inc(1);
    }
    drop(bar);
    print(&statistics(&rules, &tallies))?;
    Ok(Status::Done)
}

/// Only the last column wraps, and only on a terminal.
fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> Table {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
    table.set_header(header).add_rows(rows);
    for column in table.column_iter_mut().take(N - 1) {
        column.set_constraint(ColumnConstraint::ContentWidth);
    }
    table
}

fn section(title: &str, table: &Table) -> String {
    format!("{title}\n\n{}\n", table.trim_fmt())
}

fn sentences(rules: &RuleSet) -> String {
    let files = rules.rules.chunk_by(|left, right| left.file.name == right.file.name);
    let sections = files.map(|rules| {
        let rows = rules.iter().map(|rule| [rule.name.clone(), rule.sentence.clone()]);
        section(&format!("Rules in {}", rules[0].file.name), &table(["rule", "sentence"], rows))
    });
    Vec::from_iter(sections).join("\n")
}

fn statistics(rules: &RuleSet, tallies: &[Tally]) -> String {
    let rows = rules.rules.iter().zip(tallies).map(|(rule, tally)| {
        let [matched, refused, chosen] =
            [tally.matched, tally.refused, tally.chosen].map(|count| count.to_string());
        let time = format!("{:.3}", tally.time.as_secs_f64() * 1e3);
        [rule.name.clone(), matched, refused, chosen, time, rule.sentence.clone()]
    });
    let mut table = table(["rule", "matched", "refused", "chosen", "ms", "sentence"], rows);
    for column in table.column_iter_mut().skip(1).take(4) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    format!(
        "{}\n\nA match is chosen if the cheapest plan rests on it. The time is that of matching and \
         rewriting.\n`ptxsat explain INPUT --why-not RULE` tells why a match was refused, or lost.\n",
        table.trim_fmt()
    )
}

fn instructions(rules: &RuleSet) -> String {
    let rows = rules.instructions.iter().map(|it| {
        [
            it.name.clone(),
            it.opcode.clone(),
            it.plain_opcode(),
            format!("sm_{}, PTX {}", it.least_sm, PtxVersion(it.least_ptx)),
            format!("{} bytes", it.widest),
            it.key.name().into(),
            Vec::from_iter(it.needs.names()).join(", "),
        ]
    });
    let header = ["instruction", "PTX", "equals", "from", "widest", "cost", "needs"];
    section("Declared instructions", &table(header, rows))
}

fn operators(rules: &RuleSet) -> String {
    let sort = |slot: Slot| match slot {
        Slot::Is(kind) => Sort::from(kind).to_string(),
        Slot::In(space) => Sort { kind: Kind::Pointer, space: Some(space) }.to_string(),
        Slot::InFirst => "S pointer".into(),
        Slot::InSame => "P".into(),
        Slot::Alike => "T".into(),
    };
    let rows = Op::all(&rules.instructions).filter_map(|op| op.signature()).map(|signature| {
        let rest = signature.rest.map(|slot| format!("{} ...", sort(slot)));
        let operands = Vec::from_iter(signature.operands.iter().copied().map(sort).chain(rest));
        let sorts = format!("{} -> {}", operands.join(", "), sort(signature.result));
        let demand = if signature.demand { "A demand. " } else { "" };
        [signature.name.into(), sorts.trim().into(), format!("{demand}{}", signature.meaning)]
    });
    section(
        "Operators. S is the space of the first operand, P a pointer in any one space, and T is P or a condition.",
        &table(["operator", "sorts", "meaning"], rows),
    )
}

fn row<T>(fact: &Fact<T>) -> [String; 3] {
    [fact.name, fact.takes.describe(), fact.meaning].map(String::from)
}

fn guards() -> String {
    let features = Vec::from_iter(FEATURES.iter().map(|feature| feature.name)).join(", ");
    let comparisons = Vec::from_iter(COMPARISONS.iter().map(|comparison| comparison.0)).join(" ");
    let others = [
        ["target-has", "a feature", &format!("The GPU and PTX version have it: {features}.")],
        [&comparisons, "two numbers or measures", "False if either is unknown."],
        ["and or", "any number of guards", "All of them hold; some of them holds."],
        ["not", "a guard", "It does not hold."],
    ];
    let rows = FACTS.iter().map(row).chain(others.map(|row| row.map(String::from)));
    section("Guards", &table(["guard", "takes", "meaning"], rows))
}

fn measures() -> String {
    section("Measures", &table(["measure", "takes", "meaning"], MEASURES.iter().map(row)))
}
