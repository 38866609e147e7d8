//! Measurements, checked and turned into cycles.

use super::{
    order::{self, Rivals},
    solve::is_noise,
};
use crate::compiler::cost::{CostModel, Key, parse_key};
use crate::tools::tune::counts::Counts;
use crate::tools::tune::format::{
    manifest::{DeclaredCosts, Kind},
    measurements::{Card, Measurements, TimedGroup, Timing},
};
use std::collections::BTreeSet;

/// The contents of one or more measurement files, all from cards of one target.
pub(crate) struct Data {
    pub sm: u32,
    /// The costs that its counts may name.
    pub keys: Vec<Key>,
    pub(super) rivals: Vec<Rivals>,
    /// The cards, with their drivers.
    pub(super) source: String,
    pub(super) samples: Vec<Sample>,
    /// The groups that the runner could not time, with the reasons.
    pub(super) failed: Vec<(String, String)>,
}

impl Data {
    /// Takes each file's name and text, and the `declared` costs of the rules in force. A file tells
    /// of those that it was measured with.
    pub fn parse(files: &[(String, String)], mut declared: DeclaredCosts) -> Result<Self, String> {
        let keys = |declared: &DeclaredCosts| {
            let own =
                declared.iter().map(|(name, it)| Key::declared(name, &it.meaning, it.default));
            Vec::from_iter(Key::ALL.into_iter().chain(own))
        };
        let (mut samples, mut failed, mut cards) = (Vec::new(), Vec::new(), BTreeSet::new());
        let mut target = None;
        for (name, text) in files {
            let in_file = |fault| format!("{name}: {fault}");
            let measurements = Measurements::parse(text).map_err(in_file)?;
            for (name, cost) in &measurements.declared {
                if Key::is_reserved(name) {
                    return Err(in_file(format!("`{name}` cannot be a declared cost")));
                }
                declared.entry(name.clone()).or_insert_with(|| cost.clone());
            }
            samples.extend(samples_of(&measurements, &keys(&declared)).map_err(in_file)?);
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
        let (keys, source) = (keys(&declared), Vec::from_iter(cards).join(" and "));
        Ok(Self { sm, rivals: order::rivals(&keys, &declared), keys, source, samples, failed })
    }

    pub(super) fn kernels(&self) -> impl Iterator<Item = &Sample> + Clone {
        self.samples.iter().filter(|sample| sample.kind == Kind::Kernel)
    }
}

/// Versions of one kernel. What they have in common is a time of its own that no key explains.
pub(super) struct Sample {
    pub name: String,
    pub kind: Kind,
    pub versions: Vec<Observation>,
}

pub(super) struct Observation {
    pub name: String,
    pub counts: Option<Counts>,
    /// For a plan of a user's kernel, unless the file is older than these.
    pub recipe: Option<Recipe>,
    /// The cycles that a multiprocessor spends for each warp that it runs.
    pub cycles: f64,
    /// The standard error of `cycles`.
    error: f64,
    /// Its time is that of an earlier version, so it shows nothing of what their counts cost.
    pub is_tied: bool,
}

/// How to get a plan again.
pub(super) struct Recipe {
    pub symbol: String,
    pub costs: Vec<(Key, u32)>,
}

impl Observation {
    /// Whether the difference between two times is within the noise.
    pub fn ties_with(&self, other: &Self) -> bool {
        is_noise(self.cycles, other.cycles, self.error.hypot(other.error))
    }

    pub fn beats(&self, other: &Self) -> bool {
        self.cycles < other.cycles && !self.ties_with(other)
    }

    pub fn price(&self, cost: impl Fn(Key) -> f64) -> Option<f64> {
        Some(self.counts.as_ref()?.weighed(cost))
    }
}

impl Sample {
    /// The symbol of a user's kernel.
    pub fn symbol(&self) -> Option<&str> {
        self.versions.iter().find_map(|version| Some(version.recipe.as_ref()?.symbol.as_str()))
    }

    /// Of ptxsat's plans.
    pub fn fastest(&self) -> Option<&Observation> {
        let plans = self.versions.iter().filter(|it| it.counts.is_some() || it.recipe.is_some());
        plans.min_by(|a, b| a.cycles.total_cmp(&b.cycles))
    }

    /// The plan that was compiled under these very costs, or else the one that costs least. Of
    /// equals that is the slowest, so that a tie earns the model nothing.
    pub fn choice(&self, model: &CostModel) -> Option<&Observation> {
        let model = model.for_kernel(self.symbol().unwrap_or_default());
        let priced =
            self.versions.iter().filter_map(|it| Some((it, it.counts.as_ref()?.price(&model))));
        let cheapest =
            priced.min_by(|a, b| a.1.total_cmp(&b.1).then(b.0.cycles.total_cmp(&a.0.cycles)));
        let fits = |recipe: &Recipe| recipe.costs.iter().all(|&(key, cost)| model.get(key) == cost);
        let compiled = self.versions.iter().find(|it| it.recipe.as_ref().is_some_and(fits));
        compiled.or(cheapest.map(|(version, _)| version))
    }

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
fn samples_of(measurements: &Measurements, keys: &[Key]) -> Result<Vec<Sample>, String> {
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
    let in_profile = Key::in_profile_with(keys);
    let cost = |(name, &cost): (&String, &u32)| {
        let key = Key::among(&in_profile, name).map_or_else(|| parse_key(name, keys), Ok)?;
        Ok::<_, String>((key, cost))
    };
    let costs = timing.costs.iter().flatten().map(cost).collect::<Result<_, _>>()?;
    let symbol = timing.entry.clone().filter(|_| timing.costs.is_some());
    let recipe = symbol.map(|symbol| Recipe { symbol, costs });
    let error = cycles * standard_error(timing) / timing.median_ns;
    Ok(Observation { name: timing.name.clone(), counts, recipe, cycles, error, is_tied: false })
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
