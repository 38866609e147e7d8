//! The language that a module was written in, and the advice that only some languages can follow.

use crate::llvm::{Module, Place, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Language {
    /// Also whatever is not recognised, since its words are the best known.
    Cuda,
    Rust,
    Zig,
}

impl Language {
    pub fn of(module: &Module) -> Self {
        // Zig does not sign a module. It marks every function `noredzone`, which clang does only
        // on request, and then beside an attribute that it gives to all its functions.
        let from_zig = |function: Value| {
            let has = |name| function.has_attribute(Place::Function, name);
            function.is_kernel() && has("noredzone") && !has("stack-protector-buffer-size")
        };
        if module.producers().iter().any(|producer| producer.starts_with("rustc version")) {
            Self::Rust
        } else if module.functions().into_iter().any(from_zig) {
            Self::Zig
        } else {
            Self::Cuda
        }
    }

    /// How to promise that nothing else reaches what a pointer argument points to.
    pub fn restrict_argument(self) -> &'static str {
        match self {
            Self::Cuda => {
                "declare the pointers `__restrict__` (noalias) if nothing else reaches their memory"
            }
            Self::Rust => {
                "take `&T` or `&[T; N]`, not a raw pointer, if nothing writes that memory during the launch"
            }
            Self::Zig => "declare the pointers `noalias` if nothing else reaches their memory",
        }
    }

    /// The same for a pointer that comes from inside an argument, or from memory.
    pub fn restrict_loaded_pointer(self) -> &'static str {
        match self {
            Self::Cuda => {
                "hand the kernel the pointer as a `__restrict__` argument; or, if the memory does not change during the launch, read it with `__ldg`"
            }
            Self::Rust => {
                "hand the kernel a `&T` or `&[T; N]` as an argument of its own, since a slice or a field arrives without `noalias`"
            }
            Self::Zig => "hand the kernel the pointer as a `noalias` argument of its own",
        }
    }

    /// How to give away the address of a by-value argument with no copy.
    pub fn share_address(self, has_cvta_param: bool) -> &'static str {
        match self {
            Self::Cuda if has_cvta_param => {
                "if nothing writes through the address, declare the argument `const __grid_constant__`"
            }
            Self::Cuda => {
                "target sm_70 and PTX 7.7 or later, and declare the argument `const __grid_constant__`"
            }
            Self::Rust => {
                "if nothing writes to it, keep it in device memory and hand the kernel a `&T`"
            }
            Self::Zig => {
                "if nothing writes to it, keep it in device memory and hand the kernel a `*const T`"
            }
        }
    }

    /// The same where the address is only compared.
    pub fn compare_address(self, has_cvta_param: bool) -> &'static str {
        match self {
            Self::Rust => "if this is a slice's iterator, loop over indices instead",
            _ => self.share_address(has_cvta_param),
        }
    }

    pub fn pass_by_reference(self) -> &'static str {
        match self {
            Self::Cuda => "pass it by const reference, or inline the callee",
            Self::Rust => "pass it as `&T`, or mark the callee `#[inline(always)]`",
            Self::Zig => "pass it as `*const T`, or make the callee an `inline fn`",
        }
    }

    pub fn inline(self) -> &'static str {
        match self {
            Self::Cuda => "inline the function, or see the caller's findings",
            Self::Rust => "mark the function `#[inline(always)]`, or see the caller's findings",
            Self::Zig => "make the function an `inline fn`, or see the caller's findings",
        }
    }

    pub fn offset_pointer(self) -> &'static str {
        match self {
            Self::Cuda => "add offsets to the pointer itself, not to its value as an integer",
            Self::Rust => "derive it from a pointer with `add` or `map_addr`, not with `as`",
            Self::Zig => "add offsets to a `[*]T`, in place of `@ptrFromInt`",
        }
    }

    pub fn global_pointer(self) -> &'static str {
        match self {
            Self::Zig => "declare the pointer `addrspace(.global)`",
            Self::Rust => "compile for the triple nvptx64-nvidia-cuda",
            Self::Cuda => "declare the pointer in the global address space",
        }
    }

    pub fn optimise(self) -> &'static str {
        match self {
            Self::Cuda => "compile with optimisation",
            Self::Rust => "build with `--release`, and give ptxsat no -O0",
            Self::Zig => "build with `-OReleaseFast`, and give ptxsat no -O0",
        }
    }
}
