//! Variants of loads and stores that rule files declare.

use super::{Kind, Role, Slot, sort::Signature};
use crate::compiler::{
    cost::Key,
    target::{Space, Target},
};
use std::sync::{PoisonError, RwLock};

/// What an `(instruction ...)` form says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Instruction {
    /// Of its operator.
    pub name: String,
    /// The comment above it.
    pub sentence: String,
    /// Without a width or a type, such as `ld.global.cg`.
    pub opcode: String,
    /// With `space`, the plain access that it equals: a read or a write.
    pub role: Role,
    pub space: Space,
    pub least_sm: u32,
    pub least_ptx: u32,
    /// In bytes. A wider access stays the plain one.
    pub widest: u64,
    pub needs: Needs,
    pub key: Key,
}

/// What an instruction needs in order to be right. Each is the guard of the same name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Needs {
    pub invariant: bool,
    pub uniform: bool,
}

/// Stands for an instruction as a symbol does for a string, which keeps the e-graph's nodes small.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Declared(u32);

/// Each distinct declaration that the process has read.
static INTERNED: RwLock<Vec<(&Instruction, &Signature)>> = RwLock::new(Vec::new());

impl Declared {
    pub fn new(instruction: Instruction) -> Self {
        let mut all = INTERNED.write().unwrap_or_else(PoisonError::into_inner);
        let index = all.iter().position(|known| *known.0 == instruction).unwrap_or_else(|| {
            let instruction = &*Box::leak(Box::new(instruction));
            let operands = [Slot::Is(Kind::Site(instruction.role)), Slot::In(instruction.space)];
            let signature = Signature {
                name: &instruction.name,
                operands: Box::leak(Box::new(operands)),
                rest: None,
                result: Slot::Is(Kind::Effect(instruction.role)),
                demand: false,
                meaning: &instruction.sentence,
            };
            all.push((instruction, Box::leak(Box::new(signature))));
            all.len() - 1
        });
        Self(index as u32)
    }

    fn entry(self) -> (&'static Instruction, &'static Signature) {
        INTERNED.read().unwrap_or_else(PoisonError::into_inner)[self.0 as usize]
    }

    pub(super) fn signature(self) -> &'static Signature {
        self.entry().1
    }
}

impl std::ops::Deref for Declared {
    type Target = Instruction;

    fn deref(&self) -> &Instruction {
        self.entry().0
    }
}

impl Instruction {
    pub fn is_on(&self, target: &Target) -> bool {
        target.sm >= self.least_sm && target.ptx >= self.least_ptx
    }

    /// The opcode of the access that it equals.
    pub fn plain_opcode(&self) -> String {
        format!("{}.{}", if self.role == Role::Read { "ld" } else { "st" }, self.space.name())
    }
}

impl Needs {
    /// The guards that prove them.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let all = [("invariant", self.invariant), ("uniform", self.uniform)];
        all.into_iter().filter_map(|(name, is_needed)| is_needed.then_some(name))
    }
}
