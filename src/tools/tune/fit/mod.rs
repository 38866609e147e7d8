//! Fits a cost profile to measurements.

mod data;
mod order;
mod report;
mod sections;
mod solution;
mod solve;

pub(crate) use data::Data;

use super::format::manifest::Kind;
use crate::compiler::cost::{Basis, CostModel, Entry, Profile};
use data::{Observation, Sample};
use order::Placed;
use sections::Tuning;
use solution::Solution;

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

/// A fitted profile. It displays as the report on the fit.
pub(crate) struct Fit<'a> {
    pub profile: Profile,
    data: &'a Data,
    regime: Regime,
    base: CostModel,
    solution: Solution,
    trials: Vec<Trial<'a>>,
    tunings: Vec<Tuning<'a>>,
}

/// Keys that the data does not determine keep their entries in `base`, unless a rival has passed them.
pub(crate) fn fit<'a>(data: &'a Data, regime: Regime, base: &Profile) -> Result<Fit<'a>, String> {
    let base_model = base.model();
    let used = || data.samples.iter().filter(|sample| regime.uses(sample));
    let solution = Solution::of(used(), data, &base_model).ok_or_else(|| {
        format!("the {} measurements determine no cost; run a kit with its probes", regime.name())
    })?;
    let mut profile = base.clone();
    for (&key, &Placed { cost, moved_for }) in &solution.costs {
        let kept = moved_for.map(|other| format!("keeps its order with {}", other.name()));
        let (basis, note) = if solution.determined.contains(&key) {
            let cycles = solution.cycles[&key].value;
            let note = format!("{cycles:.3} cycles by {} on {}", regime.name(), data.source);
            (Basis::Measured, kept.into_iter().fold(note, |note, kept| format!("{note}; {kept}")))
        } else {
            let Some(kept) = kept else { continue };
            (Basis::Estimated, kept)
        };
        profile.set(key, Entry { cost, basis, note });
    }
    let tunings = sections::add(&mut profile, data, solution.scatter(used()));

    let trials = data.kernels().filter(|kernel| kernel.priced().count() > 1).filter_map(|kernel| {
        // Another run of the same kernel would give the answer away, so it is left out too.
        let others = used().filter(|sample| sample.name != kernel.name);
        let fitted = Solution::of(others, data, &base_model)?.model(&base_model.general());
        Some(Trial {
            kernel: &kernel.name,
            fastest: kernel.fastest()?,
            by_fit: kernel.choice(&fitted)?,
            by_base: kernel.choice(&base_model.general())?,
        })
    });
    let trials = trials.collect();
    Ok(Fit { profile, data, regime, base: base_model, solution, trials, tunings })
}

/// The versions of a kernel that each model chooses, when the fit has not seen that kernel.
struct Trial<'a> {
    kernel: &'a str,
    fastest: &'a Observation,
    by_fit: &'a Observation,
    by_base: &'a Observation,
}

#[cfg(test)]
mod tests;
