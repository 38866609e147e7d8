//! What each rule did on a module.

use super::force;
use crate::base::Error;
use crate::compiler::pipeline::Loaded;
use std::time::Duration;

#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub matched: usize,
    pub refused: usize,
    /// Matches that the cheapest plan of some kernel rests on.
    pub chosen: usize,
    pub time: Duration,
}

/// Adds to the tally of each of the module's rules, and returns the warnings.
pub(crate) fn tally(loaded: Loaded, tallies: &mut [Tally]) -> Result<Vec<String>, Error> {
    let analysed = loaded.analyse()?;
    let settings = analysed.settings();
    let mut solutions = analysed.solve(&settings.costs, settings.pick)?;
    let counts = solutions.map(|solution| {
        let trace = solution.trace(&settings.rules);
        let mut own: Vec<_> =
            trace.times.iter().map(|&time| Tally { time, ..Tally::default() }).collect();
        for found in &trace.matches {
            own[found.rule].matched += 1;
            own[found.rule].refused += usize::from(!found.fired());
        }
        force::used(solution, &trace.matches).iter().for_each(|found| own[found.rule].chosen += 1);
        own
    });
    let plans = solutions.plans();
    let running = force::running(&analysed.program, &plans);
    for (id, own) in counts.iter() {
        let runs = running.binary_search(&id).is_ok();
        for (all, own) in tallies.iter_mut().zip(own) {
            all.matched += own.matched;
            all.refused += own.refused;
            all.chosen += if runs { own.chosen } else { 0 };
            all.time += own.time;
        }
    }
    Ok(analysed.warnings(&plans))
}
