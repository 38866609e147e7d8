//! `ptxsat-linker`: the main command, behind the arguments that rustc gives a bitcode linker.

use super::build_flags;
use crate::tools::shared::response_files;
use std::{ffi::OsString, fs, path::Path};

pub(super) const HELP: &str = "\
Links a Rust crate's bitcode, optimises it, and compiles it to PTX with ptxsat.

rustc runs this program. Name it in .cargo/config.toml:

  [target.nvptx64-nvidia-cuda]
  linker = \"ptxsat-linker\"

Flags for ptxsat come from $PTXSAT_FLAGS, or from -C link-arg=FLAG. See ptxsat --help.
$PTXSAT_KEEP names a folder in which to leave the linked module, for compare or explain.
";

/// The runs of the main command that rustc's arguments stand for.
pub(super) fn command_lines(arguments: &[OsString]) -> Result<Vec<Vec<OsString>>, String> {
    let line = command_line(arguments)?;
    let output = line.iter().skip_while(|&word| word != "-o").nth(1);
    let (Some(folder), Some(name)) =
        (build_flags::keep_folder(), output.and_then(|it| Path::new(it).file_name()))
    else {
        return Ok(vec![line]);
    };
    fs::create_dir_all(&folder)
        .map_err(|error| format!("PTXSAT_KEEP: cannot make {}: {error}", folder.display()))?;
    let mut keeping = line.clone();
    keeping.extend(["--stock", "--emit=llvm-bc", "-o"].map(OsString::from));
    keeping.push(folder.join(name).with_extension("bc").into());
    Ok(vec![keeping, line])
}

fn command_line(arguments: &[OsString]) -> Result<Vec<OsString>, String> {
    let mut line = Vec::from(["ptxsat", "--opt", "--whole-program"].map(OsString::from));
    let mut arguments = response_files::expand(arguments).into_iter();
    while let Some(argument) = arguments.next() {
        let word = argument.to_str().unwrap_or_default();
        let (name, joined) =
            word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        let mut respelt = |flag: &str| {
            let value = joined.map(OsString::from).or_else(|| arguments.next());
            OsString::from_iter([flag.into(), value.unwrap_or_default()])
        };
        match name {
            "--target" => line.push(respelt("--triple=")),
            "--target-cpu" => line.push(respelt("--arch=")),
            "--target-feature" => line.push(respelt("--mattr=")),
            "-Os" | "-Oz" => line.push("-O2".into()),
            // Every library comes with its whole path.
            "-L" => drop(arguments.next()),
            // rustc passes this always. The bitcode says whether there is debug information.
            "--debug" => {}
            _ => line.push(argument),
        }
    }
    line.extend(build_flags::from_environment()?.words.into_iter().map(OsString::from));
    Ok(line)
}
