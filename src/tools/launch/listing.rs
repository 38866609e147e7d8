//! What `clang -###` prints: the jobs that clang would run, among its messages.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::Path,
    process::Command,
};

const VERSION: &str = "clang version ";

/// How the other lines start that clang prints for `-###` and `-v` alone.
const BANNER: [&str; 8] = [
    "Target: ",
    "Thread model: ",
    "InstalledDir: ",
    "Build config: ",
    "Configuration file: ",
    "System configuration file directory: ",
    "User configuration file directory: ",
    " (in-process)",
];

/// The options whose value is the driver's command line, to be kept in the object file.
const RECORDS: [&str; 2] = ["-dwarf-debug-flags", "-record-command-line"];

#[derive(Default)]
pub(super) struct Listing {
    /// The major version, if the compiler calls itself clang.
    pub version: Option<u32>,
    pub banner: Vec<u8>,
    /// The driver's warnings.
    pub messages: Vec<u8>,
    pub jobs: Vec<Job>,
}

/// A program and its arguments.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Job(pub Vec<OsString>);

impl Listing {
    pub fn parse(mut text: &[u8]) -> Self {
        let mut listing = Self::default();
        while let Some(line) = text.split_inclusive(|&byte| byte == b'\n').next() {
            if let Some((job, rest)) = Job::parse(text) {
                listing.jobs.push(job);
                text = rest;
                continue;
            }
            let readable = String::from_utf8_lossy(line);
            let version = readable.split_once(VERSION).filter(|_| listing.version.is_none());
            let version = version.and_then(|(_, rest)| rest.split('.').next()?.parse().ok());
            listing.version = listing.version.or(version);
            match version.is_some() || BANNER.iter().any(|start| readable.starts_with(start)) {
                true => listing.banner.extend(line),
                false => listing.messages.extend(line),
            }
            text = &text[line.len()..];
        }
        listing
    }
}

impl Job {
    /// Each word is quoted and follows a space. A word may hold line ends.
    fn parse(mut text: &[u8]) -> Option<(Self, &[u8])> {
        let mut words: Vec<OsString> = Vec::new();
        loop {
            let mut bytes = text.strip_prefix(b" \"")?.iter();
            let mut word = Vec::new();
            loop {
                match bytes.next()? {
                    b'"' => break,
                    b'\\' => word.push(*bytes.next()?),
                    &byte => word.push(byte),
                }
            }
            if words.last().is_some_and(|option| RECORDS.iter().any(|record| option == record)) {
                word = without_first(&word, b" -###");
            }
            words.push(OsString::from_vec(word));
            text = bytes.as_slice();
            if let Some(rest) = text.strip_prefix(b"\n") {
                return Some((Self(words), rest));
            }
        }
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.0[0]);
        command.args(&self.0[1..]);
        command
    }

    /// The line that `clang -v` prints as it starts the job.
    pub fn echo(&self) -> Vec<u8> {
        let mut line = Vec::new();
        for (index, word) in self.0.iter().map(|word| word.as_bytes()).enumerate() {
            let is_plain = index > 0 && !word.iter().any(|byte| b" \"\\$".contains(byte));
            let quote = (!is_plain).then_some(b'"');
            line.push(b' ');
            line.extend(quote);
            for byte in word {
                line.extend(b"\"\\$".contains(byte).then_some(b'\\'));
                line.push(*byte);
            }
            line.extend(quote);
        }
        line.push(b'\n');
        line
    }

    pub fn name(&self) -> String {
        Path::new(&self.0[0]).file_name().unwrap_or_default().display().to_string()
    }

    pub fn has(&self, option: &str) -> bool {
        self.0.iter().any(|word| word == option)
    }

    /// Whether this is the compiler proper, and no assembler or linker.
    pub fn is_cc1(&self) -> bool {
        self.0.get(1).is_some_and(|word| word == "-cc1")
    }

    /// The file that a `-cc1` job reads.
    pub fn input(&self) -> Option<&Path> {
        self.0.last().filter(|_| self.is_cc1()).map(Path::new)
    }

    /// The word after each use of `option`.
    pub fn values<'a>(&'a self, option: &str) -> impl Iterator<Item = &'a OsStr> {
        self.0.windows(2).filter(move |pair| pair[0] == option).map(|pair| pair[1].as_os_str())
    }

    pub fn value(&self, option: &str) -> Option<&OsStr> {
        self.values(option).last()
    }

    /// The rest of each word that starts with `prefix`.
    pub fn suffixes<'a>(&'a self, prefix: &str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter_map(move |word| word.to_str()?.strip_prefix(prefix))
    }
}

fn without_first(text: &[u8], part: &[u8]) -> Vec<u8> {
    match text.windows(part.len()).position(|window| window == part) {
        Some(at) => [&text[..at], &text[at + part.len()..]].concat(),
        None => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_jobs_from_the_banner_and_from_warnings() {
        let listing = Listing::parse(
            b"Debian clang version 19.1.7 (3)\nTarget: x86_64\nclang: warning: unused\n \"odd\n\
              \" text\n (in-process)\n \"/a b/clang\" \"-DX=\\\"\\$\\\\\n\xff\" \"\"\n \"ld\"\n",
        );
        assert_eq!(listing.version, Some(19));
        assert_eq!(listing.messages, b"clang: warning: unused\n \"odd\n\" text\n");
        let odd = OsString::from_vec(b"-DX=\"$\\\n\xff".into());
        let jobs = [Job(vec!["/a b/clang".into(), odd, "".into()]), Job(vec!["ld".into()])];
        assert_eq!(listing.jobs, jobs);
    }

    #[test]
    fn a_recorded_command_line_is_the_one_that_the_user_gave() {
        let listing = Listing::parse(b" \"cc\" \"-record-command-line\" \"cc -### -c a.cu\"\n");
        assert_eq!(listing.jobs[0].echo(), b" \"cc\" -record-command-line \"cc -c a.cu\"\n");
    }
}
