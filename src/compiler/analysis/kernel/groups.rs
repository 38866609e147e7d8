//! Which of a module's variables one analysis tells apart.

use super::provenance::TargetId;
use std::collections::BTreeMap;

/// Past this many of a kind, a kernel's variables are not told apart.
const MOST_VARIABLES: usize = 16;

/// The variables that one object stands for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Group {
    Writable(usize),
    OtherWritable,
    Table(usize),
    OtherConstant,
    Shared(usize),
    DynamicShared,
}

#[derive(Default)]
pub(super) struct Variables {
    pub objects: BTreeMap<Group, TargetId>,
    /// Whether the kernel names a shared variable whose contents could be tracked.
    pub names_shared: bool,
    /// Whether a variable that has an object of its own may be among the others too.
    pub mixed: bool,
    /// Whether code that is not followed may name any variable.
    pub named_unseen: bool,
    /// Whether shared memory may be accessed at an address that is a mere number.
    pub shared_by_number: bool,
}

impl Variables {
    /// Of a callee that was solved apart, and so ran out of room at other variables.
    pub fn take_notes_of(&mut self, callee: &Self) {
        self.names_shared |= callee.names_shared;
        self.mixed |= callee.objects.contains_key(&Group::OtherWritable);
    }

    pub fn has_room_for(&self, group: Group) -> bool {
        let alike =
            |other: &&Group| std::mem::discriminant(*other) == std::mem::discriminant(&group);
        self.objects.contains_key(&group)
            || self.objects.keys().filter(alike).count() < MOST_VARIABLES
    }
}
