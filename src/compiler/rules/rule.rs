//! One rule, and the files of those that are built in.

use super::{guard::Guard, pattern::Pattern, syntax::SourceFile};
use crate::compiler::{target::Space, terms::Op};
use std::{ops::Range, sync::Arc};

macro_rules! embedded {
    ($($topic:literal),*) => {
        [$((concat!("rules/", $topic, ".rules"), include_str!(concat!("../../../rules/", $topic, ".rules")))),*]
    };
}

/// The name and text of each built-in rule file.
pub(crate) const BUILTIN_FILES: &[(&str, &str)] = &embedded![
    "casts",
    "spaces",
    "gep",
    "select-phi",
    "cvta-param",
    "global",
    "noncoherent",
    "mirrors",
    "writes",
    "unroll",
    "split",
    "calls"
];

pub(crate) struct Rule {
    pub name: String,
    /// The comment above it.
    pub sentence: String,
    pub file: Arc<SourceFile>,
    pub span: Range<usize>,
    /// One for each direction and each value of its `:for`.
    pub rewrites: Vec<Rewrite>,
}

impl Rule {
    /// Whether a built-in file has it, word for word.
    pub fn is_shipped(&self) -> bool {
        BUILTIN_FILES.iter().any(|(_, text)| text.contains(&self.file.text[self.span.clone()]))
    }
}

pub(crate) struct Rewrite {
    pub left: Pattern,
    pub right: Pattern,
    /// What makes it sound.
    pub when: Guard,
    /// What makes it worth trying.
    pub worth_trying: Guard,
    /// By number.
    pub variables: Vec<String>,
}

impl Rewrite {
    /// Whether it gives a load or a store in global or shared memory.
    pub(super) fn accesses_common_space(&self) -> bool {
        let Pattern::Node { op: Op::Ld | Op::St, operands, .. } = &self.right else { return false };
        matches!(operands[0], Pattern::Node { op: Op::Space(Space::Global | Space::Shared), .. })
    }
}
