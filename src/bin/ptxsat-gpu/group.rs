//! Checks and times the versions of one kernel.

use std::{fs, path::Path};

use crate::{
    bench::{self, Bench},
    cuda::{Function, Gpu},
    format::{
        manifest::{Group, KitVersion},
        measurements::{Method, Timing},
    },
};

/// An idle card slows its clock. Warm-up lasts until it has been busy this long.
const WARM_UP_NS: f64 = 50e6;
const WARM_UP_ROUNDS: (u32, u32) = (2, 1000);
/// Events resolve about a microsecond, so a sample holds launches enough to last this long.
const BATCH_NS: f64 = 400e3;
const MOST_LAUNCHES: usize = 64;
const MOST_BATCH_BYTES: usize = 512 << 20;

pub fn read_ptx(kit: &Path, version: &KitVersion) -> Result<String, String> {
    let path = kit.join(&version.ptx);
    fs::read_to_string(&path).map_err(|error| format!("cannot read {}: {error}", path.display()))
}

pub fn time(
    gpu: &Gpu,
    kit: &Path,
    group: &Group,
    samples: u32,
) -> Result<(Method, Vec<Timing>), String> {
    let mut kernels = Vec::new();
    for version in &group.versions {
        let function = gpu.load(&read_ptx(kit, version)?, &version.entry);
        let function = function.map_err(|error| format!("{}: {error}", version.ptx))?;
        kernels.push(LoadedKernel { name: &version.name, function });
    }
    let (changed, quickest) = compare(&Bench::new(gpu, &group.launch, 1)?, &kernels)?;

    let most = (MOST_BATCH_BYTES / bench::footprint(&group.launch)).clamp(1, MOST_LAUNCHES);
    let launches = ((BATCH_NS / quickest).round() as usize).clamp(1, most);
    let bench = Bench::new(gpu, &group.launch, launches)?;
    let batches = kernels.iter().map(|kernel| kernel.blame(bench.batch(&kernel.function)));
    let batches = batches.collect::<Result<Vec<_>, _>>()?;

    // Versions take turns, so that a drift in the clock or the temperature touches all alike.
    let round = || {
        kernels
            .iter()
            .zip(&batches)
            .map(|(kernel, batch)| kernel.blame(bench.run(batch)))
            .collect::<Result<Vec<_>, _>>()
    };
    let (least, most) = WARM_UP_ROUNDS;
    let (mut done, mut busy) = (0, 0.0);
    while done < least || (busy < WARM_UP_NS && done < most) {
        busy += round()?.iter().sum::<f64>() * launches as f64;
        done += 1;
    }
    let rounds = (0..samples).map(|_| round()).collect::<Result<Vec<_>, _>>()?;

    let timings = group.versions.iter().enumerate().map(|(index, version)| {
        let samples_ns: Vec<_> = rounds.iter().map(|round| round[index]).collect();
        let KitVersion { name, entry, counts, costs, .. } = version.clone();
        let median_ns = median(samples_ns.clone());
        Timing { name, entry: Some(entry), counts, costs, median_ns, samples_ns }
    });
    Ok((Method { batch: Some(launches), changed_bytes: Some(changed) }, timings.collect()))
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[(samples.len() - 1) / 2].midpoint(samples[samples.len() / 2])
}

struct LoadedKernel<'a> {
    name: &'a str,
    function: Function,
}

impl LoadedKernel<'_> {
    fn blame<T>(&self, outcome: Result<T, String>) -> Result<T, String> {
        outcome.map_err(|error| format!("`{}`: {error}", self.name))
    }

    fn run_once(&self, bench: &Bench) -> Result<f64, String> {
        self.blame(bench.batch(&self.function).and_then(|batch| bench.run(&batch)))
    }
}

/// Gives how many bytes the versions change alike, and the time of the quickest launch. The first
/// version is compared with itself too, so that a race is not blamed on another.
fn compare(bench: &Bench, kernels: &[LoadedKernel]) -> Result<(usize, f64), String> {
    let first = kernels[0].name;
    let mut quickest = kernels[0].run_once(bench)?;
    let expected = bench.after()?;
    for (position, kernel) in kernels.iter().enumerate() {
        quickest = quickest.min(kernel.run_once(bench)?);
        for ((buffer, found), (_, expected)) in bench.after()?.iter().zip(&expected) {
            let Some(byte) = differences(found, expected).next() else { continue };
            let fault = match position {
                0 => format!("`{first}` does not write the same memory twice running"),
                _ => format!("`{}` and `{first}` write different memory", kernel.name),
            };
            return Err(format!(
                "{fault}: {:#04x} and {:#04x} at byte {byte} of buffer {buffer}, the first of {}",
                found[byte],
                expected[byte],
                differences(found, expected).count()
            ));
        }
    }
    let buffers = bench.before()?.into_iter().zip(&expected);
    let changed = buffers.map(|((_, before), (_, after))| differences(&before, after).count());
    Ok((changed.sum(), quickest))
}

fn differences(a: &[u8], b: &[u8]) -> impl Iterator<Item = usize> {
    a.iter().zip(b).enumerate().filter(|(_, (a, b))| a != b).map(|(index, _)| index)
}
