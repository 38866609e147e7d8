//! What the threads of a launch executed in PTX.

use crate::compiler::target::Space;
use serde::{Deserialize, Serialize};
use std::ops::AddAssign;

/// Summed over threads.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub(crate) struct Tally {
    /// Without those that cost no machine instruction.
    pub instructions: u64,
    /// The accesses that name their space.
    pub named: BySpace,
    /// The others, by where they landed.
    pub generic: BySpace,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub(crate) struct BySpace {
    pub global: u64,
    pub shared: u64,
    pub local: u64,
    #[serde(rename = "const")]
    pub constant: u64,
    pub param: u64,
}

impl BySpace {
    pub fn each(self) -> [(Space, u64); 5] {
        let Self { global, shared, local, constant, param } = self;
        [
            (Space::Global, global),
            (Space::Shared, shared),
            (Space::Local, local),
            (Space::Const, constant),
            (Space::Param, param),
        ]
    }

    pub fn total(self) -> u64 {
        self.each().into_iter().map(|(_, count)| count).sum()
    }
}

impl Tally {
    /// `claimed` is the space that the instruction names.
    pub(super) fn count_access(&mut self, claimed: Space, actual: Space) {
        let counts = if claimed == Space::Generic { &mut self.generic } else { &mut self.named };
        *match if claimed == Space::Generic { actual } else { claimed } {
            Space::Generic | Space::Global => &mut counts.global,
            Space::Shared => &mut counts.shared,
            Space::Local => &mut counts.local,
            Space::Const => &mut counts.constant,
            Space::Param => &mut counts.param,
        } += 1;
    }

    /// `ld.param` and `ld.const`, which are mostly operands in machine code.
    pub fn constant_reads(self) -> u64 {
        self.named.constant + self.named.param
    }

    /// All other accesses.
    pub fn memory_accesses(self) -> u64 {
        self.named.total() + self.generic.total() - self.constant_reads()
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, more: Self) {
        self.instructions += more.instructions;
        for (sum, more) in [(&mut self.named, more.named), (&mut self.generic, more.generic)] {
            sum.global += more.global;
            sum.shared += more.shared;
            sum.local += more.local;
            sum.constant += more.constant;
            sum.param += more.param;
        }
    }
}
