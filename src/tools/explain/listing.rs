//! The text of each function, with the line and the name of each value.

use super::model::{Place, Source};
use crate::base::demangle::demangle;
use crate::compiler::{
    ir::{FunctionId, ValueId},
    snapshot::Handles,
};
use crate::llvm::Module;
use crate::tools::shared::names::{printable, short_name};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

pub(super) struct Listing {
    pub symbol: String,
    /// Without attached metadata and debug records.
    pub lines: Vec<String>,
    /// By value.
    values: Vec<Entry>,
    /// By block.
    labels: Vec<String>,
}

#[derive(Clone, Default)]
struct Entry {
    name: String,
    row: usize,
    source: Option<Source>,
}

/// LLVM numbers the whole module each time that it prints one value, so we print the module once.
pub(super) fn all(
    module: &Module,
    handles: &IndexVec<FunctionId, Handles>,
) -> IndexVec<FunctionId, Listing> {
    let text = module.to_text();
    let mut lines = text.lines();
    let read = |handles| {
        let body = lines.by_ref().skip_while(|line| !line.starts_with("define "));
        let body = body.take_while(|&line| line != "}").chain(["}"]);
        let kept = body.filter(|line| !line.starts_with("    #dbg_")).map(without_metadata);
        Listing::new(handles, kept.map(str::to_owned).collect())
    };
    handles.iter().map(read).collect()
}

impl Listing {
    fn new(handles: &Handles, lines: Vec<String>) -> Self {
        let mut known = FxHashMap::default();
        let mut unnamed = 0..;
        for parameter in handles.function.parameters() {
            let name = match parameter.name() {
                name if name.is_empty() => unnamed.next().unwrap_or(0).to_string(),
                name => printable(&name),
            };
            known.insert(parameter, Entry { name: format!("%{name}"), ..Entry::default() });
        }
        let is_instruction =
            |line: &str| line.strip_prefix("  ").is_some_and(|rest| !rest.starts_with([' ', ']']));
        let rows = (0..lines.len()).filter(|&row| is_instruction(&lines[row]));
        for (instruction, row) in handles.function.instructions().into_iter().zip(rows) {
            let source = instruction.source_location().map(|(file, line, column)| Source {
                file: printable(&file),
                line,
                column,
            });
            let name = leading_name(lines[row].trim_start()).into();
            known.insert(instruction, Entry { name, row, source });
        }
        let label = |block: &crate::llvm::Block| {
            let row = block.instructions().next().map_or(0, |first| known[&first].row);
            if row > 1 { format!("%{}", leading_name(&lines[row - 1])) } else { "entry".into() }
        };
        let labels = handles.blocks.iter().map(label).collect();
        let entry = |value: &crate::llvm::Value| {
            known.remove(value).unwrap_or_else(|| {
                let mut base = *value;
                while base.is_constant() && !base.is_global() && base.operand_count() > 0 {
                    base = base.operand(0);
                }
                let name = match base.as_int() {
                    Some(number) => number.to_string(),
                    None if base.is_global() => format!("@{}", variable_name(&base.name())),
                    None => "constant".into(),
                };
                Entry { name, ..Entry::default() }
            })
        };
        let values = handles.values.iter().map(entry).collect();
        Self { symbol: handles.function.name(), lines, values, labels }
    }

    pub fn name(&self, value: ValueId) -> &str {
        &self.values[value].name
    }

    pub fn label(&self, block: usize) -> &str {
        &self.labels[block]
    }

    /// A parameter or a constant stands at the function's first line.
    pub fn place(&self, at: ValueId) -> Place {
        let Entry { name, row, source } = &self.values[at];
        Place {
            function: self.symbol.clone(),
            instruction: if *row == 0 { name } else { self.lines[*row].trim_start() }.into(),
            source: source.clone(),
            row: *row,
        }
    }
}

/// A function's static variable loses the function's name, which can run to pages.
fn variable_name(symbol: &str) -> String {
    let name = demangle(symbol);
    printable(&short_name(name.rsplit_once("::").map_or(&name, |parts| parts.1)))
}

/// `%x` of `%x = ...`, and `loop` of `loop:`. LLVM escapes any quote within a quoted name.
fn leading_name(line: &str) -> &str {
    let mut quoted = false;
    let end = line.find(|letter| {
        quoted ^= letter == '"';
        !quoted && matches!(letter, ' ' | ':')
    });
    &line[..end.unwrap_or(line.len())]
}

fn without_metadata(mut line: &str) -> &str {
    while let Some((rest, attachment)) = line.rsplit_once(", !")
        && let Some((kind, node)) = attachment.split_once(" !")
        && kind != "invariant.load"
        && node.parse::<u32>().is_ok()
    {
        line = rest;
    }
    line
}
