//! Works out the constants that use the addresses of variables and functions.

use crate::compiler::target::Space;
use crate::llvm::{Builder, Layout, Module, Opcode, Type, TypeKind, Value};
use crate::tools::check::{
    address::{AddressMap, space_numbered},
    symbols::{Declaration, Symbols},
};
use rustc_hash::FxHashMap;

pub(super) struct Constants<'a> {
    module: &'a Module,
    layout: Layout,
    map: AddressMap,
    builder: Builder,
    pub symbols: Symbols,
    addresses: FxHashMap<Value, u64>,
    /// Functions whose address is taken, with that address.
    pub functions: Vec<(Value, u64)>,
}

impl<'a> Constants<'a> {
    pub fn new(module: &'a Module, map: AddressMap) -> Self {
        let (layout, builder, symbols) = (module.layout(), module.builder(), Symbols::default());
        Self { module, layout, map, builder, symbols, addresses: <_>::default(), functions: vec![] }
    }

    /// The same constant with no symbol and no expression in it.
    pub fn fold(&mut self, constant: Value) -> Result<Value, String> {
        let ty = constant.ty();
        if constant.opcode() == Some(Opcode::Gep) && ty.kind() == TypeKind::Vector {
            return (0..ty.member_count() as u32).try_fold(ty.poison(), |whole, index| {
                let lane = self.fold(self.builder.extract(constant, index))?;
                Ok(self.builder.insert(whole, lane, index))
            });
        } else if constant.is_global() || constant.opcode().is_some() {
            let number = self.number(constant)? as i64;
            return Ok(match ty.kind() {
                TypeKind::Int(_) => ty.constant(number),
                _ => self.builder.int_to_ptr(self.module.int_type(64).constant(number), ty),
            });
        }
        let mut folded = constant;
        if ty.member_count() > 0 {
            for (index, member) in constant.operands().enumerate() {
                let new = self.fold(member)?;
                if new != member {
                    folded = self.builder.insert(folded, new, index as u32);
                }
            }
        }
        Ok(folded)
    }

    /// The value of a constant pointer or integer.
    fn number(&mut self, constant: Value) -> Result<u64, String> {
        let unknown = || format!("it uses the constant `{constant}`");
        if let Some(number) = constant.as_int() {
            return Ok(number as u64);
        } else if constant.is_zero() || constant.is_undefined() {
            return Ok(0);
        } else if constant.is_global() {
            return self.address(constant);
        } else if !matches!(constant.ty().kind(), TypeKind::Pointer(_) | TypeKind::Int(..=64)) {
            return Err(unknown());
        }
        let opcode = constant.opcode().ok_or_else(unknown)?;
        let wide = if opcode == Opcode::Trunc { constant.operand(0) } else { constant };
        if wide.opcode() == Some(Opcode::BitCast) && wide.operand(0).ty().kind() == TypeKind::Vector
        {
            return self.low_lanes(wide.operand(0));
        }
        let first = self.number(constant.operand(0))?;
        Ok(match opcode {
            Opcode::PtrToInt | Opcode::IntToPtr | Opcode::BitCast | Opcode::Trunc => first,
            Opcode::Add => first.wrapping_add(self.number(constant.operand(1))?),
            Opcode::Sub => first.wrapping_sub(self.number(constant.operand(1))?),
            Opcode::Xor => first ^ self.number(constant.operand(1))?,
            Opcode::AddrSpaceCast => {
                self.map.cast(first, space_of(constant.operand(0))?, space_of(constant)?)
            }
            Opcode::Gep => {
                let (fixed, scaled) = gep_terms(
                    self.layout,
                    constant.gep_source_type(),
                    &Vec::from_iter(constant.operands().skip(1)),
                );
                scaled.into_iter().try_fold(first.wrapping_add(fixed), |sum, (index, scale)| {
                    Ok::<_, String>(sum.wrapping_add(self.number(index)?.wrapping_mul(scale)))
                })?
            }
            _ => return Err(unknown()),
        })
    }

    /// The first 64 bits of a vector of integers.
    fn low_lanes(&mut self, vector: Value) -> Result<u64, String> {
        let bits = self.layout.bits(vector.ty().scalar()).min(64);
        (0..vector.ty().member_count().min(64u64.div_ceil(bits))).try_fold(0, |low, index| {
            let lane = self.number(self.builder.extract(vector, index as u32))?;
            Ok(low | (lane & u64::MAX >> (64 - bits)) << (index * bits))
        })
    }

    fn address(&mut self, global: Value) -> Result<u64, String> {
        if let Some(&address) = self.addresses.get(&global) {
            return Ok(address);
        }
        let name = global.name();
        // LLVM numbers these in an order of its own, so the PTX could not be matched with them.
        if name.is_empty() {
            return Err("it uses a symbol with no name".into());
        }
        if global.is_function() {
            let address = self.symbols.function_address(self.map, &name);
            self.addresses.insert(global, address);
            self.functions.push((global, address));
            return Ok(address);
        }
        let declared = space_of(global)?;
        let index = self.place(global, name, declared)?;
        let pointer =
            self.map.cast(self.symbols.variables[index].address, Space::Generic, declared);
        self.addresses.insert(global, pointer);
        if let Some(initializer) = global.initializer() {
            let mut bytes = vec![0; self.symbols.variables[index].bytes.len()];
            self.write(initializer, &mut bytes)?;
            self.symbols.variables[index].bytes = bytes;
        }
        Ok(pointer)
    }

    /// Finds or adds a variable.
    fn place(&mut self, global: Value, name: String, declared: Space) -> Result<usize, String> {
        let space = if declared == Space::Generic { Space::Global } else { declared };
        if !global.is_variable() || matches!(space, Space::Local | Space::Param) {
            return Err(format!("it uses @{name}, which is no global, shared or const variable"));
        }
        let ty = global.value_type();
        let size = if ty.is_sized() { self.layout.size(ty) } else { 0 };
        let mut align = if size == 0 { 1 } else { self.layout.align(ty) };
        if global.alignment() != 0 {
            align = global.alignment();
        }
        let (is_extern, read_only, set_by_host) =
            (global.is_declaration(), global.is_constant_variable(), global.is_set_by_host());
        self.symbols.place(
            self.map,
            Declaration { name, space, size, align, is_extern, read_only, set_by_host },
        )
    }

    fn write(&mut self, constant: Value, bytes: &mut [u8]) -> Result<(), String> {
        let ty = constant.ty();
        if constant.is_zero() || constant.is_undefined() {
            return Ok(());
        }
        let size = self.layout.store_size(ty) as usize;
        let number = match ty.kind() {
            TypeKind::Float if size <= 8 => {
                self.number(self.builder.bit_cast(constant, self.module.int_type(size as u32 * 8)))?
            }
            TypeKind::Int(bits @ ..64) => self.number(constant)? & ((1 << bits) - 1),
            TypeKind::Int(128) => {
                let halves = self.module.int_type(64);
                let low = self.builder.resize(constant, halves, false);
                let high = self.builder.shift_right(constant, ty.constant(64), false);
                self.write(low, bytes)?;
                return self.write(self.builder.resize(high, halves, false), &mut bytes[8..]);
            }
            TypeKind::Struct | TypeKind::Array | TypeKind::Vector => {
                for index in 0..ty.member_count() {
                    let offset = self.layout.member_offset(ty, index) as usize;
                    let member = constant.constant_member(index).zip(bytes.get_mut(offset..));
                    let (member, bytes) = member.ok_or(format!("it has a constant {ty}"))?;
                    self.write(member, bytes)?;
                }
                return Ok(());
            }
            _ => self.number(constant)?,
        };
        bytes.iter_mut().take(size).zip(number.to_le_bytes()).for_each(|(to, byte)| *to = byte);
        Ok(())
    }
}

pub(super) fn space_of(pointer: Value) -> Result<Space, String> {
    let number = pointer.ty().address_space();
    space_numbered(number.ok_or("it uses a vector of pointers")?)
}

/// A GEP's offset in bytes: a fixed part, and each other index with its scale.
pub(super) fn gep_terms(
    layout: Layout,
    source: Type,
    indices: &[Value],
) -> (u64, Vec<(Value, u64)>) {
    let (mut fixed, mut scaled) = (0u64, Vec::new());
    let mut ty = source.array(0);
    for &index in indices {
        let known = index.as_int().map(|number| number as u64);
        match known {
            Some(number) => fixed = fixed.wrapping_add(layout.member_offset(ty, number)),
            None => scaled.push((index, layout.stride(ty))),
        }
        ty = ty.member(known.unwrap_or(0));
    }
    (fixed, scaled)
}
