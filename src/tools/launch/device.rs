//! The job that makes PTX, cut in two between clang's optimiser and its back end.

use super::listing::Job;
use std::{
    ffi::{OsStr, OsString},
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, absolute},
};

pub(super) struct DeviceJob<'a> {
    job: &'a Job,
    pub output: &'a OsStr,
}

fn is_for_nvptx(job: &Job) -> bool {
    let triple = job.value("-triple").and_then(OsStr::to_str);
    job.is_cc1() && triple.is_some_and(|triple| triple.starts_with("nvptx"))
}

/// Whether the job writes bitcode of which the linker will make PTX.
pub(super) fn leaves_code_to_the_linker(job: &Job) -> bool {
    is_for_nvptx(job) && job.has("-emit-llvm-bc") && job.suffixes("-flto").next().is_some()
}

impl<'a> DeviceJob<'a> {
    pub fn of(job: &'a Job) -> Option<Self> {
        let makes_ptx = is_for_nvptx(job) && job.has("-S") && !job.has("-emit-llvm");
        Some(Self { job, output: job.value("-o").filter(|_| makes_ptx)? })
    }

    /// The same job, stopped before the back end. The order of uses bears on the code.
    pub fn front_end(&self, bitcode: &Path) -> Job {
        let respelt = |word: OsString| match word == "-S" {
            true => vec!["-emit-llvm-bc".into(), "-emit-llvm-uselists".into()],
            false => vec![word],
        };
        Job(self.writing_to(bitcode).0.into_iter().flat_map(respelt).collect())
    }

    pub fn writing_to(&self, output: &Path) -> Job {
        let mut words = self.job.0.clone();
        for index in (1..words.len()).filter(|index| self.job.0[index - 1] == "-o") {
            words[index] = output.into();
        }
        Job(words)
    }

    pub fn wants_warnings(&self) -> bool {
        !self.job.has("-w")
    }

    /// What clang tells its back end apart from the IR, as flags of the main command.
    pub fn back_end_flags(&self) -> Vec<String> {
        let values = |option| self.job.values(option).map(|value| value.display().to_string());
        let mut flags = vec![format!("-O{}", self.level())];
        flags.extend(self.gpu().map(|gpu| format!("-mcpu={gpu}")));
        flags.extend(values("-target-feature").map(|feature| format!("-mattr={feature}")));
        flags.push(format!("-fp-contract={}", if self.fuses_freely() { "fast" } else { "on" }));
        for option in values("-mllvm").chain(self.job.suffixes("-mllvm=").map(String::from)) {
            flags.extend(["-mllvm".into(), option]);
        }
        flags
    }

    /// Such as `blur.cu for sm_90`.
    pub fn describe(&self) -> String {
        format!("{} for {}", self.source(), self.gpu().unwrap_or("the GPU"))
    }

    /// Such as `blur.cu-sm_90-1f2e3d4c`, which differs for sources in different folders or with other macros.
    pub fn file_name(&self) -> String {
        let mut hasher = DefaultHasher::new();
        self.job.input().and_then(|input| absolute(input).ok()).hash(&mut hasher);
        self.job.values("-D").for_each(|definition| definition.hash(&mut hasher));
        let source = self.source().replace('/', "_");
        format!("{source}-{}-{:08x}", self.gpu().unwrap_or("gpu"), hasher.finish() as u32)
    }

    fn source(&self) -> String {
        let name = self.job.value("-main-file-name").filter(|name| *name != "-");
        name.map_or("stdin".into(), |name| name.display().to_string())
    }

    pub fn gpu(&self) -> Option<&str> {
        self.job.value("-target-cpu")?.to_str()
    }

    fn level(&self) -> u8 {
        let level = |suffix| match suffix {
            "" | "g" => Some(1),
            "s" | "z" => Some(2),
            "fast" => Some(3),
            number => str::parse::<u8>(number).ok().map(|level| level.min(3)),
        };
        self.job.suffixes("-O").filter_map(level).last().unwrap_or(0)
    }

    /// Whether the back end may fuse a multiply and an add that the IR does not mark. Even under
    /// `-ffp-contract=off`, clang lets it fuse those that are marked.
    fn fuses_freely(&self) -> bool {
        let language = self.job.value("-x").and_then(OsStr::to_str).unwrap_or_default();
        match self.job.suffixes("-ffp-contract=").last() {
            // As under -save-temps. clang then ignores the option.
            _ if language == "ir" => false,
            Some(mode) => mode == "fast",
            None => language.starts_with("cuda"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(options: &str) -> Option<String> {
        let line = format!("clang -cc1 -triple nvptx64-nvidia-cuda -o k.s {options} k.cu");
        let job = Job(line.split(' ').map(OsString::from).collect());
        Some(DeviceJob::of(&job)?.back_end_flags().join(" "))
    }

    #[test]
    fn the_back_end_is_set_up_as_clangs_would_be() {
        for (options, expected) in [
            ("-S -x cuda", "-O0 -fp-contract=fast"),
            ("-S -O3 -Oz -x cuda-cpp-output", "-O2 -fp-contract=fast"),
            ("-S -Og -ffp-contract=fast -ffp-contract=off -x cuda", "-O1 -fp-contract=on"),
            ("-S -Ofast -ffp-contract=fast-honor-pragmas -x cuda", "-O3 -fp-contract=on"),
            ("-S -O -ffp-contract=fast -x ir", "-O1 -fp-contract=on"),
            ("-S -O9 -ffp-contract=fast -x c", "-O3 -fp-contract=fast"),
            (
                "-S -target-cpu sm_80 -target-feature +ptx87 -mllvm -a=1 -mllvm=-b -x c",
                "-O0 -mcpu=sm_80 -mattr=+ptx87 -fp-contract=on -mllvm -a=1 -mllvm -b",
            ),
        ] {
            assert_eq!(flags(options).as_deref(), Some(expected), "{options}");
        }
    }

    #[test]
    fn other_jobs_make_no_ptx() {
        for options in ["-E", "-fsyntax-only", "-emit-llvm-bc", "-S -emit-llvm", "-S -triple x86"] {
            assert_eq!(flags(options), None, "{options}");
        }
    }
}
