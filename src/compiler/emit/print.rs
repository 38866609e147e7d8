//! What follows the back end, for a whole module or for a part of one.

use super::{
    audit::audit, patch::patch, specific, survey, symbols::name_unnamed,
    variables::with_variables_in_order,
};
use crate::compiler::{lower::Expectation, target::Target};
use crate::llvm::Module;

/// Audited and patched PTX.
pub(crate) struct Printed {
    pub ptx: String,
    /// What LLVM undid of the plans.
    pub(super) undone: Vec<String>,
    /// What ptxas will refuse.
    pub(super) refusal: Option<String>,
}

impl Printed {
    pub fn warnings(self) -> impl Iterator<Item = String> {
        self.undone.into_iter().chain(self.refusal)
    }
}

/// Has `back_end` print a pinned module. The inner error says why the PTX is unsafe.
pub(crate) fn print<E>(
    module: &Module,
    expectations: &[Expectation],
    target: &Target,
    back_end: impl FnOnce() -> Result<String, E>,
) -> Result<Result<Printed, String>, E> {
    name_unnamed(module);
    let (ptx, surveys) = survey::around(module, expectations, back_end);
    let ptx = ptx?;
    let _span = tracing::info_span!("audit").entered();
    Ok(audit(&surveys, &ptx).map(|undone| Printed {
        ptx: with_variables_in_order(patch(&ptx, expectations, target), module),
        undone,
        refusal: specific::warning(&ptx, target),
    }))
}
