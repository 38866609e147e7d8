//! What a fit found, and how far to trust it.

use std::{
    cmp::Ordering,
    fmt::{self, Formatter},
};

use comfy_table::{CellAlignment, Table, presets};

use super::{Fit, Trial, data::Observation};

impl fmt::Display for Fit<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "Fitted by {} on {}.", self.regime.name(), self.data.source)?;
        for (group, error) in &self.data.failed {
            writeln!(out, "Not timed: {group}: {error}")?;
        }
        self.residuals(out)?;
        self.costs(out)?;
        self.choices(out)?;
        self.changes(out)
    }
}

impl Fit<'_> {
    fn residuals(&self, out: &mut Formatter) -> fmt::Result {
        let (mut rows, mut residuals) = (Vec::new(), Vec::new());
        for sample in self.data.samples.iter().filter(|sample| self.regime.uses(sample)) {
            let fitted = sample.priced().count() > 1;
            for version in &sample.versions {
                let predicted =
                    self.solution.predict(sample, version).filter(|_| fitted && !version.is_tied);
                let unfitted = if version.is_tied { "within noise" } else { "-" };
                let residual = predicted.map(|cycles| 100.0 * (1.0 - cycles / version.cycles));
                residuals.extend(residual.map(|residual| (residual, sample, version)));
                rows.push([
                    sample.name.clone(),
                    version.name.clone(),
                    format!("{:.0}", version.cycles),
                    predicted.map_or("-".into(), |cycles| format!("{cycles:.0}")),
                    residual.map_or(unfitted.into(), |residual| format!("{residual:+.1}%")),
                ]);
            }
        }
        table(out, ["group", "version", "cycles per warp", "fitted", "residual"], 2, rows)?;
        let squares: f64 = residuals.iter().map(|(residual, ..)| residual * residual).sum();
        let worst = residuals.iter().max_by(|a, b| a.0.abs().total_cmp(&b.0.abs()));
        let Some((worst, sample, version)) = worst else { return Ok(()) };
        writeln!(
            out,
            "Residuals of {} timings: {:.1}% root mean square; worst {worst:+.1}%, `{}` of {}.",
            residuals.len(),
            (squares / residuals.len() as f64).sqrt(),
            version.name,
            sample.name
        )
    }

    fn costs(&self, out: &mut Formatter) -> fmt::Result {
        let rows = self.solution.determined.iter().map(|&key| {
            let cycles = &self.solution.cycles[&key];
            [
                key.name().to_owned(),
                format!("{:.3}", cycles.value),
                format!("{:.3}", cycles.standard_error),
                self.profile.get(key).cost.to_string(),
                self.base.get(key).to_string(),
            ]
        });
        table(out, ["key", "cycles", "standard error", "cost", "was"], 1, rows)?;
        writeln!(out, "A cost of 1 stands for {:.4} cycles.", self.solution.unit)?;
        for &key in self.data.keys.iter().filter(|key| !self.solution.determined.contains(key)) {
            let reason = match self.solution.cycles[&key].standard_error {
                f64::INFINITY => "no timing sets it apart",
                _ if !self.solution.probed.contains(&key) => "no probe measures it",
                _ => "the timings scatter too much",
            };
            let (name, cost) = (key.name(), self.profile.get(key).cost);
            let verb = if cost == self.base.get(key) { "stays" } else { "becomes" };
            writeln!(out, "Not determined: {name} {verb} {cost}, as {reason}.")?;
        }
        for (key, placed) in &self.solution.costs {
            let Some(other) = placed.moved_for else { continue };
            let (name, cost, other) = (key.name(), placed.cost, other.name());
            writeln!(
                out,
                "Order kept: {name} is moved to {cost}, as its difference from {other} is within the error."
            )?;
        }
        Ok(())
    }

    fn choices(&self, out: &mut Formatter) -> fmt::Result {
        if self.trials.is_empty() {
            return writeln!(
                out,
                "\nNo input kernel has plans whose times differ, on which to try the model's choice."
            );
        }
        let won = |trial: &Trial, choice: &Observation| choice.ties_with(trial.fastest);
        let rows = self.trials.iter().map(|trial| {
            let describe = |choice: &Observation| match won(trial, choice) {
                true => choice.name.clone(),
                false => {
                    let loss = 100.0 * (choice.cycles / trial.fastest.cycles - 1.0);
                    format!("{} ({loss:.1}% slower)", choice.name)
                }
            };
            let [fastest, by_fit, by_base] =
                [trial.fastest, trial.by_fit, trial.by_base].map(describe);
            [trial.kernel.to_owned(), fastest, by_fit, by_base]
        });
        table(out, ["kernel left out", "fastest", "fitted choice", "earlier choice"], 4, rows)?;
        writeln!(
            out,
            "On kernels left out of the fit, the model chose the fastest in {} of {} (before: {}).",
            self.trials.iter().filter(|trial| won(trial, trial.by_fit)).count(),
            self.trials.len(),
            self.trials.iter().filter(|trial| won(trial, trial.by_base)).count(),
        )
    }

    /// The decisions that the new profile makes otherwise than the old.
    fn changes(&self, out: &mut Formatter) -> fmt::Result {
        let model = self.profile.model();
        let orders = self.data.rivals.iter().filter_map(|&[key, other]| {
            let [(was, then), (is, now)] = [&self.base, &model].map(|costs| {
                let (own, others) = (costs.get(key), costs.get(other));
                let words = match own.cmp(&others) {
                    Ordering::Less => "cheaper than",
                    Ordering::Equal => "as dear as",
                    Ordering::Greater => "dearer than",
                };
                (words, format!("{own} against {others}"))
            });
            let (key, other) = (key.name(), other.name());
            (was != is).then(|| format!("{key} is now {is} {other}: {now}, where it was {then}."))
        });
        let plans = self.data.kernels().filter_map(|kernel| {
            let tuning = self.tunings.iter().find(|it| std::ptr::eq(it.kernel, kernel));
            let (name, before) = (&kernel.name, &kernel.choice(&self.base)?.name);
            if let Some(tuning) = tuning.filter(|it| it.obstacle.is_none()) {
                let gain = tuning.gain();
                return Some(format!(
                    "{name} gets a section of its own: {gain}, the fitted choice."
                ));
            }
            let after = &kernel.choice(&model)?.name;
            (before != after).then(|| format!("{name} gets the plan `{after}`, not `{before}`."))
        });
        let changes = Vec::from_iter(orders.chain(plans));
        match changes.is_empty() {
            true => writeln!(
                out,
                "\nThe profile changes no order of two ways to make an access, and no timed kernel's plan."
            )?,
            false => {
                writeln!(out, "\nDecisions that the profile changes:\n  {}", changes.join("\n  "))?
            }
        }
        for tuning in &self.tunings {
            let Some(obstacle) = tuning.obstacle else { continue };
            let (name, gain) = (&tuning.kernel.name, tuning.gain());
            writeln!(out, "No section for {name}, though {gain}: {obstacle}.")?;
        }
        Ok(())
    }
}

/// The first `text_columns` hold words, and the rest numbers.
fn table<const N: usize>(
    out: &mut Formatter,
    header: [&str; N],
    text_columns: usize,
    rows: impl IntoIterator<Item = [String; N]>,
) -> fmt::Result {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header).add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if index >= text_columns {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    writeln!(out, "\n{}\n", table.trim_fmt())
}
