//! The compiler's command, as the build gave it.

use crate::tools::shared::response_files;
use std::{
    env,
    ffi::{OsStr, OsString},
    fs,
    os::unix::{ffi::OsStrExt, fs::FileTypeExt},
    path::{Path, PathBuf},
    process::Command,
};

pub(crate) struct Invocation {
    words: Vec<OsString>,
    /// How many words name the compiler: more than one behind a wrapper, or for `zig c++`.
    leading: usize,
    /// The words with those of response files. They are only looked at: clang reads the files.
    expanded: Vec<OsString>,
}

impl Invocation {
    /// None if there is no program.
    pub fn new(words: Vec<OsString>) -> Option<Self> {
        let is_name = |word: &&OsString| !matches!(word.as_bytes(), [b'-' | b'@', ..]);
        let leading = 1 + words.get(1..)?.iter().take_while(is_name).count();
        Some(Self { expanded: response_files::expand(&words), leading, words })
    }

    pub fn program(&self) -> &Path {
        Path::new(&self.words[0])
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(self.program());
        command.args(&self.words[1..]);
        command
    }

    /// The option goes before all others, where none can take it for its value.
    pub(super) fn command_with(&self, option: &str) -> Command {
        let mut command = Command::new(self.program());
        command.args(&self.words[1..self.leading]).arg(option).args(&self.words[self.leading..]);
        command
    }

    pub(super) fn has(&self, option: &str) -> bool {
        self.expanded.iter().any(|word| word == option)
    }

    pub(super) fn mentions(&self, part: &str) -> bool {
        self.expanded.iter().any(|word| word.to_string_lossy().contains(part))
    }

    /// The last value of an option that is written `-MJ FILE` or `-MJFILE`.
    pub(super) fn value_of(&self, option: &str) -> Option<&OsStr> {
        let value = |(index, word): (usize, &'_ OsString)| {
            word.as_bytes().starts_with(option.as_bytes()).then_some(index)
        };
        let index = self.expanded.iter().enumerate().rev().find_map(value)?;
        match &self.expanded[index].as_bytes()[option.len()..] {
            [] => self.expanded.get(index + 1).map(OsString::as_os_str),
            joined => Some(OsStr::from_bytes(joined)),
        }
    }

    pub(super) fn is_nvcc(&self) -> bool {
        let names = self.words[..self.leading].iter().filter_map(|it| Path::new(it).file_name());
        names.into_iter().any(|name| name == "nvcc" || name == "nvcc_wrapper")
    }

    /// A guess, for when the compiler cannot be asked.
    pub(super) fn looks_like_cuda(&self) -> bool {
        self.expanded.iter().any(|word| word.as_bytes().ends_with(b".cu"))
            || self.value_of("-x").is_some_and(|language| language == "cu" || language == "cuda")
    }

    /// A response file that would be empty when it is read again.
    pub(super) fn piped_response_file(&self) -> Option<&Path> {
        self.expanded
            .iter()
            .filter_map(|word| response_files::named_by(word))
            .find(|path| is_pipe(path))
    }

    /// ccache itself, if the program is that or a link to it with a compiler's name.
    pub(super) fn ccache(&self) -> Option<PathBuf> {
        let program = which::which_in(self.program(), env::var_os("PATH"), ".").ok()?;
        program.canonicalize().ok().filter(|real| real.ends_with("ccache"))
    }
}

pub(super) fn is_pipe(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|facts| facts.file_type().is_fifo())
}
