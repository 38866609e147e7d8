//! Finds and runs NVIDIA's assembler.

use rustc_hash::FxHashMap;
use std::{
    env, fs, io,
    path::{Path, PathBuf},
    process::Command,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Resources {
    /// With the kernel's callees. Under recursion, one frame of each function.
    pub stack_bytes: u64,
    pub registers: u64,
    /// Stored and loaded, also by the kernel's callees.
    pub spill_bytes: u64,
    /// What the kernel declares, without what a launch adds.
    pub shared_bytes: u64,
}

pub(crate) struct Ptxas {
    /// None for the one on `PATH`, which may be missing.
    chosen: Option<PathBuf>,
}

struct Assembly {
    accepted: bool,
    report: String,
    cubin: Option<Vec<u8>>,
}

impl Ptxas {
    /// The program `given`, or else `$PTXAS`, or else `ptxas` on `PATH`.
    pub fn find(given: Option<&Path>) -> Self {
        let from_environment = || env::var_os("PTXAS").filter(|program| !program.is_empty());
        Self { chosen: given.map(PathBuf::from).or_else(|| from_environment().map(PathBuf::from)) }
    }

    pub fn try_out(&self) -> Result<(), String> {
        self.start().map_err(|error| self.cannot_run(error))
    }

    /// As [`Self::try_out`], but runs nothing.
    pub fn locate(&self) -> Result<(), String> {
        let found = which::which(self.program());
        found.map(drop).map_err(|_| format!("cannot find the program {}", self.program().display()))
    }

    /// The error is all that the assembler printed.
    pub fn assemble(&self, ptx: &[u8], arch: &str) -> Result<(), String> {
        let Assembly { accepted, report, .. } = self.run(ptx, &["-arch", arch])?;
        if accepted { Ok(()) } else { Err(report.trim().into()) }
    }

    /// The machine code of a module for the GPU that it names, and what the assembler remarked.
    pub fn cubin(&self, ptx: &[u8]) -> Result<(Vec<u8>, String), String> {
        let text = String::from_utf8_lossy(ptx);
        let target = text.lines().find_map(|line| line.strip_prefix(".target "));
        let arch = target.and_then(|target| target.split(',').next()).unwrap_or_default();
        let assembly = self.run(ptx, &["-arch", arch]);
        match assembly.map_err(|cause| {
            format!("{cause}\nA cubin needs NVIDIA's ptxas, on PATH or in $PTXAS.")
        })? {
            Assembly { accepted: true, report, cubin: Some(cubin) } => Ok((cubin, report)),
            Assembly { report, .. } => Err(format!("ptxas made no cubin:\n{}", report.trim())),
        }
    }

    /// The machine code of one kernel. None if ptxas is missing or refuses the PTX.
    pub fn cubin_of(&self, kernel: &str, ptx: &str, arch: &str) -> Option<Vec<u8>> {
        let assembly = self.run(ptx.as_bytes(), &["-arch", arch, "-e", kernel]).ok()?;
        assembly.cubin.filter(|_| assembly.accepted)
    }

    /// By kernel name. None if no program was chosen and there is none on `PATH`.
    pub fn resources(
        &self,
        ptx: &str,
        arch: &str,
    ) -> Result<Option<FxHashMap<String, Resources>>, String> {
        if self.chosen.is_none()
            && self.start().is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
        {
            return Ok(None);
        }
        self.report(ptx, &["-v", "-arch", arch]).map(Some)
    }

    /// Assembles only these kernels.
    pub fn resources_of(
        &self,
        kernels: &[&str],
        ptx: &str,
        arch: &str,
    ) -> Result<FxHashMap<String, Resources>, String> {
        self.report(ptx, &["-v", "-arch", arch, "-e", &kernels.join(",")])
    }

    fn report(&self, ptx: &str, flags: &[&str]) -> Result<FxHashMap<String, Resources>, String> {
        let mut assembly = self.run(ptx.as_bytes(), flags)?;
        if assembly.report.contains("Unresolved extern") {
            // The module needs others, so assemble it for linking later.
            assembly = self.run(ptx.as_bytes(), &[flags, &["-c"]].concat())?;
        }
        let Assembly { accepted, report, .. } = assembly;
        if !accepted {
            let cause =
                report.lines().find(|line| line.contains("error") || line.contains("fatal"));
            return Err(format!("ptxas refused the PTX: {}", cause.unwrap_or("it gave no cause")));
        }
        Ok(parse_report(&report))
    }

    fn program(&self) -> &Path {
        self.chosen.as_deref().unwrap_or(Path::new("ptxas"))
    }

    fn start(&self) -> io::Result<()> {
        Command::new(self.program()).arg("--version").output().map(drop)
    }

    fn run(&self, ptx: &[u8], flags: &[&str]) -> Result<Assembly, String> {
        const SOURCE: &str = "kernel.ptx";
        let no_scratch = |error| format!("cannot write a temporary file for ptxas: {error}");
        let folder = tempfile::tempdir().map_err(no_scratch)?;
        let (source, cubin) = (folder.path().join(SOURCE), folder.path().join("kernel.cubin"));
        fs::write(&source, ptx).map_err(no_scratch)?;
        let output =
            Command::new(self.program()).args(flags).arg(&source).arg("-o").arg(&cubin).output();
        let output = output.map_err(|error| self.cannot_run(error))?;
        let report =
            String::from_utf8_lossy(&output.stderr).replace(&*source.to_string_lossy(), SOURCE);
        Ok(Assembly { accepted: output.status.success(), report, cubin: fs::read(cubin).ok() })
    }

    fn cannot_run(&self, error: io::Error) -> String {
        format!("cannot run {}: {error}", self.program().display())
    }
}

fn parse_report(report: &str) -> FxHashMap<String, Resources> {
    let kernel = |text: &str| {
        let total_before = |unit: &str| {
            let numbers = text.match_indices(unit).map(|(at, _)| text[..at].rsplit(' ').next());
            numbers.filter_map(|number| number?.parse::<u64>().ok()).reduce(|sum, n| sum + n)
        };
        let stack = total_before(" bytes cumulative stack").or(total_before(" bytes stack frame"));
        let resources = Resources {
            stack_bytes: stack?,
            registers: total_before(" registers")?,
            spill_bytes: total_before(" bytes spill").unwrap_or(0),
            shared_bytes: total_before(" bytes smem").unwrap_or(0),
        };
        Some((text.split('\'').next()?.to_owned(), resources))
    };
    report.split("Compiling entry function '").skip(1).filter_map(kernel).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_report_of_ptxas() {
        let report = "\
ptxas info    : Compiling entry function 'a' for 'sm_90'
    8 bytes stack frame, 4 bytes spill stores, 12 bytes spill loads
ptxas info    : Used 24 registers, used 0 barriers, 40 bytes cumulative stack size, 64 bytes smem
ptxas info    : Compiling entry function 'b' for 'sm_90'
    0 bytes stack frame, 0 bytes spill stores
ptxas info    : Used 9 registers
";
        let kernels = parse_report(report);
        assert_eq!(
            kernels["a"],
            Resources { stack_bytes: 40, registers: 24, spill_bytes: 16, shared_bytes: 64 }
        );
        assert_eq!(kernels["b"], Resources { registers: 9, ..Resources::default() });
    }
}
