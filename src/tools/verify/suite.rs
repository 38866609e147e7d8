//! The rules and tests that `rules test` and `rules verify` are pointed at.

use crate::base::files::read_text;
use crate::compiler::rules::RuleSet;
use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

const EXTENSIONS: [&str; 2] = ["rules", "tests"];

pub(crate) struct Suite {
    /// The rules under test among the others, with their tests and declarations alone.
    pub rules: RuleSet,
    /// The names of the rules under test.
    pub subjects: Vec<String>,
}

impl Suite {
    /// A rule in `paths` takes the place of one of the same name in `others`.
    pub fn load(paths: &[PathBuf], mut others: RuleSet) -> Result<Self, String> {
        let (mut own, mut seen) = (RuleSet::default(), BTreeSet::new());
        own.instructions.clone_from(&others.instructions);
        for path in paths {
            for file in files(path)? {
                if !seen.insert(file.canonicalize().unwrap_or(file.clone())) {
                    continue;
                }
                let known = own.rules.len();
                own.add(&file.display().to_string(), &read_text(&file)?)?;
                if let Some(rule) = own.rules.get(known).filter(|_| has_extension(&file, "tests")) {
                    let (file, name) = (file.display(), &rule.name);
                    return Err(format!("{file}: the rule `{name}` belongs in a .rules file"));
                }
            }
        }
        let subjects = own.rules.iter().map(|rule| rule.name.clone()).collect();
        own.rules.into_iter().for_each(|rule| others.replace(rule));
        others.declarations = own.declarations;
        (others.instructions, others.tests) = (own.instructions, own.tests);
        others.tests.iter().try_for_each(|test| test.find_rule(&others).map(drop))?;
        Ok(Self { rules: others, subjects })
    }

    /// A message for each test that fails, and for each kind of test that a rule lacks.
    pub fn test(&self) -> Vec<String> {
        let tests = &self.rules.tests;
        let mut failures: Vec<_> =
            tests.iter().filter_map(|test| test.run(&self.rules).err()).collect();
        for name in &self.subjects {
            for (must, kind, arrow) in [(true, "must", "=>"), (false, "must-not", "=/>")] {
                if !tests.iter().any(|test| test.rule == *name && test.must == must) {
                    failures.push(format!(
                        "`{name}` has no {kind} test; write (test {name} TERM {arrow} TERM :given FACTS)"
                    ));
                }
            }
        }
        failures
    }
}

fn has_extension(file: &Path, extension: &str) -> bool {
    file.extension().is_some_and(|own| own == extension)
}

/// A folder's rule and test files, or a file with its sibling of the other kind.
fn files(path: &Path) -> Result<Vec<PathBuf>, String> {
    let is_ours = |file: &Path| EXTENSIONS.iter().any(|extension| has_extension(file, extension));
    if !path.is_dir() {
        let siblings = EXTENSIONS.map(|extension| path.with_extension(extension));
        let siblings = siblings.into_iter().filter(|sibling| is_ours(path) && sibling.is_file());
        return Ok([path.into()].into_iter().chain(siblings).collect());
    }
    let entries = fs::read_dir(path).and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> =
        entries.map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    files.retain(|file| is_ours(file));
    files.sort();
    if files.is_empty() {
        return Err(format!("{}: the folder has no .rules or .tests files", path.display()));
    }
    Ok(files)
}
