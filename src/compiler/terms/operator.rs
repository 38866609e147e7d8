//! The operators, with their sorts and meanings.

use super::{Declared, Kind, Role, Slot, Sort, sort::Signature};
use crate::compiler::target::Space;
use Slot::{Alike, InFirst, InSame, Is};
use std::fmt;

macro_rules! operators {
    ($($variant:ident $name:literal ($($operand:expr),* $(; $rest:expr)?) -> $result:expr, $demand:literal, $meaning:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) enum Op {
            Space(Space),
            // Atoms, each an index into the facts or the function.
            Site(u32),
            Name(u32),
            Object(u32),
            Offset(u32),
            Block(u32),
            Condition(u32),
            /// Stands for a pointer that is not lifted yet, so that a loop phi can name it.
            Pending(u32, Space),
            $($variant,)*
            Declared(Declared),
        }

        impl Op {
            const BUILT_IN: &[Op] = &[$(Op::$variant,)*];

            /// `None` for an atom.
            pub fn signature(self) -> Option<&'static Signature> {
                match self {
                    $(Op::$variant => Some(const { &Signature {
                        name: $name,
                        operands: &[$($operand),*],
                        rest: [$(Some($rest),)? None][0],
                        result: $result,
                        demand: $demand,
                        meaning: $meaning,
                    } }),)*
                    Op::Declared(declared) => Some(declared.signature()),
                    _ => None,
                }
            }
        }
    };
}

const SPACE: Slot = Is(Kind::Space);
const OBJECT: Slot = Is(Kind::Object);
const CONDITION: Slot = Is(Kind::Condition);
const GENERIC: Slot = Slot::In(Space::Generic);
const PARAM: Slot = Slot::In(Space::Param);
const LOCAL: Slot = Slot::In(Space::Local);
const READ_SITE: Slot = Is(Kind::Site(Role::Read));
const WRITE_SITE: Slot = Is(Kind::Site(Role::Write));
const OPERAND_SITE: Slot = Is(Kind::Site(Role::Operand));
const CALL_SITE: Slot = Is(Kind::Site(Role::Call));
const READ: Slot = Is(Kind::Effect(Role::Read));
const WRITE: Slot = Is(Kind::Effect(Role::Write));
const OPERAND: Slot = Is(Kind::Effect(Role::Operand));
const CALL: Slot = Is(Kind::Effect(Role::Call));

operators! {
    Value "value" (Is(Kind::Name)) -> InFirst, false, "A pointer that is left as it is: an argument, a loaded pointer, a variable.";
    Param "param" (OBJECT) -> PARAM, false, "The address of a by-value kernel argument in parameter space.";
    Copy "copy" (OBJECT) -> LOCAL, false, "The address of this thread's own copy of a by-value kernel argument.";
    Mirror "mirror" (OBJECT, GENERIC) -> LOCAL, false, "The address of a stack slot that is filled with the launched bytes at the pointer.";
    Slot "slot" (OBJECT) -> LOCAL, false, "The address of a stack slot that exists only if some read uses it.";
    Null "null" (SPACE) -> InFirst, false, "The null pointer.";
    Undef "undef" (SPACE) -> InFirst, false, "A pointer that is never followed.";
    Gep "gep" (InSame, Is(Kind::Offset)) -> InSame, false, "A pointer plus a fixed or run-time offset.";
    Bitcast "bitcast" (InSame) -> InSame, false, "A pointer, unchanged.";
    Select "select" (CONDITION, Alike, Alike) -> Alike, false, "The first if the condition holds, else the second.";
    Phi "phi" (Is(Kind::Block); Alike) -> Alike, false, "The operand for the edge by which the block was entered.";
    Cvta "cvta" (SPACE, InFirst) -> GENERIC, false, "The generic address of a pointer in the space.";
    Cast "cast" (SPACE, GENERIC) -> InFirst, false, "A generic pointer converted at run time to the space, in which it must lie.";
    True "true" () -> CONDITION, false, "The condition that always holds.";
    False "false" () -> CONDITION, false, "The condition that never holds.";
    To "to" (SPACE, GENERIC) -> InFirst, true, "The same bytes, addressed in the space. For param, it means the bytes as launched.";
    AsLaunched "as-launched" (GENERIC) -> GENERIC, true, "The pointer, with the argument itself in place of each copy and mirror.";
    IsIn "is-in" (SPACE, GENERIC) -> CONDITION, true, "Whether the pointer comes from a source known to be in the space.";
    Only "only" (SPACE, GENERIC) -> GENERIC, true, "The pointer where is-in holds, and undef elsewhere.";
    Except "except" (SPACE, GENERIC) -> GENERIC, true, "The pointer where is-in does not hold, and undef elsewhere.";
    Load "load" (READ_SITE, GENERIC) -> READ, false, "A generic load, or the source of a memcpy.";
    Ld "ld" (SPACE, READ_SITE, InFirst) -> READ, false, "A load from the space. With generic, a load that rules take no further.";
    LdNc "ld.nc" (READ_SITE, Slot::In(Space::Global)) -> READ, false, "A non-coherent load from global memory.";
    LdUnrolled "ld.unrolled" (READ_SITE, LOCAL) -> READ, false, "A local load that reads registers, once the loops that its address counts in are unrolled.";
    Split "split" (READ_SITE, CONDITION, READ, READ) -> READ, false, "Runs the first read if the condition holds, else the second.";
    Forward "forward" (READ_SITE, READ) -> READ, false, "The read, patched by selects with each store that the site may see.";
    Unset "unset" (READ_SITE) -> READ, false, "What a stack slot holds before any store.";
    Arm "arm" (READ_SITE) -> READ_SITE, false, "The site, as one side of a split.";
    Before "before" (READ_SITE) -> READ_SITE, false, "The site, had none of the stores that it may see happened.";
    Store "store" (WRITE_SITE, GENERIC) -> WRITE, false, "A generic store or atomic, or the destination of a memcpy or memset.";
    St "st" (SPACE, WRITE_SITE, InFirst) -> WRITE, false, "A store or atomic in the space.";
    StUnrolled "st.unrolled" (WRITE_SITE, LOCAL) -> WRITE, false, "A local store that writes registers in the same way.";
    SplitStore "split.store" (WRITE_SITE, CONDITION, WRITE, WRITE) -> WRITE, false, "Runs the first write if the condition holds, else the second.";
    ArmStore "arm.store" (WRITE_SITE) -> WRITE_SITE, false, "The site, as one side of such a split.";
    Drop "drop" (WRITE_SITE) -> WRITE, false, "No write at all.";
    Compare "compare" (Is(Kind::Site(Role::Comparison)), InSame, InSame) -> Is(Kind::Effect(Role::Comparison)), false, "A comparison of two pointers.";
    Escape "escape" (Is(Kind::Site(Role::Escape)), InSame) -> Is(Kind::Effect(Role::Escape)), false, "An address that becomes data: stored, returned or made an integer.";
    Pass "pass" (OPERAND_SITE, InSame) -> OPERAND, false, "A pointer handed to a call, an intrinsic or inline asm.";
    PassBytes "pass.bytes" (OPERAND_SITE, PARAM) -> OPERAND, false, "A by-value operand that is read straight from parameter space.";
    Lent "lent" (OPERAND_SITE, PARAM) -> OPERAND, false, "A parameter's own address, handed to a lending call.";
    Lend "lend" (OPERAND) -> OPERAND, true, "The operand as a lending call takes it.";
    Call "call" (CALL_SITE; OPERAND) -> CALL, false, "A call of the function as it stands.";
    CallSpecialised "call.specialised" (CALL_SITE; OPERAND) -> CALL, false, "A call of a version that knows what this caller knows.";
    CallLending "call.lending" (CALL_SITE; OPERAND) -> CALL, false, "The same, where the version reads kernel parameters with ld.param::entry.";
}

impl Op {
    /// The operators that rules can name.
    pub fn all(instructions: &[Declared]) -> impl Iterator<Item = Self> {
        Self::BUILT_IN.iter().copied().chain(instructions.iter().copied().map(Self::Declared))
    }

    /// A space, or else a built-in operator: `param` is both.
    pub fn named(name: &str) -> Option<Self> {
        let has_name = |op: &Self| op.signature().is_some_and(|signature| signature.name == name);
        Space::named(name).map(Self::Space).or_else(|| Self::all(&[]).find(has_name))
    }

    /// Whether it is a load that is right only on memory that nothing writes.
    pub fn is_noncoherent(self) -> bool {
        self == Self::LdNc || matches!(self, Self::Declared(declared) if declared.needs.invariant)
    }

    pub fn is_split(self) -> bool {
        matches!(self, Self::Split | Self::SplitStore)
    }

    pub fn is_extractable(self) -> bool {
        !matches!(self, Self::Pending(..))
            && self.signature().is_none_or(|signature| !signature.demand)
    }
}

impl Signature {
    pub fn slot(&self, index: usize) -> Option<Slot> {
        self.operands.get(index).copied().or(self.rest)
    }

    /// The sort of the result, or the first operand that does not fit and what it should have been.
    pub fn apply(&self, operands: impl IntoIterator<Item = Sort>) -> Result<Sort, (usize, Sort)> {
        let (mut first, mut same) = (None, Sort::from(Kind::Pointer));
        let mut alike = false;
        let resolve = |slot, first, same| match slot {
            Is(kind) => kind.into(),
            Slot::In(space) => Sort { kind: Kind::Pointer, space: Some(space) },
            InFirst => Sort { kind: Kind::Pointer, space: first },
            InSame | Alike => same,
        };
        for (index, sort) in operands.into_iter().enumerate() {
            let slot = self.slot(index).ok_or((index, sort))?;
            if slot == Alike && !std::mem::replace(&mut alike, true) && sort.kind == Kind::Condition
            {
                same = sort;
            }
            let wanted = resolve(slot, first, same);
            if !wanted.admits(sort) {
                return Err((index, wanted));
            }
            first = if index == 0 { sort.space } else { first };
            same.space = same.space.or(sort.space.filter(|_| matches!(slot, InSame | Alike)));
        }
        Ok(resolve(self.result, first, same))
    }
}

impl Sort {
    /// Whether the two can be the same sort.
    pub fn admits(self, other: Self) -> bool {
        self.kind == other.kind
            && self.space.zip(other.space).is_none_or(|(mine, theirs)| mine == theirs)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Sort {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (self.kind, self.space) {
            (Kind::Pointer, Some(space)) => write!(out, "{} pointer", space.name()),
            (Kind::Site(role), _) => write!(out, "{role} site"),
            (Kind::Effect(role), _) => write!(out, "{role}"),
            (kind, _) => out.write_str(&format!("{kind:?}").to_lowercase()),
        }
    }
}

impl fmt::Display for Op {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Space(space) => out.write_str(space.name()),
            Self::Site(index) => write!(out, "site{index}"),
            Self::Name(index) => write!(out, "name{index}"),
            Self::Object(index) => write!(out, "object{index}"),
            Self::Offset(index) => write!(out, "offset{index}"),
            Self::Block(index) => write!(out, "block{index}"),
            Self::Condition(index) => write!(out, "condition{index}"),
            Self::Pending(index, _) => write!(out, "pending{index}"),
            _ => out.write_str(self.signature().map_or("", |signature| signature.name)),
        }
    }
}
