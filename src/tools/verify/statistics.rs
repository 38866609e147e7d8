//! What each rule did on a module.

use super::force;
use crate::base::Error;
use crate::compiler::{
    pipeline::{self, Outcome},
    plan,
    session::Unit,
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

/// Adds to the tally of each of the unit's rules, and returns the warnings of planning.
pub(crate) fn tally(unit: &Unit, tallies: &mut [Tally]) -> Result<Vec<String>, Error> {
    let _stage = Stage::Optimise.enter(&unit.name);
    let settings = &unit.settings;
    let analysis = pipeline::analyse(&unit.module, settings, &mut Outcome::default())
        .map_err(Error::Internal)?;
    let (program, facts) = (&analysis.program, &analysis.facts);
    let solved = plan::all(program, facts, settings, |solved| {
        let trace = force::retrace(&solved, &settings.rules);
        let mut own: Vec<_> =
            trace.times.iter().map(|&time| Tally { time, ..Tally::default() }).collect();
        for found in &trace.matches {
            own[found.rule].matched += 1;
            own[found.rule].refused += usize::from(!found.fired());
        }
        force::used(&solved, &trace.matches).iter().for_each(|found| own[found.rule].chosen += 1);
        (solved.plan(), own)
    });
    let (plans, counts): (Vec<_>, Vec<_>) =
        solved.map_err(Error::Internal)?.into_iter().map(Option::unzip).unzip();
    let mut runs = vec![false; plans.len()];
    force::running(program, facts, |id| plans[id].as_ref()).iter().for_each(|&id| runs[id] = true);
    for (own, runs) in counts.iter().zip(runs) {
        for (all, own) in tallies.iter_mut().zip(own.iter().flatten()) {
            all.matched += own.matched;
            all.refused += own.refused;
            all.chosen += if runs { own.chosen } else { 0 };
            all.time += own.time;
        }
    }
    Ok(plan::warnings(&plans, program, facts, settings))
}
