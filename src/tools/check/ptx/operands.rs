//! Resolves the names in one function's statements.

use super::{
    code::{self, Source},
    compute,
    link::Linker,
    syntax::{self, Binding, Operand, Register},
    types::Type,
};
use crate::compiler::target::Space;
use crate::tools::check::site;
use smallvec::SmallVec;
use std::ops::Range;

/// Where one of a function's own variables lives.
#[derive(Clone, Copy)]
enum Home {
    /// An object of the call's frame, and an offset into it.
    Frame(usize, u64),
    /// A kernel's parameter, at this generic address.
    Launched(u64),
}

/// Its methods give `None` for an operand that does not fit. `problem` then may say why.
pub(super) struct Resolver<'a, 'l> {
    pub linker: &'l mut Linker<'a>,
    pub function: &'a syntax::Function<'a>,
    pub scope: usize,
    pub problem: Option<String>,
    /// The special register that the statement reads.
    pub special: Option<site::Register>,
    homes: Vec<Home>,
}

impl<'a, 'l> Resolver<'a, 'l> {
    /// Lays out the function's frame. `launched` has the generic addresses of a kernel's parameters.
    pub fn new(
        linker: &'l mut Linker<'a>,
        function: &'a syntax::Function<'a>,
        launched: &[u64],
    ) -> (Self, code::Function) {
        let mut frame = vec![(0_u64, 1_u64)];
        let mut homes = Vec::from_iter(launched.iter().copied().map(Home::Launched));
        for variable in &function.variables[launched.len()..] {
            homes.push(if variable.space == Space::Param {
                let offset = frame[0].0.next_multiple_of(variable.align);
                frame[0] = (
                    offset.saturating_add(variable.size).min(1 << 40),
                    frame[0].1.max(variable.align),
                );
                Home::Frame(0, offset)
            } else {
                frame.push((variable.size, variable.align));
                Home::Frame(frame.len() - 1, 0)
            });
        }
        let resolver = Self { linker, function, scope: 0, problem: None, special: None, homes };
        let bytes =
            |indices: Range<usize>| indices.filter_map(|index| resolver.bytes_of(index)).collect();
        let (results, parameters) = (function.result_count, function.parameter_count);
        let decoded = code::Function {
            register_count: function.register_count,
            frame,
            results: bytes(0..results),
            parameters: bytes(results..results + parameters),
            ..<_>::default()
        };
        (resolver, decoded)
    }

    fn bytes_of(&self, variable: usize) -> Option<Range<usize>> {
        let Home::Frame(0, offset) = self.homes[variable] else { return None };
        Some(offset as usize..(offset + self.function.variables[variable].size) as usize)
    }

    pub fn binding(&self, operand: &Operand) -> Option<Binding<'a>> {
        let &(Operand::Name(name, _) | Operand::Not(name)) = operand else { return None };
        self.function
            .lookup(self.scope, name)
            .or_else(|| self.linker.module.globals.get(name).cloned())
    }

    pub fn label(&self, operand: &Operand) -> Option<usize> {
        if let Binding::Label(statement) = self.binding(operand)? { Some(statement) } else { None }
    }

    /// The bytes of the `.param`s that a call lists.
    pub fn passed(&self, list: &[Operand]) -> Option<Vec<Range<usize>>> {
        let bytes = |operand| {
            if let Binding::Own(index) = self.binding(operand)? {
                self.bytes_of(index)
            } else {
                None
            }
        };
        list.iter().map(bytes).collect()
    }

    pub fn results(&self, operand: &Operand) -> Option<SmallVec<[Option<Register>; 1]>> {
        let result = |operand| match (operand, self.binding(operand)) {
            (&Operand::Name("_", _), _) => Some(None),
            (&Operand::Name(_, 0), Some(Binding::Register(register))) => Some(Some(register)),
            _ => None,
        };
        operand.elements().iter().map(result).collect()
    }

    /// `ty` is that of a floating-point literal.
    pub fn sources(&mut self, operands: &[Operand<'a>], ty: Type) -> Option<SmallVec<[Source; 3]>> {
        operands.iter().map(|operand| self.source(operand, ty)).collect()
    }

    pub fn source(&mut self, operand: &Operand<'a>, ty: Type) -> Option<Source> {
        match (operand, self.binding(operand)) {
            (&Operand::Integer(number), _) => Some(Source::Number(number)),
            (&Operand::Float(width, bits), _) => {
                Some(Source::Number(compute::literal(width, bits, ty)))
            }
            (Operand::Not(_), Some(Binding::Register(register))) => {
                Some(Source::Not(register.index))
            }
            (&Operand::Name(name, 0), None) => {
                self.special = site::Register::named(name.strip_prefix('%').unwrap_or(name));
                self.problem = self
                    .special
                    .is_none()
                    .then(|| format!("its PTX reads `{name}`, which is not modelled"));
                self.special.map(Source::Special)
            }
            _ => Some(self.pointer(operand)?.0),
        }
    }

    /// A register, a number or a symbol's address, and the space in which a symbol has that address.
    pub fn pointer(&mut self, operand: &Operand<'a>) -> Option<(Source, Option<Space>)> {
        let offset = match *operand {
            Operand::Name(_, offset) => offset,
            Operand::Integer(number) => return Some((Source::Number(number), None)),
            _ => return None,
        };
        let (address, space) = match self.binding(operand)? {
            Binding::Register(register) => {
                return Some((Source::Register(register.index, offset), None));
            }
            Binding::Own(index) => match self.homes[index] {
                Home::Frame(object, start) => {
                    return Some((
                        Source::Frame(object, start.wrapping_add(offset)),
                        Some(Space::Local),
                    ));
                }
                Home::Launched(address) => (address, Space::Param),
            },
            binding => self
                .linker
                .address(&binding)
                .map_err(|problem| self.problem = Some(problem))
                .ok()??,
        };
        let pointer = self.linker.map.cast(address, Space::Generic, space);
        Some((Source::Number(pointer.wrapping_add(offset)), Some(space)))
    }
}
