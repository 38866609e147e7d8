//! Runs one launch. Blocks run in order, and a block's threads take turns at barriers and where
//! they may be waiting for each other, so the reference and our PTX interleave alike.

use super::{
    address::{WINDOW, barely_aligned},
    cooperate::{Block, State},
    launch::{Launch, RegionKind},
    memory::{Object, Read},
    program::Program,
    site::{Fault, Problem},
    tally::Tally,
    world::{Events, World},
};
use crate::compiler::{settings::Settings, target::Space};
use fastrand::Rng;
use std::{collections::BTreeMap, ops::Range};

pub(super) struct Run {
    pub fault: Option<Fault>,
    pub steps: u64,
    pub events: Events,
    /// For each site, how often threads got there.
    pub visits: Vec<u64>,
    /// Of the PTX alone.
    pub tally: Tally,
    /// Global, const and shared memory at the end, by block (0 but for shared) and address.
    pub objects: BTreeMap<(usize, u64), Object>,
    /// After a fault, what was read: in order, but with the faulting thread's reads last.
    pub reads: Vec<Read>,
}

impl Run {
    pub fn reached(&self, site: usize) -> bool {
        self.visits[site] > 0
    }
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

/// Runs a launch for at most `most_steps`, in one of the variants of [`World::new`].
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
    let world = World::new(program, launch, settings, variant, most_steps);
    let mut grid = Grid { program, launch, world, addresses: addresses(program, launch), variant };
    let mut objects = BTreeMap::new();
    grid.fill(false);

    let fault = blocks.find_map(|block| {
        if forgetful {
            grid.world.memory.reads.clear();
            grid.world.memory.objects.values_mut().for_each(|object| object.writes.truncate(1));
            objects.clear();
        }
        grid.world.block = block;
        grid.fill(true);
        let fault = grid.run_block(threads.clone()).err();
        objects.extend(grid.take(Space::Shared).map(|(at, object)| ((block, at), object)));
        fault
    });
    for space in [Space::Global, Space::Const] {
        objects.extend(grid.take(space).map(|(at, object)| ((0, at), object)));
    }
    let steps = most_steps - grid.world.steps_left;
    let mut reads = if fault.is_some() { grid.world.memory.reads } else { Vec::new() };
    reads.sort_by_key(|&(thread, _)| thread == grid.world.running);
    let reads = reads.into_iter().map(|(_, read)| read).collect();
    let World { events, visits, tally, .. } = grid.world;
    Run { fault, steps, events, visits, tally, objects, reads }
}

/// The generic address of each region. Buffers fill the second half of their window.
pub(super) fn addresses(program: &Program, launch: &Launch) -> Vec<u64> {
    let mut used = [WINDOW / 2; 6];
    let parameters = program.map.parameter_addresses(program.parameter_layout());
    let regions = launch.regions.iter().enumerate();
    let place = |(index, region): (usize, &super::launch::Region)| {
        let (space, align) = match &region.kind {
            RegionKind::Argument => return parameters[index],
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
    world: World<'a>,
    addresses: Vec<u64>,
    variant: u64,
}

impl Grid<'_> {
    /// Makes the objects of shared memory, or all the others.
    fn fill(&mut self, shared: bool) {
        let map = self.program.map;
        for variable in &self.program.symbols.variables {
            if (variable.space == Space::Shared) == shared {
                let mut object = Object::new(variable.bytes.clone());
                if shared {
                    Rng::with_seed(variable.address ^ self.variant).fill(&mut object.bytes);
                }
                (object.read_only, object.is_constant) = (variable.read_only, variable.read_only);
                self.world.memory.objects.insert(variable.address, object);
            }
        }
        for (index, region) in self.launch.regions.iter().enumerate() {
            let address = self.addresses[index];
            if (map.space_of(address) == Some(Space::Shared)) != shared {
                continue;
            }
            let object = self.world.memory.objects.entry(address).or_default();
            object.bytes.clone_from(&region.bytes);
            object.region = Some(index);
            if let RegionKind::Buffer { read_only, space, exclusive } = region.kind {
                object.is_exclusive = exclusive;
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
        let mut taken = self.world.memory.objects.split_off(&start);
        self.world.memory.objects.append(&mut taken.split_off(&(start + WINDOW)));
        taken.into_iter()
    }

    fn run_block(&mut self, indices: Range<usize>) -> Result<(), Fault> {
        let mut threads = Vec::from_iter(indices.clone().map(|index| self.program.start(index)));
        let mut block = Block::new(threads.len());
        while block.release() {
            for ((index, thread), state) in indices.clone().zip(&mut threads).zip(&mut block.states)
            {
                if let State::Ready(answer) = *state {
                    self.world.running = self.world.block * self.launch.block_threads() + index;
                    *state = State::Waiting(thread.resume(&mut self.world, answer)?);
                }
            }
        }
        if block.is_done() { Ok(()) } else { Err(self.world.fault(Problem::Deadlock)) }
    }
}
