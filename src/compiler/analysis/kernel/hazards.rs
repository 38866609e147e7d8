//! All that a kernel or a solved call writes and waits for.

use super::{
    memory::Location,
    provenance::{Provenance, TargetId},
};
use crate::compiler::{
    ir::{Effects, Ty},
    target::Space,
};

/// Why something could not be proved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// A write that may touch the same memory.
    Write(Location),
    /// An acquire, a release, a fence or a volatile access.
    Synchronisation(Location),
    GridWait(Location),
    UnknownCode(Location),
    /// An address that is not global reaches memory here.
    Leak(Location),
    /// Some kernel or initializer leaves a constant address in memory.
    LeakElsewhere,
    /// A device function that any kernel may call.
    UnknownCaller,
    /// Generic pointers need not be global under this triple.
    OpenCl,
    NotOptimising,
}

pub(super) struct Hazards {
    /// By target: a write through a pointer that names it.
    pub written: Vec<Option<Cause>>,
    pub launch: LaunchHazards,
}

/// Those that concern no one object.
#[derive(Clone, Copy, Default)]
pub(super) struct LaunchHazards {
    /// A write that may touch any global memory that is not behind a `noalias` argument.
    pub anonymous_write: Option<Cause>,
    /// A write that may touch any object that escaped.
    pub wild_write: Option<Cause>,
    /// Rules out every inference of invariance.
    pub never_invariant: Option<Cause>,
    /// Rules out those that rest on anything but `noalias`.
    pub disturbed: Option<Cause>,
    pub unknown_code: Option<Cause>,
}

impl LaunchHazards {
    fn include(&mut self, more: Self) {
        *self = Self {
            anonymous_write: self.anonymous_write.or(more.anonymous_write),
            wild_write: self.wild_write.or(more.wild_write),
            never_invariant: self.never_invariant.or(more.never_invariant),
            disturbed: self.disturbed.or(more.disturbed),
            unknown_code: self.unknown_code.or(more.unknown_code),
        };
    }
}

impl Hazards {
    /// `objects` are those that both know, as the callee and the caller number them.
    pub fn include(&mut self, callee: &Self, objects: &[(TargetId, TargetId)]) {
        self.launch.include(callee.launch);
        for &(theirs, ours) in objects {
            let written = &mut self.written[ours as usize];
            *written = written.or(callee.written[theirs as usize]);
        }
    }

    pub fn run(&mut self, effects: Effects, here: Location, has_grid_waits: bool) {
        let unknown = effects.unknown.then_some(Cause::UnknownCode(here));
        let blind = effects.writes_blindly.then_some(Cause::Write(here));
        let wait = effects.waits.then_some(Cause::GridWait(here));
        self.launch.include(LaunchHazards {
            anonymous_write: blind,
            wild_write: unknown.or(blind),
            never_invariant: wait.or(unknown.filter(|_| has_grid_waits)),
            disturbed: unknown.or(effects.synchronises.then_some(Cause::Synchronisation(here))),
            unknown_code: unknown,
        });
    }
}

pub(super) fn may_reach_global(address: &Provenance, ty: Ty) -> bool {
    match ty {
        Ty::Pointer(Space::Generic | Space::Global) => address.may_be_global(),
        Ty::Pointer(_) => false,
        Ty::ForeignPointer { acts_as_generic } => acts_as_generic,
        _ => address.may_be_global(),
    }
}
