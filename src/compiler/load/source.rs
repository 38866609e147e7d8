//! The bytes of a module, and what to tell a user whose bytes are not one.

use super::{archive, limits};
use crate::base::{
    diagnostic,
    files::{self, MAX_MODULE_BYTES},
};
use crate::llvm;
use crate::llvm::Module;
use std::{io, path::Path};

/// LLVM gives a line and column only in a buffer with a name. A real one could hold colons.
pub(super) const BUFFER_NAME: &str = "module";

#[derive(Clone)]
pub(crate) struct Source {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Source {
    pub fn new(name: &str, bytes: Vec<u8>) -> Result<Self, String> {
        files::check_size(name, bytes.len() as u64, MAX_MODULE_BYTES)?;
        let source = Self { name: name.into(), bytes: files::without_byte_order_mark(bytes) };
        if !source.is_bitcode() {
            source.check_text()?;
        }
        Ok(source)
    }

    /// The module in `bytes`, or those of an archive.
    pub fn all_in(name: &str, bytes: Vec<u8>) -> Result<Vec<Self>, String> {
        if !archive::is_archive(&bytes) {
            return Ok(vec![Self::new(name, bytes)?]);
        }
        let members = archive::members(name, &bytes)?.into_iter();
        // The others, such as Rust's metadata, are left out.
        Ok(members.map(|(name, bytes)| Self { name, bytes }).filter(Self::is_bitcode).collect())
    }

    /// Reads files, and standard input for `-`.
    pub fn read_all(paths: &[impl AsRef<Path>]) -> Result<Vec<Self>, String> {
        let mut sources = Vec::new();
        for path in paths.iter().map(AsRef::as_ref) {
            sources.extend(if path == Path::new("-") {
                let name = "<stdin>";
                Self::all_in(name, files::read_stream(name, io::stdin(), MAX_MODULE_BYTES)?)?
            } else {
                Self::all_in(
                    &path.display().to_string(),
                    files::read_file(path, MAX_MODULE_BYTES)?,
                )?
            });
        }
        Ok(sources)
    }

    pub fn is_bitcode(&self) -> bool {
        // Bare, or in a wrapper.
        self.bytes.starts_with(b"BC\xc0\xde") || self.bytes.starts_with(b"\xde\xc0\x17\x0b")
    }

    pub(super) fn parse(&self) -> Result<Module, String> {
        Module::parse(BUFFER_NAME, &self.bytes).map_err(|message| self.explain(&message))
    }

    /// For text that states no data layout. The parser gives an access that states no alignment
    /// that of the layout in force.
    pub(super) fn with_layout(&self, layout: &str) -> Self {
        let header = format!("target datalayout = \"{layout}\" ");
        Self { name: self.name.clone(), bytes: [header.as_bytes(), &self.bytes].concat() }
    }

    /// Refuses what LLVM's parser would take for an empty module, or could not survive.
    fn check_text(&self) -> Result<(), String> {
        let name = &self.name;
        if self.bytes.trim_ascii().is_empty() {
            return Err(format!("{name}: the input is empty; did the step that makes it fail?"));
        }
        if self.bytes[..self.bytes.len().min(64)].contains(&0) {
            let kind = match &self.bytes[..] {
                [0x7f, b'E', b'L', b'F', ..] => "an object file or a cubin",
                _ => "binary data, or UTF-16 with no byte order mark",
            };
            return Err(format!("{name}: this is {kind}, not LLVM IR or bitcode"));
        }
        limits::check_nesting(&self.bytes).map_err(|cause| format!("{name}:{cause}"))
    }

    /// Turns a message of LLVM's readers into ours.
    pub(super) fn explain(&self, message: &str) -> String {
        let (name, version) = (&self.name, llvm::major_version());
        let first_line = message.lines().next().unwrap_or_default();
        let (place, cause) = first_line.split_once("error: ").unwrap_or(("", first_line));
        if self.is_bitcode() {
            return format!(
                "{name}: cannot read the bitcode: {cause}\n\
                 It is cut short, damaged, or from an LLVM newer than {version}, the one in use."
            );
        }
        let text = String::from_utf8_lossy(&self.bytes);
        if let Some(advice) = mistaken_language(name, &text) {
            return format!("{name}: {advice}");
        }
        let mut numbers = place.split(':').filter_map(|number| number.parse::<usize>().ok());
        let (Some(line), Some(column)) = (numbers.next(), numbers.next()) else {
            return format!("{name}: {cause}");
        };
        let line_start: usize =
            text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
        let end = text.trim_end().len();
        let at = (line_start + column.saturating_sub(1)).min(end);
        let help = match text.get(at..end) {
            Some(rest) if line > 1 && !rest.contains('\n') && !rest.ends_with('}') => {
                "the file ends on this line; is it cut short?".into()
            }
            _ => format!("ptxsat reads IR with LLVM {version}; a newer LLVM's IR may not parse"),
        };
        diagnostic::render(name, &text, at..at, &format!("invalid IR: {cause}"), Some(&help))
    }
}

/// What to run first, when text that does not parse is plainly not IR.
fn mistaken_language(name: &str, text: &str) -> Option<String> {
    let has_line = |starts: &[&str]| {
        text.lines().any(|line| starts.iter().any(|start| line.trim_start().starts_with(start)))
    };
    if has_line(&["define ", "target triple", "target datalayout", "; ModuleID"]) {
        None
    } else if has_line(&[".version ", ".target sm_", ".visible .entry"]) {
        Some(format!(
            "this is PTX, which ptxsat writes; it reads LLVM IR. To assemble PTX, run:\n  \
             ptxas -arch=sm_90 {name} -o kernel.cubin"
        ))
    } else if has_line(&["#include"]) || text.contains("__global__") || text.contains("__device__")
    {
        Some(format!(
            "this is CUDA source, not LLVM IR. First run:\n  clang++ -x cuda --cuda-device-only \
             --cuda-gpu-arch=sm_90 -O3 -S -emit-llvm {name} -o kernel.ll"
        ))
    } else {
        None
    }
}

/// The start of a message that can run to thousands of lines.
pub(super) fn abridge(message: &str) -> String {
    const LINES: usize = 8;
    let mut lines: Vec<String> =
        message.lines().take(LINES).map(|line| line.chars().take(300).collect()).collect();
    if message.lines().nth(LINES).is_some() {
        lines.push("...".into());
    }
    lines.join("\n")
}
