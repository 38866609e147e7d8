//! Initial values, and giving a variable one of another type.

use super::{Module, Type, TypeKind, UNNAMED, Value, ffi, kind::Kind};
use llvm_sys::{comdat, core::*};

impl Value {
    /// Whether the host may give a variable another value before a launch.
    pub fn is_externally_initialised(self) -> bool {
        ffi!(LLVMIsExternallyInitialized(self.raw_as(Kind::Variable))) != 0
    }

    /// A member of a constant struct, array or vector.
    pub fn constant_member(self, index: u64) -> Option<Value> {
        Value::new(ffi!(LLVMGetAggregateElement(self.raw_as(Kind::Constant), index as u32)))
    }

    /// A constant of an aggregate or a vector type, from a constant for each member.
    pub fn constant_of(ty: Type, members: &[Value]) -> Value {
        let mut members = Vec::from_iter(members.iter().map(|it| it.raw_as(Kind::Constant)));
        let (first, count) = (members.as_mut_ptr(), members.len());
        Value::known(match ty.kind() {
            TypeKind::Struct => ffi!(LLVMConstNamedStruct(ty.0, first, count as u32)),
            TypeKind::Vector => ffi!(LLVMConstVector(first, count as u32)),
            _ => ffi!(LLVMConstArray2(ty.member(0).0, first, count as u64)),
        })
    }
}

impl Module {
    /// A struct with no padding between these constants.
    pub fn packed_constant(&self, members: &[Value]) -> Value {
        let mut members = Vec::from_iter(members.iter().map(|it| it.raw_as(Kind::Constant)));
        let count = members.len() as u32;
        Value::known(ffi!(LLVMConstStructInContext(self.context, members.as_mut_ptr(), count, 1)))
    }

    /// Adds an internal variable that nothing writes. LLVM changes the name if it is taken.
    pub fn add_constant(&self, name: &str, value: Value, address_space: u32, align: u64) -> Value {
        let raw = ffi!(LLVMAddGlobalInAddressSpace(self.raw, value.ty().0, UNNAMED, address_space));
        ffi!(LLVMSetInitializer(raw, value.raw_as(Kind::Constant)));
        ffi!(LLVMSetGlobalConstant(raw, 1));
        let variable = Value::known(raw);
        variable.set_name(name);
        variable.set_alignment(align);
        variable.make_internal();
        variable
    }

    /// Replaces a variable by one that differs only in its initial value and that value's type.
    pub fn reinitialise(&self, variable: Value, value: Value) {
        let (old, space) = (variable.raw_as(Kind::Variable), variable.ty().address_space());
        let new =
            ffi!(LLVMAddGlobalInAddressSpace(self.raw, value.ty().0, UNNAMED, space.unwrap_or(0)));
        ffi!(LLVMSetInitializer(new, value.raw_as(Kind::Constant)));
        ffi!(LLVMSetLinkage(new, LLVMGetLinkage(old)));
        ffi!(LLVMSetVisibility(new, LLVMGetVisibility(old)));
        ffi!(LLVMSetUnnamedAddress(new, LLVMGetUnnamedAddress(old)));
        ffi!(LLVMSetGlobalConstant(new, LLVMIsGlobalConstant(old)));
        ffi!(LLVMSetExternallyInitialized(new, LLVMIsExternallyInitialized(old)));
        ffi!(comdat::LLVMSetComdat(new, comdat::LLVMGetComdat(old)));
        let mut count = 0;
        let entries = ffi!(LLVMGlobalCopyAllMetadata(old, &mut count));
        for index in 0..count as u32 {
            let kind = ffi!(LLVMValueMetadataEntriesGetKind(entries, index));
            ffi!(LLVMGlobalSetMetadata(
                new,
                kind,
                LLVMValueMetadataEntriesGetMetadata(entries, index)
            ));
        }
        ffi!(LLVMDisposeValueMetadataEntries(entries));

        let (new, name) = (Value::known(new), variable.name());
        new.set_alignment(match variable.alignment() {
            0 => self.layout().align(variable.value_type()),
            stated => stated,
        });
        variable.replace_uses_with(new);
        ffi!(LLVMDeleteGlobal(old));
        new.set_name(&name);
    }
}
