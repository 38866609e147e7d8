//! Fits a cost profile to measurements.

mod data;
mod report;
mod solve;

use std::collections::{BTreeMap, BTreeSet};

use nalgebra::{DMatrix, DVector};

use super::format::{manifest::Kind, measurements::Measurements};
use crate::compiler::cost::{Basis, CostModel, Entry, Key, Profile};
use data::{Observation, Sample};
use solve::Unknown;

/// Which probes to believe. An instruction's wait and its share of a busy GPU differ too much for
/// one number to stand for both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Regime {
    /// A full GPU: the throughput probes and the input kernels
    Throughput,
    /// One warp: the latency probes
    Latency,
}

impl Regime {
    fn name(self) -> &'static str {
        match self {
            Self::Throughput => "throughput",
            Self::Latency => "latency",
        }
    }

    fn uses(self, sample: &Sample) -> bool {
        (sample.kind == Kind::Latency) == (self == Self::Latency)
    }
}

/// The contents of one or more measurement files, all from cards of one target.
pub(crate) struct Data {
    pub sm: u32,
    /// The costs that its counts may name.
    pub keys: Vec<Key>,
    /// The cards, with their drivers.
    source: String,
    samples: Vec<Sample>,
    /// The groups that the runner could not time, with the reasons.
    failed: Vec<(String, String)>,
}

impl Data {
    /// Takes each file's name and text.
    pub fn parse(files: &[(String, String)], keys: &[Key]) -> Result<Self, String> {
        let (mut samples, mut failed, mut cards) = (Vec::new(), Vec::new(), BTreeSet::new());
        let mut target = None;
        for (name, text) in files {
            let in_file = |fault| format!("{name}: {fault}");
            let measurements = Measurements::parse(text).map_err(in_file)?;
            samples.extend(data::samples(&measurements, keys).map_err(in_file)?);
            let Measurements { card, groups, .. } = measurements;
            let (sm, first) = *target.get_or_insert((card.sm, name));
            if sm != card.sm {
                return Err(format!(
                    "{first} is from sm_{sm} and {name} from sm_{}; fit each target on its own",
                    card.sm
                ));
            }
            cards.insert(format!("{} (driver {})", card.name, card.driver));
            failed.extend(groups.into_iter().filter_map(|group| Some((group.name, group.error?))));
        }
        let (sm, _) = target.ok_or("there are no measurements")?;
        Ok(Self {
            sm,
            keys: keys.into(),
            source: Vec::from_iter(cards).join(" and "),
            samples,
            failed,
        })
    }
}

/// A fitted profile. It displays as the report on the fit.
pub(crate) struct Fit<'a> {
    pub profile: Profile,
    data: &'a Data,
    regime: Regime,
    base: CostModel,
    solution: Solution,
    trials: Vec<Trial<'a>>,
}

/// Keys that the data does not determine keep their entries in `base`.
pub(crate) fn fit<'a>(data: &'a Data, regime: Regime, base: &Profile) -> Result<Fit<'a>, String> {
    let base_model = base.model();
    let used = || data.samples.iter().filter(|sample| regime.uses(sample));
    let solution = Solution::of(used(), &data.keys, &base_model).ok_or_else(|| {
        format!("the {} measurements determine no cost; run a kit with its probes", regime.name())
    })?;
    let mut profile = base.clone();
    for &key in &data.keys {
        if let Some(cost) = solution.cost(key) {
            let cycles = solution.cycles[&key].value;
            let note = format!("{cycles:.3} cycles by {} on {}", regime.name(), data.source);
            profile.set(key, Entry { cost, basis: Basis::Measured, note });
        }
    }

    let kernels = data.samples.iter().filter(|sample| sample.kind == Kind::Kernel);
    let trials = kernels.filter(|kernel| kernel.priced().count() > 1).filter_map(|kernel| {
        // Another run of the same kernel would give the answer away, so it is left out too.
        let others = used().filter(|sample| sample.name != kernel.name);
        let fitted = Solution::of(others, &data.keys, &base_model)?.model(&base_model);
        let plans = kernel.versions.iter().filter(|version| version.counts.is_some());
        Some(Trial {
            kernel: &kernel.name,
            fastest: plans.min_by(|a, b| a.cycles.total_cmp(&b.cycles))?,
            by_fit: cheapest(kernel, &fitted)?,
            by_base: cheapest(kernel, &base_model)?,
        })
    });
    let trials = trials.collect();
    Ok(Fit { profile, data, regime, base: base_model, solution, trials })
}

/// The versions of a kernel that each model chooses, when the fit has not seen that kernel.
struct Trial<'a> {
    kernel: &'a str,
    fastest: &'a Observation,
    by_fit: &'a Observation,
    by_base: &'a Observation,
}

/// The first of equals, so that a tie earns the model nothing.
fn cheapest<'a>(kernel: &'a Sample, model: &CostModel) -> Option<&'a Observation> {
    let cost = |key| f64::from(model.get(key));
    let priced = kernel.versions.iter().filter_map(|version| Some((version, version.price(cost)?)));
    priced.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(version, _)| version)
}

struct Solution {
    /// For each key, the cycles that it takes.
    cycles: BTreeMap<Key, Unknown>,
    determined: BTreeSet<Key>,
    /// The cycles that a cost of 1 stands for.
    unit: f64,
}

impl Solution {
    fn of<'a>(
        samples: impl Iterator<Item = &'a Sample>,
        keys: &[Key],
        base: &CostModel,
    ) -> Option<Self> {
        let (mut rows, mut times, mut freedom) = (Vec::new(), Vec::new(), 0);
        for sample in samples.filter(|sample| sample.priced().count() > 1) {
            // Taking out each group's mean takes out the time that its versions share. Counts go
            // from the first version's, so that one that all share gives exactly 0.
            let (_, origin) = sample.priced().next()?;
            let extra = |version: &Observation, key: Key| {
                version.counts.as_ref().map_or(0.0, |counts| counts.of(key) - origin.of(key))
            };
            let mean = |&key: &Key| (key, sample.mean(|version| extra(version, key)));
            let means = Vec::from_iter(keys.iter().map(mean));
            let mean_cycles = sample.mean(|version| version.cycles);
            for (version, _) in sample.priced() {
                let centred =
                    |&(key, mean): &(Key, f64)| (extra(version, key) - mean) / version.cycles;
                rows.extend(means.iter().map(centred));
                times.push(1.0 - mean_cycles / version.cycles);
            }
            freedom += sample.priced().count() - 1;
        }
        let matrix = DMatrix::from_row_slice(times.len(), keys.len(), &rows);
        let cycles = solve::solve(&matrix, &DVector::from_vec(times), freedom);
        let cycles = BTreeMap::from_iter(keys.iter().copied().zip(cycles));

        // The fitted costs add up to what they replace, so the rest keep their meaning beside them.
        let unit = |keys: &BTreeSet<Key>| {
            let cycles: f64 = keys.iter().map(|&key| cycles[&key].value).sum();
            let costs: f64 = keys.iter().map(|&key| f64::from(base.get(key).max(1))).sum();
            (cycles > 0.0).then_some(cycles / costs)
        };
        let error = |key: Key| cycles[&key].standard_error;
        let mut determined = keys.iter().copied().filter(|&key| error(key).is_finite()).collect();
        // A cost near 0 is well known if its error is small beside the estimate that it replaces.
        let rough_unit = unit(&determined)?;
        let size = |key| cycles[&key].value.max(rough_unit * f64::from(base.get(key).max(1)));
        determined.retain(|&key| error(key) <= size(key) / 2.0);
        let unit = unit(&determined)?;
        Some(Self { cycles, determined, unit })
    }

    fn cost(&self, key: Key) -> Option<u32> {
        let cost = (self.cycles[&key].value / self.unit).round() as u32;
        self.determined.contains(&key).then_some(cost)
    }

    fn model(&self, base: &CostModel) -> CostModel {
        let mut model = base.clone();
        for &key in &self.determined {
            model.set(key, self.cost(key).unwrap_or(base.get(key)));
        }
        model
    }

    /// The cycles that the fit gives a version, where it has counts.
    fn predict(&self, sample: &Sample, version: &Observation) -> Option<f64> {
        let price = |version: &Observation| version.price(|key| self.cycles[&key].value);
        let shared = sample.mean(|version| version.cycles - price(version).unwrap_or(0.0));
        Some(shared + price(version)?)
    }
}

#[cfg(test)]
mod tests;
