//! Checks and times the versions of one kernel.

use std::{fs, path::Path};

use crate::{
    contents,
    cuda::{Function, Gpu, Memory},
    format::{
        manifest::{Group, KitLaunch, KitVersion},
        measurements::Timing,
    },
};

/// An idle card slows its clock. Warm-up lasts until it has been busy this long.
const WARM_UP_NS: f64 = 50e6;
const WARM_UP_ROUNDS: (u32, u32) = (2, 1000);

pub fn read_ptx(kit: &Path, version: &KitVersion) -> Result<String, String> {
    let path = kit.join(&version.ptx);
    fs::read_to_string(&path).map_err(|error| format!("cannot read {}: {error}", path.display()))
}

pub fn time(gpu: &Gpu, kit: &Path, group: &Group, samples: u32) -> Result<Vec<Timing>, String> {
    let bench = Bench::new(gpu, &group.launch)?;
    let mut kernels = Vec::new();
    for version in &group.versions {
        let function = gpu.load(&read_ptx(kit, version)?, &version.entry);
        let function = function.map_err(|error| format!("{}: {error}", version.ptx))?;
        kernels.push(LoadedKernel { name: &version.name, function });
    }
    bench.compare(&kernels)?;

    // Versions take turns, so that a drift in the clock or the temperature touches all alike.
    let round = || kernels.iter().map(|kernel| bench.run(kernel)).collect::<Result<Vec<_>, _>>();
    let (least, most) = WARM_UP_ROUNDS;
    let (mut done, mut busy) = (0, 0.0);
    while done < least || (busy < WARM_UP_NS && done < most) {
        busy += round()?.iter().sum::<f64>();
        done += 1;
    }
    let rounds = (0..samples).map(|_| round()).collect::<Result<Vec<_>, _>>()?;

    let timings = group.versions.iter().enumerate().map(|(index, version)| {
        let samples_ns: Vec<_> = rounds.iter().map(|round| round[index]).collect();
        let (name, counts) = (version.name.clone(), version.counts.clone());
        Timing { name, counts, median_ns: median(samples_ns.clone()), samples_ns }
    });
    Ok(timings.collect())
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[(samples.len() - 1) / 2].midpoint(samples[samples.len() / 2])
}

struct LoadedKernel<'a> {
    name: &'a str,
    function: Function,
}

/// A launch, laid out on the card. All versions use the same addresses, so that any pointers that
/// they store are equal.
struct Bench<'a> {
    gpu: &'a Gpu,
    launch: &'a KitLaunch,
    arguments: Vec<Vec<u8>>,
    buffers: Vec<Memory>,
    /// What each buffer holds at the start of a launch.
    originals: Vec<Memory>,
}

impl<'a> Bench<'a> {
    fn new(gpu: &'a Gpu, launch: &'a KitLaunch) -> Result<Self, String> {
        let sizes = launch.buffers.iter().map(|buffer| buffer.contents.size);
        let buffers = sizes.map(|size| gpu.allocate(size)).collect::<Result<Vec<_>, _>>()?;
        let addresses: Vec<_> = buffers.iter().map(Memory::address).collect();
        let bytes = |described| contents::bytes(described, &addresses);
        let originals = launch.buffers.iter().map(|buffer| gpu.upload(&bytes(&buffer.contents)));
        let originals = originals.collect::<Result<_, _>>()?;
        let arguments = launch.arguments.iter().map(bytes).collect();
        Ok(Self { gpu, launch, arguments, buffers, originals })
    }

    /// Launches once from fresh buffers, and gives the nanoseconds that the kernel took.
    fn run(&self, kernel: &LoadedKernel) -> Result<f64, String> {
        for (buffer, original) in self.buffers.iter().zip(&self.originals) {
            self.gpu.copy(buffer, original)?;
        }
        let time = self.gpu.launch(&kernel.function, self.launch, &self.arguments);
        time.map_err(|error| format!("`{}`: {error}", kernel.name))
    }

    /// What a launch leaves in the buffers that count, with their indices.
    fn results(&self, kernel: &LoadedKernel) -> Result<Vec<(usize, Vec<u8>)>, String> {
        self.run(kernel)?;
        let kept = (0..self.buffers.len()).filter(|&index| !self.launch.buffers[index].scratch);
        kept.map(|index| Ok((index, self.gpu.download(&self.buffers[index])?))).collect()
    }

    /// The first version is compared with itself too, so that a race is not blamed on another.
    fn compare(&self, kernels: &[LoadedKernel]) -> Result<(), String> {
        let first = kernels[0].name;
        let expected = self.results(&kernels[0])?;
        for (position, kernel) in kernels.iter().enumerate() {
            for ((buffer, found), (_, expected)) in self.results(kernel)?.iter().zip(&expected) {
                if found == expected {
                    continue;
                }
                let byte = found.iter().zip(expected).take_while(|(a, b)| a == b).count();
                let fault = match position {
                    0 => format!("`{first}` does not write the same memory twice running"),
                    _ => format!("`{}` and `{first}` write different memory", kernel.name),
                };
                let (found, expected) = (found[byte], expected[byte]);
                return Err(format!(
                    "{fault}: {found:#04x} and {expected:#04x} at byte {byte} of buffer {buffer}"
                ));
            }
        }
        Ok(())
    }
}
