//! What `rules test` and `rules verify` share.

use crate::base::Error;
use crate::compiler::{options::Options, session::load_rules};
use crate::tools::verify::Suite;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(super) struct SuiteArgs {
    /// Rule files, or folders of them. A rule replaces the built-in one of the same name
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also load these rules, but do not put them under test
    #[arg(long, value_name = "FILE_OR_DIR")]
    rules: Vec<PathBuf>,
    /// Leave out the built-in rules
    #[arg(long)]
    no_default_rules: bool,
}

impl SuiteArgs {
    pub fn load(&self) -> Result<Suite, Error> {
        let (rules, default_rules) = (self.rules.clone(), !self.no_default_rules);
        let others = load_rules(&Options { rules, default_rules, ..Options::default() })?;
        Ok(Suite::load(&self.paths, others)?)
    }

    /// The flags with which `ptxsat check` loads the same rules, quoted for a shell.
    pub fn check_flags(&self) -> Vec<String> {
        let flag = |name, path: &PathBuf| format!("--{name}={}", quoted(&path.to_string_lossy()));
        let mut flags = Vec::from_iter(self.no_default_rules.then(|| "--no-default-rules".into()));
        flags.extend(self.rules.iter().map(|path| flag("rules", path)));
        flags.extend(self.paths.iter().map(|path| flag("replace-rules", path)));
        flags
    }

    pub fn lacks(&self, what: &str) -> Error {
        let paths: Vec<_> = self.paths.iter().map(|path| path.display().to_string()).collect();
        Error::Input(format!("there is no {what} in {}", paths.join(", ")))
    }
}

fn quoted(text: &str) -> String {
    match text.chars().all(|letter| letter.is_ascii_alphanumeric() || "+-./_".contains(letter)) {
        true => text.into(),
        false => format!("'{}'", text.replace('\'', "'\\''")),
    }
}

pub(super) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
