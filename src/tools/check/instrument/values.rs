//! Values that mean something else on this machine: other layouts, and `undef`.

use super::{Action, Instrumenter};
use crate::llvm::{Type, TypeKind, Value};

/// An undefined aggregate with more members than this is zero, to keep the code short.
const MOST_JUNK_MEMBERS: u64 = 16;

impl Instrumenter<'_> {
    /// Whether this machine's load of the type reads the bytes that the GPU's would.
    pub(super) fn is_laid_out_alike(&self, ty: Type) -> bool {
        let (device, host) = (self.layout, self.host_layout);
        let members = if ty.kind() == TypeKind::Struct { ty.member_count() } else { 1 };
        match ty.kind() {
            TypeKind::Int(bits) => bits % 8 == 0,
            TypeKind::Struct | TypeKind::Array => {
                device.size(ty) == host.size(ty)
                    && (0..members).all(|index| {
                        device.member_offset(ty, index) == host.member_offset(ty, index)
                            && self.is_laid_out_alike(ty.member(index))
                    })
            }
            _ => device.store_size(ty) == host.store_size(ty),
        }
    }

    /// The integer type that holds a scalar in memory.
    fn stored_type(&self, ty: Type) -> Type {
        self.module.int_type(self.layout.store_size(ty) as u32 * 8)
    }

    /// Loads from a host address, by the GPU's layout.
    pub(super) fn load(&self, ty: Type, bytes: Value) -> Result<Value, String> {
        let build = &self.builder;
        if self.is_laid_out_alike(ty) {
            return Ok(build.load(ty, bytes, 1));
        }
        Ok(match ty.kind() {
            TypeKind::Int(_) => build.resize(build.load(self.stored_type(ty), bytes, 1), ty, false),
            TypeKind::Pointer(_) => {
                build.int_to_ptr(build.load(self.stored_type(ty), bytes, 1), ty)
            }
            TypeKind::Float | TypeKind::Void | TypeKind::Other => {
                return Err(format!("it loads a {ty}"));
            }
            _ => (0..ty.member_count()).try_fold(ty.zero(), |whole, index| {
                let at = build.offset(bytes, self.layout.member_offset(ty, index) as i64);
                Ok::<_, String>(build.insert(whole, self.load(ty.member(index), at)?, index as u32))
            })?,
        })
    }

    pub(super) fn store(&self, value: Value, bytes: Value) -> Result<(), String> {
        let (build, ty) = (&self.builder, value.ty());
        let stored = match ty.kind() {
            _ if self.is_laid_out_alike(ty) => value,
            TypeKind::Int(_) => build.resize(value, self.stored_type(ty), false),
            TypeKind::Pointer(_) => build.ptr_to_int(value, self.stored_type(ty)),
            TypeKind::Float | TypeKind::Void | TypeKind::Other => {
                return Err(format!("it stores a {ty}"));
            }
            _ => {
                return (0..ty.member_count()).try_for_each(|index| {
                    let at = build.offset(bytes, self.layout.member_offset(ty, index) as i64);
                    self.store(build.extract(value, index as u32), at)
                });
            }
        };
        build.store(stored, bytes, 1);
        Ok(())
    }

    /// A value for `undef` that changes from run to run, so that we see what depends on it. It is
    /// made at the function's entry. Moves the builder.
    pub(super) fn junk(&mut self, ty: Type) -> Value {
        if let Some(&made) = self.junk.get(&ty) {
            return made;
        }
        let made = if ty == self.word {
            let entry = self.reached[self.position.0].entry_block();
            self.builder.before(entry.first_after_phis());
            self.ask(Action::Junk, &[], ty)
        } else {
            let word = self.junk(self.word);
            self.builder.before(word.next().unwrap_or(word));
            self.value_from_word(word, ty)
        };
        self.junk.insert(ty, made);
        made
    }

    /// A constant as `user` sees it, with junk for each part that is undefined. Moves the builder.
    pub(super) fn with_junk(&mut self, constant: Value, user: Value) -> Value {
        if constant.is_undefined() {
            return self.junk(constant.ty());
        }
        let entry = self.reached[self.position.0].entry_block();
        let place = if user.block() == entry { user } else { entry.terminator() };
        let members = constant.operands().filter(|_| constant.ty().member_count() > 0);
        (0..).zip(members).fold(constant, |whole, (index, member)| {
            match self.with_junk(member, user) {
                varied if varied == member => whole,
                varied => self.builder.before(place).insert(whole, varied, index),
            }
        })
    }

    /// Some value of any type, from the bits of an `i64`.
    pub(super) fn value_from_word(&self, word: Value, ty: Type) -> Value {
        let build = &self.builder;
        match ty.kind() {
            TypeKind::Int(_) => build.resize(word, ty, true),
            TypeKind::Pointer(_) => build.int_to_ptr(word, ty),
            TypeKind::Float => build.bit_cast(build.resize(word, self.stored_type(ty), true), ty),
            TypeKind::Void | TypeKind::Other => ty.undef(),
            _ if ty.member_count() > MOST_JUNK_MEMBERS => ty.zero(),
            _ => (0..ty.member_count()).fold(ty.zero(), |whole, index| {
                build.insert(whole, self.value_from_word(word, ty.member(index)), index as u32)
            }),
        }
    }

    /// The bits of a number or a pointer, as an `i64`.
    pub(super) fn word_from_scalar(&self, scalar: Value) -> Value {
        if scalar.ty().address_space().is_some() {
            return self.builder.ptr_to_int(scalar, self.word);
        }
        let bits = self.module.int_type(self.layout.bits(scalar.ty()) as u32);
        self.builder.resize(self.builder.bit_cast(scalar, bits), self.word, false)
    }
}
