//! Settles the triple, the GPU and the PTX version from the options and the module.

use crate::compiler::{
    options::Options,
    target::{self, PtxVersion, Target},
};
use crate::llvm;
use crate::llvm::{Module, Place};

const DEFAULT_ARCH: &str = "sm_90";
const DEFAULT_PTX: u32 = 87;

pub(super) fn is_nvptx(triple: &str) -> bool {
    matches!(triple.split('-').next(), Some("nvptx" | "nvptx64"))
}

pub(super) fn triple(module: &Module, asked: Option<&str>) -> Result<String, String> {
    let mut own = module.triple();
    if own.is_empty() {
        let narrow = module.layout().pointer_bytes(0) == 4;
        own = if narrow { "nvptx-nvidia-cuda" } else { "nvptx64-nvidia-cuda" }.into();
    }
    match asked {
        Some(asked) if !is_nvptx(asked) => {
            Err(format!("cannot compile for `{asked}`: the target must be nvptx64 or nvptx"))
        }
        Some(whole) if whole.contains('-') => Ok(whole.into()),
        _ if !is_nvptx(&own) => Err(format!(
            "this module is for `{own}`, not for an NVIDIA GPU. \
             With clang, pass --cuda-device-only to get the device module"
        )),
        Some(first) => Ok(format!("{first}{}", own.find('-').map_or("", |dash| &own[dash..]))),
        None => Ok(own),
    }
}

/// Whether the module's own layout has 32-bit shared pointers beside 64-bit generic ones.
pub(super) fn has_short_pointers(module: &Module) -> bool {
    module.layout().pointer_bytes(3) < module.layout().pointer_bytes(0)
}

/// The target, and a warning if it is not quite what the module asks for.
pub(super) fn target(
    module: &Module,
    triple: &str,
    options: &Options,
) -> Result<(Target, Option<String>), String> {
    let mut warning = None;
    let (own_arch, own_ptx) = stated_in(module);
    let arch = options.arch.clone().or(own_arch).unwrap_or(DEFAULT_ARCH.into());
    let oldest = target::oldest_ptx(&arch)?;
    let known = target::ptx_versions(llvm::major_version());
    let ptx = match options.ptx {
        Some(asked) if !known.contains(&asked) => {
            let all: Vec<_> = known.iter().map(|&known| PtxVersion(known).to_string()).collect();
            let (asked, llvm, all) = (PtxVersion(asked), llvm::major_version(), all.join(", "));
            return Err(format!("LLVM {llvm} does not know PTX {asked}; it knows {all}"));
        }
        Some(asked) if asked < oldest => {
            let (asked, oldest) = (PtxVersion(asked), PtxVersion(oldest));
            return Err(format!(
                "PTX {asked} is too old for {arch}, which needs {oldest} or later"
            ));
        }
        Some(asked) => asked,
        None => {
            let wanted = own_ptx.unwrap_or(DEFAULT_PTX).max(oldest);
            let nearest = known.iter().copied().rfind(|&known| known <= wanted).unwrap_or(oldest);
            if nearest != wanted {
                warning = Some(format!(
                    "the module asks for PTX {}, which LLVM {} does not know; using {}",
                    PtxVersion(wanted),
                    llvm::major_version(),
                    PtxVersion(nearest)
                ));
            }
            nearest
        }
    };
    let sm = target::sm_of(&arch).unwrap_or_default();
    let cuda = !triple.split('-').any(|part| part.starts_with("nvcl"));
    Ok((Target { arch, sm, ptx, cuda }, warning))
}

/// The newest GPU and PTX version that the module's definitions name. Features that are turned
/// off say nothing.
fn stated_in(module: &Module) -> (Option<String>, Option<u32>) {
    let (mut arches, mut ptx) = (Vec::new(), None);
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        let text = |name| function.attribute(Place::Function, name).map(|found| found.text());
        arches.extend(text("target-cpu"));
        let features = text("target-features").unwrap_or_default();
        for feature in features.split(',').filter_map(|feature| feature.strip_prefix('+')) {
            match feature.strip_prefix("ptx") {
                Some(version) => ptx = ptx.max(version.parse().ok()),
                None => arches.push(feature.into()),
            }
        }
    }
    // Of one number, `sm_100a` allows the most, then `sm_100f`.
    let rank = |arch: &String| (target::sm_of(arch), arch.ends_with('a'), arch.ends_with('f'));
    (arches.into_iter().filter(|arch| target::sm_of(arch).is_some()).max_by_key(rank), ptx)
}

/// One PTX file has one target, so no function may go on claiming another.
pub(super) fn retarget_functions(module: &Module, target: &Target) {
    let features = target.features();
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        function.add_text_attribute(Place::Function, "target-cpu", &target.arch);
        function.add_text_attribute(Place::Function, "target-features", &features);
    }
}
