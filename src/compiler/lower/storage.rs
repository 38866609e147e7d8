//! Gives private storage to just the bytes of each argument and slot that the plan keeps there.

use super::{
    function::Lowering,
    homes::{Home, Part},
};
use crate::base::bytes::{merge_overlapping, power_of_two_in};
use crate::compiler::{
    analysis::{ObjectId, ObjectKind, SiteId, SiteKind, StorageNeed},
    edit::copy::Copier,
    ir,
    plan::{COPY_STORAGE, SLOT_STORAGE, SitePlan},
    target::Space,
};
use crate::llvm::Value;
use index_vec::IndexVec;
use std::ops::Range;

/// Sites that must share one part.
struct Group {
    bytes: Range<i64>,
    sites: Vec<SiteId>,
}

impl Lowering<'_> {
    pub fn place_storage(&mut self) {
        let storage = &self.facts.storage;
        let mut users: IndexVec<ObjectId, Vec<Group>> =
            storage.objects.iter().map(|_| Vec::new()).collect();
        for (site, effects) in storage.effects.iter().enumerate() {
            let SitePlan::Step(step) = self.plan.sites[site] else { continue };
            let is_memcpy =
                matches!(self.function.values[self.facts.sites[site].at].op, ir::Op::Copy(_));
            for access in effects
                .accesses
                .iter()
                .filter(|access| !(is_memcpy && access.need == StorageNeed::Nothing))
            {
                let kind = if storage.objects[access.object].launched() {
                    COPY_STORAGE
                } else {
                    SLOT_STORAGE
                };
                if self.plan.steps[step].storage & kind != 0 {
                    users[access.object]
                        .push(Group { bytes: access.bytes.clone(), sites: vec![site] });
                }
            }
        }
        for (object, users) in users.into_iter_enumerated() {
            let home = self.place(object, self.merge(users));
            self.homes.objects.push(home);
        }
        self.release_markers_and_bounds();
    }

    /// Copies the parts of arguments from parameter space. This may split blocks.
    pub fn fill_storage(&mut self) {
        for (id, param, part, at) in std::mem::take(&mut self.homes.unfilled) {
            // A split moves these to the new entry block, so none can mark the place.
            let at = at + (at..).take_while(|&at| self.value(at).belongs_in_entry()).count();
            let (object, insert_before) = (&self.facts.storage.objects[id], self.value(at));
            let builder = self.builder.before(insert_before);
            // Above -O0 LLVM names the space itself, also for what its SROA makes of the copy.
            let space = if self.function.optimise { Space::Generic } else { Space::Local };
            let to = (
                builder.space_cast(part.alloca, self.pointer_type(space)),
                part.alloca.alignment(),
            );
            let from = (
                builder.offset(param, part.bytes.start),
                object.align.min(power_of_two_in(part.bytes.start) as u64),
            );
            let bytes = part.bytes.end.min(object.size) - part.bytes.start;
            Copier { module: self.module, builder, insert_before, finish: &|_, _| {} }
                .copy([to, from], bytes as u64);
        }
    }

    /// Whether the site's address can be worked out afresh from its offset.
    fn can_rebase(&self, site: SiteId) -> bool {
        let site = &self.facts.sites[site];
        matches!(site.kind, SiteKind::Read | SiteKind::Write)
            && self.facts.origins.of(site.pointer).direct().is_some()
    }

    /// Merges groups that share bytes, and all that reach the object through a select or phi.
    fn merge(&self, groups: Vec<Group>) -> Vec<Group> {
        let (mut groups, entangled): (Vec<_>, Vec<_>) =
            groups.into_iter().partition(|group| self.can_rebase(group.sites[0]));
        let join = |mut into: Group, group: Group| {
            into.bytes =
                into.bytes.start.min(group.bytes.start)..into.bytes.end.max(group.bytes.end);
            into.sites.extend(group.sites);
            into
        };
        groups.extend(entangled.into_iter().reduce(join));
        let merged = merge_overlapping(groups, |group| group.bytes.clone());
        merged.into_iter().filter_map(|(_, members)| members.into_iter().reduce(join)).collect()
    }

    fn place(&mut self, id: ObjectId, groups: Vec<Group>) -> Home {
        let object = &self.facts.storage.objects[id];
        let (original, entry) =
            (self.value(object.value), self.value(self.function.instructions().start));
        if object.kind == ObjectKind::Slot
            && matches!(&groups[..], [only] if only.bytes == (0..object.size))
        {
            return Home { base: Some(original), ..Home::default() };
        }
        let mut home = Home { parts: Some(Vec::new()), ..Home::default() };
        let in_param_space = self.pointer_type(Space::Param);
        let param = (object.kind != ObjectKind::Slot)
            .then(|| self.builder.before(entry).space_cast(original, in_param_space));
        home.param = param;
        if let (ObjectKind::GridConstant, Some(param)) = (object.kind, param) {
            home.base = Some(self.builder.space_cast(param, original.ty()));
        }
        let only_group = groups.len() == 1;
        for group in groups {
            let part = self.allocate(id, &group, entry);
            let base = self.builder.offset(part.alloca, -part.bytes.start);
            if only_group || !group.sites.iter().all(|&site| self.can_rebase(site)) {
                home.base = Some(base);
            } else {
                self.homes.own_bases.extend(group.sites.iter().map(|&site| (site, base)));
            }
            if let Some(param) = param {
                // As late as can be, so that a cold path pays for its own copy.
                let blocks = group
                    .sites
                    .iter()
                    .map(|&site| self.function.values[self.facts.sites[site].at].block);
                let at = self.function.first_after_phis(self.function.cfg.once_before(blocks));
                self.homes.unfilled.push((id, param, part.clone(), at));
            }
            home.parts.get_or_insert_default().push(part);
        }
        self.take_over(
            original,
            param,
            home.base.filter(|_| object.kind != ObjectKind::GridConstant),
            home.base,
        );
        if object.kind == ObjectKind::Slot {
            self.to_erase.push((original, None));
        }
        home
    }

    /// Leaves the builder in front of `entry`.
    fn allocate(&self, id: ObjectId, group: &Group, entry: Value) -> Part {
        let object = &self.facts.storage.objects[id];
        let needed = |&site: &SiteId| {
            let site = &self.facts.sites[site];
            if matches!(site.kind, SiteKind::Read | SiteKind::Write) {
                site.align
            } else {
                site.align.max(object.align)
            }
        };
        let align = group.sites.iter().map(needed).max().unwrap_or(1);
        let bytes = group.bytes.start - group.bytes.start % align as i64..group.bytes.end;
        // More alignment makes the copy wider, and pads nothing if it divides the whole frame.
        let size = bytes.end - bytes.start;
        let is_untracked_slot = |at: ir::ValueId| {
            matches!(self.function.values[at].op, ir::Op::Alloca { .. })
                && self.facts.storage.object_at(at).is_none()
        };
        let widest =
            if self.function.blocks[ir::BlockId::ENTRY].values.clone().any(is_untracked_slot) {
                object.align.max(8)
            } else {
                16
            };
        let align = align.max((power_of_two_in(size) as u64).min(widest).min(16));
        Part {
            alloca: self
                .builder
                .before(entry)
                .alloca(self.module.int_type(8).array(size as u64), align),
            bytes,
        }
    }

    /// Turns the uses of an argument or slot to its new base. Debug info follows only a copy.
    fn take_over(
        &self,
        original: Value,
        own_cast: Option<Value>,
        copy: Option<Value>,
        base: Option<Value>,
    ) {
        if let Some(copy) = copy {
            original.replace_uses_with(copy);
            own_cast.inspect(|cast| cast.set_operand(0, original));
            return;
        }
        for user in original.users().into_iter().filter(|&user| Some(user) != own_cast) {
            user.replace_operand(original, base.unwrap_or(original.ty().poison()));
        }
    }

    /// What was said of an object that moved or shrank no longer holds.
    fn release_markers_and_bounds(&mut self) {
        let storage = &self.facts.storage;
        if storage.objects.is_empty() {
            return;
        }
        let parts = |pointer| {
            self.facts
                .objects_of(pointer)
                .filter_map(|id| Some((id, self.homes.objects[id].parts.as_ref()?)))
        };
        let mut markers = Vec::new();
        for at in self.function.instructions() {
            let value = &self.function.values[at];
            match value.op {
                ir::Op::Marker
                    if value.args.iter().any(|&pointer| parts(pointer).next().is_some()) =>
                {
                    markers.push((self.value(at), None))
                }
                ir::Op::Gep(_)
                    if parts(at).any(|(id, parts)| {
                        parts.iter().any(|part| part.bytes != (0..storage.objects[id].size))
                    }) =>
                {
                    self.value(at).clear_gep_flags()
                }
                _ => {}
            }
        }
        self.to_erase.extend(markers);
    }
}
