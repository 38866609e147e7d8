//! A launch's buffers, laid out on the card.

use crate::{
    contents,
    cuda::{Batch, Function, Gpu, Memory},
    format::manifest::{Buffer, KitLaunch},
};

/// No less than the driver gives an allocation.
const ALIGNMENT: usize = 512;

/// A kernel is known to be defined only on the buffers as the kit gives them, so each launch of a
/// batch gets a copy of its own. All versions use the same addresses, so that any pointers that
/// they store are equal.
pub struct Bench<'a> {
    gpu: &'a Gpu,
    launch: &'a KitLaunch,
    /// Where each buffer starts in a copy.
    offsets: Vec<usize>,
    /// For each copy.
    arguments: Vec<Vec<Vec<u8>>>,
    memory: Memory,
    /// What `memory` holds at the start of a batch.
    original: Memory,
}

fn padded(buffer: &Buffer) -> usize {
    buffer.contents.size.div_ceil(ALIGNMENT).saturating_mul(ALIGNMENT)
}

/// The bytes that one copy takes.
pub fn footprint(launch: &KitLaunch) -> usize {
    launch.buffers.iter().map(padded).fold(0, usize::saturating_add).max(ALIGNMENT)
}

impl<'a> Bench<'a> {
    pub fn new(gpu: &'a Gpu, launch: &'a KitLaunch, copies: usize) -> Result<Self, String> {
        let size = footprint(launch);
        let (memory, original) = (gpu.allocate(size * copies)?, gpu.allocate(size * copies)?);
        let place = |end: &mut usize, buffer| Some(std::mem::replace(end, *end + padded(buffer)));
        let offsets = Vec::from_iter(launch.buffers.iter().scan(0, place));
        let mut arguments = Vec::new();
        for start in (0..copies).map(|copy| copy * size) {
            let addresses = Vec::from_iter(
                offsets.iter().map(|offset| memory.address() + (start + offset) as u64),
            );
            let bytes = |described| contents::bytes(described, &addresses);
            for (buffer, offset) in launch.buffers.iter().zip(&offsets) {
                gpu.upload(&original, start + offset, &bytes(&buffer.contents))?;
            }
            arguments.push(launch.arguments.iter().map(bytes).collect());
        }
        Ok(Self { gpu, launch, offsets, arguments, memory, original })
    }

    pub fn batch<'f>(&self, function: &'f Function) -> Result<Batch<'f>, String> {
        self.gpu.batch(function, self.launch, &self.arguments)
    }

    /// Runs a batch from fresh buffers, and gives the mean nanoseconds of its launches.
    pub fn run(&self, batch: &Batch) -> Result<f64, String> {
        self.gpu.copy(&self.memory, &self.original)?;
        Ok((self.gpu.run(batch)? / self.arguments.len() as f64).round())
    }

    /// The first copy's buffers that are compared, with their indices, as a launch finds them.
    pub fn before(&self) -> Result<Vec<(usize, Vec<u8>)>, String> {
        self.compared(&self.original)
    }

    /// The same, as the last run left them.
    pub fn after(&self) -> Result<Vec<(usize, Vec<u8>)>, String> {
        self.compared(&self.memory)
    }

    fn compared(&self, memory: &Memory) -> Result<Vec<(usize, Vec<u8>)>, String> {
        let all = self.gpu.download(memory)?;
        let buffers = self.launch.buffers.iter().enumerate().filter(|(_, it)| !it.scratch);
        let bytes = |(index, buffer): (usize, &Buffer)| {
            (index, all[self.offsets[index]..][..buffer.contents.size].to_vec())
        };
        Ok(buffers.map(bytes).collect())
    }
}
