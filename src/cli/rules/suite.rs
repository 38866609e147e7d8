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

    pub fn lacks(&self, what: &str) -> Error {
        let paths: Vec<_> = self.paths.iter().map(|path| path.display().to_string()).collect();
        Error::Input(format!("there is no {what} in {}", paths.join(", ")))
    }
}

pub(super) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
