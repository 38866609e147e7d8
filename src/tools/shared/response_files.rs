//! `@FILE` on a command line, which stands for the words in FILE.

use std::{
    ffi::{OsStr, OsString},
    fs,
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::Path,
};

/// Ends a response file that names itself.
const MOST_FILES: usize = 256;

pub(crate) fn named_by(word: &OsStr) -> Option<&Path> {
    word.as_bytes().strip_prefix(b"@").map(|path| Path::new(OsStr::from_bytes(path)))
}

/// A word that names no readable file stays as it is.
pub(crate) fn expand(words: &[OsString]) -> Vec<OsString> {
    let mut pending = Vec::from_iter(words.iter().rev().cloned());
    let (mut expanded, mut files) = (Vec::new(), 0);
    while let Some(word) = pending.pop() {
        let file = named_by(&word).filter(|it| it.is_file() && files < MOST_FILES);
        match file.and_then(|file| fs::read(file).ok()) {
            Some(text) => {
                files += 1;
                let inner = Vec::from_iter(shlex::bytes::Shlex::new(&text));
                pending.extend(inner.into_iter().rev().map(OsString::from_vec));
            }
            None => expanded.push(word),
        }
    }
    expanded
}
