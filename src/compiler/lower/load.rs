//! Lowers a load: in one space, split by a condition, or patched with earlier stores.

use super::function::Lowering;
use crate::compiler::{
    analysis::SiteId,
    plan::{Detail, StepId},
    target::Space,
    terms::Op,
};
use crate::llvm::{Ordering, Value};

impl Lowering<'_> {
    pub fn load(&mut self, site: SiteId, step: StepId) {
        let load = self.value(self.facts.sites[site].at);
        if !matches!(self.plan.steps[step].op, Op::Unset | Op::Split | Op::Forward) {
            self.aim(load, site, step);
        } else {
            let value = self.read(site, step, load);
            self.to_erase.push((load, Some(value)));
        }
    }

    /// Builds a read in front of `insert_before`.
    fn read(&self, site: SiteId, id: StepId, insert_before: Value) -> Value {
        let (step, original) = (&self.plan.steps[id], self.value(self.facts.sites[site].at));
        match step.op {
            // Any value will do, but not one that differs from use to use.
            Op::Unset => original.ty().zero(),
            Op::Split => {
                let arms = self.builder.fork_before(insert_before, self.built(step.operands[0]));
                let results = [0, 1].map(|arm| self.read(site, step.operands[arm + 1], arms[arm]));
                self.builder.join(insert_before, arms, results)
            }
            Op::Forward => {
                let is_set = self.plan.steps[step.operands[0]].op != Op::Unset;
                let start = is_set.then(|| self.read(site, step.operands[0], insert_before));
                self.forward(site, start, insert_before)
            }
            _ => {
                let builder = self.builder.before(insert_before);
                // What the load's metadata says of its value is not true before the stores.
                let before_stores = matches!(step.detail, Detail::Site(site) if site.before_stores);
                let load = if before_stores {
                    builder.load(original.ty(), original.operand(0), 1)
                } else {
                    builder.duplicate(original)
                };
                self.aim(load, site, id);
                load
            }
        }
    }

    fn aim(&self, load: Value, site: SiteId, id: StepId) {
        let step = &self.plan.steps[id];
        self.builder.before(load);
        load.set_operand(0, self.address(site, step.operands[0]));
        load.set_alignment(self.read_alignment(site, step.operands[0]));
        self.set_noncoherent(load, step.op.is_noncoherent());
        self.label_declared(load, id);
        if self.plan.steps[step.operands[0]].space == Some(Space::Local)
            && load.ordering() != Ordering::LLVMAtomicOrderingNotAtomic
        {
            load.drop_ordering();
        }
        self.annotate(load, id);
    }

    /// LLVM prints `.nc` for a global load that is marked invariant, so the mark is the plan's alone.
    pub fn set_noncoherent(&self, load: Value, noncoherent: bool) {
        load.set_metadata(
            self.module.metadata_kind("invariant.load"),
            noncoherent.then(|| self.module.metadata_node(&[])),
        );
    }

    /// A parameter may be better aligned than a read says, and a mirror's source worse.
    pub fn read_alignment(&self, site: SiteId, pointer: StepId) -> u64 {
        let (storage, claimed) = (&self.facts.storage, self.alignment(site));
        let origin = self.facts.origins.of(self.facts.sites[site].pointer);
        let each = origin.roots.iter().map(|&(root, offsets)| {
            match storage.object_at(root).map(|object| &storage.objects[object]) {
                Some(object)
                    if self.plan.steps[pointer].storage & crate::compiler::plan::COPY_STORAGE
                        == 0
                        && object.launched() =>
                {
                    match &object.mirror {
                        Some(mirror) => {
                            claimed.min(object.align).max(offsets.alignment()).min(mirror.align)
                        }
                        None => claimed.max(object.align.min(offsets.alignment()).min(16)),
                    }
                }
                _ => claimed,
            }
        });
        each.chain(origin.other.then_some(claimed)).min().unwrap_or(claimed)
    }
}
