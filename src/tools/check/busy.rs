//! Finds a launch on which a kernel does its work, and not one that it leaves at the first test.
//!
//! It depends on the original alone, so no compiler's code has a say in how it is measured.

use super::{
    Options,
    grid::Run,
    guess::{Guesser, Manner},
    launch::Launch,
    program::Program,
    signature::FieldKind,
};
use crate::compiler::settings::Settings;
use std::cmp::Reverse;

/// Trips round a loop are worth having up to here.
const WANTED_TRIPS: u64 = 8;
/// How many of the arguments' integers are tried as sizes.
const MOST_SIZES: usize = 16;

/// The error says why there is none.
pub(super) fn find(
    program: &Program,
    settings: &Settings,
    options: &Options,
) -> Result<(Launch, Run), String> {
    let mut reason = String::new();
    for manner in [Manner::Typical, Manner::TypicalButSmall] {
        let mut guesser = Guesser::new(program, settings, options.seed, manner);
        let found = guesser.find(options.launches).into_iter();
        let Some(best) = found.max_by_key(|found| work(program, found)) else {
            reason = guesser.lament();
            continue;
        };
        let best = enlarge(program, &mut guesser, best);
        if !super::misses_every_write(program, |site| best.1.reached(site)) {
            return Ok(best);
        }
        reason = super::NO_WRITE.into();
    }
    Err(reason)
}

/// One integer often bounds the thread's index, and another a loop.
fn enlarge(program: &Program, guesser: &mut Guesser, mut best: (Launch, Run)) -> (Launch, Run) {
    let parameters = program.parameters.iter().enumerate();
    let fields = parameters.flat_map(|(region, it)| it.fields.iter().map(move |f| (region, f)));
    let integers = fields.filter(|(_, field)| matches!(field.kind, FieldKind::Int(32 | 64)));
    let threads = best.0.threads() as u64;
    for (region, field) in integers.take(MOST_SIZES) {
        for size in [WANTED_TRIPS, threads, WANTED_TRIPS * threads] {
            let mut launch = best.0.clone();
            let bytes = &mut launch.regions[region].bytes[field.offset..][..field.size];
            bytes.copy_from_slice(&size.to_le_bytes()[..field.size]);
            match guesser.make_room(launch) {
                Some(found) if work(program, &found) > work(program, &best) => best = found,
                Some(_) => {}
                None => break,
            }
        }
    }
    best
}

/// How many of the kernel's accesses a thread reaches, then how often, then how cheaply.
fn work(program: &Program, (launch, run): &(Launch, Run)) -> (u64, u64, Reverse<u64>) {
    let up_to = |trips: u64| {
        let sites = program.sites.iter().zip(&run.visits);
        let accesses = sites.filter(|(site, _)| site.action.touches_memory());
        accesses
            .map(|(_, &visits)| (1024 * visits / launch.threads() as u64).min(1024 * trips))
            .sum()
    };
    (up_to(1), up_to(WANTED_TRIPS), Reverse(run.steps))
}
