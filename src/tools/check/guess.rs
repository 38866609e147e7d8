//! Finds launches on which a kernel is defined.
//!
//! A first guess comes from the signature. Types do not say which integers are lengths or which
//! words are pointers, so where the kernel faults we change an input that it read lately, and keep
//! the change if the kernel gets further.

use super::{
    grid::{self, Run},
    launch::{Launch, Pointer, Region, RegionKind},
    memory::Read,
    program::Program,
    signature::{FieldKind, Parameter, Passing},
    site::{Action, Fault, Problem, Register},
};
use crate::compiler::{settings::Settings, target::Space};
use fastrand::Rng;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

const BUFFER_BYTES: usize = 4096;
const LARGEST_BUFFER: usize = 1 << 20;
const MOST_BUFFERS: usize = 96;
/// Room in front of a pointer, for negative indices.
const LEAD: usize = 256;
const STEPS_PER_THREAD: u64 = 10_000;
const MOST_STEPS: u64 = 3_000_000;
/// The search's effort, in steps. A run counts for some more, for making its memory.
const EFFORT_PER_LAUNCH: u64 = 200_000;
const EFFORT_PER_RUN: u64 = 200;

/// The kind of launch to look for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Manner {
    /// Of any shape, with pointers that overlap, are null or are barely aligned.
    Varied,
    /// As a host would make it: two blocks of whole warps, and an allocation for each pointer.
    Typical,
    /// The same in any shape, for a kernel that has no valid input for so many threads.
    TypicalButSmall,
}

pub(super) struct Guesser<'a> {
    program: &'a Program,
    settings: &'a Settings,
    manner: Manner,
    rng: Rng,
    /// The argument and offset of each integer that turned out to be a pointer.
    pointer_words: BTreeSet<(usize, usize)>,
    overlap: bool,
    /// Integers are below this.
    limit: u64,
    /// 1 keeps zeros out of the arguments, as one empty extent often leaves a kernel no work.
    least: u64,
    /// Pointers have this alignment, unless they promise more.
    align: usize,
    effort: u64,
    pub discarded: usize,
    /// Why the last discarded launch was undefined.
    pub last_fault: Option<Fault>,
}

impl<'a> Guesser<'a> {
    pub fn new(program: &'a Program, settings: &'a Settings, seed: u64, manner: Manner) -> Self {
        Self {
            program,
            settings,
            manner,
            rng: Rng::with_seed(seed),
            pointer_words: BTreeSet::new(),
            overlap: false,
            limit: 0,
            least: 0,
            align: 0,
            effort: 0,
            discarded: 0,
            last_fault: None,
        }
    }

    /// Tries to find `count` launches on which the kernel is defined, each with its run, and then
    /// more that reach other accesses.
    pub fn find(&mut self, count: usize) -> Vec<(Launch, Run)> {
        let sites = &self.program.sites;
        let mut unreached: Vec<_> =
            (0..sites.len()).filter(|&site| sites[site].action.touches_memory()).collect();
        let (mut found, mut has_written, mut wasted) = (Vec::new(), false, 0);
        for attempt in 0.. {
            let most_attempts = match (has_written, found.len() >= count) {
                (true, true) => 2 * count,
                (false, true) => 16 * count + 64,
                (_, false) => 4 * count + 8,
            };
            let is_enough = found.len() >= count && unreached.is_empty();
            let is_hopeless = wasted > EFFORT_PER_LAUNCH * (count as u64 + 4);
            if is_enough || is_hopeless || attempt >= most_attempts {
                break;
            }
            self.choose_style(attempt, found.len() % 2 == 1);
            let guess = self.first_guess();
            match self.repair(guess) {
                Ok((launch, run)) => {
                    let fresh: Vec<_> =
                        unreached.extract_if(.., |site| run.reached(*site)).collect();
                    has_written |= fresh.iter().any(|&site| sites[site].action.writes());
                    if found.len() < count || !fresh.is_empty() {
                        found.push((launch, run));
                        continue;
                    }
                }
                Err(fault) => {
                    self.discarded += 1;
                    self.last_fault = Some(fault);
                }
            }
            // One endless run of a large block must not use up the search.
            wasted += self.effort.min(EFFORT_PER_LAUNCH);
        }
        found
    }

    /// What to tell the user where nothing was found.
    pub fn lament(&self) -> String {
        let last = self.last_fault.map(|fault| self.program.describe_fault(fault));
        let last = last.map_or(String::new(), |last| format!(". The last had {last}"));
        format!("no valid input was found; give one with --inputs{last}")
    }

    /// Runs a launch, with larger buffers if it needs them. `None` if it is undefined.
    pub fn make_room(&mut self, mut launch: Launch) -> Option<(Launch, Run)> {
        loop {
            let run = self.run(&launch);
            match run.fault.map(|fault| fault.problem) {
                None => return Some((launch, run)),
                Some(Problem::OutOfBounds(Space::Global)) if grow(&mut launch) => {}
                Some(_) => return None,
            }
        }
    }

    fn choose_style(&mut self, attempt: usize, overlap: bool) {
        let assume = self.settings.assume;
        self.overlap =
            overlap && self.rng.u8(..8) > 0 && !assume.no_alias && !assume.scoped_restrict;
        self.limit = [u64::MAX, 8, 64, u64::MAX, 4, 16, 2, 256][(attempt + attempt / 8) % 8];
        self.least = self.rng.bool().into();
        self.align = [4, 8, 16, 256][self.rng.usize(..4)].max(self.program.map.word);
        // PTX does not show the alignment that the IR claims, so all claims are met.
        if self.program.is_ptx() {
            self.align = 256;
        }
        if self.manner != Manner::Varied {
            (self.overlap, self.least, self.align) = (false, 1, 256);
        }
        self.effort = 0;
    }

    fn first_guess(&mut self) -> Launch {
        let program = self.program;
        let (grid, block) = self.shape();
        let arguments = program.parameters.iter().map(|parameter| self.argument(parameter));
        let mut launch = Launch { grid, block, regions: arguments.collect() };
        for variable in program.symbols.variables.iter().filter(|variable| variable.set_by_host) {
            let keep = variable.bytes.iter().any(|&byte| byte != 0);
            let bytes = if keep { variable.bytes.clone() } else { self.data(variable.bytes.len()) };
            launch.regions.push(Region::new(RegionKind::Variable(variable.name.clone()), bytes));
        }
        for (index, parameter) in program.parameters.iter().enumerate() {
            for field in &parameter.fields {
                let FieldKind::Pointer(_) = field.kind else { continue };
                let is_wanted = parameter.promises.non_null || self.manner != Manner::Varied;
                if is_wanted || self.rng.u8(..64) > 0 {
                    self.point(&mut launch, (index, field.offset, field.size));
                }
            }
        }
        for (index, at) in self.pointer_words.clone() {
            let slot = (index, at, program.map.word);
            if is_data(&launch, slot) {
                self.point(&mut launch, slot);
            }
        }
        launch
    }

    fn shape(&mut self) -> ([u32; 3], [u32; 3]) {
        let actions = || self.program.sites.iter().map(|site| site.action);
        let most_blocks = if self.rng.u8(..4) == 0 { 8 } else { 3 };
        let mut grid = [self.rng.u32(1..=most_blocks), 1, 1];
        let mut block = [[1, 2, 4, 4, 4, 5, 8, 8][self.rng.usize(..8)], 1, 1];
        let cooperates = actions().any(|action| matches!(action, Action::Warp(_)));
        if cooperates || self.rng.u8(..16) == 0 {
            block[0] = 32 * self.rng.u32(1..=2);
        }
        for action in actions() {
            match action {
                Action::Register(Register::Thread(axis @ 1..)) => block[axis] = self.rng.u32(1..=2),
                Action::Register(Register::Block(axis @ 1..)) => grid[axis] = self.rng.u32(1..=2),
                _ => {}
            }
        }
        // Kernels that state a most number of threads are often written for exactly that many.
        let most = self.program.most_threads;
        if block.iter().product::<u32>() > most || most < 1024 && self.rng.bool() {
            block = [most.min(1024), 1, 1];
        }
        if self.manner == Manner::Typical {
            (grid, block) = ([2, 1, 1], [if most < 1024 { most } else { 32 }, 1, 1]);
        }
        let required = self.program.required_block.map(|sizes| sizes.map(|size| size.min(1024)));
        (grid, required.filter(|sizes| sizes.iter().product::<u32>() <= 1024).unwrap_or(block))
    }

    /// Padding gets random bytes, as it may hold a union's data. Pointers are null for now.
    fn argument(&mut self, parameter: &Parameter) -> Region {
        let mut bytes = vec![0; parameter.size];
        self.rng.fill(&mut bytes);
        for field in &parameter.fields {
            let number = match field.kind {
                FieldKind::Int(bits @ ..=8) => self.rng.u64(..self.limit.min(1 << bits)),
                FieldKind::Int(bits @ ..64) => self.rng.u64(self.least..self.limit.min(1 << bits)),
                FieldKind::Int(_) => self.rng.u64(self.least..self.limit),
                FieldKind::Float => self.float(field.size),
                FieldKind::Pointer(_) => 0,
            };
            match (field.kind, parameter.extends_sign) {
                (FieldKind::Int(bits @ ..64), Some(signed)) => {
                    let is_negative = signed && number >> (bits - 1) == 1;
                    put(&mut bytes, if is_negative { number | !0 << bits } else { number });
                }
                _ => put(&mut bytes[field.offset..][..field.size], number),
            }
        }
        Region::new(RegionKind::Argument, bytes)
    }

    fn float(&mut self, size: usize) -> u64 {
        let value = f32::from(self.rng.i16(-64..1024)) / 64.0;
        match size {
            8 => f64::from(value).to_bits(),
            4 => value.to_bits().into(),
            _ => self.rng.u64(0x3800..0x4400),
        }
    }

    /// Contents for memory whose type nothing states.
    fn data(&mut self, size: usize) -> Vec<u8> {
        let mut bytes = vec![0; size];
        let width = [4, 4, 8][self.rng.usize(..3)];
        let floats = self.rng.u8(..4) == 0;
        if self.limit == u64::MAX && !floats {
            self.rng.fill(&mut bytes);
            return bytes;
        }
        for cell in bytes.chunks_mut(width) {
            put(cell, if floats { self.float(width) } else { self.rng.u64(..self.limit) });
        }
        bytes
    }

    /// Makes a slot (region, offset, size) point into a buffer, and returns the buffer.
    fn point(&mut self, launch: &mut Launch, (region, at, size): (usize, usize, usize)) -> usize {
        let parameter = self.program.parameters.get(region);
        let declared = parameter.and_then(|parameter| parameter.pointer_at(at));
        let space = declared.map_or(Space::Generic, |(space, _)| space);
        let direct = parameter.filter(|parameter| parameter.passing == Passing::Value);
        let promises = direct.map(|parameter| parameter.promises).unwrap_or_default();
        let home = match space {
            Space::Generic if !self.settings.target.cuda && self.rng.u8(..3) == 0 => Space::Shared,
            Space::Shared | Space::Const => space,
            _ => Space::Global,
        };
        let align = self.align.max(promises.align.min(1 << 16) as usize);
        let mut offset = LEAD.next_multiple_of(align) + align;
        let needed = offset + 4 * align + promises.dereferenceable.min(1 << 20) as usize;
        let can_share = |&index: &usize| {
            let other = &launch.regions[index];
            matches!(other.kind, RegionKind::Buffer { space, exclusive: false, .. } if space == home)
                && other.bytes.len() >= needed
        };
        let others: Vec<_> = (0..launch.regions.len()).filter(can_share).collect();
        let shares = self.overlap && self.rng.u8(..4) > 0 || others.len() >= MOST_BUFFERS;
        let other = self.rng.choice(others).filter(|_| shares && !promises.no_alias);
        let kind = RegionKind::Buffer {
            space: home,
            exclusive: promises.no_alias,
            read_only: promises.read_only && other.is_none(),
        };
        let buffer = other.unwrap_or(launch.regions.len());
        if other.is_some() {
            launch.regions[buffer].kind = kind;
            offset += align * [0, 0, 0, 1, 2][self.rng.usize(..5)];
        } else {
            launch.regions.push(Region::new(kind, self.data(BUFFER_BYTES.max(needed))));
        }
        launch.regions[region].pointers.push(Pointer { at, size, space, buffer, offset });
        buffer
    }

    fn run(&mut self, launch: &Launch) -> Run {
        let threads = launch.threads() as u64;
        let run = grid::run(
            self.program,
            launch,
            self.settings,
            0,
            MOST_STEPS.min(STEPS_PER_THREAD * threads),
        );
        self.effort += run.steps + EFFORT_PER_RUN;
        run
    }

    fn repair(&mut self, mut launch: Launch) -> Result<(Launch, Run), Fault> {
        let mut run = self.run(&launch);
        let mut seen = FxHashSet::default();
        while let Some(fault) = run.fault {
            seen.insert(fault.site);
            let mut changes = self.changes(&launch, &run, fault.problem).into_iter();
            (launch, run) = loop {
                let change = changes.next().filter(|_| self.effort < EFFORT_PER_LAUNCH);
                let change = change.ok_or(fault)?;
                let mut trial = launch.clone();
                let buffer = self.apply(change, &mut trial);
                let outcome = self.run(&trial);
                let further = outcome.fault.is_none_or(|next| {
                    !seen.contains(&next.site)
                        || outcome.steps > run.steps && next.problem != Problem::Endless
                });
                // A word is a pointer if the kernel follows it, whether or not that ends well.
                let followed = |buffer| {
                    let near = outcome.fault.is_some_and(|next| {
                        let missed = matches!(
                            next.problem,
                            Problem::OutOfBounds(Space::Global) | Problem::Misaligned { .. }
                        );
                        missed && next.site == fault.site && next.problem != fault.problem
                    });
                    let mut objects = outcome.objects.values();
                    near || further && objects.any(|it| it.region == Some(buffer) && it.touched)
                };
                if buffer.map_or(further, followed) {
                    if let Change::Pointer(Read { region, offset, .. }) = change
                        && let Some(parameter) = self.program.parameters.get(region)
                        && parameter.pointer_at(offset).is_none()
                    {
                        self.pointer_words.insert((region, offset));
                    }
                    break (trial, outcome);
                }
            };
        }
        Ok((launch, run))
    }

    /// What may cure a fault, the likeliest first.
    fn changes(&self, launch: &Launch, run: &Run, problem: Problem) -> Vec<Change> {
        let word = self.program.map.word;
        let by_value = self.program.parameters.iter().enumerate();
        let by_value = by_value
            .filter(|(_, parameter)| parameter.passing == Passing::Value)
            .map(|(region, parameter)| Read { region, offset: 0, size: parameter.size });
        let mut seen = FxHashSet::default();
        let mut cells = |read: Read| {
            let cell = move |at: usize| Read {
                offset: read.offset + at,
                size: word.min(read.size - at),
                ..read
            };
            let mut cells: Vec<_> = (0..read.size).step_by(word).map(cell).collect();
            cells.retain(|it| is_data(launch, (it.region, it.offset, it.size)) && seen.insert(*it));
            cells
        };
        let mut suspects: Vec<_> =
            run.reads.iter().rev().flat_map(|&read| cells(read)).take(64).collect();
        let latest = suspects.len().min(3);
        suspects.splice(latest..latest, by_value.flat_map(cells));
        let mut changes = Vec::new();
        // 32 random bits often look like an address, and then fault in any way.
        let lost = matches!(problem, Problem::Wild | Problem::Unconverted { .. });
        if matches!(problem, Problem::Misaligned { .. }) {
            changes.push(Change::Align);
        } else if lost || word == 4 && self.limit == u64::MAX {
            let words = suspects.iter().filter(|it| it.size == word && it.offset % word == 0);
            changes.extend(words.copied().map(Change::Pointer));
        }
        changes.extend(suspects.iter().take(24).copied().map(Change::Shrink));
        if problem == Problem::OutOfBounds(Space::Global) {
            changes.push(Change::Grow);
        }
        changes
    }

    /// Returns the buffer of a new pointer.
    fn apply(&mut self, change: Change, launch: &mut Launch) -> Option<usize> {
        match change {
            Change::Pointer(Read { region, offset, size }) => {
                return Some(self.point(launch, (region, offset, size)));
            }
            Change::Shrink(Read { region, offset, size }) => {
                let cell = &mut launch.regions[region].bytes[offset..][..size];
                let is_zero = cell.iter().all(|&byte| byte == 0);
                put(cell, self.rng.u64(is_zero.into()..if size == 1 { 2 } else { 4 }));
            }
            Change::Align => {
                for pointer in launch.regions.iter_mut().flat_map(|region| &mut region.pointers) {
                    pointer.offset -= pointer.offset % LEAD;
                }
            }
            Change::Grow => _ = grow(launch),
        }
        None
    }
}

#[derive(Clone, Copy)]
enum Change {
    /// Makes a word point to a buffer.
    Pointer(Read),
    /// Makes a number small.
    Shrink(Read),
    /// Aligns every pointer.
    Align,
    /// Makes every buffer larger.
    Grow,
}

/// Makes every buffer larger, and returns whether that did anything.
fn grow(launch: &mut Launch) -> bool {
    let size = |launch: &Launch| launch.regions.iter().map(|it| it.bytes.len()).sum::<usize>();
    let before = size(launch);
    for region in launch.regions.iter_mut().filter(|it| it.is_buffer() && before < LARGEST_BUFFER) {
        region.bytes = region.bytes.repeat(8);
    }
    size(launch) > before
}

/// Whether a slot (region, offset, size) is clear of pointers.
fn is_data(launch: &Launch, (region, at, size): (usize, usize, usize)) -> bool {
    let mut pointers = launch.regions[region].pointers.iter();
    pointers.all(|pointer| pointer.at + pointer.size <= at || at + size <= pointer.at)
}

fn put(cell: &mut [u8], number: u64) {
    let size = cell.len().min(8);
    cell[..size].copy_from_slice(&number.to_le_bytes()[..size]);
    cell[size..].fill(0);
}
