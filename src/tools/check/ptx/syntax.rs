//! A PTX module as it is written, with each name in its scope.

use super::types::Type;
use crate::compiler::target::Space;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Module<'a> {
    /// Those with a body.
    pub functions: FxHashMap<&'a str, Function<'a>>,
    /// Global, shared and constant ones, also where a function declares them.
    pub variables: Vec<Variable<'a>>,
    pub globals: FxHashMap<&'a str, Binding<'a>>,
}

#[derive(Default)]
pub(super) struct Function<'a> {
    pub is_kernel: bool,
    /// Its local and parameter variables: results, then parameters, then the rest.
    pub variables: Vec<Variable<'a>>,
    pub result_count: usize,
    pub parameter_count: usize,
    pub register_count: usize,
    pub statements: Vec<Statement<'a>>,
    /// The first is the body.
    pub scopes: Vec<Scope<'a>>,
}

#[derive(Default)]
pub(super) struct Scope<'a> {
    pub parent: Option<usize>,
    pub names: FxHashMap<&'a str, Binding<'a>>,
    /// By prefix, as `%r<5>` declares them: the first, and how many there are.
    pub numbered: FxHashMap<&'a str, (Register, usize)>,
}

#[derive(Clone, Copy)]
pub(super) struct Register {
    pub index: usize,
    pub bits: u32,
}

#[derive(Clone)]
pub(super) enum Binding<'a> {
    Register(Register),
    /// The statement that follows it.
    Label(usize),
    BranchTargets(Vec<&'a str>),
    /// One of the function's variables.
    Own(usize),
    /// One of the module's variables.
    Variable(usize),
    /// A function, by the name of its body.
    Function(&'a str),
}

#[derive(Clone)]
pub(super) struct Variable<'a> {
    pub name: &'a str,
    pub space: Space,
    pub ty: Type,
    pub size: u64,
    pub align: u64,
    pub is_extern: bool,
    /// One for each element, up to the last that is given.
    pub initial: Vec<Operand<'a>>,
}

pub(super) struct Statement<'a> {
    pub text: &'a str,
    pub scope: usize,
    pub guard: Option<Operand<'a>>,
    /// With its modifiers: `ld.global.nc.b32`.
    pub mnemonic: String,
    /// `None` if they cannot be read.
    pub operands: Option<Vec<Operand<'a>>>,
}

#[derive(Clone)]
pub(super) enum Operand<'a> {
    Integer(u64),
    /// With the width that it is written in, and its bits.
    Float(u32, u64),
    /// A register, a label or a symbol, plus an offset.
    Name(&'a str, u64),
    Not(&'a str),
    /// `{a, b}`, `(a, b)` or `a|b`.
    List(Vec<Operand<'a>>),
    /// `[a]`
    Address(Box<Operand<'a>>),
    /// `generic(a)`, plus an offset.
    Generic(&'a str, u64),
    /// `0xFF00(a)`: one byte of an address.
    Byte(u64, Box<Operand<'a>>),
}

impl<'a> Function<'a> {
    pub fn lookup(&self, scope: usize, name: &str) -> Option<Binding<'a>> {
        let digits = name.len() - name.trim_end_matches(|c: char| c.is_ascii_digit()).len();
        let (prefix, number) = name.split_at(name.len() - digits);
        let mut scopes = std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent);
        scopes.find_map(|scope| {
            let Scope { names, numbered, .. } = &self.scopes[scope];
            names.get(name).cloned().or_else(|| {
                let (&(first, count), number) =
                    (numbered.get(prefix)?, number.parse::<usize>().ok()?);
                (number < count)
                    .then_some(Binding::Register(Register { index: first.index + number, ..first }))
            })
        })
    }
}

impl Operand<'_> {
    /// The members of a list, or else the operand itself.
    pub fn elements(&self) -> &[Self] {
        if let Self::List(elements) = self { elements } else { std::slice::from_ref(self) }
    }
}
