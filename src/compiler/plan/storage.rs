//! What a plan may keep beside its terms, and the price of each such thing.

use super::usage::Usage;
use crate::base::bytes::{accesses, power_of_two_in};
use crate::compiler::{
    analysis::{ObjectId, ObjectKind, Slice},
    cost::Key,
    ir::{ENTRY_FREQUENCY, LoopId},
    terms::PlanInput,
};

const FILL: [Key; 2] = [Key::LdParam, Key::StLocal];

/// Paid once, however many sites need it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kept {
    /// A slice of an object, where the analysis says that LLVM will put it.
    Slice(ObjectId, usize),
    /// The same in registers, for which loops are unrolled.
    Unrolled(ObjectId, usize),
    /// An unrolled loop, with the instructions that it adds.
    Loop(LoopId, u64),
}

impl Kept {
    pub fn indices(self) -> Option<(ObjectId, usize)> {
        let (Self::Slice(id, slice) | Self::Unrolled(id, slice)) = self else { return None };
        Some((id, slice))
    }

    pub fn slice<'a>(self, input: PlanInput<'a>) -> Option<(ObjectId, &'a Slice)> {
        let (id, slice) = self.indices()?;
        Some((id, &input.facts.storage.objects[id].slices[slice]))
    }

    /// The bytes of local memory that it takes, beyond those of the slices inside it.
    pub fn stack_bytes(self, input: PlanInput) -> u64 {
        let own = |kept: Self| match kept.slice(input) {
            Some((_, slice)) if matches!(kept, Self::Slice(..)) && !slice.in_registers => {
                (slice.bytes.end - slice.bytes.start) as u64
            }
            _ => 0,
        };
        own(self).saturating_sub(self.needs(input).into_iter().map(own).sum())
    }

    /// What it brings with it, writes aside.
    pub(super) fn needs(self, input: PlanInput) -> Vec<Self> {
        let Some((id, slice)) = self.slice(input) else { return Vec::new() };
        match (self, &slice.unrolling) {
            (Self::Unrolled(..), Some(loops)) => {
                loops.iter().map(|&(id, added)| Self::Loop(id, added)).collect()
            }
            _ => slice.inner.clone().map(|inner| Self::Slice(id, inner)).collect(),
        }
    }

    pub(super) fn usage(self, input: PlanInput) -> Usage {
        let mut usage = Usage::default();
        if let Self::Loop(_, added) = self {
            usage.add(Key::CodeSize, added, ENTRY_FREQUENCY);
        }
        let Some((_, slice)) = self.slice(input) else { return usage };
        let frequency = input.function.cfg.frequency[slice.filled_in];
        let mut fill = self.fill(input);
        // The slices inside it are paid for already, though perhaps on a rarer path.
        for inner in self.needs(input) {
            let Some((_, slice)) = inner.slice(input) else { continue };
            let more_often =
                frequency.saturating_sub(input.function.cfg.frequency[slice.filled_in]);
            for ((key, paid), left) in FILL.into_iter().zip(inner.fill(input)).zip(&mut fill) {
                *left = left.saturating_sub(paid);
                usage.times.push((key, paid.saturating_mul(more_often)));
            }
        }
        FILL.into_iter().zip(fill).for_each(|(key, count)| usage.add(key, count, frequency));
        if matches!(self, Self::Unrolled(..)) {
            let words = (slice.bytes.end - slice.bytes.start) as u64 / 4;
            let sites = &input.facts.sites;
            let busiest = slice.writes.iter().map(|&it| input.function.values[sites[it].at].block);
            // They are alive in all the code between their loops.
            let loops = &input.function.cfg.loops;
            let unrolled = |id: &LoopId| slice.unrolling.iter().flatten().any(|it| it.0 == *id);
            let rolled = busiest.filter_map(|block| loops.around(block).find(|id| !unrolled(id)));
            let around = rolled.map(|id| input.function.cfg.frequency[loops.all[id].header]);
            usage.add(Key::LiveValue, words, around.fold(frequency, u64::max));
            // Any array that the same loops index ends up in registers too, whatever its own plan.
            let follows = |other: &Slice| {
                other.unrolling.as_ref().is_some_and(|its| its.iter().all(|it| unrolled(&it.0)))
            };
            for object in &input.facts.storage.objects {
                if object.crowding > 0 && object.slices.iter().any(follows) {
                    usage.add(Key::LiveValue, 1, object.crowding);
                }
            }
        }
        usage
    }

    /// The loads and the stores that copy an argument's bytes. A slot's fills are sites.
    fn fill(self, input: PlanInput) -> [u64; 2] {
        let Some((id, slice)) = self.slice(input) else { return [0, 0] };
        let object = &input.facts.storage.objects[id];
        if object.kind == ObjectKind::Slot {
            return [0, 0];
        }
        let bytes = (slice.bytes.end.min(object.size) - slice.bytes.start) as u64;
        let source_align = object.align.min(power_of_two_in(slice.bytes.start) as u64);
        let in_memory = matches!(self, Self::Slice(..)) && !slice.in_registers;
        [accesses(bytes, source_align), if in_memory { accesses(bytes, slice.align) } else { 0 }]
    }
}
