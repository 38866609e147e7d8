//! The functions that a module may call without defining them.

use crate::llvm::{Layout, Place, TypeKind, Value};
use std::hash::BuildHasher;

#[derive(Clone, Copy, Debug)]
pub(super) enum External {
    Print,
    Allocate,
    Free,
    Trap,
    /// One of libdevice's, on numbers alone. Its result is small, and depends on its name and
    /// arguments.
    Numeric {
        name: u64,
        float_bits: Option<u64>,
    },
}

impl External {
    /// Between one argument and the next, in the number that stands for them all.
    pub const MIXER: u64 = 1_000_003;

    pub fn of(layout: Layout, function: Value) -> Option<Self> {
        let (name, result) = (function.name(), function.value_type().return_type());
        let mut types = function.parameters().into_iter().map(Value::ty).chain([result]);
        let is_numeric = types.all(|ty| {
            matches!(ty.kind(), TypeKind::Int(_) | TypeKind::Float)
                && matches!(layout.bits(ty), 32 | 64)
        });
        Some(match name.as_str() {
            "vprintf" => Self::Print,
            "malloc" => Self::Allocate,
            "free" => Self::Free,
            "__assertfail" => Self::Trap,
            _ if name.starts_with("llvm.") => return None,
            _ if function.has_attribute(Place::Function, "noreturn") => Self::Trap,
            _ if name.starts_with("__nv_") && is_numeric => Self::Numeric {
                name: rustc_hash::FxBuildHasher.hash_one(&name),
                float_bits: (result.kind() == TypeKind::Float).then(|| layout.bits(result)),
            },
            _ => return None,
        })
    }

    /// Why a kernel that calls any other cannot be run.
    pub fn unknown(name: &str) -> String {
        format!("it calls @{name}, which is not defined here and not modelled")
    }

    pub fn mix(arguments: impl Iterator<Item = u64>) -> u64 {
        arguments.fold(0, |mixed, argument| mixed.wrapping_mul(Self::MIXER).wrapping_add(argument))
    }
}
