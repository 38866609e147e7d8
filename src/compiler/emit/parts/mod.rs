//! Prints a large module in parts, side by side.
//!
//! Each part is the module with only some of its functions' bodies, in an LLVM context of its own.
//! The parts depend on the module alone, so the PTX does not depend on the number of threads.

mod join;
mod lines;
mod outline;
mod split;
#[cfg(test)]
mod tests;

use super::{
    print::{self, Printed},
    symbols::Symbols,
};
use crate::compiler::{lower::Expectation, target::Target};
use crate::llvm::{self, Machine, MachineRecipe, Module, threads::side_by_side};
use split::Split;
use std::sync::Arc;
use tracing::{info, info_span};

/// What every part is made from.
struct Whole {
    bitcode: Vec<u8>,
    split: Split,
    machine: MachineRecipe,
    expectations: Vec<Expectation>,
    target: Target,
}

/// None if the pinned module is to be printed whole, for which it is still fit: it is small, it
/// cannot be split safely, or LLVM has something to say of it. That is then said of the whole, as it
/// would be on any number of threads.
pub(crate) fn print(
    module: &Module,
    machine: &Machine,
    expectations: &[Expectation],
    target: &Target,
) -> Option<Printed> {
    let printed =
        Split::of(module).and_then(|split| print_as(split, module, machine, expectations, target));
    printed.inspect_err(|reason| info!("printing the module whole: {reason}")).ok()
}

fn print_as(
    split: Split,
    module: &Module,
    machine: &Machine,
    expectations: &[Expectation],
    target: &Target,
) -> Result<Printed, &'static str> {
    let symbols = Symbols::of(module)?;
    let whole = Arc::new(Whole {
        bitcode: module.to_bitcode(),
        split,
        machine: machine.recipe(),
        expectations: expectations.into(),
        target: target.clone(),
    });
    let job = |part| {
        let (whole, span) = (whole.clone(), info_span!("part", part));
        move || span.in_scope(|| whole.print_part(part))
    };
    let parts = side_by_side((0..whole.split.parts).map(job).collect())
        .ok_or("LLVM or the audit has something to say")?;
    let texts = Vec::from_iter(parts.iter().map(|part| part.ptx.as_str()));
    let ptx = join::join(&texts, &symbols, &whole.split).ok_or("the parts do not fit together")?;
    info!("printed the module in {} parts", parts.len());
    Ok(Printed {
        ptx,
        refusal: parts.iter().find_map(|part| part.refusal.clone()),
        undone: parts.into_iter().flat_map(|part| part.undone).collect(),
    })
}

impl Whole {
    fn print_part(&self, part: usize) -> Option<Printed> {
        let is_own = |function: usize| self.split.part_of[function] == part;
        let module = Module::read_part(&self.bitcode, is_own).ok()?;
        let machine = self.machine.make().ok()?;
        machine.adopt(&module);
        let back_end = || machine.print(&module);
        let printed = print::print(&module, &self.expectations, &self.target, back_end);
        llvm::take_diagnostics("").ok().filter(Vec::is_empty)?;
        printed.ok()?.ok()
    }
}
