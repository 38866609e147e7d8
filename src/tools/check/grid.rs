//! Runs one launch. Blocks run in order, and a block's threads take turns at barriers and where
//! they may be waiting for each other, so the original and the lowered kernel interleave alike.

use super::{
    address::WINDOW,
    constants::barely_aligned,
    launch::{Launch, RegionKind},
    memory::{Memory, Object, Read},
    program::Program,
    signature::Passing,
    site::{Access, Action, Fault, Problem, Register, Role, WarpOperation},
};
use crate::compiler::{settings::Settings, target::Space};
use crate::llvm::host::{Fiber, Request};
use fastrand::Rng;
use std::{collections::BTreeMap, ops::Range};

const WARP: usize = 32;
const DEEPEST_CALL: usize = 256;
/// Turns are long, so that a kernel with data races seldom shows them.
const POLLS_PER_TURN: u64 = 64;

pub(super) struct Run {
    pub fault: Option<Fault>,
    pub steps: u64,
    /// For each site, whether a thread got there.
    pub reached: Vec<bool>,
    /// Global, const and shared memory at the end, by block (0 but for shared) and address.
    pub objects: BTreeMap<(usize, u64), Object>,
    /// After a fault, what was read: in order, but with the faulting thread's reads last.
    pub reads: Vec<Read>,
}

/// The blocks of a launch to run, and the threads to run in each.
#[derive(Clone)]
pub(super) struct Part {
    pub blocks: Range<usize>,
    pub threads: Range<usize>,
    /// Whether to keep no history from block to block, so that a grid of any size fits in memory.
    pub forgetful: bool,
}

impl Part {
    pub fn all(launch: &Launch) -> Self {
        Self { blocks: 0..launch.blocks(), threads: 0..launch.block_threads(), forgetful: false }
    }

    pub fn block(launch: &Launch, block: usize) -> Self {
        Self { blocks: block..block + 1, ..Self::all(launch) }
    }
}

/// Runs a launch for at most `most_steps` requests.
///
/// `variant` decides all that the kernel may not rely on: where private objects lie, and what
/// `undef` and fresh local memory hold. In variant 0 nothing is more aligned than it has to be.
pub(super) fn run(
    program: &Program,
    launch: &Launch,
    settings: &Settings,
    variant: u64,
    most_steps: u64,
) -> Run {
    run_part(program, launch, settings, variant, most_steps, Part::all(launch))
}

pub(super) fn run_part(
    program: &Program,
    launch: &Launch,
    settings: &Settings,
    variant: u64,
    most_steps: u64,
    Part { mut blocks, threads, forgetful }: Part,
) -> Run {
    let mut rng = Rng::with_seed(2 * variant + u64::from(program.role == Role::Lowered));
    let scatter = if variant == 0 { 0 } else { rng.u64(..WINDOW / 4) };
    let mut grid = Grid {
        program,
        launch,
        settings,
        memory: Memory {
            map: program.map,
            role: program.role,
            lasting_scopes: settings.assume.scoped_restrict,
            objects: BTreeMap::new(),
            reads: Vec::new(),
        },
        addresses: addresses(program, launch),
        variant,
        rng,
        local_used: WINDOW / 16 + scatter,
        block: 0,
        running: 0,
        steps_left: most_steps,
        reached: vec![false; program.sites.len()],
    };
    let mut objects = BTreeMap::new();
    grid.fill(false);
    let local_start = grid.local_used;
    let fault = blocks.find_map(|block| {
        if forgetful {
            grid.local_used = local_start;
            grid.memory.reads.clear();
            grid.memory.objects.values_mut().for_each(|object| object.writes.truncate(1));
            objects.clear();
        }
        grid.block = block;
        grid.fill(true);
        let fault = grid.run_block(threads.clone()).err();
        objects.extend(grid.take(Space::Shared).map(|(at, object)| ((block, at), object)));
        fault
    });
    for space in [Space::Global, Space::Const] {
        objects.extend(grid.take(space).map(|(at, object)| ((0, at), object)));
    }
    let steps = most_steps - grid.steps_left;
    let mut reads = if fault.is_some() { grid.memory.reads } else { Vec::new() };
    reads.sort_by_key(|&(thread, _)| thread == grid.running);
    let reads = reads.into_iter().map(|(_, read)| read).collect();
    Run { fault, steps, reached: grid.reached, objects, reads }
}

/// The generic address of each region. Buffers fill the second half of their window.
pub(super) fn addresses(program: &Program, launch: &Launch) -> Vec<u64> {
    let mut used = [WINDOW / 2; 6];
    let regions = launch.regions.iter().enumerate();
    let place = |(index, region): (usize, &super::launch::Region)| {
        let (space, align) = match &region.kind {
            RegionKind::Argument => (Space::Param, program.parameters[index].align),
            RegionKind::Buffer { space, .. } => (*space, 1 << 16),
            RegionKind::Variable(name) => {
                let mut variables = program.symbols.variables.iter();
                return variables
                    .find(|found| found.name == *name)
                    .map_or(0, |found| found.address);
            }
        };
        let offset = barely_aligned(used[space as usize], align);
        used[space as usize] = offset + region.bytes.len() as u64 + 4096;
        program.map.start(space) + offset
    };
    regions.map(place).collect()
}

struct Grid<'a> {
    program: &'a Program,
    launch: &'a Launch,
    settings: &'a Settings,
    memory: Memory,
    addresses: Vec<u64>,
    variant: u64,
    rng: Rng,
    /// Local addresses are never used twice, so a stale one is always seen.
    local_used: u64,
    block: usize,
    /// The running thread's number in the grid.
    running: usize,
    steps_left: u64,
    reached: Vec<bool>,
}

#[derive(Default)]
struct Thread<'a> {
    index: usize,
    fiber: Option<Fiber<'a>>,
    state: State,
    polls: u64,
    /// Its live local objects, and how many of them each unfinished call began with.
    stack: Vec<u64>,
    frames: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Fresh,
    Answered(u64),
    /// It let others run before this access.
    Polling(Request),
    AtBarrier,
    InWarp(WarpOperation, Request),
    Done,
}

impl<'a> Grid<'a> {
    /// Makes the objects of shared memory, or all the others.
    fn fill(&mut self, shared: bool) {
        let map = self.program.map;
        for variable in &self.program.symbols.variables {
            if (variable.space == Space::Shared) == shared {
                let mut object = Object::new(variable.bytes.clone());
                if shared {
                    Rng::with_seed(variable.address ^ self.variant).fill(&mut object.bytes);
                }
                object.read_only = variable.read_only;
                self.memory.objects.insert(variable.address, object);
            }
        }
        for (index, region) in self.launch.regions.iter().enumerate() {
            let address = self.addresses[index];
            if (map.space_of(address) == Some(Space::Shared)) != shared {
                continue;
            }
            let object = self.memory.objects.entry(address).or_default();
            object.bytes.clone_from(&region.bytes);
            object.region = Some(index);
            if let RegionKind::Buffer { read_only, space, .. } = region.kind {
                object.read_only = read_only || space == Space::Const;
            }
            for pointer in &region.pointers {
                let target = self.addresses[pointer.buffer] + pointer.offset as u64;
                let bits = map.cast(target, Space::Generic, pointer.space).to_le_bytes();
                object.bytes[pointer.at..][..pointer.size].copy_from_slice(&bits[..pointer.size]);
            }
        }
    }

    fn take(&mut self, space: Space) -> impl Iterator<Item = (u64, Object)> + use<> {
        let start = self.program.map.start(space);
        let mut taken = self.memory.objects.split_off(&start);
        self.memory.objects.append(&mut taken.split_off(&(start + WINDOW)));
        taken.into_iter()
    }

    fn run_block(&mut self, indices: Range<usize>) -> Result<(), Fault> {
        let mut threads: Vec<_> = indices.map(|index| Thread { index, ..<_>::default() }).collect();
        loop {
            for thread in &mut threads {
                self.running = self.block * self.launch.block_threads() + thread.index;
                self.advance(thread)?;
            }
            threads.chunks_mut(WARP).for_each(exchange);
            if threads.iter().all(|thread| matches!(thread.state, State::Done)) {
                return Ok(());
            }
            if threads.iter().all(|thread| matches!(thread.state, State::Done | State::AtBarrier)) {
                for thread in threads.iter_mut().filter(|thread| thread.fiber.is_some()) {
                    thread.state = State::Answered(0);
                }
            }
        }
    }

    /// Runs a thread until it has to wait.
    fn advance(&mut self, thread: &mut Thread<'a>) -> Result<(), Fault> {
        let mut answer = match thread.state {
            State::Fresh => {
                let no_stack = Fault { problem: Problem::StackOverflow, site: 0 };
                thread.fiber = Some(self.program.code.start().map_err(|_| no_stack)?);
                0
            }
            State::Answered(answer) => answer,
            State::Polling(request) => self.answer(thread, request)?,
            State::AtBarrier | State::InWarp(..) | State::Done => return Ok(()),
        };
        while let Some(request) = thread.fiber.as_mut().and_then(|fiber| fiber.resume(answer)) {
            let site = request[0] as usize;
            self.reached[site] = true;
            let endless = Fault { problem: Problem::Endless, site };
            self.steps_left = self.steps_left.checked_sub(1).ok_or(endless)?;
            thread.state = match self.program.sites[site].action {
                Action::Barrier => State::AtBarrier,
                Action::Warp(operation) => State::InWarp(operation, request),
                Action::Access(access, _)
                    if access.polls && self.should_yield(thread, access, request[1]) =>
                {
                    State::Polling(request)
                }
                _ => {
                    answer = self.answer(thread, request)?;
                    continue;
                }
            };
            return Ok(());
        }
        self.free(thread, 0);
        (thread.fiber, thread.state) = (None, State::Done);
        Ok(())
    }

    /// Whether a thread has polled memory that others can write so often that they get a turn.
    fn should_yield(&self, thread: &mut Thread, access: Access, pointer: u64) -> bool {
        let map = self.program.map;
        let space = map.space_of(map.cast(pointer, access.space, Space::Generic));
        if !matches!(space, Some(Space::Global | Space::Shared)) {
            return false;
        }
        thread.polls += 1;
        thread.polls.is_multiple_of(POLLS_PER_TURN)
    }

    fn answer(&mut self, thread: &mut Thread, request: Request) -> Result<u64, Fault> {
        let [site, first, second, third] = request;
        let (site, map) = (site as usize, self.program.map);
        let fault = |problem| Fault { problem, site };
        let who = (self.running, site);
        let lowered = self.program.role == Role::Lowered;
        let target = &self.settings.target;
        let action = self.program.sites[site].action;
        if let Action::Access(read, _) | Action::Copy { from: read, .. } = action
            && lowered
            && !read.in_kernel
            && !target.has_entry_loads()
            && read.space == Space::Param
            && self.memory.private_argument(if read.reads { first } else { second }).is_none()
        {
            return Err(fault(Problem::NoEntryLoads));
        }
        match action {
            Action::Access(access, size) => {
                let bytes = self.memory.access(who, access, first, size)?;
                if access.padded {
                    fill_with_junk(&mut self.rng, self.variant, bytes);
                }
                return Ok(bytes.as_mut_ptr() as u64);
            }
            Action::Copy { to, from } => {
                let bytes = self.memory.access(who, from, second, third)?.to_vec();
                self.memory.access(who, to, first, third)?.copy_from_slice(&bytes);
            }
            Action::Fill(to) => self.memory.access(who, to, first, third)?.fill(second as u8),
            Action::Cast { from: Space::Param, to } => {
                return match self.memory.private_argument(first) {
                    Some(generic) => Ok(map.cast(generic, Space::Generic, to)),
                    None if lowered && !target.has_cvta_param() => Err(fault(Problem::NoCvtaParam)),
                    None => Ok(map.cast(first, Space::Param, to)),
                };
            }
            Action::Cast { from, to } => return Ok(map.cast(first, from, to)),
            Action::IsIn(space) => {
                // The window of the parameters lies inside the global one.
                let actual = map.space_of(first);
                let inside = space == Space::Global && actual == Some(Space::Param);
                return Ok(u64::from(inside || actual == Some(space)));
            }
            Action::Allocate { size, align, space } => {
                let size = size.saturating_mul(first);
                let (address, _) = self.allocate(thread, who, size, align)?;
                return Ok(map.cast(address, Space::Generic, space));
            }
            Action::CopyArgument(from, size) => {
                let bytes = self.memory.access(who, from, first, size)?.to_vec();
                let (address, copy) = self.allocate(thread, who, size, second)?;
                (copy.bytes, copy.is_argument) = (bytes, true);
                return Ok(map.cast(address, Space::Generic, from.space));
            }
            Action::Forget(space) => {
                let slot = self.memory.objects.get_mut(&map.cast(first, space, Space::Generic));
                if let Some(slot) = slot.filter(|slot| slot.owner.is_some()) {
                    fill_with_junk(&mut self.rng, self.variant, &mut slot.bytes);
                }
            }
            Action::Argument(index) => return self.argument(thread, who, index),
            Action::Resolve => {
                let index = self.program.callable.iter().position(|&address| address == first);
                return Ok(self.program.code.export(1 + index.ok_or(fault(Problem::BadCall))?));
            }
            Action::Aligned(claimed) if first % claimed != 0 => {
                let actual = 1 << first.trailing_zeros();
                return Err(fault(Problem::Misaligned { claimed, actual }));
            }
            Action::Require(problem) if first == 0 => return Err(fault(problem)),
            Action::Scramble => return Ok(Rng::with_seed(first).u64(1..16)),
            Action::Register(register) => return Ok(self.register(register, thread.index) as u64),
            Action::Junk => {
                let mut bytes = [0; 8];
                fill_with_junk(&mut self.rng, self.variant, &mut bytes);
                return Ok(u64::from_le_bytes(bytes));
            }
            Action::Enter if thread.frames.len() == DEEPEST_CALL => {
                return Err(fault(Problem::StackOverflow));
            }
            Action::Enter => thread.frames.push(thread.stack.len()),
            Action::Leave => {
                let kept = thread.frames.pop().unwrap_or(0);
                self.free(thread, kept);
            }
            _ => {}
        }
        Ok(0)
    }

    fn argument(
        &mut self,
        thread: &mut Thread,
        who: (usize, usize),
        index: usize,
    ) -> Result<u64, Fault> {
        let (parameter, address) = (&self.program.parameters[index], self.addresses[index]);
        let bytes = &mut self.memory.objects.entry(address).or_default().bytes;
        match parameter.passing {
            Passing::Value => Ok(bytes.as_mut_ptr() as u64),
            Passing::InPlace => Ok(address),
            Passing::Private => {
                let bytes = bytes.clone();
                let (address, copy) =
                    self.allocate(thread, who, parameter.size as u64, parameter.align)?;
                (copy.bytes, copy.is_argument, copy.region) = (bytes, true, Some(index));
                copy.read_only = parameter.promises.read_only;
                Ok(address)
            }
        }
    }

    fn allocate(
        &mut self,
        thread: &mut Thread,
        (owner, site): (usize, usize),
        size: u64,
        align: u64,
    ) -> Result<(u64, &mut Object), Fault> {
        let align = if self.variant % 4 == 3 { align.max(256) } else { align };
        let slack = if self.variant == 0 { 0 } else { self.rng.u64(..16) * align };
        let mut offset = barely_aligned(self.local_used, align) + slack;
        if size > 1 << 20 || offset + size > WINDOW - WINDOW / 16 {
            return Err(Fault { problem: Problem::StackOverflow, site });
        }
        self.local_used = offset + 2 * size + 512;
        if self.variant % 2 == 1 {
            offset = (WINDOW - offset - size) / align * align;
        }
        let mut object = Object::new(vec![0; size as usize]);
        fill_with_junk(&mut self.rng, self.variant, &mut object.bytes);
        object.owner = Some(owner);
        let address = self.program.map.start(Space::Local) + offset;
        thread.stack.push(address);
        Ok((address, self.memory.objects.entry(address).or_insert(object)))
    }

    fn free(&mut self, thread: &mut Thread, kept: usize) {
        for address in thread.stack.drain(kept..) {
            self.memory.objects.remove(&address);
        }
    }

    fn register(&self, register: Register, thread: usize) -> usize {
        let (grid, block) = (self.launch.grid, self.launch.block);
        let along = |index: usize, sizes: [u32; 3], axis: usize| {
            index / sizes[..axis].iter().product::<u32>() as usize % sizes[axis] as usize
        };
        match register {
            Register::Thread(axis) => along(thread, block, axis),
            Register::Block(axis) => along(self.block, grid, axis),
            Register::BlockSize(axis) => block[axis] as usize,
            Register::GridSize(axis) => grid[axis] as usize,
            Register::Lane => thread % WARP,
            Register::Warp => thread / WARP,
            Register::WarpSize => WARP,
        }
    }
}

/// Zero and all ones get variants of their own, as chance would never give them.
fn fill_with_junk(rng: &mut Rng, variant: u64, bytes: &mut [u8]) {
    match variant {
        1 => bytes.fill(0),
        2 => bytes.fill(!0),
        _ => rng.fill(bytes),
    }
}

/// Answers the lanes that wait at a warp operation. The others have ended or wait elsewhere.
fn exchange(warp: &mut [Thread]) {
    let waiting = |thread: &Thread| match thread.state {
        State::InWarp(_, request) => Some(request[1]),
        _ => None,
    };
    let values: smallvec::SmallVec<[_; WARP]> = warp.iter().map(waiting).collect();
    let votes = || values.iter().flatten().map(|&value| value != 0);
    for (lane, thread) in warp.iter_mut().enumerate() {
        let State::InWarp(operation, [_, own, source, clamp]) = thread.state else { continue };
        let (source, segment) = (source as usize % WARP, (clamp >> 8) as usize % WARP);
        let limit = (lane & segment) | ((clamp as usize % WARP) & !segment);
        let from = |other: Option<usize>| other.and_then(|at| *values.get(at)?).unwrap_or(own);
        let below = |other| from(Some(other).filter(|&other| other <= limit));
        thread.state = State::Answered(match operation {
            WarpOperation::Sync => 0,
            WarpOperation::Any => votes().any(|vote| vote).into(),
            WarpOperation::All => votes().all(|vote| vote).into(),
            WarpOperation::Ballot => {
                values.iter().rfold(0, |bits, value| bits << 1 | value.unwrap_or(0) & 1)
            }
            WarpOperation::Index => below(lane & segment | source & !segment),
            WarpOperation::Down => below(lane + source),
            WarpOperation::Butterfly => below(lane ^ source),
            WarpOperation::Up => from(lane.checked_sub(source).filter(|&other| other >= limit)),
        });
    }
}
