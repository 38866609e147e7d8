//! Cuts PTX, as LLVM lays it out, into its items at file scope.

use crate::compiler::emit::{scan, variables::Variable};
use rustc_hash::FxHashMap;
use std::ops::Range;

#[derive(Default)]
pub(super) struct Outline<'a> {
    /// The version, the target and the module's asm.
    pub header: &'a str,
    pub declarations: Vec<Declaration<'a>>,
    pub variables: Vec<Variable<'a>>,
    pub definitions: Vec<Definition<'a>>,
    /// By the number of a source file, the rest of its `.file`.
    pub files: FxHashMap<&'a str, &'a str>,
    /// By the label of an inlined function's name, the directives that hold its bytes.
    pub names: FxHashMap<&'a str, Vec<&'a str>>,
    /// The lines after the definitions that are the same in every part, such as aliases.
    pub trailer: Vec<&'a str>,
}

pub(super) struct Declaration<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

pub(super) struct Definition<'a> {
    pub name: &'a str,
    /// The lines before it.
    pub comments: Vec<&'a str>,
    pub signature: &'a str,
    /// With its braces.
    pub body: &'a str,
}

impl<'a> Outline<'a> {
    /// None if the text has anything that is not known to be safe to move.
    pub fn of(ptx: &'a str) -> Option<Self> {
        let (header, rest) = ptx.split_at(end_of_header(ptx)?);
        let mut outline = Self { header, ..Self::default() };
        let mut lines = lines_outside_asm(rest);
        let mut comments = Vec::new();
        while let Some(at) = lines.next() {
            let line = &rest[at.clone()];
            let mut next =
                |is_wanted: fn(&str) -> bool| lines.find(|at| is_wanted(&rest[at.clone()]));
            if let Some((name, _)) = scan::header(line) {
                let last = next(|line| line.starts_with('{') || line.ends_with(";\n"))?;
                if !rest[last.start..].starts_with('{') {
                    outline
                        .declarations
                        .push(Declaration { name, text: &rest[at.start..last.end] });
                    continue;
                }
                let end = next(|line| line.starts_with('}'))?.end;
                let (signature, body) = (&rest[at.start..last.start], &rest[last.start..end]);
                let comments = std::mem::take(&mut comments);
                outline.definitions.push(Definition { name, comments, signature, body });
            } else if let Some(file) = line.strip_prefix("\t.file\t") {
                outline.files.extend([file.split_once(' ')?]);
            } else if line == "\t.section\t.debug_str\n" {
                let (start, end) = (next(|line| line == "\t{\n")?, next(|line| line == "\t}\n")?);
                outline.names = names_in(&rest[start.end..end.start])?;
            } else if line.starts_with(".alias ") || is_empty_section(line) {
                outline.trailer.push(line);
            } else if let Some(variable) = Variable::on(line) {
                outline.variables.push(variable);
            } else if line.trim_start().starts_with("//") {
                comments.push(line);
            } else if !line.trim().is_empty() {
                return None;
            }
        }
        Some(outline)
    }
}

fn end_of_header(ptx: &str) -> Option<usize> {
    const ASM: [&str; 2] =
        ["// Start of file scope inline assembly\n", "// End of file scope inline assembly\n"];
    let after = |text: &str, from: usize| Some(from + ptx[from..].find(text)? + text.len());
    let end = after("\n\n", after("\n.address_size", 0)?)?;
    if ptx[end..].trim_start().starts_with(ASM[0]) { after(ASM[1], end) } else { Some(end) }
}

fn names_in(section: &str) -> Option<FxHashMap<&str, Vec<&str>>> {
    let mut names = Vec::new();
    for line in section.lines().filter_map(|line| line.split("//").next()).map(str::trim) {
        match line.strip_suffix(':') {
            Some(label) => names.push((label, Vec::new())),
            None => names.last_mut()?.1.push(line),
        }
    }
    Some(names.into_iter().collect())
}

fn lines_outside_asm(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    scan::lines(text).filter_map(move |(line, in_asm)| {
        end += line.len();
        (!in_asm).then_some(end - line.len()..end)
    })
}

fn is_empty_section(line: &str) -> bool {
    line.starts_with("\t.section\t") && line.trim_end().ends_with("{\t}")
}
