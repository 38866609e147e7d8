//! What some samples say of each key.

use super::{
    data::{Data, Observation, Sample},
    order::{self, Placed},
    solve::{self, Unknown},
};
use crate::compiler::cost::{CostModel, Key};
use nalgebra::{DMatrix, DVector};
use std::collections::{BTreeMap, BTreeSet};

pub(super) struct Solution {
    /// For each key, the cycles that it takes.
    pub cycles: BTreeMap<Key, Unknown>,
    /// The keys that something other than a user's kernel pays.
    pub probed: BTreeSet<Key>,
    pub determined: BTreeSet<Key>,
    /// The cycles that a cost of 1 stands for.
    pub unit: f64,
    pub costs: BTreeMap<Key, Placed>,
}

impl Solution {
    pub fn of<'a>(
        samples: impl Iterator<Item = &'a Sample>,
        Data { keys, rivals, .. }: &Data,
        base: &CostModel,
    ) -> Option<Self> {
        let (mut rows, mut times, mut freedom) = (Vec::new(), Vec::new(), 0);
        // A key that no probe pays would take up whatever one kernel's time leaves unexplained, and
        // pass it on to all the others. That kernel gets a section instead.
        let mut probed = BTreeSet::new();
        for sample in samples.filter(|sample| sample.priced().count() > 1) {
            let paid = sample.priced().flat_map(|(_, counts)| counts.nonzero());
            probed.extend(paid.map(|(key, _)| key).filter(|_| sample.symbol().is_none()));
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
        let mut determined = probed.iter().copied().filter(|&key| error(key).is_finite()).collect();
        // A cost near 0 is well known if its error is small beside the estimate that it replaces.
        let rough_unit = unit(&determined)?;
        let size = |key| cycles[&key].value.max(rough_unit * f64::from(base.get(key).max(1)));
        determined.retain(|&key| error(key) <= size(key) / 2.0);
        let unit = unit(&determined)?;
        let costs = order::place(&cycles, &determined, unit, rivals, base);
        Some(Self { cycles, probed, determined, unit, costs })
    }

    pub fn model(&self, base: &CostModel) -> CostModel {
        self.costs.iter().fold(base.clone(), |model, (&key, placed)| model.with(key, placed.cost))
    }

    /// How far the probes' times lie from the fit, as a share of each: a standard deviation.
    pub fn scatter<'a>(&self, samples: impl Iterator<Item = &'a Sample>) -> f64 {
        let (mut squares, mut freedom) = (0.0, 0);
        for sample in samples.filter(|sample| sample.symbol().is_none()) {
            let miss =
                |version: &Observation| Some(self.predict(sample, version)? / version.cycles - 1.0);
            squares += sample.priced().filter_map(|it| miss(it.0)).map(|it| it * it).sum::<f64>();
            freedom += sample.priced().count().saturating_sub(1);
        }
        (squares / freedom.saturating_sub(self.determined.len()).max(1) as f64).sqrt()
    }

    /// The cycles that the fit gives a version, where it has counts.
    pub fn predict(&self, sample: &Sample, version: &Observation) -> Option<f64> {
        let price = |version: &Observation| version.price(|key| self.cycles[&key].value);
        let shared = sample.mean(|version| version.cycles - price(version).unwrap_or(0.0));
        Some(shared + price(version)?)
    }
}
