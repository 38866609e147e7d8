//! The names of the costs.

macro_rules! keys {
    ($($variant:ident $name:literal $meaning:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) enum Key { $($variant,)* }

        impl Key {
            /// What a profile holds: the costs, then the [`GUESSES`].
            pub const IN_PROFILE: [Key; [$($name,)*].len()] = [$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning,)* }
            }
        }
    };
}

/// How many keys say how often code runs. They are read once, when a module is analysed, and no
/// plan's cost is linear in them.
const GUESSES: usize = 2;

impl Key {
    /// The costs.
    pub const ALL: [Key; Self::IN_PROFILE.len() - GUESSES] =
        *Self::IN_PROFILE.first_chunk().unwrap();

    pub fn from_name(name: &str) -> Option<Key> {
        Self::ALL.into_iter().find(|key| key.name() == name)
    }

    pub(super) fn in_profile(name: &str) -> Option<Key> {
        Self::IN_PROFILE.into_iter().find(|key| key.name() == name)
    }
}

keys! {
    LdParam "ld_param" "A load from parameter space.",
    LdParamIndexed "ld_param_indexed" "Added to ld_param when the address is known only at run time.",
    LdParamPerLane "ld_param_per_lane" "Added to ld_param for each distinct address in the warp after the first.",
    LdGeneric "ld_generic" "A load through a generic address, wherever it lands.",
    LdGlobal "ld_global" "A coherent load from global memory.",
    LdGlobalNc "ld_global_nc" "A non-coherent load from global memory.",
    LdShared "ld_shared" "A load from shared memory.",
    LdConst "ld_const" "A load from constant memory.",
    LdLocal "ld_local" "A load from local memory.",
    StGeneric "st_generic" "A store or atomic through a generic address.",
    StGlobal "st_global" "A store or atomic in global memory.",
    StShared "st_shared" "A store or atomic in shared memory.",
    StLocal "st_local" "A store to local memory. A copy pays it, and ld_param, for each of its accesses.",
    CvtaParam "cvta_param" "Turning a parameter's address into a generic one.",
    Select "select" "A select or phi.",
    Branch "branch" "Choosing between two loads by a condition, paid as often as the condition changes.",
    Clone "clone" "Calling a specialised version of a function, paid once for each call in the code.",
    Instruction "instruction" "Any other instruction that a plan decides on: a comparison, or adding a run-time offset.",
    CodeSize "code_size" "Each instruction that a plan adds to the code, paid once however often it runs.",
    LiveValue "live_value" "Each value that a plan keeps in a register.",
    LoopTrips "loop_trips" "Not a cost: how often a loop is taken to run where its count is not known.",
    ColdPath "cold_path" "Not a cost: how many times rarer a path is that traps or calls a cold function.",
}
