//! What a statement can draw on: values, helper functions and kinds of statement.

use super::view::View;
use crate::tools::fuzz::dice::Dice;
use std::ops::Range;

/// The values that dominate this point.
#[derive(Clone, Default)]
pub(super) struct Scope {
    pub views: Vec<View>,
    pub aggregates: Vec<Aggregate>,
    /// Each `i32` with its id.
    pub numbers: Vec<(u64, String)>,
    pub conditions: Vec<(u64, String)>,
}

/// A first-class aggregate or vector with no padding.
#[derive(Clone)]
pub(super) struct Aggregate {
    pub name: String,
    pub ty: String,
    pub members: Vec<Member>,
    /// Its bytes, as they would be in memory.
    pub shape: View,
}

#[derive(Clone)]
pub(super) struct Member {
    /// The indices of `extractvalue`.
    pub path: String,
    pub ty: &'static str,
    pub bytes: Range<u64>,
}

#[derive(Clone)]
pub(super) struct Helper {
    pub name: String,
    /// The pointer parameters. A number and a depth of recursion follow them.
    pub parameters: Vec<Parameter>,
    /// Without one, it returns the sum of what it read.
    pub result: Option<View>,
}

#[derive(Clone)]
pub(super) struct Parameter {
    /// What an argument has to satisfy.
    pub wanted: View,
    pub by_value: bool,
}

impl Parameter {
    pub fn declaration(&self) -> String {
        let View { size, align, .. } = self.wanted;
        match self.by_value {
            // Some hold data in their padding, as a union does.
            true if size % 8 == 0 && size % 24 != 0 && align >= 4 => {
                format!("ptr byval([{} x {{ i8, i32 }}]) align {align}", size / 8)
            }
            true => format!("ptr byval([{size} x i8]) align {align}"),
            false => "ptr".into(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Kind {
    Load,
    Store,
    Atomic,
    Fill,
    Copy,
    Offset,
    Select,
    Branch,
    Loop,
    Walk,
    CheckedAccess,
    Compare,
    RoundTrip,
    Variable,
    LoadPointer,
    StorePointer,
    PointerArray,
    Aggregate,
    Mirror,
    Call,
    Synchronise,
    Leave,
    Distance,
    Leap,
    MoveAsInteger,
    Gather,
    PatchAndCopy,
    Assign,
    Refill,
    TransferSome,
    WideStores,
    DeriveAggregate,
    CallWithBundle,
    PassSlot,
    ChooseInHelper,
    Nullable,
    WalkDown,
    Trail,
    DeadBlock,
    Heap,
    WideValue,
    CopyWithHole,
    PointerVector,
    InlineAsm,
    Closure,
    SharedCursor,
    InitialisedTable,
    CountedArray,
    RefilledTable,
    ChosenWords,
    SelfPointer,
    CopiedTable,
    TableOfNumbers,
    MaskedAccess,
    AccessInAsm,
    ByLane,
}

impl Kind {
    /// Each kind, with how often it comes up in a kernel that has it at all.
    const WEIGHTS: [(Kind, usize); 56] = [
        (Self::Load, 4),
        (Self::Store, 5),
        (Self::Atomic, 1),
        (Self::Fill, 1),
        (Self::Copy, 2),
        (Self::Offset, 2),
        (Self::Select, 5),
        (Self::Branch, 3),
        (Self::Loop, 3),
        (Self::Walk, 1),
        (Self::CheckedAccess, 2),
        (Self::Compare, 2),
        (Self::RoundTrip, 2),
        (Self::Variable, 3),
        (Self::LoadPointer, 3),
        (Self::StorePointer, 4),
        (Self::PointerArray, 2),
        (Self::Aggregate, 2),
        (Self::Mirror, 5),
        (Self::Call, 4),
        (Self::Synchronise, 2),
        (Self::Leave, 1),
        (Self::Distance, 2),
        (Self::Leap, 2),
        (Self::MoveAsInteger, 1),
        (Self::Gather, 2),
        (Self::PatchAndCopy, 1),
        (Self::Assign, 2),
        (Self::Refill, 1),
        (Self::TransferSome, 1),
        (Self::WideStores, 1),
        (Self::DeriveAggregate, 2),
        (Self::CallWithBundle, 1),
        (Self::PassSlot, 1),
        (Self::ChooseInHelper, 1),
        (Self::Nullable, 3),
        (Self::WalkDown, 1),
        (Self::Trail, 1),
        (Self::DeadBlock, 1),
        (Self::Heap, 1),
        (Self::WideValue, 1),
        (Self::CopyWithHole, 1),
        (Self::PointerVector, 2),
        (Self::InlineAsm, 1),
        (Self::Closure, 2),
        (Self::SharedCursor, 2),
        (Self::InitialisedTable, 3),
        (Self::CountedArray, 3),
        (Self::RefilledTable, 2),
        (Self::ChosenWords, 2),
        (Self::SelfPointer, 2),
        (Self::CopiedTable, 2),
        (Self::TableOfNumbers, 1),
        (Self::MaskedAccess, 1),
        (Self::AccessInAsm, 2),
        (Self::ByLane, 3),
    ];

    /// The kinds for one kernel, each as often as its weight.
    pub fn draw(dice: &mut Dice) -> Vec<Self> {
        // A kernel with few kinds of statement gets further with each than one with them all.
        let share = dice.u8(2..=6);
        let kinds = Self::WEIGHTS.into_iter().filter(|_| dice.u8(..8) < share);
        kinds.flat_map(|(kind, weight)| [kind].repeat(weight)).chain([Self::Load]).collect()
    }
}
