//! The limits on analysis that a function ran into. Past one the PTX is right, but may cost more.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

macro_rules! limits {
    ($($variant:ident $consequence:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Limit { $($variant,)* }

        impl Limit {
            const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn consequence(self) -> &'static str {
                match self { $(Self::$variant => $consequence,)* }
            }
        }
    };
}

limits! {
    Stores "a load or a stack array has too many stores to follow one by one, so they are not forwarded",
    Pairs "an object has too many reads and writes to tell which sees which, so every read may see every write",
    Fillings "a stack slot is filled from arguments in too many places, so some of them are ordinary writes",
    Blocks "it has too many blocks to tell which can reach which, so every write may come before every later read",
    UnrolledCode "a loop would grow too long, so it is not unrolled to keep an array in registers",
    Registers "an array that only loop counters index is too large for the registers of a thread",
    Contexts "it is called in too many ways to tell them all apart, so less is known of its arguments",
    Versions "it has too many versions, so further calls neither lend nor pass on their lane spread",
    VersionBudget "a version of one of its callees does not fit the budget for added code",
    Cells "a private object is written in too many places to tell which pointer lies where",
    Variables "it names too many variables to tell them all apart",
}

/// Any thread may add to it, and the order makes no difference.
#[derive(Default)]
pub(crate) struct Reached(AtomicU32);

impl Reached {
    /// Returns `is_reached`.
    pub fn check(&self, limit: Limit, is_reached: bool) -> bool {
        if is_reached {
            self.0.fetch_or(1 << limit as u32, Relaxed);
        }
        is_reached
    }

    pub fn iter(&self) -> impl Iterator<Item = Limit> {
        let bits = self.0.load(Relaxed);
        Limit::ALL.iter().copied().filter(move |&limit| bits >> limit as u32 & 1 == 1)
    }
}
