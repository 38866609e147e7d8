//! The GPU and the PTX version that a module is compiled for, and what they allow.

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

    pub fn has_grid_waits(&self) -> bool {
        self.sm >= 90
    }
}
