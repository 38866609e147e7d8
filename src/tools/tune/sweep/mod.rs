//! Sweeps one or two costs, and reports where each function's plan changes.

mod describe;
pub(super) mod search;
mod svg;
mod text;

use super::explorer::{AlternativeId, Explorer};
use crate::base::{Error, demangle::demangle};
use crate::compiler::{
    cost::{CostModel, Key},
    ir::FunctionId,
    pipeline::Analysed,
};
use crate::tools::shared::kernels::{Overloads, select};
use search::{Row, Span, bounds};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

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
    decisions: Vec<Decision>,
}

#[derive(Serialize)]
struct Decision {
    place: String,
    how: String,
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
    differences: Vec<Difference>,
}

#[derive(Serialize)]
struct Difference {
    place: String,
    before: String,
    after: String,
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

pub(crate) fn sweep(
    analysed: &Analysed,
    root: FunctionId,
    Request(keys): &Request,
) -> Result<Sweep, Error> {
    let settings = analysed.settings();
    let (explorer, base) = (&mut Explorer::new(analysed, root), &settings.costs);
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
    let plans = plans(explorer, &order, base);
    let shape = if let [(key, _)] = axes[..] {
        let ranges = rows.remove(0).ranges;
        let change = |pair: &[Range]| {
            let (at, before, after) = (pair[1].from, pair[0].plan, pair[1].plan);
            let break_even = search::break_even(explorer, base, key, [order[before], order[after]])
                .filter(|cost| (f64::from(at - 1)..=f64::from(at)).contains(cost));
            let differences = differences(&plans[before], &plans[after]);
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

fn plans(explorer: &Explorer, order: &[AlternativeId], base: &CostModel) -> Vec<SweptPlan> {
    let analysed = explorer.analysed;
    let alternatives = || order.iter().map(|&id| &explorer.alternatives[id]);
    let decided = Vec::from_iter(alternatives().map(|it| describe::decisions(analysed, it)));
    let mut places = BTreeSet::from_iter(decided.iter().flat_map(|it| it.keys().copied()));
    places.retain(|place| decided.iter().any(|it| it.get(place) != decided[0].get(place)));
    let labelled = |place| (place, describe::label(analysed, explorer.root, place));
    let places = Vec::from_iter(places.into_iter().map(labelled));

    let mut plans = Vec::new();
    for (alternative, mut decided) in alternatives().zip(decided) {
        let decision = |(place, label): &(_, String)| {
            let how = decided.remove(place);
            let how = how.unwrap_or_else(|| describe::by_default(analysed, *place).into());
            Decision { place: label.clone(), how }
        };
        plans.push(SweptPlan {
            name: plan_name(plans.len()),
            cost: alternative.counts.price(base),
            counts: alternative.counts.nonzero().map(|(key, count)| (key.name(), count)).collect(),
            decisions: places.iter().map(decision).collect(),
        });
    }
    plans
}

/// A to Z, then A2 to Z2, and so on.
fn plan_name(index: usize) -> String {
    let letter = char::from(b'A' + (index % 26) as u8);
    if index < 26 { letter.into() } else { format!("{letter}{}", index / 26 + 1) }
}

fn differences(before: &SweptPlan, after: &SweptPlan) -> Vec<Difference> {
    let pairs = before.decisions.iter().zip(&after.decisions);
    let changed = pairs.filter(|(before, after)| before.how != after.how);
    let difference = |(before, after): (&Decision, &Decision)| Difference {
        place: before.place.clone(),
        before: before.how.clone(),
        after: after.how.clone(),
    };
    changed.map(difference).collect()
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
