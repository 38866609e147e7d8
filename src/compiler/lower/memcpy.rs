//! Lowers a memcpy, memmove or memset, each of whose ends has a plan of its own.

use super::{function::Lowering, widen::are_apart};
use crate::base::bytes::power_of_two_in;
use crate::compiler::{
    analysis::{Passing, Site, SiteId},
    edit::{
        copy::{self, Copier, End},
        known_bits,
    },
    ir::{self, Transfer, ValueId},
    plan::{SitePlan, StepId},
    target::Space,
    terms::Op,
};
use crate::llvm::Value;

/// The site and the step of the destination and of the source, where they were planned.
type Steps = [Option<(SiteId, StepId)>; 2];

impl Lowering<'_> {
    pub fn transfer(&mut self, at: ValueId) {
        let instruction = self.value(at);
        let (ir::Op::Copy(transfer) | ir::Op::Fill(transfer)) = self.function.values[at].op else {
            return;
        };
        let (mut steps, mut is_gone) = ([None; 2], false);
        for id in self.facts.sites_at(at) {
            match self.plan.sites[id] {
                SitePlan::Untouched => {}
                SitePlan::Step(step) if self.plan.steps[step].op != Op::Drop => {
                    steps[self.facts.sites[id].operand] = Some((id, step))
                }
                _ => is_gone = true,
            }
        }
        if let Some(&[_, slot]) = self.remembered.get(&self.facts.sites_at(at).start) {
            self.build_transfer(at, transfer, [None, steps[1]], Some(slot), instruction);
        }
        if !is_gone && steps != [None; 2] {
            self.build_transfer(at, transfer, steps, None, instruction);
        }
        if is_gone || steps != [None; 2] {
            self.to_erase.push((instruction, None));
        }
    }

    /// A memcpy moves each byte on its own, but a word that spans two fields is poison if either
    /// is. So where written private memory is copied by words, nothing stores poison there.
    pub fn freeze_copied_fields(&self) {
        let (facts, values) = (self.facts, &self.function.values);
        let copies_written_bytes = |(id, site): (SiteId, &Site)| {
            let effects = &facts.storage.effects[id];
            matches!(values[site.at].op, ir::Op::Copy(_))
                && site.reads
                && (!effects.pristine
                    || (facts.origins.of(site.pointer).on_stack && !effects.all_launched))
                && facts.sites_at(site.at).any(|end| self.touches_argument(end))
        };
        if !facts.sites.iter().enumerate().any(copies_written_bytes) {
            return;
        }
        let is_launched = |at: ValueId| {
            let effects = &facts.storage.effects;
            matches!(values[at].op, ir::Op::Load(_))
                && facts.sites_at(at).any(|id| effects[id].all_launched && effects[id].pristine)
        };
        for (id, site) in facts.sites.iter().enumerate().filter(|(_, site)| site.operand == 1) {
            let is_private = facts.origins.of(site.pointer).on_stack || self.touches_argument(id);
            if let ir::Op::Store(_) = values[site.at].op
                && is_private
                && let stored = values[site.at].args[0]
                && !matches!(values[stored].op, ir::Op::Int(_) | ir::Op::Zero | ir::Op::Param)
                && !is_launched(stored)
            {
                let store = self.value(site.at);
                store.set_operand(0, self.builder.before(store).freeze(store.operand(0)));
            }
        }
    }

    /// `slot` takes the bytes in place of the destination.
    fn build_transfer(
        &self,
        at: ValueId,
        transfer: Transfer,
        steps: Steps,
        slot: Option<Value>,
        insert_before: Value,
    ) {
        let original = self.value(at);
        for (end, (site, step)) in (0..2).filter_map(|end| Some((end, steps[end]?))) {
            let step = &self.plan.steps[step];
            if step.op == Op::Drop {
                return;
            } else if step.op.is_split() {
                let arms = self.builder.fork_before(insert_before, self.built(step.operands[0]));
                return (0..2).for_each(|arm| {
                    let mut steps = steps;
                    steps[end] = Some((site, step.operands[arm + 1]));
                    self.build_transfer(at, transfer, steps, slot, arms[arm])
                });
            }
        }
        self.builder.before(insert_before);
        let ends: [End; 2] = [0, 1].map(|end| {
            match steps[end].map(|(site, step)| (site, self.plan.steps[step].operands[0])) {
                Some((site, pointer)) => (
                    self.address(site, pointer),
                    if end == 0 {
                        self.alignment(site)
                    } else {
                        self.read_alignment(site, pointer)
                    },
                ),
                None => match slot.filter(|_| end == 0) {
                    Some(slot) => (slot, slot.alignment()),
                    None => copy::ends_of(original)[end],
                },
            }
        });
        let name = original.callee().name();
        let noncoherent =
            steps[1].is_some_and(|(_, step)| self.plan.steps[step].op.is_noncoherent());
        let from_param = ends[1].0.ty().address_space() == Some(Space::Param.number());
        let of_argument = steps.into_iter().flatten().any(|(site, _)| self.touches_argument(site));
        let apart = noncoherent || are_apart(ends);
        let name = if apart { name.replace("memmove", "memcpy") } else { name };
        let may_spell_out =
            noncoherent || from_param || (of_argument && !name.starts_with("llvm.memmove"));
        let finish = |access: Value, is_load: bool| {
            access.set_volatile(transfer.volatile);
            if is_load {
                self.set_noncoherent(access, noncoherent);
            }
            if let Some((_, step)) = steps[usize::from(is_load)] {
                self.label_declared(access, step);
                self.annotate(access, step);
            }
        };
        // A loop would keep in memory what is meant for registers.
        let fills_slot = slot.is_some() || self.facts.sites_at(at).any(|id| self.is_held(id));
        let words_unrolled =
            transfer.bytes.filter(|_| fills_slot).unwrap_or(0).max(self.plan.words_unrolled);
        let copier = Copier {
            module: self.module,
            builder: &self.builder,
            insert_before,
            words_unrolled,
            finish: &finish,
        };
        let length = original.operand(2);
        if let Some(parts) =
            steps[0].and_then(|(site, _)| self.homes.parts_filled_by(self.facts, site))
        {
            for (home, bytes) in parts {
                let from = (
                    self.builder.offset(ends[1].0, bytes.start),
                    ends[1].1.min(power_of_two_in(bytes.start) as u64),
                );
                copier.copy([home.end(&self.builder), from], (bytes.end - bytes.start) as u64);
            }
        } else if let Some(bytes) = transfer.bytes.filter(|_| may_spell_out) {
            let slice = steps[0].and_then(|(site, _)| self.facts.storage.only_slice(site));
            match slice.is_some_and(|slice| slice.stays_in_memory && !fills_slot) {
                true => copier.copy_on_stack(ends, bytes),
                false => copier.copy(ends, bytes),
            }
        } else if may_spell_out && !transfer.volatile {
            copier.copy_run(ends, length, known_bits::factor(length));
        } else {
            let base = copy::base_name(&name);
            let call = copy::call_intrinsic(
                self.module,
                &self.builder,
                base,
                ends,
                length,
                transfer.volatile,
            );
            for kind in ["tbaa", "tbaa.struct", "alias.scope", "noalias"]
                .map(|kind| self.module.metadata_kind(kind))
            {
                call.set_metadata(kind, original.metadata(kind).filter(|_| slot.is_none()));
            }
            steps.into_iter().flatten().for_each(|(_, step)| self.label_declared(call, step));
            steps[0].inspect(|&(_, step)| self.annotate(call, step));
        }
    }

    /// Whether the plan keeps a site's bytes in registers.
    fn is_held(&self, site: SiteId) -> bool {
        let is_unrolled =
            |step: StepId| matches!(self.plan.steps[step].op, Op::LdUnrolled | Op::StUnrolled);
        matches!(self.plan.sites[site], SitePlan::Step(step) if is_unrolled(step))
    }

    /// Whether a site may touch a kernel's by-value argument, or a copy or mirror of one.
    fn touches_argument(&self, site: SiteId) -> bool {
        let storage = &self.facts.storage;
        let is_argument = |root: ValueId| match storage.object_at(root) {
            Some(object) => storage.objects[object].launched(),
            None => self
                .version
                .passing
                .get(root)
                .is_some_and(|&passing| passing != Passing::AsDeclared),
        };
        self.facts
            .origins
            .of(self.facts.sites[site].pointer)
            .roots
            .iter()
            .any(|root| is_argument(root.0))
    }
}
