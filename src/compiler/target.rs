//! The GPU and the PTX version to compile for, what they allow, and the address spaces.

use crate::base::diagnostic::suggest;
use std::fmt;

/// The most bytes of kernel parameters that every GPU takes.
pub(crate) const SMALL_PARAMETER_BYTES: u64 = 4352;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Target {
    /// As LLVM spells it: `sm_90a`.
    pub arch: String,
    /// 90 for `sm_90a`.
    pub sm: u32,
    /// 87 for PTX 8.7.
    pub ptx: u32,
    /// False under the `-nvcl` triple, where a generic argument need not be global.
    pub cuda: bool,
}

impl Target {
    /// As LLVM's `-mattr` takes them.
    pub fn features(&self) -> String {
        format!("+ptx{}", self.ptx)
    }

    pub fn has_noncoherent_loads(&self) -> bool {
        self.sm >= 32 && self.ptx >= 31
    }

    pub fn has_cvta_param(&self) -> bool {
        self.sm >= 70 && self.ptx >= 77
    }

    /// Whether a device function can read its kernel's parameters.
    pub fn has_entry_loads(&self) -> bool {
        self.sm >= 70 && self.ptx >= 83
    }

    /// Whether it can do so for a kernel with this many bytes of them. Below sm_90 large ones move to
    /// another base, and with `-c` or `-g` ptxas assembles a device function against the usual one.
    pub fn can_lend(&self, parameter_bytes: u64) -> bool {
        self.has_entry_loads() && (self.sm >= 90 || parameter_bytes <= SMALL_PARAMETER_BYTES)
    }

    /// In global memory.
    pub fn has_32_byte_accesses(&self) -> bool {
        self.sm >= 100 && self.ptx >= 88
    }

    pub fn has_grid_waits(&self) -> bool {
        self.sm >= 90
    }
}

/// An address space of PTX.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub(crate) enum Space {
    Generic,
    Param,
    Global,
    Shared,
    Const,
    Local,
}

impl Space {
    pub const ALL: [Self; 6] =
        [Self::Generic, Self::Param, Self::Global, Self::Shared, Self::Const, Self::Local];

    pub fn name(self) -> &'static str {
        ["generic", "param", "global", "shared", "const", "local"][self as usize]
    }

    /// The number in LLVM's `addrspace(N)`.
    pub fn number(self) -> u32 {
        [0, 101, 1, 3, 4, 5][self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|space| space.name() == name)
    }

    pub fn from_number(number: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|space| space.number() == number)
    }
}

impl fmt::Display for Space {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name())
    }
}

/// The GPUs that LLVM knows, under the PTX version that brought each in.
const ARCHES: &[(u32, &[&str])] = &[
    (32, &["sm_20", "sm_21", "sm_30", "sm_35"]),
    (40, &["sm_32", "sm_50"]),
    (41, &["sm_37", "sm_52"]),
    (42, &["sm_53"]),
    (50, &["sm_60", "sm_61", "sm_62"]),
    (60, &["sm_70"]),
    (61, &["sm_72"]),
    (63, &["sm_75"]),
    (70, &["sm_80"]),
    (71, &["sm_86"]),
    (74, &["sm_87"]),
    (78, &["sm_89", "sm_90"]),
    (80, &["sm_90a"]),
    (86, &["sm_100", "sm_100a", "sm_101", "sm_101a"]),
    (87, &["sm_120", "sm_120a"]),
    (88, &["sm_100f", "sm_101f", "sm_103", "sm_103a", "sm_103f"]),
    (88, &["sm_120f", "sm_121", "sm_121a", "sm_121f"]),
    (90, &["sm_88", "sm_110", "sm_110a", "sm_110f"]),
];

/// The oldest PTX version that has this GPU. The error is for a GPU that LLVM does not know.
pub(crate) fn oldest_ptx(arch: &str) -> Result<u32, String> {
    if let Some(&(ptx, _)) = ARCHES.iter().find(|(_, arches)| arches.contains(&arch)) {
        return Ok(ptx);
    }
    let mut all: Vec<_> = ARCHES.iter().flat_map(|(_, arches)| arches.iter().copied()).collect();
    all.sort_by_key(|&arch| (sm_of(arch), arch));
    // `90`, `9.0` and `compute_90` are other tools' names for `sm_90`.
    let number = arch.trim_start_matches(|c: char| !c.is_ascii_digit()).replace('.', "");
    let hint = suggest(&format!("sm_{number}"), all.iter().copied())
        .map_or(String::new(), |near| format!("; did you mean `{near}`?"));
    Err(format!("unknown architecture `{arch}`{hint}\nKnown: {}", all.join(", ")))
}

/// The PTX versions that a major version of LLVM can print, in rising order.
pub(crate) fn ptx_versions(llvm: u32) -> Vec<u32> {
    let newest = if llvm >= 23 { 93 } else { 90 };
    [32..=32, 40..=43, 50..=50, 60..=65, 70..=78, 80..=88, 90..=newest]
        .into_iter()
        .flatten()
        .collect()
}

/// 90 for `sm_90a`.
pub(crate) fn sm_of(arch: &str) -> Option<u32> {
    arch.strip_prefix("sm_")?.trim_end_matches(char::is_alphabetic).parse().ok()
}

/// Shows PTX version 87 as `8.7`.
pub(crate) struct PtxVersion(pub u32);

impl fmt::Display for PtxVersion {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}", self.0 / 10, self.0 % 10)
    }
}
