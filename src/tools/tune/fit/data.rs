//! Measurements, checked and turned into cycles.

use crate::compiler::cost::{Key, parse_key};
use crate::tools::tune::counts::Counts;
use crate::tools::tune::format::{
    manifest::Kind,
    measurements::{Card, Measurements, TimedGroup, Timing},
};

/// Times this close may differ only by where the code and the data lie, which no repeat shows.
const LEAST_NOISE: f64 = 0.01;

/// Versions of one kernel. What they have in common is a time of its own that no key explains.
pub(super) struct Sample {
    pub name: String,
    pub kind: Kind,
    pub versions: Vec<Observation>,
}

pub(super) struct Observation {
    pub name: String,
    pub counts: Option<Counts>,
    /// The cycles that a multiprocessor spends for each warp that it runs.
    pub cycles: f64,
    /// The standard error of `cycles`.
    error: f64,
    /// Its time is that of an earlier version, so it shows nothing of what their counts cost.
    pub is_tied: bool,
}

impl Observation {
    /// Whether the difference between two times is within the noise.
    pub fn ties_with(&self, other: &Self) -> bool {
        let noise = (3.0 * self.error.hypot(other.error)).max(LEAST_NOISE * self.cycles);
        (self.cycles - other.cycles).abs() <= noise
    }

    pub fn price(&self, cost: impl Fn(Key) -> f64) -> Option<f64> {
        Some(self.counts.as_ref()?.weighed(cost))
    }
}

impl Sample {
    /// The versions that enter the fit, with their counts.
    pub fn priced(&self) -> impl Iterator<Item = (&Observation, &Counts)> {
        let distinct = self.versions.iter().filter(|version| !version.is_tied);
        distinct.filter_map(|version| Some((version, version.counts.as_ref()?)))
    }

    /// A probe repeats one instruction until it shows, so a tie there means that it is free. In a
    /// kernel, a tie means that the difference was too small to see.
    fn mark_ties(&mut self) {
        for index in 0..self.versions.len() {
            let (earlier, version) = (&self.versions[..index], &self.versions[index]);
            let mut fitted = earlier.iter().filter(|it| it.counts.is_some() && !it.is_tied);
            self.versions[index].is_tied = self.kind == Kind::Kernel
                && version.counts.is_some()
                && fitted.any(|it| it.ties_with(version));
        }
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
pub(super) fn samples(measurements: &Measurements, keys: &[Key]) -> Result<Vec<Sample>, String> {
    let timed = measurements.groups.iter().filter(|group| group.error.is_none());
    let sample = |group: &TimedGroup| {
        let versions = group.versions.iter().map(|timing| {
            observation(&measurements.card, group, timing, keys)
                .map_err(|fault| format!("`{}` of `{}`: {fault}", timing.name, group.name))
        });
        let versions = versions.collect::<Result<_, _>>()?;
        let mut sample = Sample { name: group.name.clone(), kind: group.kind, versions };
        sample.mark_ties();
        Ok(sample)
    };
    timed.map(sample).collect()
}

fn observation(
    card: &Card,
    group: &TimedGroup,
    timing: &Timing,
    keys: &[Key],
) -> Result<Observation, String> {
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
    let mut counts = Counts::default();
    for (name, &count) in timing.counts.iter().flatten() {
        if !(0.0..LIMIT).contains(&count) {
            return Err(format!("{count:e} is not a count of `{name}`"));
        }
        counts.add(parse_key(name, keys)?, count);
    }
    let counts = timing.counts.is_some().then_some(counts);
    let error = cycles * standard_error(timing) / timing.median_ns;
    Ok(Observation { name: timing.name.clone(), counts, cycles, error, is_tied: false })
}

/// Of the median. It comes from the median deviation, which a few disturbed samples do not move.
fn standard_error(timing: &Timing) -> f64 {
    // For normal noise: 1.483 gives the standard deviation, and a median's error is 1.253 times
    // a mean's.
    const SCALE: f64 = 1.483 * 1.253;
    let samples = timing.samples_ns.iter();
    let mut deviations = Vec::from_iter(samples.map(|time| (time - timing.median_ns).abs()));
    deviations.sort_by(f64::total_cmp);
    let count = deviations.len();
    deviations.get(count / 2).map_or(0.0, |middle| SCALE * middle / (count as f64).sqrt())
}
