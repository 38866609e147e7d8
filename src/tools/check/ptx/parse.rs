//! Reads PTX. A statement that it cannot read matters only to a kernel that reaches it.

use super::{
    syntax::{Binding, Function, Module, Operand, Register, Scope, Statement, Variable},
    tokens::Tokens,
    types::Type,
};
use crate::compiler::target::Space;

const MOST_REGISTERS: usize = 1 << 22;
const DEEPEST_OPERAND: usize = 16;

struct Parser<'a> {
    tokens: Tokens<'a>,
    module: Module<'a>,
    function: Function<'a>,
    scope: usize,
}

/// The directives in front of a declared name.
#[derive(Default)]
struct Qualifiers {
    /// `None` for a register.
    space: Option<Space>,
    ty: Option<Type>,
    align: Option<u64>,
    lanes: Option<u64>,
    is_extern: bool,
}

pub(super) fn parse(text: &str) -> Module<'_> {
    let mut parser = Parser {
        tokens: Tokens::new(text),
        module: Module::default(),
        function: Function::default(),
        scope: 0,
    };
    while !parser.tokens.peek().is_empty() {
        if parser.item().is_none() {
            parser.tokens.skip_past(";");
        }
    }
    parser.module
}

impl<'a> Parser<'a> {
    fn item(&mut self) -> Option<()> {
        match self.tokens.peek() {
            ".version" | ".target" | ".address_size" | ".file" => self.tokens.skip_line(),
            ".section" => self.tokens.skip_past("}"),
            ".visible" | ".weak" | ".common" => _ = self.tokens.next(),
            ".extern" if matches!(self.tokens.ahead(1), ".func" | ".entry") => {
                _ = self.tokens.next()
            }
            ".func" | ".entry" => self.function()?,
            ".alias" => {
                let [_, alias, _, target, _] = [(); 5].map(|()| self.tokens.next());
                self.module.globals.insert(alias, Binding::Function(target));
            }
            _ => {
                self.function = Function::default();
                self.declarations()?;
            }
        }
        Some(())
    }

    fn function(&mut self) -> Option<()> {
        let is_kernel = self.tokens.next() == ".entry";
        self.function = Function { is_kernel, scopes: vec![Scope::default()], ..<_>::default() };
        self.scope = 0;
        self.function.result_count = self.parameters()?;
        let name = self.tokens.next();
        self.function.parameter_count = self.parameters()?;
        self.module.globals.entry(name).or_insert(Binding::Function(name));
        // Launch bounds are read from the IR.
        loop {
            match self.tokens.next() {
                "{" => break,
                ".pragma" => self.tokens.skip_past(";"),
                ";" | "" => return Some(()),
                _ => {}
            }
        }
        self.body();
        self.module.functions.insert(name, std::mem::take(&mut self.function));
        Some(())
    }

    fn parameters(&mut self) -> Option<usize> {
        let mut count = 0;
        if self.tokens.eat("(") {
            while !self.tokens.eat(")") {
                let qualifiers = self.qualifiers().filter(|it| it.space == Some(Space::Param))?;
                self.declare(&qualifiers)?;
                self.tokens.eat(",");
                count += 1;
            }
        }
        Some(count)
    }

    fn body(&mut self) {
        loop {
            match (self.tokens.peek(), self.tokens.ahead(1)) {
                ("{", _) => {
                    self.tokens.next();
                    self.function.scopes.push(Scope { parent: Some(self.scope), ..<_>::default() });
                    self.scope = self.function.scopes.len() - 1;
                }
                ("}" | "", _) => {
                    self.tokens.next();
                    let Some(parent) = self.function.scopes[self.scope].parent else { return };
                    self.scope = parent;
                }
                (".loc" | ".file", _) => self.tokens.skip_line(),
                (".pragma" | ";", _) => self.tokens.skip_past(";"),
                (_, ":") => self.label(),
                _ => self.statement(),
            }
        }
    }

    fn label(&mut self) {
        let [name, _] = [(); 2].map(|()| self.tokens.next());
        let binding = match self.tokens.peek() {
            ".callprototype" => return self.tokens.skip_past(";"),
            ".branchtargets" => {
                let mut targets = Vec::new();
                while ![";", ""].contains(&self.tokens.next()) {
                    targets.push(self.tokens.next());
                }
                Binding::BranchTargets(targets)
            }
            _ => Binding::Label(self.function.statements.len()),
        };
        self.bind(name, binding);
    }

    fn statement(&mut self) {
        let first = self.tokens.position;
        if self.tokens.peek().starts_with('.') && self.declarations().is_some() {
            return;
        }
        self.tokens.position = first;
        let guard = self.tokens.eat("@").then(|| self.term(0)).flatten();
        let mut mnemonic = self.tokens.next().to_owned();
        while self.tokens.peek().starts_with('.') {
            mnemonic += self.tokens.next();
        }
        let start = self.tokens.position;
        let operands = self.list(";", 0);
        if operands.is_none() {
            self.tokens.position = start;
            self.tokens.skip_past(";");
        }
        let (text, scope) = (self.tokens.since(first), self.scope);
        self.function.statements.push(Statement { text, scope, guard, mnemonic, operands });
    }

    fn qualifiers(&mut self) -> Option<Qualifiers> {
        let (mut found, mut of_pointee) = (Qualifiers::default(), false);
        while let Some(word) = self.tokens.peek().strip_prefix('.') {
            self.tokens.next();
            match word {
                "align" if of_pointee => _ = self.count()?,
                "align" => {
                    found.align = Some(self.count().filter(|align| align.is_power_of_two())?)
                }
                "ptr" => of_pointee = true,
                "extern" => found.is_extern = true,
                "attribute" => self.tokens.skip_past(")"),
                "v2" | "v4" => found.lanes = word[1..].parse().ok(),
                _ if of_pointee || word == "reg" => {}
                _ => match Space::named(word) {
                    Some(space) => found.space = Some(space),
                    None => found.ty = Some(Type::named(word)?),
                },
            }
        }
        Some(found)
    }

    fn declarations(&mut self) -> Option<()> {
        let qualifiers = self.qualifiers()?;
        loop {
            self.declare(&qualifiers)?;
            if !self.tokens.eat(",") {
                return self.tokens.expect(";");
            }
        }
    }

    fn declare(&mut self, qualifiers: &Qualifiers) -> Option<()> {
        let (ty, name) = (qualifiers.ty?, self.tokens.next());
        let Some(space) = qualifiers.space else { return self.declare_registers(name, ty) };
        let element = ty.bytes() * qualifiers.lanes.unwrap_or(1);
        let mut size = element;
        while self.tokens.eat("[") {
            size = size.checked_mul(if self.tokens.peek() == "]" { 0 } else { self.count()? })?;
            self.tokens.expect("]")?;
        }
        let initial = match self.tokens.eat("=").then(|| self.operand(0)) {
            Some(Some(Operand::List(elements))) => elements,
            Some(single) => vec![single?],
            None => Vec::new(),
        };
        let (align, is_extern) = (qualifiers.align.unwrap_or(element), qualifiers.is_extern);
        let variable = Variable { name, space, ty, size, align, is_extern, initial };
        let binding = if matches!(space, Space::Local | Space::Param) {
            self.function.variables.push(variable);
            Binding::Own(self.function.variables.len() - 1)
        } else {
            self.module.variables.push(variable);
            Binding::Variable(self.module.variables.len() - 1)
        };
        self.bind(name, binding);
        Some(())
    }

    fn declare_registers(&mut self, name: &'a str, ty: Type) -> Option<()> {
        let first = Register { index: self.function.register_count, bits: ty.width() };
        let mut count = 1;
        if self.tokens.eat("<") {
            count =
                self.count().filter(|&count| first.index as u64 + count <= MOST_REGISTERS as u64)?
                    as usize;
            self.tokens.expect(">")?;
            self.function.scopes.get_mut(self.scope)?.numbered.insert(name, (first, count));
        } else {
            self.bind(name, Binding::Register(first));
        }
        self.function.register_count += count;
        Some(())
    }

    fn bind(&mut self, name: &'a str, binding: Binding<'a>) {
        let scope = self.function.scopes.get_mut(self.scope);
        scope.map_or(&mut self.module.globals, |scope| &mut scope.names).insert(name, binding);
    }

    fn count(&mut self) -> Option<u64> {
        self.tokens.next().parse().ok().filter(|&count| count < 1 << 40)
    }

    fn list(&mut self, end: &str, depth: usize) -> Option<Vec<Operand<'a>>> {
        let mut operands = Vec::new();
        while !self.tokens.eat(end) {
            if !operands.is_empty() {
                self.tokens.expect(",")?;
            }
            operands.push(self.operand(depth + 1)?);
        }
        Some(operands)
    }

    fn operand(&mut self, depth: usize) -> Option<Operand<'a>> {
        let mut sum = self.term(depth)?;
        if self.tokens.eat("|") {
            return Some(Operand::List(vec![sum, self.term(depth)?]));
        }
        // A minus is left for the next term.
        while self.tokens.eat("+") || self.tokens.peek() == "-" {
            let (
                Operand::Integer(total) | Operand::Name(_, total) | Operand::Generic(_, total),
                Operand::Integer(more),
            ) = (&mut sum, self.term(depth)?)
            else {
                return None;
            };
            *total = total.wrapping_add(more);
        }
        Some(sum)
    }

    fn term(&mut self, depth: usize) -> Option<Operand<'a>> {
        let word = self.tokens.next();
        Some(match word {
            _ if depth > DEEPEST_OPERAND => return None,
            "{" => Operand::List(self.list("}", depth)?),
            "(" => Operand::List(self.list(")", depth)?),
            "[" => Operand::Address(Box::new(self.only("]", depth)?)),
            "!" => Operand::Not(self.tokens.next()),
            "-" | "~" => match (word, self.term(depth + 1)?) {
                ("-", Operand::Integer(number)) => Operand::Integer(number.wrapping_neg()),
                ("-", Operand::Float(width, bits)) => {
                    Operand::Float(width, bits ^ 1 << (width - 1))
                }
                (_, Operand::Integer(number)) => Operand::Integer(!number),
                _ => return None,
            },
            "generic" if self.tokens.eat("(") => match self.only(")", depth)? {
                Operand::Name(name, offset) => Operand::Generic(name, offset),
                _ => return None,
            },
            _ if word.starts_with(|c: char| c.is_ascii_digit()) => match number(word)? {
                Operand::Integer(mask) if self.tokens.eat("(") => {
                    Operand::Byte(mask, Box::new(self.only(")", depth)?))
                }
                Operand::Integer(factor) if self.tokens.eat("*") => match self.term(depth + 1)? {
                    Operand::Integer(other) => Operand::Integer(factor.wrapping_mul(other)),
                    _ => return None,
                },
                number => number,
            },
            _ if word.starts_with(|c: char| c.is_ascii_alphabetic() || "_$%".contains(c)) => {
                Operand::Name(word, 0)
            }
            _ => return None,
        })
    }

    fn only(&mut self, end: &str, depth: usize) -> Option<Operand<'a>> {
        let operand = self.operand(depth + 1)?;
        self.tokens.expect(end).map(|()| operand)
    }
}

fn number(word: &str) -> Option<Operand<'static>> {
    let digits = |skipped: usize, radix| {
        u64::from_str_radix(word[skipped..].trim_end_matches('U'), radix).ok()
    };
    Some(match word.as_bytes() {
        [b'0', b'f' | b'F', ..] => Operand::Float(32, digits(2, 16)?),
        [b'0', b'd' | b'D', ..] => Operand::Float(64, digits(2, 16)?),
        [b'0', b'x' | b'X', ..] => Operand::Integer(digits(2, 16)?),
        [b'0', b'b' | b'B', ..] => Operand::Integer(digits(2, 2)?),
        _ if word.contains('.') => Operand::Float(64, word.parse::<f64>().ok()?.to_bits()),
        [b'0', ..] => Operand::Integer(digits(0, 8)?),
        _ => Operand::Integer(digits(0, 10)?),
    })
}
