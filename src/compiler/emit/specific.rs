//! Inline asm that ptxas will refuse for want of a target such as sm_90a. LLVM does not read it.

use super::scan;
use crate::compiler::target::Target;
use crate::llvm;

pub(crate) fn warning(ptx: &str, target: &Target) -> Option<String> {
    let is_plain = target.arch.ends_with(|last: char| last.is_ascii_digit());
    if !is_plain || llvm::target_needed_by(ptx).is_none() {
        return None;
    }
    let asm = scan::lines(ptx).filter(|&(_, in_asm)| in_asm);
    let need =
        asm.filter_map(|(line, _)| line.split("//").next()).find_map(llvm::target_needed_by)?;
    Some(format!("ptxas will refuse the inline asm for {}: {need}; see --arch", target.arch))
}
