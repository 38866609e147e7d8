//! Which comparisons may have a side that lies far outside its object.
//!
//! An offset into shared, constant or local memory has 32 bits. It stands for a generic address only
//! near that memory, and a GEP that is not `inbounds` may lead anywhere.

use super::{
    origin::Origins,
    site::{Site, SiteId, SiteKind},
};
use crate::compiler::{
    ir::{Function, Op, Ty, ValueId},
    target::Space,
};

/// The longest step that counts as short, and the most of them in a row.
const LONGEST_STEP: i64 = 1 << 16;
const MOST_STEPS: u8 = 64;

/// For each pointer, how many short steps it may have taken beyond an object.
pub(super) struct Reach(Vec<u8>);

impl Reach {
    /// `others_far`: whether a pointer from memory or from another function may be far already.
    pub fn new(function: &Function, origins: &Origins, sites: &[Site], others_far: bool) -> Self {
        let mut first_access = vec![None; function.values.len()];
        for site in sites.iter().rev().filter(|site| site.bytes.is_some_and(|bytes| bytes > 0)) {
            first_access[site.pointer] = Some(site.at);
        }
        // A pointer that has been accessed is in its object.
        let is_accessed = |pointer: ValueId, by: ValueId| {
            first_access[pointer].is_some_and(|at: ValueId| {
                at < by
                    && function.cfg.dominates(function.values[at].block, function.values[by].block)
            })
        };
        let mut steps = vec![0; function.values.len()];
        let pointers: Vec<_> =
            function.in_order().filter(|&at| function.space_of(at).is_some()).collect();
        let mut again = true;
        while std::mem::take(&mut again) {
            for &at in &pointers {
                let (low, high) = origins.step(at).bounds();
                let own = match (&function.values[at].op, function.pointer_sources(at)) {
                    (Op::Gep(gep), Some(_)) if gep.in_bounds => 0,
                    (Op::Gep(_), Some(_)) if -LONGEST_STEP <= low && high <= LONGEST_STEP => 1,
                    (Op::Gep(_) | Op::IntToPtr, _) => MOST_STEPS,
                    (_, Some(_)) | (Op::Alloca { .. } | Op::Variable(_) | Op::Undefined, _) => 0,
                    _ => u8::from(others_far) * MOST_STEPS,
                };
                let sources = function.pointer_sources(at).into_iter().flatten();
                let before = sources
                    .filter(|&&source| !is_accessed(source, at))
                    .map(|&source| steps[source])
                    .max()
                    .unwrap_or(0);
                let mut count = MOST_STEPS.min(before + own);
                // Only a loop that takes such steps makes a count grow.
                if steps[at] != 0 && count > steps[at] {
                    count = MOST_STEPS;
                }
                again |= count > steps[at];
                steps[at] = count.max(steps[at]);
            }
        }
        Self(steps)
    }

    fn is_far(&self, pointer: ValueId) -> bool {
        self.0[pointer] == MOST_STEPS
    }

    /// Whether a far pointer, other than into a kernel's buffer, reaches memory or other code.
    pub fn hands_on_far(
        &self,
        function: &Function,
        origins: &Origins,
        sites: &[Site],
        pointer_bytes: u64,
    ) -> bool {
        let is_buffer = |&(root, _): &(ValueId, _)| {
            function.kernel
                && function.params.get(root).is_some_and(|it| it.byval.is_none())
                && matches!(function.space_of(root), Some(Space::Generic | Space::Global))
        };
        // A computed word may be a moved address, which a later load takes for a pointer.
        let stores_computed_word = |site: &Site| {
            let store = &function.values[site.at];
            matches!(store.op, Op::Store(_)) && site.writes && {
                let stored = &function.values[store.args[0]];
                matches!(stored.ty, Ty::Int(32..) | Ty::Vector | Ty::Aggregate)
                    && site.bytes.is_none_or(|bytes| bytes >= pointer_bytes)
                    && !matches!(stored.op, Op::Int(_) | Op::Zero | Op::Undefined | Op::Load(_))
            }
        };
        sites.iter().any(|site| {
            let origin = origins.of(site.pointer);
            let leaves = matches!(site.kind, SiteKind::Pass | SiteKind::Escape);
            ((leaves && self.is_far(site.pointer)) || stores_computed_word(site))
                && (origin.other || !origin.roots.iter().all(is_buffer))
        })
    }

    /// In order.
    pub fn far_comparisons(&self, function: &Function, sites: &[Site]) -> Vec<SiteId> {
        let is_far = |site: &Site| {
            site.kind == SiteKind::Compare
                && site.pointers(function).iter().any(|&side| self.is_far(side))
        };
        (0..sites.len()).filter(|&id| is_far(&sites[id])).collect()
    }
}
