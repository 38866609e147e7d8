//! Faults that leave the right bytes here, but need not on a GPU.

use super::{
    grid::Run,
    image::Image,
    memory::Object,
    site::{Fault, Problem},
};
use crate::compiler::{analysis::Assumptions, target::Space};

/// A non-coherent load of memory that the launch may hand to a writer, or take from one. ptxas
/// moves such a load past the handover, in either direction.
pub(super) fn unsafe_noncoherent_load(
    expected: &Run,
    run: &Run,
    assume: Assumptions,
) -> Option<Fault> {
    let events = expected.events;
    let promised = assume.no_alias || assume.scoped_restrict;
    run.objects.iter().find_map(|(key, object)| {
        let problem = match events.waited_for_grid {
            _ if object.is_constant => return None,
            Some(_) => Problem::NoncoherentNearWait,
            // Another writer would break the promise of `noalias`.
            None if object.is_exclusive || promised => return None,
            None => events.synchronised.map(|_| Problem::NoncoherentNearHandover)?,
        };
        let original = expected.objects.get(key)?;
        let mut loads = object.invariant_loads.iter();
        let &(_, site) = loads.find(|(bytes, _)| !original.was_read_as_invariant(bytes.clone()))?;
        Some(Fault { problem, site })
    })
}

/// An object of which the reference accesses more bytes as volatile or atomic than the PTX does.
pub(super) fn lost_volatile_access(expected: &Run, run: &Run, lowered: &Image) -> Option<Fault> {
    // How often a thread polls depends on when it gives way.
    let is_steady = !expected.events.gave_way && !run.events.gave_way;
    let lacks = |original: &Object, object: &Object, writes: usize| {
        let wanted = original.volatile_bytes[writes];
        object.volatile_bytes[writes] < if is_steady { wanted } else { wanted.min(1) }
    };
    expected.objects.iter().find_map(|(key, original)| {
        let object =
            run.objects.get(key).filter(|_| lowered.map.space_of(key.1) != Some(Space::Const))?;
        let writes = (0..2).find(|&writes| lacks(original, object, writes))?;
        let site = object.last_plain_access[writes].unwrap_or(lowered.sites.len());
        Some(Fault { problem: Problem::LostVolatile, site })
    })
}
