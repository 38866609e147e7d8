//! Measurements, checked and turned into cycles.

use crate::compiler::cost::{Key, parse_key};
use crate::tools::tune::format::{
    manifest::Kind,
    measurements::{Card, Measurements, TimedGroup, Timing},
};

pub(super) type PerKey<T> = [T; Key::ALL.len()];

/// Versions of one kernel. What they have in common is a time of its own that no key explains.
pub(super) struct Sample {
    pub name: String,
    pub kind: Kind,
    pub versions: Vec<Observation>,
}

pub(super) struct Observation {
    pub name: String,
    pub counts: Option<PerKey<f64>>,
    /// The cycles that a multiprocessor spends for each warp that it runs.
    pub cycles: f64,
}

impl Observation {
    pub fn price(&self, cost: impl Fn(Key) -> f64) -> Option<f64> {
        Some(Key::ALL.iter().zip(self.counts?).map(|(&key, count)| cost(key) * count).sum())
    }
}

impl Sample {
    /// The versions that have counts, with them.
    pub fn priced(&self) -> impl Iterator<Item = (&Observation, PerKey<f64>)> {
        self.versions.iter().filter_map(|version| Some((version, version.counts?)))
    }

    /// A mean over the priced versions. Each weighs by its relative error, so that the fit cares as
    /// much about a short kernel as about a long one.
    pub fn mean(&self, value: impl Fn(&Observation) -> f64) -> f64 {
        let weight = |version: &Observation| version.cycles.powi(-2);
        let total: f64 = self.priced().map(|(version, _)| weight(version)).sum();
        self.priced().map(|(version, _)| value(version) * weight(version) / total).sum()
    }
}

/// The groups that were timed.
pub(super) fn samples(measurements: &Measurements) -> Result<Vec<Sample>, String> {
    let timed = measurements.groups.iter().filter(|group| group.error.is_none());
    let sample = |group: &TimedGroup| {
        let versions = group.versions.iter().map(|timing| {
            observation(&measurements.card, group, timing)
                .map_err(|fault| format!("`{}` of `{}`: {fault}", timing.name, group.name))
        });
        let versions = versions.collect::<Result<_, _>>()?;
        Ok(Sample { name: group.name.clone(), kind: group.kind, versions })
    };
    timed.map(sample).collect()
}

fn observation(card: &Card, group: &TimedGroup, timing: &Timing) -> Result<Observation, String> {
    // Far beyond any real figure, and well short of overflow when squared.
    const LIMIT: f64 = 1e30;
    let product = |sizes: [u32; 3]| sizes.map(f64::from).iter().product::<f64>();
    let blocks = product(group.grid);
    let warps = blocks * (product(group.block) / 32.0).ceil();
    let busy = blocks.min(card.multiprocessors.into());
    let cycles = timing.median_ns * f64::from(card.clock_khz) / 1e6 * busy / warps;
    if !(LIMIT.recip()..LIMIT).contains(&cycles) {
        return Err("its time, its launch and the card's figures must be positive and real".into());
    }
    let mut counts = PerKey::default();
    for (name, &count) in timing.counts.iter().flatten() {
        if !(0.0..LIMIT).contains(&count) {
            return Err(format!("{count:e} is not a count of `{name}`"));
        }
        counts[parse_key(name)? as usize] = count;
    }
    let counts = timing.counts.is_some().then_some(counts);
    Ok(Observation { name: timing.name.clone(), counts, cycles })
}
