//! What the user asks of ptxsat, beside the compiler's command.

use std::path::PathBuf;

pub(crate) struct Settings {
    /// For the main command, after those that come from clang.
    pub flags: Vec<String>,
    /// The files that the flags name.
    pub files: Vec<PathBuf>,
    /// Where to leave each device module.
    pub keep: Option<PathBuf>,
}
