//! The names of the costs.

macro_rules! keys {
    ($($variant:ident $name:literal $meaning:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) enum Key { $($variant,)* }

        impl Key {
            pub const ALL: [Key; [$($name,)*].len()] = [$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn from_name(name: &str) -> Option<Key> {
                Self::ALL.into_iter().find(|key| key.name() == name)
            }

            pub fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning,)* }
            }
        }
    };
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
    StLocal "st_local" "A store to local memory. A copy pays it, and ld_param, for each 8 bytes.",
    CvtaParam "cvta_param" "Turning a parameter's address into a generic one.",
    Select "select" "A select or phi.",
    Branch "branch" "Choosing between two loads by a condition, paid as often as the condition changes.",
    Clone "clone" "Calling a specialised version of a function, paid once for each call in the code.",
}
