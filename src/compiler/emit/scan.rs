//! Reads PTX, as LLVM lays it out, far enough to count its instructions.

use crate::compiler::target::Space;
use memchr::memchr;
use rustc_hash::{FxHashMap, FxHashSet};

/// A function with a body.
#[derive(Debug, Default)]
pub(crate) struct Function<'a> {
    pub name: &'a str,
    pub is_kernel: bool,
    /// The size of its local depot.
    pub local_bytes: u64,
    /// With its directives.
    pub signature: &'a str,
    pub body: &'a str,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction<'a> {
    /// With its modifiers: `ld.global.nc.v2.b32`.
    pub opcode: &'a str,
    pub operands: &'a str,
    pub in_inline_asm: bool,
}

/// A load, store or atomic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Access {
    pub space: Space,
    pub writes: bool,
    pub noncoherent: bool,
}

/// Each line with whether LLVM copied it from inline asm, in a function or at file scope.
pub(super) fn lines(ptx: &str) -> impl Iterator<Item = (&str, bool)> {
    let (mut rest, mut in_asm) = (ptx, false);
    std::iter::from_fn(move || {
        let line;
        (line, rest) =
            rest.split_at(memchr(b'\n', rest.as_bytes()).map_or(rest.len(), |at| at + 1));
        if let Some(comment) = line.trim_ascii_start().strip_prefix("// ") {
            match comment.trim_ascii_end() {
                "begin inline asm" | "Start of file scope inline assembly" => in_asm = true,
                "end inline asm" | "End of file scope inline assembly" => in_asm = false,
                _ => {}
            }
        }
        (!line.is_empty()).then_some((line, in_asm))
    })
}

/// The name of the function that this line starts to define or declare, and whether it is a kernel.
pub(super) fn header(line: &str) -> Option<(&str, bool)> {
    if !line.starts_with('.') {
        return None;
    }
    let (is_kernel, rest) = match line.split_once(".entry ") {
        Some((_, rest)) => (true, rest),
        None => (false, line.split_once(".func ")?.1.trim_start()),
    };
    let after_result = if rest.starts_with('(') { rest.split_once(')')?.1 } else { rest };
    Some((symbols(after_result).next()?, is_kernel))
}

/// A symbol's name in the PTX. LLVM respells the punctuation.
pub(crate) fn spelling(name: &str) -> String {
    let is_kept = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '$');
    let spell = |c: char| if is_kept(c) { c.to_string() } else { "_$_".into() };
    name.trim_start_matches('\u{1}').bytes().map(char::from).map(spell).collect()
}

pub(super) fn symbols(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    let separates = |c: char| !(c.is_alphanumeric() || matches!(c, '_' | '$' | '%'));
    text.split(separates).filter(|word| !word.is_empty())
}

pub(crate) fn functions(ptx: &str) -> Vec<Function<'_>> {
    let mut functions = Vec::new();
    let mut current = Function::default();
    let (mut offset, mut header_start, mut body_start) = (0, 0, None);
    for (line, in_asm) in lines(ptx) {
        let line_start = offset;
        offset += line.len();
        match body_start {
            _ if in_asm => {}
            None if line.starts_with('{') && !current.name.is_empty() => {
                current.signature = &ptx[header_start..line_start];
                body_start = Some(offset);
            }
            None => {
                if let Some((name, is_kernel)) = header(line) {
                    current = Function { name, is_kernel, ..Function::default() };
                    header_start = line_start;
                }
            }
            Some(start) if line.starts_with('}') => {
                current.body = &ptx[start..line_start];
                functions.push(std::mem::take(&mut current));
                body_start = None;
            }
            Some(_) if line.starts_with("\t.local") && line.contains("__local_depot") => {
                let size = line.split(['[', ']']).nth(1).and_then(|size| size.parse().ok());
                current.local_bytes = size.unwrap_or(0);
            }
            Some(_) => {}
        }
    }
    functions
}

impl<'a> Function<'a> {
    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        lines(self.body).flat_map(|(line, in_inline_asm)| instructions_on(line, in_inline_asm))
    }
}

pub(crate) fn instructions_on(
    line: &str,
    in_inline_asm: bool,
) -> impl Iterator<Item = Instruction<'_>> {
    let comment = memchr(b'/', line.as_bytes()).filter(|&at| line[at..].starts_with("//"));
    let statements = line[..comment.unwrap_or(line.len())].split(';');
    statements.filter_map(move |statement| Instruction::parse(statement, in_inline_asm))
}

impl<'a> Instruction<'a> {
    fn parse(statement: &'a str, in_inline_asm: bool) -> Option<Self> {
        let mut rest = statement;
        loop {
            let is_blank = |byte| matches!(byte, b' ' | b'\t' | b'\n');
            rest =
                &rest[rest.bytes().position(|it| !is_blank(it) && it != b'{' && it != b'}')?..];
            let (word, operands) =
                rest.split_at(rest.bytes().position(is_blank).unwrap_or(rest.len()));
            let is_guard_or_label = word.starts_with('@') || word.ends_with(':');
            if !is_guard_or_label {
                let instruction = Self { opcode: word, operands, in_inline_asm };
                return word.starts_with(|c: char| c.is_ascii_lowercase()).then_some(instruction);
            }
            rest = operands;
        }
    }

    pub fn access(self) -> Option<Access> {
        let mut parts = self.opcode.split('.');
        let writes = match parts.next()? {
            "ld" | "ldu" => false,
            "st" | "atom" | "red" => true,
            _ => return None,
        };
        let mut access = Access { space: Space::Generic, writes, noncoherent: false };
        for part in parts {
            // A space can have a qualifier, as in `shared::cluster`.
            match part.split(':').next()? {
                "nc" => access.noncoherent = true,
                name => access.space = Space::named(name).unwrap_or(access.space),
            }
        }
        Some(access)
    }

    /// The register or symbol that an access's address starts from.
    pub fn address_base(self) -> Option<&'a str> {
        symbols(self.operands.split_once('[')?.1).next()
    }

    /// Whether it turns a parameter's address into a generic one.
    pub fn converts_param(self) -> bool {
        self.opcode.starts_with("cvta.param")
    }
}

impl std::fmt::Display for Instruction<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} {}", self.opcode, self.operands.trim())
    }
}

/// For each kernel, itself and then every function that it can call. An indirect call can reach
/// any function whose address the module takes.
pub(crate) fn kernels_with_callees<'f, 'a>(
    ptx: &'a str,
    functions: &'f [Function<'a>],
) -> Vec<Vec<&'f Function<'a>>> {
    let callable = functions.iter().enumerate().filter(|(_, function)| !function.is_kernel);
    let index: FxHashMap<_, _> = callable.map(|(at, function)| (function.name, at)).collect();
    let named_in = |text| symbols(text).filter_map(|symbol| index.get(symbol).copied());

    let variables = ptx.lines().filter(|line| line.starts_with('.'));
    let initialisers = variables.filter_map(|line| Some(line.split_once('=')?.1));
    let mut address_taken: Vec<_> = initialisers.flat_map(named_in).collect();
    let mut callees = vec![Vec::new(); functions.len()];
    let mut calls_indirectly = vec![false; functions.len()];
    for (at, function) in functions.iter().enumerate() {
        for Instruction { opcode, operands, .. } in function.instructions() {
            if opcode.starts_with("call") {
                callees[at].extend(named_in(operands));
                calls_indirectly[at] |= operands.contains("prototype_");
            } else if opcode.starts_with("mov") {
                address_taken.extend(named_in(operands));
            }
        }
    }

    let reach = |kernel: usize| {
        let (mut reached, mut seen, mut next) = (vec![kernel], FxHashSet::default(), 0);
        while let Some(&caller) = reached.get(next) {
            let indirect = if calls_indirectly[caller] { &address_taken[..] } else { &[] };
            reached.extend(callees[caller].iter().chain(indirect).filter(|&&at| seen.insert(at)));
            next += 1;
        }
        reached.into_iter().map(|at| &functions[at]).collect()
    };
    (0..functions.len()).filter(|&at| functions[at].is_kernel).map(reach).collect()
}
