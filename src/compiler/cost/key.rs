//! The names of the costs.

use super::Basis;
use internment::Intern;

macro_rules! keys {
    ($($variant:ident $name:literal $meaning:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) enum Key {
            $($variant,)*
            Declared(&'static Declaration),
        }

        impl Key {
            /// What every profile holds: the costs, then the [`GUESSES`].
            pub const IN_PROFILE: [Key; [$($name,)*].len()] = [$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* Self::Declared(it) => &it.name }
            }

            pub fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning,)* Self::Declared(it) => &it.meaning }
            }

            /// Its place in [`Self::IN_PROFILE`], or else its declaration.
            pub(super) fn place(self) -> Result<usize, &'static Declaration> {
                enum Place { $($variant,)* }
                match self {
                    $(Self::$variant => Ok(Place::$variant as usize),)*
                    Self::Declared(it) => Err(it),
                }
            }
        }
    };
}

/// A cost that a rule file declares.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Declaration {
    name: String,
    meaning: String,
    pub default: u32,
}

/// How many keys are no costs, but say how often code runs or turn a rewrite off. No plan's cost is
/// linear in them.
const GUESSES: usize = 4;

/// The names in a cost file that are neither keys nor sources.
pub(super) const FILE_WORDS: [&str; 4] = ["version", "extends", "declared", "kernel"];

impl Key {
    /// The built-in costs. The rules in force may declare more.
    pub const ALL: [Key; Self::IN_PROFILE.len() - GUESSES] =
        *Self::IN_PROFILE.first_chunk().unwrap();

    pub fn declared(name: &str, meaning: &str, default: u32) -> Key {
        let declaration = Declaration { name: name.into(), meaning: meaning.into(), default };
        Self::Declared(Intern::new(declaration).as_ref())
    }

    /// Stands for a cost that a profile sets for rules that are not loaded. No plan pays it.
    pub(super) fn not_loaded(name: &str) -> Key {
        Self::declared(name, "Declared by a rule file that is not loaded.", 0)
    }

    /// All that a profile holds, where the rules' costs are `keys`.
    pub fn in_profile_with(keys: &[Key]) -> Vec<Key> {
        let declared = keys.iter().copied().filter(|key| key.place().is_err());
        Self::IN_PROFILE.into_iter().chain(declared).collect()
    }

    pub fn among(keys: &[Key], name: &str) -> Option<Key> {
        keys.iter().copied().find(|key| key.name() == name)
    }

    /// Whether no declared key may have this name.
    pub fn is_reserved(name: &str) -> bool {
        FILE_WORDS.contains(&name)
            || Basis::from_name(name).is_some()
            || Self::among(&Self::IN_PROFILE, name).is_some()
    }

    pub(super) fn is_guess(self) -> bool {
        Self::IN_PROFILE[Self::ALL.len()..].contains(&self)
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
    RewriteSlots "rewrite_slots" "Not a cost: 0 leaves stack slots as they are written until they are planned.",
    WidenCopies "widen_copies" "Not a cost: 0 leaves to LLVM each copy and fill that it can make.",
}
