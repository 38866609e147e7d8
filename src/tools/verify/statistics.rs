//! What each rule did on a module.

use super::force;
use crate::base::Error;
use crate::compiler::{
    pipeline::{self, Outcome},
    plan,
    session::Loaded,
};
use crate::llvm::Stage;
use std::time::Duration;

#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub matched: usize,
    pub refused: usize,
    /// Matches that the cheapest plan of some kernel rests on.
    pub chosen: usize,
    pub time: Duration,
}

/// Adds to the tally of each of the module's rules, and returns the warnings of planning.
pub(crate) fn tally(loaded: &Loaded, tallies: &mut [Tally]) -> Result<Vec<String>, Error> {
    let _stage = Stage::Optimise.enter(&loaded.name);
    let settings = &loaded.settings;
    let analysis = pipeline::analyse(&loaded.module, settings, &mut Outcome::default())
        .map_err(Error::Internal)?;
    let (program, module_facts) = (&analysis.program, &analysis.module_facts);
    let solution = plan::all(program, module_facts, settings, |solution| {
        let trace = force::retrace(&solution, &settings.rules);
        let mut own: Vec<_> =
            trace.times.iter().map(|&time| Tally { time, ..Tally::default() }).collect();
        for found in &trace.matches {
            own[found.rule].matched += 1;
            own[found.rule].refused += usize::from(!found.fired());
        }
        force::used(&solution, &trace.matches).iter().for_each(|found| own[found.rule].chosen += 1);
        (solution.plan(), own)
    });
    let (plans, counts): (Vec<_>, Vec<_>) =
        solution.map_err(Error::Internal)?.into_iter().map(Option::unzip).unzip();
    let mut runs = vec![false; plans.len()];
    force::running(program, module_facts, |id| plans[id].as_ref())
        .iter()
        .for_each(|&id| runs[id] = true);
    for (own, runs) in counts.iter().zip(runs) {
        for (all, own) in tallies.iter_mut().zip(own.iter().flatten()) {
            all.matched += own.matched;
            all.refused += own.refused;
            all.chosen += if runs { own.chosen } else { 0 };
            all.time += own.time;
        }
    }
    Ok(plan::warnings(&plans, program, module_facts, settings))
}
