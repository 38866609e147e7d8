//! From a user's bytes to a verified module with its target.

mod archive;
mod choose;
mod floats;
mod grid_waits;
mod limits;
mod link;
mod signatures;
mod source;
mod undefined;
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
    /// The first input, which names the result.
    pub source: Source,
    /// The other inputs, each of which joins it whole.
    pub others: Vec<Source>,
    pub libraries: Vec<Source>,
    pub options: Options,
}

impl Input {
    /// One module, with no library.
    pub fn new(source: Source, options: Options) -> Self {
        Self { source, others: Vec::new(), libraries: Vec::new(), options }
    }
}

/// Joins the inputs, and applies the target, the libraries, `--whole-program`, `--opt` and the
/// floating-point options.
pub(crate) fn load(input: &Input) -> Result<Parsed, String> {
    let Input { source, libraries, options, .. } = input;
    let _stage = Stage::Read.enter(&source.name);
    let in_file = |cause: String| format!("{}: {cause}", source.name);
    let mut warnings = Vec::new();
    let module = read_inputs(input, &mut warnings)?;

    let (triple, short_pointers) = (module.triple(), choose::has_short_pointers(&module));
    let machine_for = |target: &Target| {
        Machine::new(&triple, &target.arch, &target.features(), options.level, short_pointers)
    };
    let (mut target, warning) = choose::target(&module, &triple, options).map_err(in_file)?;
    warnings.extend(warning.map(in_file));
    let mut machine = machine_for(&target).map_err(in_file)?;

    let own = link::names_defined_in(&module);
    warnings.extend(link::take_missing(&module, libraries, &machine, &own)?);
    let whole_program = options.is_whole_program();
    if whole_program {
        warnings.extend(link::missing_roots(&module, &options.export).into_iter().map(in_file));
        link::keep_only_reachable(&module, &options.export).map_err(in_file)?;
    }
    retarget_functions(&module, &target);
    if options.optimise {
        grid_waits::forget_no_alias_near_waits(&module, &target, whole_program);
    }
    if !options.stock || !libraries.is_empty() {
        floats::answer_sqrt_query(&module, options).map_err(in_file)?;
    }
    if !libraries.is_empty() {
        link::inline_library_calls(&module, &machine, &own).map_err(in_file)?;
    }
    if options.optimise {
        link::optimise(&module, &machine, options.level).map_err(in_file)?;
    }
    warnings.extend(llvm::take_diagnostics(&source.name)?);
    if whole_program {
        link::keep_only_reachable(&module, &options.export).map_err(in_file)?;
        warnings.extend(undefined::warnings(&module).into_iter().map(in_file));
    }
    floats::apply_contraction(&module, options);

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

/// The inputs as one verified module, with the triple and the layout to compile for.
fn read_inputs(input: &Input, warnings: &mut Vec<String>) -> Result<Module, String> {
    let Input { source, others, options, .. } = input;
    let in_file = |cause: String| format!("{}: {cause}", source.name);
    let mut module = source.parse()?;
    warnings.extend(llvm::take_diagnostics(&source.name)?);

    let triple = choose::triple(&module, options.triple.as_deref()).map_err(in_file)?;
    let short_pointers = options.short_pointers || choose::has_short_pointers(&module);
    // The layout is the same for every GPU, and any input may have a say in the GPU.
    let machine = Machine::new(&triple, "", "", options.level, short_pointers).map_err(in_file)?;
    if module.layout_text().is_empty() && !source.is_bitcode() {
        let with_layout = source.with_layout(&machine.layout_text());
        module = with_layout.parse()?;
        llvm::take_diagnostics(&source.name)?;
    }
    let own_layout = module.layout_text();
    machine.adopt(&module);
    verify(&module).map_err(in_file)?;
    warnings.extend(link::join(&module, &own_layout, others, &machine)?);
    Ok(module)
}
