//! From a user's bytes to a verified module with its target.

mod choose;
mod limits;
mod link;
mod signatures;
mod source;
mod verify;

pub(crate) use limits::parameter_bytes;
pub(crate) use source::Source;

use crate::compiler::{options::Options, target::Target};
use crate::llvm::{self, Machine, Module, Stage};
use choose::retarget_functions;
use verify::{check_intrinsics, verify};

pub(crate) struct Parsed {
    pub module: Module,
    pub machine: Machine,
    pub target: Target,
    pub warnings: Vec<String>,
}

/// All that goes into a module.
pub(crate) struct Input {
    pub source: Source,
    pub libraries: Vec<Source>,
    pub options: Options,
}

/// Applies the triple, the layout, the libraries and `--whole-program`.
pub(crate) fn load(Input { source, libraries, options }: &Input) -> Result<Parsed, String> {
    let _stage = Stage::Read.enter(&source.name);
    let in_file = |cause: String| format!("{}: {cause}", source.name);
    let mut module = source.parse()?;
    let mut warnings = llvm::take_diagnostics(&source.name)?;

    let triple = choose::triple(&module, options.triple.as_deref()).map_err(in_file)?;
    let short_pointers = choose::has_short_pointers(&module);
    let machine_for = |target: &Target| {
        Machine::new(&triple, &target.arch, &target.features(), options.level, short_pointers)
    };
    let (mut target, warning) = choose::target(&module, &triple, options).map_err(in_file)?;
    warnings.extend(warning.map(in_file));
    let mut machine = machine_for(&target).map_err(in_file)?;
    if module.layout_text().is_empty() && !source.is_bitcode() {
        // The parser gives an access that states no alignment that of the layout in force.
        module = source.parse_with_layout(&machine.layout_text())?;
        llvm::take_diagnostics(&source.name)?;
    }
    machine.adopt(&module);
    verify(&module).map_err(in_file)?;

    retarget_functions(&module, &target);
    warnings.extend(link::link(&module, libraries, &machine, &target)?);
    if options.whole_program {
        if !module.functions().into_iter().any(|function| function.is_kernel()) {
            warnings.push(in_file("there is no kernel, so --whole-program keeps no code".into()));
        }
        link::keep_only_reachable(&module).map_err(in_file)?;
    }

    check_intrinsics(&module).map_err(in_file)?;
    limits::check_sizes(&module).map_err(in_file)?;
    signatures::check(&module).map_err(in_file)?;
    let needed = limits::ptx_for_parameters(&module, &target, options.ptx).map_err(in_file)?;
    if needed > target.ptx {
        target.ptx = needed;
        machine = machine_for(&target).map_err(in_file)?;
        retarget_functions(&module, &target);
    }
    tracing::info!(triple, arch = target.arch, ptx = target.ptx, llvm = llvm::major_version());
    Ok(Parsed { module, machine, target, warnings })
}
