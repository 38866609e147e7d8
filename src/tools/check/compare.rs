//! Runs our PTX on the launches of the reference, and compares the memory that they leave.

use super::{
    blame::Blame,
    grid::{self, Run},
    hazards,
    launch::{Launch, RegionKind},
    program::Program,
    signature::Passing,
    site::Fault,
    verdict::Failure,
};
use crate::compiler::{settings::Settings, target::Space};
use rustc_hash::FxHashSet;
use std::{cell::OnceCell, collections::BTreeSet};

/// How many more times the original runs before a difference is blamed on the lowering.
const VARIANTS: u64 = 32;
/// What every address of a private object is compared as.
const PRIVATE_ADDRESS: u64 = 0x5a5a_5a5a_5a5a_5a5a;

/// An object's key in a run, and an offset into it.
type Byte = ((usize, u64), usize);

/// A launch on which the original is defined, and what the original did.
pub(super) struct Trial<'a> {
    original: &'a Program,
    settings: &'a Settings,
    pub launch: Launch,
    pub expected: Run,
    /// `None` if the original is undefined in some variant.
    spread: OnceCell<Option<Spread>>,
}

/// How the variants of the original differ.
#[derive(Default)]
struct Spread {
    /// The bytes that it does not determine.
    open_bytes: FxHashSet<Byte>,
    takes_other_paths: bool,
}

impl<'a> Trial<'a> {
    pub fn new(original: &'a Program, settings: &'a Settings, launch: Launch, run: Run) -> Self {
        let expected = hide_private_addresses(original, &launch, run);
        Self { original, settings, launch, expected, spread: OnceCell::new() }
    }

    /// Whether the launch turned out to be undefined after all, so that it shows nothing.
    pub fn is_void(&self) -> bool {
        matches!(self.spread.get(), Some(None))
    }

    fn run(&self, program: &Program, variant: u64) -> Run {
        // A copy that the original makes in one step takes a step for each word.
        let bytes: usize = program.parameters.iter().map(|parameter| parameter.size).sum();
        let threads = self.launch.threads();
        let most_steps = 256 * self.expected.steps + (16 * bytes * threads) as u64 + 100_000;
        grid::run(program, &self.launch, self.settings, variant, most_steps)
    }

    fn spread(&self) -> Option<&Spread> {
        let find = || {
            (1..=VARIANTS).try_fold(Spread::default(), |mut spread, variant| {
                let run = self.run(self.original, variant);
                let run = hide_private_addresses(self.original, &self.launch, run);
                spread.open_bytes.extend(differences(&self.expected, &run));
                spread.takes_other_paths |= run.steps != self.expected.steps;
                run.fault.is_none().then_some(spread)
            })
        };
        self.spread.get_or_init(find).as_ref()
    }

    /// How the lowered kernel goes wrong on this launch, if it does.
    pub fn refute(&self, lowered: &Program, blame: &Blame) -> Option<Failure> {
        self.judge(lowered, self.run(lowered, 0), blame)
    }

    /// The same, for a run that was made already.
    pub fn judge(&self, lowered: &Program, run: Run, blame: &Blame) -> Option<Failure> {
        let run = hide_private_addresses(self.original, &self.launch, run);
        let launch = || Some(self.describe_launch());
        let hazard = || {
            let unsafe_load =
                hazards::unsafe_noncoherent_load(&self.expected, &run, self.settings.assume);
            unsafe_load.filter(|_| self.original.shows_promises).or_else(|| {
                hazards::lost_volatile_access(&self.expected, &run, lowered)
                    .filter(|_| self.spread().is_some_and(|it| !it.takes_other_paths))
            })
        };
        if let Some(Fault { problem, site }) = run.fault.or_else(hazard) {
            self.spread()?;
            let kind = lowered.sites.get(site).and_then(|site| site.action.access());
            let functions = if kind.is_some() {
                Vec::from_iter(lowered.function_at(site))
            } else {
                functions_run(lowered, &run)
            };
            let (access, rules) = (lowered.describe(site), blame.rules(&functions, kind));
            let problem = problem.to_string();
            return Some(Failure { problem, access, rules, launch: launch(), ..<_>::default() });
        }
        let (key, offset) = differences(&self.expected, &run)
            .find(|byte| self.spread().is_some_and(|it| !it.open_bytes.contains(byte)))?;
        let word = |run: &Run| {
            let bytes = run.objects[&key].bytes[offset / 4 * 4..].iter().take(4);
            bytes.rfold(0u32, |word, &byte| word << 8 | u32::from(byte))
        };
        let problem = format!(
            "a wrong result: the word at byte {} of {} is {:#010x}, and {:#010x} in the original",
            offset / 4 * 4,
            self.object_name(key.1),
            word(&run),
            word(&self.expected),
        );
        let mut writes = run.objects[&key].writes.iter();
        let writer = writes.rfind(|(range, _)| range.contains(&offset)).map(|&(_, site)| site);
        let access = writer.and_then(|site| lowered.describe(site));
        let rules = blame.rules(&functions_run(lowered, &run), None);
        Some(Failure { problem, access, rules, launch: launch(), ..<_>::default() })
    }

    fn object_name(&self, address: u64) -> String {
        let variables = &self.original.symbols.variables;
        if let Some(variable) = variables.iter().find(|variable| variable.address == address) {
            return format!("@{}", variable.name);
        }
        let addresses = grid::addresses(self.original, &self.launch);
        addresses
            .iter()
            .position(|&start| start == address)
            .map_or("the heap".into(), |index| self.region_name(index))
    }

    fn region_name(&self, index: usize) -> String {
        let regions = &self.launch.regions;
        let is_buffer = |index: &usize| matches!(regions[*index].kind, RegionKind::Buffer { .. });
        format!("buffer {}", (0..=index).filter(is_buffer).count())
    }

    fn describe_launch(&self) -> String {
        let Launch { grid, block, regions } = &self.launch;
        let describe = |region: &super::launch::Region| match region.pointers[..] {
            [pointer] if pointer.size == region.bytes.len() => {
                format!("{} + {}", self.region_name(pointer.buffer), pointer.offset)
            }
            [] if region.bytes.len() <= 8 => {
                format!("{:#x}", region.bytes.iter().rfold(0, |all, &it| all << 8 | u64::from(it)))
            }
            _ => format!("{} bytes", region.bytes.len()),
        };
        let arguments: Vec<_> =
            regions[..self.original.parameters.len()].iter().map(describe).collect();
        format!("grid {grid:?}, block {block:?}, arguments ({})", arguments.join(", "))
    }
}

fn functions_run<'a>(program: &'a Program, run: &Run) -> Vec<&'a str> {
    let sites = (0..run.visits.len()).filter(|&site| run.reached(site));
    BTreeSet::from_iter(sites.filter_map(|site| program.function_at(site))).into_iter().collect()
}

fn differences<'a>(expected: &'a Run, actual: &'a Run) -> impl Iterator<Item = Byte> + 'a {
    let pairs = expected
        .objects
        .iter()
        .filter_map(|(key, object)| Some((*key, &object.bytes, &actual.objects.get(key)?.bytes)));
    pairs.filter(|(_, left, right)| left != right).flat_map(|(key, left, right)| {
        let unequal = left.iter().zip(right).enumerate().filter(|(_, (left, right))| left != right);
        unequal.map(move |(offset, _)| (key, offset))
    })
}

/// A stored address of a stack slot or a by-value argument has to be a generic address of such an
/// object in both runs, and no more. A grid constant's address has to be the same.
fn hide_private_addresses(original: &Program, launch: &Launch, mut run: Run) -> Run {
    let (map, addresses) = (original.map, grid::addresses(original, launch));
    let is_private = |address: u64| match map.space_of(address) {
        Some(Space::Local) => true,
        Some(Space::Param) => {
            let passed = |passing| {
                original.parameters.iter().zip(&addresses).any(|(it, &start)| {
                    it.passing == passing && address.wrapping_sub(start) <= it.size as u64
                })
            };
            // The end of one parameter is the start of the next.
            passed(Passing::Private) || !passed(Passing::InPlace)
        }
        _ => false,
    };
    for (&(_, start), object) in &mut run.objects {
        let variable = || original.symbols.variables.iter().find(|it| it.address == start);
        let initial = (object.region.map(|it| &launch.regions[it].bytes))
            .or_else(|| Some(&variable()?.bytes));
        for (range, _) in &object.writes {
            let skew = start as usize % map.word;
            let first = ((range.start + skew) / map.word * map.word).checked_sub(skew);
            for at in (first.unwrap_or(map.word - skew)..range.end).step_by(map.word) {
                let Some(word) = object.bytes.get_mut(at..at + map.word) else { break };
                // A write that changes nothing may be left out.
                let launched = initial.and_then(|it| it.get(at..at + map.word));
                if launched != Some(word)
                    && is_private(word.iter().rfold(0, |all, &byte| all << 8 | u64::from(byte)))
                {
                    word.copy_from_slice(&PRIVATE_ADDRESS.to_le_bytes()[..map.word]);
                }
            }
        }
    }
    run
}
