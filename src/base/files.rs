//! Reads users' files within limits, and decodes their text.

use encoding_rs::{Encoding, UTF_8};
use std::{fs::File, io::Read, path::Path};

pub(crate) const MAX_MODULE_BYTES: u64 = 512 << 20;
const MAX_TEXT_BYTES: u64 = 16 << 20;

/// Reads a rule, cost or other text file. Lines end in `\n` whatever they ended in.
pub(crate) fn read_text(path: &Path) -> Result<String, String> {
    let bytes = read_file(path, MAX_TEXT_BYTES)?;
    let (text, encoding, malformed) = UTF_8.decode(&bytes);
    if malformed {
        let line = text.split('\u{fffd}').next().unwrap_or("").matches('\n').count() + 1;
        let (path, encoding) = (path.display(), encoding.name());
        return Err(format!("{path}:{line}: this is not {encoding} text; save the file as UTF-8"));
    }
    Ok(text.replace("\r\n", "\n"))
}

pub(crate) fn read_file(path: &Path, limit: u64) -> Result<Vec<u8>, String> {
    let name = path.display().to_string();
    let file = File::open(path).map_err(|error| format!("cannot read {name}: {error}"))?;
    check_size(&name, file.metadata().map_or(0, |facts| facts.len()), limit)?;
    read_stream(&name, file, limit)
}

pub(crate) fn read_stream(name: &str, stream: impl Read, limit: u64) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let read = stream.take(limit + 1).read_to_end(&mut bytes);
    read.map_err(|error| format!("cannot read {name}: {error}"))?;
    check_size(name, bytes.len() as u64, limit)?;
    Ok(bytes)
}

pub(crate) fn check_size(name: &str, size: u64, limit: u64) -> Result<(), String> {
    if size > limit {
        return Err(format!("{name}: the file is larger than the limit of {} MiB", limit >> 20));
    }
    Ok(())
}

/// Turns text with a byte order mark into plain UTF-8. LLVM reads any other bytes as they are.
pub(crate) fn without_byte_order_mark(bytes: Vec<u8>) -> Vec<u8> {
    match Encoding::for_bom(&bytes) {
        Some((encoding, _)) => encoding.decode(&bytes).0.into_owned().into_bytes(),
        None => bytes,
    }
}
