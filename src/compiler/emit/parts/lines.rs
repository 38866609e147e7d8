//! What `.loc` refers to: source files, and from LLVM 23 the names of inlined functions. Each part
//! numbers those for itself, and the joined PTX numbers them as it first uses them.

use super::outline::Outline;
use crate::compiler::emit::scan;
use rustc_hash::FxHashMap;

const NAME_LABEL: &str = "$L__info_string";

#[derive(Default)]
pub(super) struct LineTables<'a> {
    files: Numbered<&'a str>,
    names: Numbered<Vec<&'a str>>,
}

#[derive(Default)]
struct Numbered<T> {
    in_order: Vec<T>,
    numbers: FxHashMap<T, usize>,
}

impl<T: Clone + Eq + std::hash::Hash> Numbered<T> {
    /// From 0.
    fn number(&mut self, item: &T) -> usize {
        if let Some(&number) = self.numbers.get(item) {
            return number;
        }
        self.numbers.insert(item.clone(), self.in_order.len());
        self.in_order.push(item.clone());
        self.in_order.len() - 1
    }
}

impl<'a> LineTables<'a> {
    /// None if inline asm has a `.loc`, whose numbers are its author's.
    pub fn copy_body(&mut self, body: &str, part: &Outline<'a>, ptx: &mut String) -> Option<()> {
        if part.files.is_empty() {
            ptx.push_str(body);
            return Some(());
        }
        for (line, in_asm) in scan::lines(body) {
            match line.trim_ascii_start().strip_prefix(".loc") {
                Some(rest) if rest.starts_with([' ', '\t']) => self.copy_location(
                    line.strip_prefix("\t.loc\t").filter(|_| !in_asm)?,
                    part,
                    ptx,
                )?,
                _ => ptx.push_str(line),
            }
        }
        Some(())
    }

    /// `FILE LINE COLUMN[, function_name LABEL, inlined_at FILE LINE COLUMN]`, and a comment.
    fn copy_location(
        &mut self,
        location: &str,
        part: &Outline<'a>,
        ptx: &mut String,
    ) -> Option<()> {
        let (code, comment) = location.split_at(location.find("//").unwrap_or(location.len()));
        ptx.push_str("\t.loc\t");
        let mut is_file = true;
        for word in code.split_inclusive([' ', ',']) {
            let (bare, end) = word.split_at(word.trim_end_matches([' ', ',']).len());
            if is_file {
                *ptx += &format!("{}{end}", 1 + self.files.number(part.files.get(bare)?));
            } else if bare.starts_with('$') {
                *ptx += &format!("{NAME_LABEL}{}{end}", self.names.number(part.names.get(bare)?));
            } else {
                ptx.push_str(word);
            }
            is_file = bare == "inlined_at";
        }
        ptx.push_str(comment);
        Some(())
    }

    pub fn write(self, ptx: &mut String) {
        for (number, file) in (1..).zip(self.files.in_order) {
            *ptx += &format!("\t.file\t{number} {file}");
        }
        if !self.names.in_order.is_empty() {
            ptx.push_str("\t.section\t.debug_str\n\t{\n");
            for (number, bytes) in self.names.in_order.iter().enumerate() {
                *ptx += &format!("{NAME_LABEL}{number}:\n{}\n", bytes.join("\n"));
            }
            ptx.push_str("\t}\n");
        }
    }
}
