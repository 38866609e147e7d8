//! `$PTXSAT_FLAGS` and `$PTXSAT_KEEP`, for where a build tool writes the command line.

use super::{args::Flags, best_of::BestOf, llc};
use crate::compiler::{
    cost::Profile,
    session::{load_rules, rule_files},
};
use clap::Parser;
use std::{
    env::{self, VarError},
    ffi::OsString,
    path::PathBuf,
};

pub(super) struct BuildFlags {
    pub words: Vec<String>,
    /// The files that they name, and those that a cost file extends.
    pub files: Vec<PathBuf>,
}

// What `$PTXSAT_FLAGS` may hold.
#[derive(Parser)]
#[command(args_override_self = true, disable_help_flag = true)]
struct OwnFlags {
    #[arg(long)]
    timings: bool,
    #[command(flatten)]
    best_of: BestOf,
    #[command(flatten)]
    flags: Flags,
}

/// Where to leave each module that a build compiles.
pub(super) fn keep_folder() -> Option<PathBuf> {
    env::var_os("PTXSAT_KEEP").filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

pub(super) fn from_environment() -> Result<BuildFlags, String> {
    read().map_err(|cause| format!("PTXSAT_FLAGS: {cause}"))
}

fn read() -> Result<BuildFlags, String> {
    let text = match env::var("PTXSAT_FLAGS") {
        Err(VarError::NotPresent) => String::new(),
        text => text.map_err(|error| error.to_string())?,
    };
    let words = shlex::split(&text).ok_or("a quote is not closed")?;
    let line = ["ptxsat"].into_iter().chain(words.iter().map(String::as_str)).map(OsString::from);
    let OwnFlags { flags, .. } = llc::parse(line).map_err(brief)?;
    let options = flags.options().map_err(|error| error.to_string())?;
    let sets_features = words.iter().any(|word| word.trim_start_matches('-').starts_with("mattr"));
    if options.arch.is_some() || options.triple.is_some() || sets_features {
        return Err("the build chooses the GPU, its features and the triple".into());
    }
    let mut files = options.link.clone();
    for path in &options.rules {
        files.extend(rule_files(path)?);
    }
    let profile = options.cost_file.as_ref().filter(|path| !Profile::is_built_in(path));
    if let Some(missing) = files.iter().chain(profile).find(|file| !file.is_file()) {
        return Err(format!("there is no file {}", missing.display()));
    }
    if let Some(path) = profile {
        let rules = load_rules(&options).map_err(|error| error.to_string())?;
        files.extend(Profile::files(path, &rules.cost_keys())?);
    }
    Ok(BuildFlags { words, files })
}

/// The cause and any suggestion, without the usage of a command that the user did not type.
fn brief(error: clap::Error) -> String {
    let text = error.to_string();
    let lines = text.trim_start_matches("error: ").lines().map(str::trim);
    let lines = lines.take_while(|line| !line.starts_with("Usage:")).filter(|it| !it.is_empty());
    Vec::from_iter(lines).join("\n")
}
