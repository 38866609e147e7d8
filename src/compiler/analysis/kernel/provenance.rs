//! What a value may point to, within one kernel. Integers have provenance too: they carry addresses.

use crate::compiler::{
    analysis::function::{offsets::Offsets, origin::absorb_offsets},
    ir::Ty,
    target::Space,
};
use smallvec::SmallVec;

pub(super) type Flags = u16;

// The windows that a generic address may lie in.
pub(super) const GLOBAL: Flags = 1;
pub(super) const SHARED: Flags = 1 << 1;
pub(super) const CONST: Flags = 1 << 2;
pub(super) const LOCAL: Flags = 1 << 3;
pub(super) const PARAM: Flags = 1 << 4;
pub(super) const UNKNOWN: Flags = 1 << 5;
/// Read, unchanged, from memory that is not tracked. Global unless some other address leaks there.
pub(super) const LOADED: Flags = 1 << 6;
/// A number that is no address as it stands.
pub(super) const PLAIN: Flags = 1 << 7;
pub(super) const NULL: Flags = 1 << 8;
/// May point to any global memory that is not behind a `noalias` argument.
pub(super) const ANONYMOUS: Flags = 1 << 9;
/// May point to any object that has escaped, although its space is known.
pub(super) const WILD: Flags = 1 << 10;
/// Computed from a generic address that is not global.
pub(super) const TAINTED: Flags = 1 << 11;
/// Computed from a generic address in constant memory, which outlives the launch.
pub(super) const TAINTED_BY_CONST: Flags = 1 << 12;
/// May have stepped into another object, which it can reach only by way of an integer.
pub(super) const STRAYED: Flags = 1 << 13;
/// Has the bits of a generic address that is not global, whatever its type says.
const MISTYPED: Flags = 1 << 14;

pub(super) const TAINTS: Flags = TAINTED | TAINTED_BY_CONST;
const NON_GLOBAL: Flags = SHARED | CONST | LOCAL | PARAM | UNKNOWN;
const UNTRACKED: Flags = UNKNOWN | LOADED | PLAIN | WILD;

/// An index into the kernel's objects.
pub(super) type TargetId = u32;

/// The default is "nothing yet", the start of the fixed point.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Provenance {
    pub flags: Flags,
    /// The logarithm of the known alignment.
    pub align: u8,
    pub targets: SmallVec<[(TargetId, Offsets); 1]>,
}

impl Default for Provenance {
    fn default() -> Self {
        Self { flags: 0, align: u8::MAX, targets: SmallVec::new() }
    }
}

impl Provenance {
    pub fn of(flags: Flags) -> Self {
        Self { flags, align: 0, targets: SmallVec::new() }
    }

    pub fn pointing_to(target: TargetId, flags: Flags) -> Self {
        Self { targets: SmallVec::from_buf([(target, Offsets::ZERO)]), ..Self::of(flags) }
    }

    pub fn has(&self, flags: Flags) -> bool {
        self.flags & flags != 0
    }

    pub fn is_empty(&self) -> bool {
        self.flags == 0 && self.targets.is_empty()
    }

    /// Whether it may point to escaped objects that it does not name.
    pub fn is_wild(&self) -> bool {
        self.has(UNTRACKED)
    }

    /// Whether, as a generic or global pointer, it may point to global memory.
    pub fn may_be_global(&self) -> bool {
        self.has(GLOBAL | UNKNOWN | LOADED | PLAIN)
    }

    /// The taints of anything computed from it.
    pub fn taints(&self) -> Flags {
        let taint = |from, taint| if self.has(from) { taint } else { 0 };
        self.flags & TAINTS | taint(NON_GLOBAL, TAINTED) | taint(CONST, TAINTED_BY_CONST)
    }

    /// Whether losing track of it would matter.
    pub fn is_sensitive(&self) -> bool {
        self.taints() != 0 || !self.targets.is_empty()
    }

    pub fn join(&mut self, other: &Self) {
        self.merge(other, Offsets::join);
    }

    /// A join for state that a cycle can feed. Returns whether anything changed.
    pub fn widen(&mut self, other: &Self) -> bool {
        self.merge(other, Offsets::widen)
    }

    fn merge(&mut self, other: &Self, offsets: fn(Offsets, Offsets) -> Offsets) -> bool {
        let before = (self.flags, self.align);
        self.flags |= other.flags;
        self.align = self.align.min(other.align);
        absorb_offsets(&mut self.targets, &other.targets, offsets)
            | (before != (self.flags, self.align))
    }

    /// With each target replaced, or left out.
    pub fn with_targets(
        &self,
        mut replace: impl FnMut(TargetId, Offsets) -> Option<(TargetId, Offsets)>,
    ) -> Self {
        let mut targets = SmallVec::new();
        for target in self.targets.iter().filter_map(|&(id, at)| replace(id, at)) {
            absorb_offsets(&mut targets, &[target], Offsets::join);
        }
        Self { targets, ..*self }
    }

    pub fn moved_by(mut self, step: Offsets) -> Self {
        if !self.is_empty() {
            self.targets.iter_mut().for_each(|target| target.1 = target.1.plus(step));
            self.align = self.align.min(step.alignment().trailing_zeros() as u8);
        }
        self
    }

    /// With its bits unchanged, in a pointer type that may not be true of them.
    pub fn carried_as(mut self, ty: Ty) -> Self {
        if matches!(ty, Ty::Pointer(_) | Ty::ForeignPointer { .. })
            && ty != Ty::Pointer(Space::Generic)
            && self.has(NON_GLOBAL & !UNKNOWN)
        {
            self.flags |= self.taints() | MISTYPED;
        }
        self
    }

    /// As a value of a pointer type that names its space. Outside global memory, such a pointer is
    /// a mere offset, and can leak no address.
    pub fn typed(mut self, ty: Ty) -> Self {
        let window = match ty {
            Ty::Pointer(Space::Generic) => return self,
            Ty::Pointer(Space::Global) => GLOBAL,
            Ty::Pointer(_) | Ty::ForeignPointer { .. } => 0,
            _ => return self,
        };
        if !self.is_empty() {
            let loose = self.is_wild() || (window == 0 && self.targets.is_empty());
            self.flags = self.flags & (ANONYMOUS | NULL | TAINTS | STRAYED | MISTYPED)
                | window
                | if loose { WILD } else { 0 };
        }
        self
    }

    /// Converted from a pointer of type `from` to a generic one.
    pub fn made_generic(mut self, from: Ty) -> Self {
        self.flags |= match from {
            _ if self.is_empty() => 0,
            Ty::Pointer(Space::Global) => GLOBAL,
            Ty::Pointer(Space::Shared) => SHARED,
            Ty::Pointer(Space::Const) => CONST,
            Ty::Pointer(Space::Local) => LOCAL,
            Ty::Pointer(Space::Param) => PARAM | LOCAL,
            _ => UNKNOWN,
        };
        self
    }

    /// The one space that a generic pointer is in, null aside.
    pub fn space(&self, loaded_is_global: bool) -> Option<Space> {
        let mut windows = self.flags & (GLOBAL | NON_GLOBAL | LOADED | PLAIN | MISTYPED);
        if loaded_is_global && self.has(LOADED) {
            windows = windows & !LOADED | GLOBAL;
        }
        match windows {
            GLOBAL => Some(Space::Global),
            SHARED => Some(Space::Shared),
            CONST => Some(Space::Const),
            LOCAL => Some(Space::Local),
            _ => None,
        }
    }
}
