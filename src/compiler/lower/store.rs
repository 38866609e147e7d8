//! Lowers a store or an atomic: in one space, or split by a condition.

use super::{atomic, function::Lowering};
use crate::compiler::{analysis::SiteId, ir, plan::StepId, target::Space, terms::Op};
use crate::llvm::{Ordering, Value};

impl Lowering<'_> {
    /// `write` is the site's own instruction, or a copy of it in one arm of a split. Returns the
    /// value that it yields.
    pub fn write(&mut self, site: SiteId, id: StepId, write: Value) -> Value {
        let step = &self.plan.steps[id];
        match step.op {
            Op::Drop => self.to_erase.push((write, None)),
            Op::SplitStore => {
                let arms = self.builder.fork_before(write, self.built(step.operands[0]));
                let results = [0, 1].map(|arm| {
                    let copy = self.builder.before(arms[arm]).duplicate(write);
                    self.write(site, step.operands[arm + 1], copy)
                });
                let is_atomic =
                    matches!(self.function.values[self.facts.sites[site].at].op, ir::Op::Atomic(_));
                let joined = is_atomic.then(|| self.builder.join(write, arms, results));
                self.to_erase.push((write, joined));
                return joined.unwrap_or(write);
            }
            _ => {
                self.builder.before(write);
                let address = self.address(site, step.operands[0]);
                write.set_operand(self.facts.sites[site].operand as u32, address);
                self.label_declared(write, id);
                self.annotate(write, id);
                return self.fit_to_space(site, write);
            }
        }
        write
    }

    /// Gives an access its known alignment, and takes from it what local memory lacks. Returns the
    /// value that it yields.
    pub fn fit_to_space(&mut self, id: SiteId, access: Value) -> Value {
        let site = &self.facts.sites[id];
        access.set_alignment(self.alignment(id));
        let space =
            access.operand(site.operand as u32).ty().address_space().and_then(Space::from_number);
        let may_be_local = || {
            self.module_facts.local_atomics[self.version.function].binary_search(&site.at).is_ok()
        };
        match (&self.function.values[site.at].op, space) {
            (ir::Op::Atomic(_), Some(space))
                if space == Space::Local || (space == Space::Generic && may_be_local()) =>
            {
                if let Some(result) = atomic::avoid_local(self.module, &self.builder, access) {
                    self.to_erase.push((access, Some(result)));
                    return result;
                }
            }
            (ir::Op::Store(_), Some(Space::Local))
                if access.ordering() != Ordering::LLVMAtomicOrderingNotAtomic =>
            {
                access.drop_ordering()
            }
            _ => {}
        }
        access
    }
}
