//! What turns the text of a random kernel into the module that we compile.

use crate::compiler::{load::Source, options::Options, session::Session, target::Target};
use crate::llvm::Machine;
use fastrand::Rng;
use std::{
    io::{Seek, Write},
    path::{Path, PathBuf},
    process::Command,
};

const CLANG_FLAGS: &str = "-x cuda -std=c++17 --cuda-device-only -nocudainc -nocudalib -w \
                           -fdebug-compilation-dir=. -S -emit-llvm";

pub(super) enum FrontEnd {
    /// The text is the module.
    None,
    /// LLVM's usual passes, at this level.
    Optimiser(u8),
    Clang(Clang, Vec<String>),
}

#[derive(Clone)]
pub(crate) struct Clang(PathBuf);

impl FrontEnd {
    pub fn run(&self, text: &str, options: &Options) -> Result<String, String> {
        match self {
            Self::None => Ok(text.into()),
            Self::Optimiser(level) => {
                optimise(text, options, *level).map_err(|cause| format!("the optimiser: {cause}"))
            }
            Self::Clang(clang, flags) => clang.compile(text, flags),
        }
    }
}

/// The result is text, so that the module that is checked is the one that is printed.
fn optimise(text: &str, options: &Options, level: u8) -> Result<String, String> {
    let options = Options { default_rules: false, ..options.clone() };
    let session = Session::new(Source::new("kernel.ll", text.into())?, options);
    let loaded = session.and_then(|it| it.load()).map_err(|error| error.to_string())?;
    let (module, target) = (loaded.module(), &loaded.settings.target);
    let is_short = module.layout().pointer_bytes(3) < module.layout().pointer_bytes(0);
    let machine =
        Machine::new(&module.triple(), &target.arch, &target.features(), level, is_short)?;
    module.run_passes(&format!("default<O{level}>"), None, Some(&machine))?;
    Ok(module.to_text())
}

impl Clang {
    /// The program `given`, or else the first of `clang-22` and `clang` that compiles CUDA.
    pub fn find(given: Option<&Path>) -> Result<Self, String> {
        let try_out = |program: &Path| {
            let clang = Self(program.into());
            let target = ["--cuda-gpu-arch=sm_90", "--cuda-feature=+ptx87"];
            let flags = Vec::from_iter(CLANG_FLAGS.split(' ').chain(target).map(String::from));
            match clang.compile("", &flags)?.contains("nvptx") {
                true => Ok(clang),
                false => Err(format!("{} printed no NVPTX module", program.display())),
            }
        };
        match given {
            Some(program) => try_out(program),
            None => try_out(Path::new("clang-22")).or_else(|first| {
                try_out(Path::new("clang")).map_err(|second| format!("{first}; {second}"))
            }),
        }
    }

    pub(super) fn random_flags(target: &Target, rng: &mut Rng) -> Vec<String> {
        let debug = ["", "", "", "-g", "-g", "-g --cuda-noopt-device-debug"][rng.usize(..6)];
        let short = if rng.u8(..24) == 0 { "-fcuda-short-ptr" } else { "" };
        let (arch, features, level) = (&target.arch, target.features(), rng.u8(..=3));
        let own = format!("--cuda-gpu-arch={arch} --cuda-feature={features} -O{level}");
        let all = [CLANG_FLAGS, &own, debug, short];
        all.into_iter().flat_map(str::split_whitespace).map(String::from).collect()
    }

    fn compile(&self, source: &str, flags: &[String]) -> Result<String, String> {
        let program = self.0.display();
        let input = tempfile::tempfile().and_then(|mut file| {
            file.write_all(source.as_bytes())?;
            file.rewind().map(|()| file)
        });
        let input = input.map_err(|error| format!("cannot write a temporary file: {error}"))?;
        let output = Command::new(&self.0).args(flags).args(["-o", "-", "-"]).stdin(input).output();
        let output = output.map_err(|error| format!("cannot run {program}: {error}"))?;
        if !output.status.success() {
            let report = String::from_utf8_lossy(&output.stderr);
            let report = Vec::from_iter(report.lines().take(4)).join("\n");
            return Err(format!("{program} failed: {}\n{report}", output.status).trim().into());
        }
        Ok(String::from_utf8_lossy(&output.stdout).into())
    }
}
