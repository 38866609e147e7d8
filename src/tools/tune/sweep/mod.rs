//! Sweeps one or two costs, and reports where each function's plan changes.

mod decisions;
mod describe;
pub(super) mod search;
mod svg;
mod text;

use super::explorer::{AlternativeId, Explorer};
use crate::base::{Error, demangle::demangle};
use crate::compiler::{cost::Key, ir::FunctionId, pipeline::Analysed};
use crate::tools::shared::kernels::{Overloads, select};
use decisions::{Comparisons, Decision, Difference, Joined};
use search::{Row, Span, bounds};
use serde::Serialize;
use std::collections::BTreeMap;

const FORMAT: &str = "ptxsat-sweep";
const VERSION: u32 = 1;
/// A map is planned row by row, and a slanted border makes every row different.
const MOST_ROWS: u32 = 4096;
/// The bounds on a range that is chosen for a picture.
const LEAST_VIEW: u32 = 20;
const MOST_DEFAULT_ROWS: u32 = 200;

/// The keys to sweep, each from 0 to its largest value if the user gave one.
pub(crate) struct Request(Vec<(Key, Option<u32>)>);

impl Request {
    pub fn new(keys: &[Key], maxima: &[u32]) -> Result<Self, String> {
        match keys {
            [_] => {}
            [first, second] if first != second => {}
            _ => return Err("sweep one cost, or two different ones as KEY,KEY".into()),
        }
        if maxima.len() > keys.len() {
            return Err("--max has more values than there are keys".into());
        }
        let max = |index| maxima.get(index).or(maxima.first()).copied();
        if keys.len() == 2 && max(1) > Some(MOST_ROWS) {
            return Err(format!(
                "the second key goes up to {MOST_ROWS} at most; put the wider one first, with --max N,M"
            ));
        }
        Ok(Self(keys.iter().enumerate().map(|(index, &key)| (key, max(index))).collect()))
    }
}

/// It displays as text, and serialises as the JSON format.
#[derive(Serialize)]
pub(crate) struct Report {
    format: &'static str,
    version: u32,
    pub functions: Vec<Sweep>,
}

impl Default for Report {
    fn default() -> Self {
        Self { format: FORMAT, version: VERSION, functions: Vec::new() }
    }
}

/// Of one function, with all that it calls.
#[derive(Serialize)]
pub(crate) struct Sweep {
    file: String,
    symbol: String,
    name: String,
    arch: String,
    /// Whether every plan was proved to be the cheapest. If not, a change may have been missed.
    exact: bool,
    axes: Vec<Axis>,
    plans: Vec<SweptPlan>,
    /// The plan under the costs in force, as an index into `plans`.
    plan_now: usize,
    #[serde(flatten)]
    shape: Shape,
}

#[derive(Serialize)]
struct Axis {
    key: &'static str,
    now: u32,
    max: u32,
}

#[derive(Serialize)]
struct SweptPlan {
    name: String,
    /// Under the costs in force.
    cost: f64,
    counts: BTreeMap<&'static str, f64>,
    /// At the places where the plans differ, in the same order for each plan.
    decisions: Joined<Decision>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Shape {
    Line { ranges: Vec<Range>, changes: Vec<Change> },
    Map { rows: Vec<Band> },
}

/// Values of the first key, both ends included.
#[derive(Serialize)]
struct Range {
    from: u32,
    to: u32,
    plan: usize,
}

/// Values of the second key.
#[derive(Serialize)]
struct Band {
    from: u32,
    to: u32,
    ranges: Vec<Range>,
}

#[derive(Serialize)]
struct Change {
    /// The least value with the new plan.
    at: u32,
    /// Where the two cost the same. It lies from `at - 1` to `at`.
    break_even: Option<f64>,
    before: usize,
    after: usize,
    differences: Joined<Difference>,
}

/// Of the kernels and the other functions that outside code can call, those that `patterns` name.
/// Each comes with the index of its module.
pub(crate) fn roots(
    modules: &[Analysed],
    patterns: &[String],
) -> Result<Vec<(usize, FunctionId)>, String> {
    let mut all = Vec::new();
    for (module, analysed) in modules.iter().enumerate() {
        let functions = analysed.program.functions.iter_enumerated();
        let roots = functions.filter(|(_, it)| it.kernel || !it.discardable || it.address_taken);
        all.extend(roots.map(|(id, function)| ((module, id), function)));
    }
    if all.is_empty() {
        return Err("there is no function to sweep".into());
    }
    // Kernels come first, so that a number means the kernel that it means to `explain`.
    all.sort_by_key(|(_, function)| !function.kernel);
    let named = all.into_iter().map(|(root, function)| (root, function.name.clone()));
    let mut roots = select(named, patterns, Overloads::Excluded)?;
    roots.sort_unstable();
    Ok(roots)
}

/// Sweeps the functions of one module, and plans and describes their common callees once.
pub(crate) struct Sweeper<'a> {
    explorer: Explorer<'a>,
    comparisons: Comparisons,
}

impl<'a> Sweeper<'a> {
    pub fn new(analysed: &'a Analysed) -> Self {
        let explorer = Explorer::new(analysed, FunctionId::new(0));
        Self { explorer, comparisons: Comparisons::default() }
    }

    pub fn sweep(&mut self, root: FunctionId, request: &Request) -> Result<Sweep, Error> {
        self.explorer.turn_to(root);
        sweep(&mut self.explorer, &mut self.comparisons, request)
    }
}

fn sweep(
    explorer: &mut Explorer,
    comparisons: &mut Comparisons,
    Request(keys): &Request,
) -> Result<Sweep, Error> {
    let (analysed, root) = (explorer.analysed, explorer.root);
    let settings = analysed.settings();
    let base = &explorer.costs_in_force();
    let mut axes = Vec::new();
    for (index, &(key, max)) in keys.iter().enumerate() {
        let max = match max {
            Some(max) => max,
            None if keys.len() == 1 => u32::MAX,
            None => {
                let row = search::line(explorer, base, key, u32::MAX)?;
                let last_change = row.iter().rev().nth(1).map_or(0, |span| span.last + 1);
                view(base.get(key), last_change).min([u32::MAX, MOST_DEFAULT_ROWS][index])
            }
        };
        axes.push((key, max));
    }
    let rows = match axes[..] {
        [across, up] => search::plane(explorer, base, across, up)?,
        _ => vec![Span { last: 0, shared: search::line(explorer, base, axes[0].0, axes[0].1)? }],
    };
    let now = explorer.choose(base)?;

    // Plans are named in the order in which they are met.
    let mut order = Vec::new();
    let mut number = |id: AlternativeId| {
        order.iter().position(|&known| known == id).unwrap_or_else(|| {
            order.push(id);
            order.len() - 1
        })
    };
    let mut ranges = |row: &Row| {
        Vec::from_iter(bounds(row).map(|(from, to, &id)| Range { from, to, plan: number(id) }))
    };
    let mut rows =
        Vec::from_iter(bounds(&rows).map(|(from, to, row)| Band { from, to, ranges: ranges(row) }));
    let plan_now = number(now);
    let plans = plans(explorer, &order, comparisons.decisions(explorer, &order));
    let shape = if let [(key, _)] = axes[..] {
        let ranges = rows.remove(0).ranges;
        let change = |pair: &[Range]| {
            let (at, before, after) = (pair[1].from, pair[0].plan, pair[1].plan);
            let break_even = search::break_even(explorer, base, key, [order[before], order[after]])
                .filter(|cost| (f64::from(at - 1)..=f64::from(at)).contains(cost));
            let differences =
                comparisons.differences(&plans[before].decisions, &plans[after].decisions);
            Change { at, break_even, before, after, differences }
        };
        Shape::Line { changes: ranges.windows(2).map(change).collect(), ranges }
    } else {
        Shape::Map { rows }
    };
    let symbol = analysed.program.functions[root].name.clone();
    let axis = |(key, max): (Key, u32)| Axis { key: key.name(), now: base.get(key), max };
    Ok(Sweep {
        file: analysed.name().into(),
        name: demangle(&symbol),
        symbol,
        arch: settings.target.arch.clone(),
        exact: explorer.proved,
        axes: axes.into_iter().map(axis).collect(),
        plans,
        plan_now,
        shape,
    })
}

/// The end of a range that shows both a cost's value and its last change, with room to spare.
fn view(now: u32, last_change: u32) -> u32 {
    now.saturating_mul(2).max(last_change.saturating_add(last_change / 4)).max(LEAST_VIEW)
}

fn plans(
    explorer: &Explorer,
    order: &[AlternativeId],
    decided: Vec<Joined<Decision>>,
) -> Vec<SweptPlan> {
    let plan = |(index, (&id, decisions)): (usize, (&AlternativeId, _))| {
        let counts = &explorer.alternatives[id].counts;
        SweptPlan {
            name: plan_name(index),
            cost: counts.price(&explorer.costs_in_force()),
            counts: counts.nonzero().map(|(key, count)| (key.name(), count)).collect(),
            decisions,
        }
    };
    order.iter().zip(decided).enumerate().map(plan).collect()
}

/// A to Z, then A2 to Z2, and so on.
fn plan_name(index: usize) -> String {
    let letter = char::from(b'A' + (index % 26) as u8);
    if index < 26 { letter.into() } else { format!("{letter}{}", index / 26 + 1) }
}

impl Sweep {
    fn title(&self) -> String {
        format!("{} ({}, {})", self.name.escape_debug(), self.file.escape_debug(), self.arch)
    }

    fn has_changes(&self) -> bool {
        self.plans.len() > 1
    }

    /// For a function with one plan.
    fn verdict(&self) -> String {
        let range = |axis: &Axis| match axis.max {
            u32::MAX => format!("every {}", axis.key),
            max => format!("{} from 0 to {max}", axis.key),
        };
        let ranges = Vec::from_iter(self.axes.iter().map(range)).join(" and ");
        format!("{}: one plan for {ranges}.", self.title())
    }

    fn caveat(&self) -> Option<&'static str> {
        let caveat = "Some plans were not proved to be the cheapest, so a change may be missing.";
        (!self.exact).then_some(caveat)
    }
}

impl SweptPlan {
    fn count(&self, key: &str) -> f64 {
        self.counts.get(key).copied().unwrap_or(0.0)
    }
}

/// With at most three decimals.
fn rounded(number: f64) -> f64 {
    // Adding 0 turns -0 into 0.
    (number * 1000.0).round() / 1000.0 + 0.0
}
