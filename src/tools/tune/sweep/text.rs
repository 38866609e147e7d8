//! A sweep as tables.

use std::{
    collections::BTreeSet,
    fmt::{self, Display, Formatter},
};

use comfy_table::{Table, presets};

use super::{Band, Change, Range, Report, Shape, Sweep, rounded};

/// Longer lists are cut short. The JSON has them whole.
const MOST_LINES: usize = 12;
const MAP_COLUMNS: u32 = 64;
const MAP_ROWS: u32 = 21;

impl Display for Report {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (changing, fixed): (Vec<_>, Vec<_>) =
            self.functions.iter().partition(|sweep| sweep.has_changes());
        for sweep in changing {
            writeln!(out, "{}\n", sweep.title())?;
            match &sweep.shape {
                Shape::Line { ranges, changes } => sweep.write_line(out, ranges, changes)?,
                Shape::Map { rows } => sweep.write_map(out, rows)?,
            }
            sweep.caveat().map_or(Ok(()), |caveat| writeln!(out, "{caveat}\n"))?;
        }
        for sweep in fixed {
            writeln!(out, "{}", sweep.verdict())?;
            sweep.caveat().map_or(Ok(()), |caveat| writeln!(out, "  {caveat}"))?;
        }
        Ok(())
    }
}

impl Sweep {
    fn write_line(&self, out: &mut Formatter, ranges: &[Range], changes: &[Change]) -> fmt::Result {
        let axis = &self.axes[0];
        let row = |range: &Range| {
            let values = match (range.from, range.to) {
                (from, u32::MAX) => format!("{from} and up"),
                (from, to) if from == to => from.to_string(),
                (from, to) => format!("{from} to {to}"),
            };
            let plan = &self.plans[range.plan];
            let rest = rounded(plan.cost - plan.count(axis.key) * f64::from(axis.now));
            let cost = match rounded(plan.count(axis.key)) {
                0.0 => rest.to_string(),
                count => format!("{rest} + {count} * {}", axis.key),
            };
            let is_now = (range.from..=range.to).contains(&axis.now);
            let note = if is_now { format!("<- now {}", axis.now) } else { String::new() };
            vec![values, plan.name.clone(), cost, note]
        };
        let header = [axis.key, "plan", "cost", ""].map(String::from).into();
        table(out, std::iter::once(header).chain(ranges.iter().map(row)))?;

        for change in changes {
            let (before, after) = (&self.plans[change.before], &self.plans[change.after]);
            write!(out, "  At {}, {} replaces {}", change.at, after.name, before.name)?;
            match change.break_even {
                Some(cost) => writeln!(out, "; they cost the same at {}.", rounded(cost))?,
                None => writeln!(out, ".")?,
            }
            for it in change.differences.iter().take(MOST_LINES) {
                writeln!(out, "    {}: {} -> {}", it.place, it.before, it.after)?;
            }
            write_rest(out, change.differences.len())?;
            let keys = BTreeSet::from_iter(before.counts.keys().chain(after.counts.keys()));
            let steps = keys.iter().map(|key| (key, rounded(after.count(key) - before.count(key))));
            let steps = steps.filter(|&(_, step)| step != 0.0);
            match Vec::from_iter(steps.map(|(key, step)| format!("{step:+} {key}"))).join(", ") {
                none if none.is_empty() => writeln!(out, "    counts: the same\n")?,
                steps => writeln!(out, "    counts: {steps}\n")?,
            }
        }
        Ok(())
    }

    fn write_map(&self, out: &mut Formatter, rows: &[Band]) -> fmt::Result {
        let [across, up] = [&self.axes[0], &self.axes[1]];
        let samples = |max: u32, most: u32| {
            let step = (max / (most - 1) + u32::from(!max.is_multiple_of(most - 1))).max(1);
            Vec::from_iter((0..=max).step_by(step as usize))
        };
        let (columns, margin) = (samples(across.max, MAP_COLUMNS), up.max.to_string().len() + 2);
        writeln!(out, "  {}", up.key)?;
        for y in samples(up.max, MAP_ROWS).into_iter().rev() {
            let ranges = &rows[rows.partition_point(|row| row.to < y)].ranges;
            let plan = |&x: &u32| ranges[ranges.partition_point(|range| range.to < x)].plan;
            let cells = String::from_iter(columns.iter().map(|x| &self.plans[plan(x)].name[..1]));
            writeln!(out, "{y:>margin$} |{cells}")?;
        }
        let ticks = String::from_iter(columns.iter().step_by(10).map(|x| format!("{x:<10}")));
        let ruler = (0..columns.len()).map(|column| if column % 10 == 0 { '+' } else { '-' });
        writeln!(out, "{:margin$}  {}", "", String::from_iter(ruler))?;
        writeln!(out, "{:margin$}  {}  {}\n", "", ticks.trim_end(), across.key)?;

        let now = &self.plans[self.plan_now].name;
        let [x, y] = [across, up].map(|axis| format!("{} = {}", axis.key, axis.now));
        writeln!(out, "  Now, with {x} and {y}, {now} wins.\n")?;
        for plan in &self.plans {
            let counts = plan.counts.iter().map(|(key, &it)| format!("{} {key}", rounded(it)));
            writeln!(out, "  {} pays {}", plan.name, Vec::from_iter(counts).join(", "))?;
            for decision in plan.decisions.iter().take(MOST_LINES) {
                writeln!(out, "    {}: {}", decision.place, decision.how)?;
            }
            write_rest(out, plan.decisions.len())?;
        }
        writeln!(out)
    }
}

fn write_rest(out: &mut Formatter, lines: usize) -> fmt::Result {
    match lines.saturating_sub(MOST_LINES) {
        0 => Ok(()),
        rest => writeln!(out, "    and {rest} more; see --format json"),
    }
}

fn table(out: &mut Formatter, rows: impl Iterator<Item = Vec<String>>) -> fmt::Result {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
    table.column_iter_mut().for_each(|column| _ = column.set_padding((2, 0)));
    writeln!(out, "{}\n", table.trim_fmt())
}
