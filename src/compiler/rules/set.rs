//! The rules in force.

use super::{BUILTIN_FILES, Rule, RuleTest, file, syntax::SourceFile};
use crate::base::diagnostic;
use crate::compiler::{
    cost::Key,
    terms::{Declared, Wanted},
};
use std::{ops::Range, sync::Arc};

#[derive(Clone, Default)]
pub(crate) struct RuleSet {
    /// In the order in which they were loaded.
    pub rules: Vec<Arc<Rule>>,
    pub instructions: Vec<Declared>,
    /// Where the instructions stand.
    pub declarations: Vec<(Declared, Arc<SourceFile>, Range<usize>)>,
    /// The tests that stood in the same files. Only `ptxsat rules test` runs them.
    pub tests: Vec<Arc<RuleTest>>,
    /// Whether each load and store demands a global and a shared address, whatever `:try` says.
    /// Such demands mostly go unanswered, unless a rule that answers them is wrong.
    pub demand_widely: bool,
    /// The rules that saturation skips, by index. The others keep theirs.
    pub muted: Vec<usize>,
    disabled: Vec<String>,
}

impl RuleSet {
    /// The rules that are built into the binary.
    pub fn builtin() -> Self {
        let mut set = Self::default();
        for (name, text) in BUILTIN_FILES {
            set.add(name, text).unwrap_or_else(|error| panic!("{error}"));
        }
        set
    }

    /// Adds the rules of one file. The error is a whole diagnostic that quotes the source.
    pub fn add(&mut self, file_name: &str, text: &str) -> Result<(), String> {
        let file = Arc::new(SourceFile { name: file_name.into(), text: text.into() });
        let file::Contents { instructions, declarations, rules, tests } =
            file::parse(&file, &self.rules, &self.instructions)
                .map_err(|error| error.render(&file))?;
        self.instructions = instructions;
        self.declarations
            .extend(declarations.into_iter().map(|(it, span)| (it, file.clone(), span)));
        self.rules.extend(rules.into_iter().map(Arc::new));
        self.tests.extend(tests.into_iter().map(Arc::new));
        Ok(())
    }

    /// The costs that a plan may pay: the built-in ones, then those that the rules declare.
    pub fn cost_keys(&self) -> Vec<Key> {
        Key::ALL.into_iter().chain(self.instructions.iter().map(|it| it.key)).collect()
    }

    pub fn wanted(&self) -> Wanted<'_> {
        let mut rewrites = self.rules.iter().flat_map(|rule| &rule.rewrites);
        Wanted {
            patterns: self.instructions.iter().any(|it| it.needs.uniform)
                || rewrites.any(|it| {
                    it.when.asks_about_patterns() || it.worth_trying.asks_about_patterns()
                }),
            instructions: &self.instructions,
        }
    }

    /// Adds a rule, in place of any that has its name.
    pub fn replace(&mut self, rule: Arc<Rule>) {
        match self.rules.iter_mut().find(|known| known.name == rule.name) {
            Some(known) => *known = rule,
            None => self.rules.push(rule),
        }
    }

    pub fn without(&self, names: &[String]) -> Self {
        let mut rest = self.clone();
        rest.rules.retain(|rule| !names.contains(&rule.name));
        rest
    }

    pub fn muting(&self, muted: &[usize]) -> Self {
        Self { muted: muted.into(), ..self.clone() }
    }

    /// The error suggests a name.
    pub fn disable(&mut self, name: &str) -> Result<(), String> {
        if !self.disabled.iter().any(|disabled| disabled == name) {
            let index = self.position(name)?;
            self.disabled.push(self.rules.remove(index).name.clone());
        }
        Ok(())
    }

    /// The error suggests a name.
    pub fn position(&self, name: &str) -> Result<usize, String> {
        self.rules.iter().position(|rule| rule.name == name).ok_or_else(
            || match diagnostic::suggest(name, self.rules.iter().map(|rule| rule.name.as_str())) {
                Some(close) => format!("there is no rule `{name}`; did you mean `{close}`?"),
                None => format!("there is no rule `{name}`; `ptxsat rules list` names them all"),
            },
        )
    }
}
