//! The sorts of terms, and the signatures that are written in them.

use crate::compiler::target::Space;

/// What a site does, and so the sort of the terms that stand for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    #[default]
    Read,
    Write,
    Operand,
    Comparison,
    Escape,
    Call,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Space,
    Site(Role),
    Name,
    Object,
    Offset,
    Block,
    Condition,
    Pointer,
    Effect(Role),
}

/// A kind, with the space of a pointer or the value of a space where that is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sort {
    pub kind: Kind,
    pub space: Option<Space>,
}

impl From<Kind> for Sort {
    fn from(kind: Kind) -> Self {
        Self { kind, space: None }
    }
}

/// An operand or result in a signature.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Slot {
    Is(Kind),
    /// A pointer in a given space.
    In(Space),
    /// A pointer in the space of the first operand.
    InFirst,
    /// A pointer in the same space as the others so marked.
    InSame,
    /// A pointer or a condition, of the same sort as the others so marked.
    Alike,
}

pub(crate) struct Signature {
    pub name: &'static str,
    pub operands: &'static [Slot],
    /// Any number of further operands.
    pub rest: Option<Slot>,
    pub result: Slot,
    /// A demand asks rules for a term, and is never part of a plan itself.
    pub demand: bool,
    pub meaning: &'static str,
}
