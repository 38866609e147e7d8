//! Finds a launch that fills a GPU, and shows by running all of it that the kernel is defined there.
//!
//! A small valid launch gets the full grid, and its buffers are repeated until they are large
//! enough. Trying only the first and the last block makes the search cheap.

use super::{
    Options,
    grid::{self, Part, Run},
    guess::{Guesser, Manner},
    launch::{Launch, Pointer, RegionKind},
    program::{Original, Program},
    signature::{FieldKind, Passing},
    site::{Action, Fault, Problem},
    symbols::DYNAMIC_SHARED,
};
use crate::compiler::{settings::Settings, target::Space};
use crate::llvm::Module;
use serde::{Deserialize, Serialize};
use std::{cmp::Reverse, collections::BTreeSet};

/// In the order tried. A kernel whose shared memory is sized for its block may not say so.
const BLOCK_THREADS: [u32; 2] = [256, 128];
/// What the driver gives every allocation.
const BUFFER_ALIGNMENT: usize = 256;
const MOST_BYTES: usize = 96 << 20;
const STEPS_PER_THREAD: u64 = 1_000;
const STEPS_PER_GIVEN_THREAD: u64 = 10_000;
const MOST_FULL_RUNS: usize = 3;
/// How many of the arguments' integers are tried as the problem's size.
const MOST_SIZES: usize = 16;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct FullLaunch {
    /// Its buffers are global, and its variables are as the module sets them.
    pub pattern: Launch,
    /// How many times each buffer of `pattern` is laid end to end, with its pointers.
    pub repeats: usize,
    pub shared_bytes: usize,
    /// The regions whose result depends on the order of threads, or on what is undefined.
    pub unsettled: BTreeSet<usize>,
}

/// The outer error is for bad given inputs. The inner one says why there is no launch.
pub(crate) fn find_full_launch(
    module: &Module,
    kernel: &str,
    settings: &Settings,
    options: &Options,
    threads: u32,
) -> Result<Result<FullLaunch, String>, String> {
    let program = match Original::new(module, settings).reference(kernel) {
        Ok(program) => program,
        Err(reason) => return Ok(Err(format!("no launch of it can be checked: {reason}"))),
    };
    let given = options.inputs.launches(kernel, &program, options.seed)?;
    let search = Search { program: &program, settings };
    match given.into_iter().max_by_key(Launch::threads) {
        Some(launch) => search.given(launch).map(Ok).map_err(|cause| format!("@{kernel}: {cause}")),
        None => Ok(search.guess(options, threads)),
    }
}

struct Search<'a> {
    program: &'a Program,
    settings: &'a Settings,
}

/// A launch on which the first and the last block are defined.
struct Attempt {
    launch: FullLaunch,
    /// Whether the last block writes global memory, and how many sites it reaches.
    progress: (bool, usize),
}

impl Search<'_> {
    fn given(&self, mut launch: Launch) -> Result<FullLaunch, String> {
        if self.reset_variables(&mut launch) {
            return Err("a kit cannot set a module's variables; leave out `variables`".into());
        }
        let launch = self.fit_for_gpu(launch)?;
        let run = self.run_all(&launch, STEPS_PER_GIVEN_THREAD);
        let run = run.map_err(|fault| format!("the given launch has {}", self.describe(fault)))?;
        self.conclude(launch, &run, STEPS_PER_GIVEN_THREAD)
    }

    fn guess(&self, options: &Options, threads: u32) -> Result<FullLaunch, String> {
        let mut guesser = Guesser::new(self.program, self.settings, options.seed, Manner::Varied);
        let small = guesser.find(options.launches).into_iter().map(|(launch, _)| launch);
        let small = Vec::from_iter(small.filter(|launch| !launch.has_overlap()));
        let mut reason = guesser.last_fault.map(|fault| self.describe(fault));
        let mut attempts = Vec::new();
        for block in BLOCK_THREADS {
            for launch in &small {
                match self.scale(launch.clone(), block, threads) {
                    Ok(attempt) => attempts.push(attempt),
                    Err(cause) => reason = Some(cause),
                }
            }
            if !attempts.is_empty() {
                break;
            }
        }
        if !attempts.is_empty() {
            reason = Some("the last block writes nothing".into());
        }
        attempts.retain(|attempt| attempt.progress.0);
        attempts.sort_by_cached_key(|Attempt { launch, progress }| {
            (Reverse(*progress), !self.repeats_its_result(launch), launch.bytes())
        });
        for Attempt { mut launch, .. } in attempts.into_iter().take(MOST_FULL_RUNS) {
            match launch.grow_until(|launch| self.run_all(launch, STEPS_PER_THREAD)) {
                Ok(run) => return self.conclude(launch, &run, STEPS_PER_THREAD),
                Err(fault) => reason = Some(self.describe(fault)),
            }
        }
        let reason = reason.map_or(String::new(), |reason| format!(" ({reason})"));
        Err(format!(
            "no safe launch of {threads} threads was found{reason}; give one with --inputs"
        ))
    }

    fn scale(&self, mut launch: Launch, block: u32, threads: u32) -> Result<Attempt, String> {
        let program = self.program;
        let block = [program.most_threads.min(block), 1, 1];
        launch.block = program.required_block.unwrap_or(block);
        launch.grid = [threads.div_ceil(launch.block_threads() as u32), 1, 1];
        self.reset_variables(&mut launch);
        for pointer in launch.regions.iter_mut().flat_map(|region| &mut region.pointers) {
            pointer.offset -= pointer.offset % BUFFER_ALIGNMENT;
        }
        let size = (launch.threads() as u64).to_le_bytes();
        let launch = self.fit_for_gpu(launch)?;
        let mut best = self.attempt(launch).map_err(|fault| self.describe(fault))?;

        // One integer often bounds the thread's index, and leaves the later blocks idle.
        let parameters = program.parameters.iter().enumerate();
        let fields = parameters.flat_map(|(region, it)| it.fields.iter().map(move |f| (region, f)));
        let integers = fields.filter(|(_, field)| matches!(field.kind, FieldKind::Int(32 | 64)));
        for (region, field) in integers.take(MOST_SIZES) {
            let mut launch = best.launch.clone();
            let bytes = &mut launch.pattern.regions[region].bytes[field.offset..][..field.size];
            bytes.copy_from_slice(&size[..field.size]);
            best =
                self.attempt(launch).ok().filter(|it| it.progress > best.progress).unwrap_or(best);
        }
        Ok(best)
    }

    fn attempt(&self, mut launch: FullLaunch) -> Result<Attempt, Fault> {
        let last = launch.pattern.blocks() - 1;
        let run = launch.grow_until(|launch| {
            let launch = launch.expand();
            let block = |index| self.run(&launch, 0, Part::block(&launch, index), STEPS_PER_THREAD);
            block(last).and_then(|run| block(0).map(|_| run))
        })?;
        let writes = self.written(&run).next().is_some();
        Ok(Attempt { launch, progress: (writes, run.visits.iter().filter(|&&it| it > 0).count()) })
    }

    /// Of its first block. Random bytes may well be NaNs, whose results cannot be compared.
    fn repeats_its_result(&self, launch: &FullLaunch) -> bool {
        let launch = launch.expand();
        let run = |variant| self.run(&launch, variant, Part::block(&launch, 0), STEPS_PER_THREAD);
        let (Ok(one), Ok(other)) = (run(0), run(3)) else { return false };
        let agree =
            |key| other.objects.get(key).is_some_and(|it| it.bytes == one.objects[key].bytes);
        self.written(&one).all(agree)
    }

    /// Returns whether any variable had other contents.
    fn reset_variables(&self, launch: &mut Launch) -> bool {
        let mut changed = false;
        for variable in &self.program.symbols.variables {
            let kind = RegionKind::Variable(variable.name.clone());
            if let Some(region) = launch.regions.iter_mut().find(|region| region.kind == kind) {
                changed |= region.bytes != variable.bytes || !region.pointers.is_empty();
                region.bytes.clone_from(&variable.bytes);
                region.pointers.clear();
            }
        }
        changed
    }

    /// Refuses what a host cannot pass through the driver.
    fn fit_for_gpu(&self, pattern: Launch) -> Result<FullLaunch, String> {
        let (program, regions) = (self.program, &pattern.regions);
        if program.map.word != 8 {
            return Err("its pointers have 32 bits".into());
        }
        for region in regions {
            if let RegionKind::Buffer { space: space @ (Space::Shared | Space::Const), .. } =
                region.kind
            {
                return Err(format!("it takes a pointer into {space} memory"));
            } else if region.kind == RegionKind::Argument && region.bytes.is_empty() {
                return Err("it has a parameter of no size".into());
            }
        }
        let mut by_value = program.parameters.iter().filter(|it| it.passing == Passing::Value);
        if by_value.any(|it| it.promises.align > BUFFER_ALIGNMENT as u64) {
            return Err(format!("it needs a buffer aligned to over {BUFFER_ALIGNMENT} bytes"));
        }
        if program.required_block.is_some_and(|block| block != pattern.block)
            || pattern.block_threads() > program.most_threads.min(1024) as usize
        {
            return Err(format!("its launch bounds do not allow blocks of {:?}", pattern.block));
        }
        let dynamic = program.symbols.variables.iter().find(|it| it.name == DYNAMIC_SHARED);
        let shared_bytes = dynamic.map_or(0, |variable| variable.bytes.len());
        Ok(FullLaunch { pattern, repeats: 1, shared_bytes, unsettled: BTreeSet::new() })
    }

    /// Runs a few blocks and threads alone. Where one leaves other bytes than the whole grid did,
    /// two runs on a GPU may differ too.
    fn conclude(&self, mut full: FullLaunch, all: &Run, steps: u64) -> Result<FullLaunch, String> {
        let variables = &self.program.symbols.variables;
        let changed = |key: &(usize, u64)| variables.iter().find(|it| it.address == key.1);
        if let Some(variable) = self.written(all).find_map(changed) {
            return Err(format!("it writes @{}, which is not reset between runs", variable.name));
        }
        let launch = full.expand();
        let cooperates = (self.program.sites.iter())
            .any(|site| matches!(site.action, Action::Barrier(_) | Action::Warp(_)));
        let mut parts = Vec::new();
        for (block, thread) in [(0, 0), (launch.blocks() - 1, launch.block_threads() - 1)] {
            let part = Part::block(&launch, block);
            parts.extend(
                (!cooperates).then(|| Part { threads: thread..thread + 1, ..part.clone() }),
            );
            parts.push(part);
        }
        for part in parts {
            let alone = self.run(&launch, 3, part, steps).map_err(|fault| {
                format!("with its threads in another order, it has {}", self.describe(fault))
            })?;
            for key in self.written(&alone) {
                let (found, wanted) = (&alone.objects[key], &all.objects[key].bytes);
                if found.writes.iter().any(|(at, _)| found.bytes[at.clone()] != wanted[at.clone()])
                {
                    full.unsettled.extend(found.region);
                }
            }
        }
        Ok(full)
    }

    /// The keys of the global objects that a run wrote.
    fn written<'a>(&'a self, run: &'a Run) -> impl Iterator<Item = &'a (usize, u64)> {
        let is_global = |address| self.program.map.space_of(address) == Some(Space::Global);
        let objects = run.objects.iter();
        objects.filter(move |(key, it)| is_global(key.1) && !it.writes.is_empty()).map(|it| it.0)
    }

    fn run_all(&self, launch: &FullLaunch, steps_per_thread: u64) -> Result<Run, Fault> {
        let part = Part { forgetful: true, ..Part::all(&launch.pattern) };
        self.run(&launch.expand(), 0, part, steps_per_thread)
    }

    fn run(&self, launch: &Launch, variant: u64, part: Part, steps: u64) -> Result<Run, Fault> {
        let steps = steps * (part.blocks.len() * launch.block_threads()) as u64;
        let run = grid::run_part(self.program, launch, self.settings, variant, steps, part);
        run.fault.map_or(Ok(run), Err)
    }

    fn describe(&self, fault: Fault) -> String {
        self.program.describe_fault(fault)
    }
}

impl FullLaunch {
    /// Of all buffers.
    fn bytes(&self) -> usize {
        let buffers = self.pattern.regions.iter().filter(|region| region.is_buffer());
        self.repeats * buffers.map(|region| region.bytes.len()).sum::<usize>()
    }

    fn grow_until(&mut self, run: impl Fn(&Self) -> Result<Run, Fault>) -> Result<Run, Fault> {
        loop {
            match run(self) {
                Err(Fault { problem: Problem::OutOfBounds(Space::Global), .. })
                    if (1..=MOST_BYTES / 2).contains(&self.bytes()) =>
                {
                    self.repeats *= 2;
                }
                result => return result,
            }
        }
    }

    fn expand(&self) -> Launch {
        let mut launch = self.pattern.clone();
        for region in launch.regions.iter_mut().filter(|region| region.is_buffer()) {
            let period = region.bytes.len();
            let copies = |&pointer: &Pointer| {
                (0..self.repeats).map(move |n| Pointer { at: pointer.at + n * period, ..pointer })
            };
            region.pointers = region.pointers.iter().flat_map(copies).collect();
            region.bytes = region.bytes.repeat(self.repeats);
        }
        launch
    }
}
