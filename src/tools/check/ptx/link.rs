//! Finds what a kernel reaches in a PTX module, and gives each variable and function its address.

use super::{
    code::{Callee, Code},
    compute,
    syntax::{Binding, Module, Operand},
};
use crate::compiler::target::Space;
use crate::tools::check::{
    address::AddressMap,
    external::External,
    symbols::{Declaration, Outline, Symbols},
};
use rustc_hash::FxHashMap;

pub(super) struct Linker<'a> {
    pub module: &'a Module<'a>,
    pub outline: &'a Outline,
    pub map: AddressMap,
    pub symbols: Symbols,
    pub code: Code,
    /// The names of the functions that were reached, which `code` has once they are decoded.
    pub reached: Vec<&'a str>,
    /// By variable of the module: its generic address.
    pub placed: FxHashMap<usize, u64>,
}

impl<'a> Linker<'a> {
    pub fn callee(&mut self, name: &'a str) -> Result<Callee, String> {
        if self.module.functions.contains_key(name) {
            let known = self.reached.iter().position(|&known| known == name);
            self.reached.extend(known.is_none().then_some(name));
            return Ok(Callee::Defined(known.unwrap_or(self.reached.len() - 1)));
        }
        let external = self.outline.get(name).and_then(|symbol| symbol.external);
        external.map(Callee::External).ok_or_else(|| External::unknown(name))
    }

    /// The generic address of a function or of a variable of the module, and its space.
    pub fn address(&mut self, binding: &Binding<'a>) -> Result<Option<(u64, Space)>, String> {
        Ok(Some(match *binding {
            Binding::Function(name) => {
                let original = self.outline.get(name).map_or(name, |symbol| &symbol.name);
                let address = self.symbols.function_address(self.map, original);
                if let Ok(Callee::Defined(index)) = self.callee(name) {
                    self.code.callable.push((address, index));
                }
                (address, Space::Generic)
            }
            Binding::Variable(index) => (self.place(index)?, self.module.variables[index].space),
            _ => return Ok(None),
        }))
    }

    fn place(&mut self, index: usize) -> Result<u64, String> {
        if let Some(&address) = self.placed.get(&index) {
            return Ok(address);
        }
        let variable = &self.module.variables[index];
        let original = self.outline.get(variable.name);
        let placed = self.symbols.place(
            self.map,
            Declaration {
                name: original.map_or(variable.name, |symbol| &symbol.name).into(),
                space: variable.space,
                size: variable.size,
                align: variable.align,
                is_extern: variable.is_extern,
                read_only: original.is_some_and(|symbol| symbol.read_only),
                set_by_host: original.is_some_and(|symbol| symbol.set_by_host),
            },
        )?;
        let address = self.symbols.variables[placed].address;
        self.placed.insert(index, address);

        let mut bytes = vec![0; self.symbols.variables[placed].bytes.len()];
        for (element, value) in
            bytes.chunks_mut(variable.ty.bytes() as usize).zip(&variable.initial)
        {
            let number = match *value {
                Operand::Float(width, bits) => Some(compute::literal(width, bits, variable.ty)),
                _ => self.constant(value)?,
            };
            let number = number.ok_or_else(|| {
                format!("the initial value of `{}` cannot be read", variable.name)
            })?;
            element.copy_from_slice(&number.to_le_bytes()[..element.len()]);
        }
        self.symbols.variables[placed].bytes = bytes;
        Ok(address)
    }

    fn constant(&mut self, operand: &Operand<'a>) -> Result<Option<u64>, String> {
        Ok(match *operand {
            Operand::Integer(number) => Some(number),
            Operand::Byte(mask, ref whole) => self
                .constant(whole)?
                .and_then(|whole| (whole & mask).checked_shr(mask.trailing_zeros())),
            Operand::Name(name, offset) | Operand::Generic(name, offset) => {
                let Some(binding) = self.module.globals.get(name) else { return Ok(None) };
                self.address(binding)?.map(|(address, space)| {
                    let to = if matches!(operand, Operand::Generic(..)) {
                        Space::Generic
                    } else {
                        space
                    };
                    self.map.cast(address, Space::Generic, to).wrapping_add(offset)
                })
            }
            _ => None,
        })
    }
}
