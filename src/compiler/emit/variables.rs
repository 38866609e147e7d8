//! The order of the variables at file scope, which decides where ptxas puts them.

use super::scan::{self, spelling};
use crate::llvm::Module;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub(super) struct Variable<'a> {
    pub name: &'a str,
    pub line: &'a str,
    /// The line is a comment, and a function declares the variable.
    pub is_demoted: bool,
}

impl<'a> Variable<'a> {
    pub fn on(line: &'a str) -> Option<Self> {
        if let Some(comment) = line.strip_prefix("// ") {
            let name = comment.strip_suffix(" has been demoted\n")?;
            return Some(Self { name, line, is_demoted: true });
        }
        let declared = line.strip_suffix(";\n")?.split(['[', '=']).next()?.trim_end();
        let (directives, name) = declared.rsplit_once(' ')?;
        let is_space = |word| matches!(word, ".global" | ".const" | ".shared" | ".local");
        (line.starts_with('.') && directives.split(' ').any(is_space)).then_some(Self {
            name,
            line,
            is_demoted: false,
        })
    }

    /// The symbols in its initial value.
    fn names(self) -> impl DoubleEndedIterator<Item = &'a str> {
        let value = self.line.split_once('=').map_or("", |(_, value)| value);
        scan::symbols(value).filter(|word| !word.starts_with(|c: char| c.is_ascii_digit()))
    }
}

/// Takes the variables in the module's order, and moves each before the first that names it.
pub(super) fn in_order<'a>(variables: &[Variable<'a>]) -> Vec<&'a str> {
    let mut unseen = FxHashMap::from_iter(variables.iter().map(|&it| (it.name, it)));
    enum Step<'a> {
        Visit(&'a str),
        Write(&'a str),
    }
    let mut pending = Vec::from_iter(variables.iter().rev().map(|it| Step::Visit(it.name)));
    let mut lines = Vec::new();
    while let Some(step) = pending.pop() {
        match step {
            Step::Write(line) => lines.push(line),
            Step::Visit(name) => {
                let Some(variable) = unseen.remove(name) else { continue };
                pending.push(Step::Write(variable.line));
                pending.extend(variable.names().rev().map(Step::Visit));
            }
        }
    }
    lines
}

/// LLVM orders the variables that one initial value names by their addresses in its own memory,
/// which differ from run to run. Takes the module as the back end left it.
pub(super) fn with_variables_in_order(ptx: String, module: &Module) -> String {
    let all = module.variables();
    if !all.iter().any(|variable| variable.each_user().any(|user| user.is_constant())) {
        return ptx;
    }
    // They are on consecutive lines, before the first body.
    let (mut variables, mut end) = (Vec::new(), 0);
    for (line, in_asm) in scan::lines(&ptx) {
        match Variable::on(line).filter(|_| !in_asm) {
            Some(variable) => variables.push(variable),
            None if variables.is_empty() && (in_asm || !line.starts_with('{')) => {}
            None => break,
        }
        end += line.len();
    }
    let start = end - variables.iter().map(|variable| variable.line.len()).sum::<usize>();
    let places = FxHashMap::from_iter(all.iter().map(|it| spelling(&it.name())).zip(0_usize..));
    variables.sort_by_key(|variable| places.get(variable.name));
    [&ptx[..start], &in_order(&variables).concat(), &ptx[end..]].concat()
}
