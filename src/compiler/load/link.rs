//! Several inputs, `--link`, `--whole-program` and `--opt`.

use super::{Source, choose, source::BUFFER_NAME, verify::verify};
use crate::compiler::target::Space;
use crate::llvm::{self, Library, Linkage, Machine, Module, Stage, Value};
use rustc_hash::FxHashSet;

/// Links each of `others` in whole. `layout` is the one that the module came with. Returns warnings.
pub(super) fn join(
    module: &Module,
    layout: &str,
    others: &[Source],
    machine: &Machine,
) -> Result<Vec<String>, String> {
    let mut warnings = Vec::new();
    for source in others {
        let _stage = Stage::Read.enter(&source.name);
        let other = read_library(module, source, machine)?;
        let own_layout = other.layout_text();
        if ![pointer_sizes(layout), pointer_sizes(&machine.layout_text())]
            .contains(&pointer_sizes(&own_layout))
            && !own_layout.is_empty()
        {
            return Err(format!(
                "{}: its pointers have other sizes than those of the first input; its layout is `{own_layout}`",
                source.name
            ));
        }
        other.adopt(machine);
        module.absorb(other);
        warnings.extend(llvm::take_diagnostics(&source.name)?);
    }
    if !others.is_empty() {
        verify(module).map_err(|cause| format!("after linking the inputs, {cause}"))?;
    }
    Ok(warnings)
}

/// Whether a layout has 32-bit generic pointers, and 32-bit shared ones.
fn pointer_sizes(layout: &str) -> [bool; 2] {
    ["p:32", "p3:32"].map(|narrow| layout.split('-').any(|part| part.starts_with(narrow)))
}

pub(super) fn names_defined_in(module: &Module) -> FxHashSet<String> {
    definitions(module).map(Value::name).collect()
}

/// Takes from the libraries, which may need each other, the definitions that the module lacks.
/// The first definition of a name wins, starting with the module's `own`. Returns warnings.
pub(super) fn take_missing(
    module: &Module,
    libraries: &[Source],
    machine: &Machine,
    own: &FxHashSet<String>,
) -> Result<Vec<String>, String> {
    let mut warnings = Vec::new();
    let mut merged: Option<Library> = None;
    let mut variable_linkages = Vec::new();
    for source in libraries {
        let _stage = Stage::Read.enter(&source.name);
        let library = read_library(module, source, machine)?;
        library.adopt(machine);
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
    verify(module).map_err(|cause| format!("{names}: after linking, {cause}"))?;
    Ok(warnings)
}

fn read_library<'a>(
    module: &'a Module,
    source: &Source,
    machine: &Machine,
) -> Result<Library<'a>, String> {
    let read = |source: &Source| {
        let library = match source.is_bitcode() {
            true => module.read_bitcode_library(&source.bytes),
            false => module.read_text_library(BUFFER_NAME, &source.bytes),
        };
        library.map_err(|message| source.explain(&message))
    };
    let mut library = read(source)?;
    if library.layout_text().is_empty() && !source.is_bitcode() {
        library = read(&source.with_layout(&machine.layout_text()))?;
    }
    let triple = library.triple();
    if !triple.is_empty() && !choose::is_nvptx(&triple) {
        return Err(format!(
            "{}: this module is for `{triple}`, not for an NVIDIA GPU",
            source.name
        ));
    }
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
pub(super) fn inline_library_calls(
    module: &Module,
    machine: &Machine,
    own: &FxHashSet<String>,
) -> Result<(), String> {
    // LLVM's `-O0` pipeline does just that, and is the only way to tell the fold the GPU.
    module.run_passes("default<O0>,function(unreachableblockelim)", None, Some(machine))?;
    drop_unused(module, definitions(module).filter(|symbol| own.contains(&symbol.name())).collect())
}

/// Runs LLVM's optimiser, which keeps every kernel, as llc would.
pub(super) fn optimise(module: &Module, machine: &Machine, level: u8) -> Result<(), String> {
    let words = module.words_in_assembly();
    let is_root = |symbol: &Value| {
        (symbol.is_function() && symbol.is_kernel()) || words.contains(&symbol.name())
    };
    let roots = definitions(module).filter(is_root).collect();
    keeping(roots, || module.run_passes(&format!("default<O{level}>"), None, Some(machine)))
}

fn definitions(module: &Module) -> impl Iterator<Item = Value> + use<> {
    let symbols = module.functions().into_iter().chain(module.variables());
    symbols.filter(|symbol| !symbol.is_declaration())
}

/// Drops each definition that only this module can refer to, unless one of `roots` reaches it.
fn drop_unused(module: &Module, roots: Vec<Value>) -> Result<(), String> {
    keeping(roots, || module.run_passes("globaldce", None, None))
}

/// Passes would drop an unused root such as a template kernel, whose linkage is link-once.
fn keeping<T>(roots: Vec<Value>, run_passes: impl FnOnce() -> T) -> T {
    use Linkage::*;
    let linkages: Vec<_> = roots.iter().map(|root| root.linkage()).collect();
    for (root, linkage) in roots.iter().zip(&linkages) {
        root.set_linkage(match linkage {
            LLVMLinkOnceAnyLinkage | LLVMWeakAnyLinkage => LLVMWeakAnyLinkage,
            LLVMLinkOnceODRLinkage | LLVMWeakODRLinkage => LLVMWeakODRLinkage,
            LLVMAppendingLinkage => LLVMAppendingLinkage,
            _ => LLVMExternalLinkage,
        });
    }
    let result = run_passes();
    roots.into_iter().zip(linkages).for_each(|(root, linkage)| root.set_linkage(linkage));
    result
}

/// Warnings of what a whole program should keep, and does not have.
pub(super) fn missing_roots(module: &Module, exports: &[String]) -> Vec<String> {
    if exports.is_empty() && !module.functions().into_iter().any(Value::is_kernel) {
        return vec!["there is no kernel, so --whole-program keeps no code".into()];
    }
    let mut defined = names_defined_in(module);
    defined.extend(module.aliases().into_iter().map(Value::name));
    let missing = exports.iter().filter(|&name| !defined.contains(name));
    missing.map(|name| format!("--export-symbol names `{name}`, which nothing defines")).collect()
}

/// Hides the device functions, and drops all that neither a kernel nor the host can reach. The host
/// can name `exports`, or any variable if there are none.
pub(super) fn keep_only_reachable(module: &Module, exports: &[String]) -> Result<(), String> {
    let mut named = module.words_in_assembly();
    named.extend(exports.iter().cloned());
    let mut roots = Vec::new();
    for symbol in definitions(module) {
        let host_can_name = match symbol.is_function() {
            true => symbol.is_kernel(),
            false => {
                exports.is_empty()
                    && is_exported(symbol)
                    && symbol.ty().address_space() != Some(Space::Shared.number())
            }
        };
        if host_can_name || named.contains(symbol.name().as_str()) {
            roots.push(symbol);
        } else if is_exported(symbol) {
            symbol.make_internal();
        }
    }
    for alias in module.aliases() {
        if !exports.is_empty() && !named.contains(&alias.name()) {
            alias.replace_uses_with(alias.operand(0));
            alias.set_linkage(Linkage::LLVMInternalLinkage);
        }
    }
    drop_unused(module, roots)
}
