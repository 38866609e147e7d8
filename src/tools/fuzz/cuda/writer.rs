//! The state of the generator, and its smallest steps.

use super::types::Type;
use crate::compiler::target::Target;
use crate::tools::fuzz::dice::{self, Dice};
use std::{fmt::Write, rc::Rc};

/// Emits a line.
macro_rules! put {
    ($writer:expr, $($text:tt)*) => {{
        let text = format!($($text)*);
        $writer.emit(&text)
    }};
}

pub(super) use put;

/// An lvalue that is initialised, whenever it is evaluated.
#[derive(Clone)]
pub(super) struct Place {
    pub text: String,
    pub ty: Rc<Type>,
    pub writable: bool,
    /// Whether it lives as long as the kernel does, so that any pointer may be set to it.
    pub lasts: bool,
    /// Whether it is in global or shared memory, where atomics are defined.
    pub is_public: bool,
    /// Stays the same when other statements are left out.
    pub id: u64,
}

pub(super) struct Writer<'a> {
    pub dice: &'a mut Dice,
    pub target: &'a Target,
    /// All that stands before the kernel.
    pub declarations: String,
    /// The structs that parameters and variables share, so that they often fit each other.
    pub structs: Vec<Rc<Type>>,
    /// The places in scope. So are `sum`, into which all that is read is mixed, and `n`.
    pub places: Vec<Place>,
    /// The names of other `unsigned` values in scope.
    pub numbers: Vec<String>,
    /// How deeply blocks and calls nest here. It is 0 only where every thread of a block runs.
    pub depth: usize,
    /// Of the function being written.
    pub text: String,
    indent: usize,
    names: usize,
}

impl<'a> Writer<'a> {
    pub fn new(dice: &'a mut Dice, target: &'a Target) -> Self {
        Self {
            dice,
            target,
            declarations: String::new(),
            structs: Vec::new(),
            places: Vec::new(),
            numbers: Vec::new(),
            depth: 0,
            text: String::new(),
            indent: 1,
            names: 0,
        }
    }

    pub fn part<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> Option<T> {
        dice::part(self, |writer| writer.dice, write)
    }

    pub fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn emit(&mut self, text: &str) {
        let _ = writeln!(self.text, "{}{text}", "  ".repeat(self.indent));
    }

    pub fn declare(&mut self, text: &str) {
        let _ = writeln!(self.declarations, "{text}");
    }

    /// Writes `head {`, the statements of `write` in a scope of their own, and `}tail`.
    pub fn block(&mut self, head: &str, tail: &str, write: impl FnOnce(&mut Self)) {
        put!(self, "{head} {{");
        let scope = (self.places.clone(), self.numbers.clone());
        (self.depth, self.indent) = (self.depth + 1, self.indent + 1);
        write(self);
        (self.depth, self.indent) = (self.depth - 1, self.indent - 1);
        (self.places, self.numbers) = scope;
        put!(self, "}}{tail}");
    }

    /// Returns the body of a function that has only these places in scope.
    pub fn function(&mut self, places: Vec<Place>, write: impl FnOnce(&mut Self)) -> String {
        let (places, numbers) =
            (std::mem::replace(&mut self.places, places), std::mem::take(&mut self.numbers));
        let (text, indent) =
            (std::mem::take(&mut self.text), std::mem::replace(&mut self.indent, 1));
        put!(self, "Sum sum = 7;");
        write(self);
        (self.places, self.numbers, self.indent) = (places, numbers, indent);
        format!("{{\n{}}}", std::mem::replace(&mut self.text, text))
    }

    /// A variable of the running function.
    pub fn local(&mut self, text: String, ty: &Rc<Type>, writable: bool) -> Place {
        let (ty, lasts, id) = (ty.clone(), self.depth == 0, self.dice.u64(..));
        Place { text, ty, writable, lasts, is_public: false, id }
    }

    /// Some `unsigned`.
    pub fn number(&mut self) -> String {
        let (own, salt) =
            (self.dice.any(&["n", "n", "TID", "BLOCK", "(unsigned)sum"]), self.dice.u32(..));
        match self.dice.bool() && !self.numbers.is_empty() {
            true => self.numbers[salt as usize % self.numbers.len()].clone(),
            false => own.into(),
        }
    }

    pub fn condition(&mut self) -> String {
        format!("({} & {})", self.number(), self.dice.any(&[1, 1, 2, 3]))
    }

    /// An `unsigned` below `count`.
    pub fn index(&mut self, count: u64) -> String {
        let number = self.number();
        match self.dice.u8(..6) {
            0 | 1 => self.dice.u64(..count).to_string(),
            2 => format!("({number} < {count} ? {number} : {})", count - 1),
            _ => format!("{number} % {count}"),
        }
    }

    /// Makes an integer count towards the result.
    pub fn observe(&mut self, expression: &str) {
        put!(self, "sum = sum * 33 + {expression};");
    }
}
