//! Asks NVIDIA's assembler what each kernel needs.

use rustc_hash::FxHashMap;
use std::{
    env,
    ffi::OsString,
    fs,
    io::ErrorKind,
    process::{Command, Output},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Resources {
    /// With the kernel's callees. Under recursion, one frame of each function.
    pub stack_bytes: u64,
    pub registers: u64,
}

/// By kernel name. None if `$PTXAS` is unset and there is no `ptxas` on `PATH`.
pub(crate) fn resources(
    ptx: &str,
    arch: &str,
) -> Result<Option<FxHashMap<String, Resources>>, String> {
    let chosen = env::var_os("PTXAS").filter(|program| !program.is_empty());
    let program = chosen.clone().unwrap_or(OsString::from("ptxas"));
    let no_scratch = |error| format!("cannot write a temporary file for ptxas: {error}");
    let folder = tempfile::tempdir().map_err(no_scratch)?;
    let (source, cubin) = (folder.path().join("module.ptx"), folder.path().join("module.cubin"));
    fs::write(&source, ptx).map_err(no_scratch)?;

    let assemble = |extra: &[&str]| {
        let mut command = Command::new(&program);
        command.args(["-v", "-arch", arch]).args(extra).arg(&source).arg("-o").arg(&cubin).output()
    };
    let report = |output: &Output| String::from_utf8_lossy(&output.stderr).into_owned();
    let output = match assemble(&[]) {
        // The module needs others, so assemble it for linking later.
        Ok(output) if report(&output).contains("Unresolved extern") => assemble(&["-c"]),
        Err(error) if error.kind() == ErrorKind::NotFound && chosen.is_none() => return Ok(None),
        other => other,
    };
    let output = output.map_err(|error| format!("cannot run {}: {error}", program.display()))?;
    let report = report(&output);
    if !output.status.success() {
        let cause = report.lines().find(|line| line.contains("error") || line.contains("fatal"));
        return Err(format!("ptxas refused the PTX: {}", cause.unwrap_or("it gave no cause")));
    }
    Ok(Some(parse_report(&report)))
}

fn parse_report(report: &str) -> FxHashMap<String, Resources> {
    let kernel = |text: &str| {
        let total_before = |unit: &str| {
            let numbers = text.match_indices(unit).map(|(at, _)| text[..at].rsplit(' ').next());
            numbers.filter_map(|number| number?.parse::<u64>().ok()).reduce(|sum, n| sum + n)
        };
        let stack = total_before(" bytes cumulative stack").or(total_before(" bytes stack frame"));
        let resources = Resources { stack_bytes: stack?, registers: total_before(" registers")? };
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
    8 bytes stack frame, 0 bytes spill stores
ptxas info    : Used 24 registers, used 0 barriers, 40 bytes cumulative stack size
ptxas info    : Compiling entry function 'b' for 'sm_90'
    0 bytes stack frame, 0 bytes spill stores
ptxas info    : Used 9 registers
";
        let kernels = parse_report(report);
        assert_eq!(kernels["a"], Resources { stack_bytes: 40, registers: 24 });
        assert_eq!(kernels["b"], Resources { stack_bytes: 0, registers: 9 });
    }
}
