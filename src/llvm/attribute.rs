//! Attributes of functions and calls.

use super::{Type, Value, borrowed_text, ffi, kind::Kind};
use llvm_sys::{core::*, prelude::*};
use std::ptr::null_mut;

/// What an attribute is attached to.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Place {
    Function,
    Return,
    Parameter(u32),
}

impl Place {
    pub(super) fn index(self) -> u32 {
        match self {
            Self::Function => u32::MAX,
            Self::Return => 0,
            Self::Parameter(index) => index + 1,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Attribute(pub(super) LLVMAttributeRef);

impl Attribute {
    /// The number in `align 8`, or the bits of `memory(...)` and `captures(...)`.
    pub fn number(self) -> u64 {
        ffi!(LLVMGetEnumAttributeValue(self.0))
    }

    /// The type in `byval(...)`.
    pub fn ty(self) -> Type {
        Type(ffi!(LLVMGetTypeAttributeValue(self.0)))
    }

    /// The value in `"key"="value"`.
    pub fn text(self) -> String {
        let mut length = 0;
        borrowed_text(ffi!(LLVMGetStringAttributeValue(self.0, &mut length)), length as usize)
    }
}

/// LLVM's number for a built-in attribute; 0 for a name that is a string attribute.
fn kind(name: &str) -> u32 {
    ffi!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

/// These need a function or a call. A call's attributes do not include its callee's.
impl Value {
    pub fn attribute(self, place: Place, name: &str) -> Option<Attribute> {
        let (at, text, length) = (place.index(), name.as_ptr().cast(), name.len() as u32);
        let found = match (self.is_function(), kind(name)) {
            (true, 0) => ffi!(LLVMGetStringAttributeAtIndex(self.raw(), at, text, length)),
            (true, kind) => ffi!(LLVMGetEnumAttributeAtIndex(self.raw(), at, kind)),
            (false, 0) => {
                ffi!(LLVMGetCallSiteStringAttribute(self.raw_as(Kind::Call), at, text, length))
            }
            (false, kind) => ffi!(LLVMGetCallSiteEnumAttribute(self.raw_as(Kind::Call), at, kind)),
        };
        (!found.is_null()).then_some(Attribute(found))
    }

    pub fn has_attribute(self, place: Place, name: &str) -> bool {
        self.attribute(place, name).is_some()
    }

    pub fn remove_attribute(self, place: Place, name: &str) {
        let (at, text, length) = (place.index(), name.as_ptr().cast(), name.len() as u32);
        match (self.is_function(), kind(name)) {
            (true, 0) => ffi!(LLVMRemoveStringAttributeAtIndex(self.raw(), at, text, length)),
            (true, kind) => ffi!(LLVMRemoveEnumAttributeAtIndex(self.raw(), at, kind)),
            (false, 0) => {
                ffi!(LLVMRemoveCallSiteStringAttribute(self.raw_as(Kind::Call), at, text, length))
            }
            (false, kind) => {
                ffi!(LLVMRemoveCallSiteEnumAttribute(self.raw_as(Kind::Call), at, kind))
            }
        }
    }

    /// The alignment that a pointer argument is said to have, or 1.
    pub fn stated_alignment(self, argument: u32) -> u64 {
        self.attribute(Place::Parameter(argument), "align").map_or(1, |align| align.number())
    }

    pub fn attributes(self, place: Place) -> Vec<Attribute> {
        let at = place.index();
        let mut all;
        if self.is_function() {
            all = vec![null_mut(); ffi!(LLVMGetAttributeCountAtIndex(self.raw(), at)) as usize];
            ffi!(LLVMGetAttributesAtIndex(self.raw(), at, all.as_mut_ptr()));
        } else {
            all = vec![
                null_mut();
                ffi!(LLVMGetCallSiteAttributeCount(self.raw_as(Kind::Call), at)) as usize
            ];
            ffi!(LLVMGetCallSiteAttributes(self.raw(), at, all.as_mut_ptr()));
        }
        all.into_iter().map(Attribute).collect()
    }

    pub fn add_attribute(self, place: Place, attribute: Attribute) {
        if self.is_function() {
            ffi!(LLVMAddAttributeAtIndex(self.raw(), place.index(), attribute.0));
        } else {
            ffi!(LLVMAddCallSiteAttribute(self.raw_as(Kind::Call), place.index(), attribute.0));
        }
    }

    /// Adds a built-in attribute. One that takes no number takes 0.
    pub fn add_number_attribute(self, place: Place, name: &str, number: u64) {
        self.add_attribute(
            place,
            Attribute(ffi!(LLVMCreateEnumAttribute(self.context(), kind(name), number))),
        );
    }

    pub fn add_type_attribute(self, place: Place, name: &str, ty: Type) {
        self.add_attribute(
            place,
            Attribute(ffi!(LLVMCreateTypeAttribute(self.context(), kind(name), ty.0))),
        );
    }

    pub fn add_text_attribute(self, place: Place, key: &str, text: &str) {
        let attribute = ffi!(LLVMCreateStringAttribute(
            self.context(),
            key.as_ptr().cast(),
            key.len() as u32,
            text.as_ptr().cast(),
            text.len() as u32
        ));
        self.add_attribute(place, Attribute(attribute));
    }
}
