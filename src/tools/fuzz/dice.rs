//! The random choices of a generator, in parts that the shrinker can leave out.
//!
//! Each part has an id, which seeds its choices. Operands are picked by their ids too, so leaving
//! one part out disturbs few of the others.

use fastrand::Rng;
use std::{
    collections::BTreeSet,
    ops::{Deref, DerefMut},
};

pub(super) struct Dice {
    rng: Rng,
    left_out: BTreeSet<u64>,
    /// The ids of all that could be left out, in order.
    pub parts: Vec<u64>,
}

impl Dice {
    pub fn new(seed: u64, left_out: BTreeSet<u64>) -> Self {
        Self { rng: Rng::with_seed(Rng::with_seed(seed).u64(..)), left_out, parts: Vec::new() }
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.u32(..count) == 0
    }

    pub fn any<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.usize(..choices.len())]
    }
}

/// Runs `write` with choices of its own, unless the shrinker has left it out.
pub(super) fn part<W, T>(
    writer: &mut W,
    dice: fn(&mut W) -> &mut Dice,
    write: impl FnOnce(&mut W) -> T,
) -> Option<T> {
    let own = dice(writer);
    let id = own.u64(..);
    if own.left_out.contains(&id) {
        return None;
    }
    own.parts.push(id);
    let outer = std::mem::replace(&mut own.rng, Rng::with_seed(id));
    let result = write(writer);
    dice(writer).rng = outer;
    Some(result)
}

impl Deref for Dice {
    type Target = Rng;

    fn deref(&self) -> &Rng {
        &self.rng
    }
}

impl DerefMut for Dice {
    fn deref_mut(&mut self) -> &mut Rng {
        &mut self.rng
    }
}
