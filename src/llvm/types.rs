//! Types, and their layout in memory.

use super::{ffi, owned_text};
use llvm_sys::{core::*, prelude::*, target::*};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Type(pub(super) LLVMTypeRef);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum TypeKind {
    Void,
    Int(u32),
    Float,
    /// With its address space.
    Pointer(u32),
    Struct,
    Array,
    Vector,
    /// A vector whose length is not known.
    Scalable,
    /// Labels, metadata, tokens and whatever a later LLVM adds.
    Other,
}

unsafe extern "C" {
    // As a number: a later LLVM returns kinds that `llvm-sys`'s enum lacks.
    #[link_name = "LLVMGetTypeKind"]
    fn type_kind(ty: LLVMTypeRef) -> u32;
}

impl Type {
    pub fn kind(self) -> TypeKind {
        match ffi!(type_kind(self.0)) {
            0 => TypeKind::Void,
            1..=6 | 18 => TypeKind::Float,
            8 => TypeKind::Int(ffi!(LLVMGetIntTypeWidth(self.0))),
            10 => TypeKind::Struct,
            11 => TypeKind::Array,
            12 => TypeKind::Pointer(ffi!(LLVMGetPointerAddressSpace(self.0))),
            13 => TypeKind::Vector,
            17 => TypeKind::Scalable,
            _ => TypeKind::Other,
        }
    }

    pub fn address_space(self) -> Option<u32> {
        match self.kind() {
            TypeKind::Pointer(space) => Some(space),
            _ => None,
        }
    }

    /// The element of a vector; any other type as it is.
    pub fn scalar(self) -> Type {
        if self.kind() == TypeKind::Vector { self.member(0) } else { self }
    }

    /// Whether `test` holds for this type or for any within it.
    pub fn contains(self, test: &dyn Fn(Type) -> bool) -> bool {
        let (mut pending, mut seen) = (vec![self], rustc_hash::FxHashSet::default());
        while let Some(ty) = pending.pop() {
            if test(ty) {
                return true;
            }
            let distinct = match ty.kind() {
                TypeKind::Array | TypeKind::Vector => 1,
                _ => ty.member_count(),
            };
            pending
                .extend((0..distinct).map(|index| ty.member(index)).filter(|&ty| seen.insert(ty)));
        }
        false
    }

    pub fn holds_pointer(self) -> bool {
        self.contains(&|ty| ty.address_space().is_some())
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self.kind(), TypeKind::Struct | TypeKind::Array)
    }

    pub fn is_sized(self) -> bool {
        ffi!(LLVMTypeIsSized(self.0)) != 0
    }

    /// The number of fields or elements; 0 for a scalar.
    pub fn member_count(self) -> u64 {
        match self.kind() {
            TypeKind::Struct => ffi!(LLVMCountStructElementTypes(self.0)).into(),
            TypeKind::Array => ffi!(LLVMGetArrayLength2(self.0)),
            TypeKind::Vector => ffi!(LLVMGetVectorSize(self.0)).into(),
            _ => 0,
        }
    }

    /// A field of a struct, or the element of an array or vector.
    pub fn member(self, index: u64) -> Type {
        Type(match self.kind() {
            TypeKind::Struct => ffi!(LLVMStructGetTypeAtIndex(self.0, index as u32)),
            _ => ffi!(LLVMGetElementType(self.0)),
        })
    }

    pub fn array(self, length: u64) -> Type {
        Type(ffi!(LLVMArrayType2(self.0, length)))
    }

    pub fn vector(self, length: u32) -> Type {
        Type(ffi!(LLVMVectorType(self.0, length)))
    }

    /// The type of a function that returns this type.
    pub fn function(self, parameters: &[Type]) -> Type {
        let mut parameters: Vec<_> = parameters.iter().map(|ty| ty.0).collect();
        Type(ffi!(LLVMFunctionType(self.0, parameters.as_mut_ptr(), parameters.len() as u32, 0)))
    }

    /// Of a function type.
    pub fn return_type(self) -> Type {
        Type(ffi!(LLVMGetReturnType(self.0)))
    }

    /// Of a function type.
    pub fn is_variadic(self) -> bool {
        ffi!(LLVMIsFunctionVarArg(self.0)) != 0
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&owned_text(ffi!(LLVMPrintTypeToString(self.0))))
    }
}

/// A module's data layout. Its methods take sized types.
#[derive(Clone, Copy)]
pub(crate) struct Layout(pub(super) LLVMTargetDataRef);

impl Layout {
    /// The distance between array elements, padding included.
    pub fn size(self, ty: Type) -> u64 {
        ffi!(LLVMABISizeOfType(self.0, ty.0))
    }

    /// The bytes that a load or store touches.
    pub fn store_size(self, ty: Type) -> u64 {
        ffi!(LLVMStoreSizeOfType(self.0, ty.0))
    }

    pub fn bits(self, ty: Type) -> u64 {
        ffi!(LLVMSizeOfTypeInBits(self.0, ty.0))
    }

    pub fn align(self, ty: Type) -> u64 {
        ffi!(LLVMABIAlignmentOfType(self.0, ty.0)).into()
    }

    /// The alignment of a parameter that states none. PTX allows no more than 128.
    pub fn param_align(self, ty: Type) -> u64 {
        self.align(ty).min(128)
    }

    pub fn pointer_bytes(self, address_space: u32) -> u32 {
        ffi!(LLVMPointerSizeForAS(self.0, address_space))
    }

    /// Where the member starts that an `extractvalue` or `insertvalue` names.
    pub fn path_offset(self, ty: Type, path: &[u32]) -> u64 {
        let step = |(ty, offset): (Type, u64), &index: &u32| {
            (ty.member(index.into()), offset + self.member_offset(ty, index.into()))
        };
        path.iter().fold((ty, 0), step).1
    }

    /// Where [`Type::member`] starts.
    pub fn member_offset(self, ty: Type, index: u64) -> u64 {
        match ty.kind() {
            TypeKind::Struct => ffi!(LLVMOffsetOfElement(self.0, ty.0, index as u32)),
            _ => self.stride(ty).wrapping_mul(index),
        }
    }

    /// The distance between elements. Those of a vector have no padding.
    pub fn stride(self, ty: Type) -> u64 {
        match ty.kind() {
            TypeKind::Vector => self.store_size(ty.member(0)),
            _ => self.size(ty.member(0)),
        }
    }
}
