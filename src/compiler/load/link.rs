//! `--link` and `--whole-program`.

use super::{
    Source,
    choose::{self, retarget_functions},
    source::BUFFER_NAME,
};
use crate::compiler::target::{Space, Target};
use crate::llvm::{self, Library, Linkage, Machine, Module, Stage, Value};
use rustc_hash::FxHashSet;

/// Takes from the libraries, which may need each other, the definitions that the module lacks.
/// The first definition of a name wins. Returns warnings.
pub(super) fn link(
    module: &Module,
    libraries: &[Source],
    machine: &Machine,
    target: &Target,
) -> Result<Vec<String>, String> {
    let mut warnings = Vec::new();
    let mut merged: Option<Library> = None;
    let mut variable_linkages = Vec::new();
    for source in libraries {
        let _stage = Stage::Read.enter(&source.name);
        let library = read_library(module, source, machine)?;
        for symbol in library.symbols().into_iter().filter(|&symbol| is_exported(symbol)) {
            if symbol.is_variable() {
                variable_linkages.push((symbol.name(), symbol.linkage()));
            }
            symbol.set_linkage(Linkage::LLVMWeakODRLinkage);
        }
        match &merged {
            Some(merged) => merged.absorb(library),
            None => merged = Some(library),
        }
        warnings.extend(llvm::take_diagnostics(&source.name)?);
    }
    let Some(merged) = merged else { return Ok(warnings) };

    // The linker copies a link-once definition only if something refers to it.
    for symbol in merged.symbols().into_iter().filter(|&symbol| is_exported(symbol)) {
        symbol.set_linkage(Linkage::LLVMLinkOnceODRLinkage);
    }
    let own: FxHashSet<_> = definitions(module).map(Value::name).collect();
    module.absorb(merged);
    let names: Vec<_> = libraries.iter().map(|source| source.name.as_str()).collect();
    let names = names.join(", ");
    warnings.extend(llvm::take_diagnostics(&names)?);

    for symbol in
        definitions(module).filter(|&symbol| is_exported(symbol) && !own.contains(&symbol.name()))
    {
        let name = symbol.name();
        match variable_linkages.iter().find(|(variable, _)| *variable == name) {
            Some(&(_, linkage)) => symbol.set_linkage(linkage),
            None if symbol.is_function() && !symbol.is_kernel() => symbol.make_internal(),
            None => {}
        }
    }
    // PTX has no link-once alias.
    for alias in module
        .aliases()
        .into_iter()
        .filter(|alias| alias.linkage() == Linkage::LLVMLinkOnceODRLinkage)
    {
        alias.replace_uses_with(alias.operand(0));
        alias.set_linkage(Linkage::LLVMInternalLinkage);
    }
    super::verify::verify(module).map_err(|cause| format!("{names}: after linking, {cause}"))?;
    retarget_functions(module, target);
    inline_library_calls(module, machine, &own)?;
    Ok(warnings)
}

fn read_library<'a>(
    module: &'a Module,
    source: &Source,
    machine: &Machine,
) -> Result<Library<'a>, String> {
    let library = match source.is_bitcode() {
        true => module.read_bitcode_library(&source.bytes),
        false => module.read_text_library(BUFFER_NAME, &source.bytes),
    };
    let library = library.map_err(|message| source.explain(&message))?;
    let triple = library.triple();
    if !triple.is_empty() && !choose::is_nvptx(&triple) {
        return Err(format!(
            "{}: this module is for `{triple}`, not for an NVIDIA GPU",
            source.name
        ));
    }
    library.adopt(machine);
    Ok(library)
}

/// Whether this is a definition that another module can refer to.
fn is_exported(symbol: Value) -> bool {
    use Linkage::*;
    !symbol.is_declaration()
        && !matches!(
            symbol.linkage(),
            LLVMInternalLinkage | LLVMPrivateLinkage | LLVMAppendingLinkage
        )
}

/// Folds `__nvvm_reflect` for the GPU, and inlines what is marked `alwaysinline`, as libdevice
/// expects. Then drops what that leaves unused, except for the definitions named in `own`.
fn inline_library_calls(
    module: &Module,
    machine: &Machine,
    own: &FxHashSet<String>,
) -> Result<(), String> {
    // LLVM's `-O0` pipeline does just that, and is the only way to tell the fold the GPU.
    module.run_passes("default<O0>,function(unreachableblockelim)", None, Some(machine))?;
    drop_unused(module, definitions(module).filter(|symbol| own.contains(&symbol.name())).collect())
}

fn definitions(module: &Module) -> impl Iterator<Item = Value> + use<> {
    let symbols = module.functions().into_iter().chain(module.variables());
    symbols.filter(|symbol| !symbol.is_declaration())
}

/// Drops each definition that only this module can refer to, unless one of `roots` reaches it.
fn drop_unused(module: &Module, roots: Vec<Value>) -> Result<(), String> {
    // The pass would drop an unused root such as a template kernel, whose linkage is link-once.
    let linkages: Vec<_> = roots.iter().map(|root| root.linkage()).collect();
    roots.iter().for_each(|root| root.set_linkage(Linkage::LLVMExternalLinkage));
    module.run_passes("globaldce", None, None)?;
    roots.into_iter().zip(linkages).for_each(|(root, linkage)| root.set_linkage(linkage));
    Ok(())
}

/// Hides the device functions, and drops all that neither a kernel nor the host can reach.
pub(super) fn keep_only_reachable(module: &Module) -> Result<(), String> {
    let words = module.words_in_assembly();
    let mut roots = Vec::new();
    for symbol in definitions(module) {
        let host_can_name = match symbol.is_function() {
            true => symbol.is_kernel(),
            false => {
                is_exported(symbol) && symbol.ty().address_space() != Some(Space::Shared.number())
            }
        };
        if host_can_name || words.contains(symbol.name().as_str()) {
            roots.push(symbol);
        } else if is_exported(symbol) {
            symbol.make_internal();
        }
    }
    drop_unused(module, roots)
}
