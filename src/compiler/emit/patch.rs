//! Rewrites the declarations that LLVM's API has no handle on: the `.ptr` attributes of kernel
//! parameters, and integer types that PTX lacks.

use super::scan;
use crate::compiler::{lower::Expectation, target::Target};
use rustc_hash::FxHashMap;

pub(crate) fn patch(ptx: &str, expectations: &[Expectation], target: &Target) -> String {
    let planned: FxHashMap<_, _> = expectations
        .iter()
        .map(|expectation| (expectation.function.as_str(), &expectation.global_pointers[..]))
        .collect();
    let mut patched = String::with_capacity(ptx.len() + ptx.len() / 64);
    // Inside a kernel's parameter list: its global pointers, and the next parameter's index.
    let mut kernel: Option<(&[(u32, u64)], u32)> = None;
    for (line, in_inline_asm) in scan::lines(ptx) {
        let widened = with_whole_width(line).filter(|_| !in_inline_asm);
        let line = widened.as_deref().unwrap_or(line);
        match &mut kernel {
            _ if in_inline_asm => patched.push_str(line),
            Some((global_pointers, index)) if line.trim_start().starts_with(".param ") => {
                let global = global_pointers.iter().find(|(known, _)| known == index);
                *index += 1;
                let rewritten = parameter(line, global.map(|&(_, align)| align), target);
                patched.push_str(rewritten.as_deref().unwrap_or(line));
            }
            // A declaration has its bracket on a line of its own.
            Some(_) if line.trim() == "(" => patched.push_str(line),
            _ => {
                let entry = scan::header(line).filter(|&(_, is_kernel)| is_kernel);
                kernel = entry.map(|(name, _)| (planned.get(name).copied().unwrap_or_default(), 0));
                patched.push_str(line);
            }
        }
    }
    patched
}

/// The new text of `.param TYPE [.ptr [SPACE] [.align N]] NAME`, if it changes.
fn parameter(line: &str, global_align: Option<u64>, target: &Target) -> Option<String> {
    let words: Vec<_> = line.split_whitespace().collect();
    let [".param", ty @ (".u32" | ".u64" | ".b32" | ".b64"), ref attributes @ .., name] = words[..]
    else {
        return None;
    };
    let attributes = match (global_align, attributes) {
        (Some(align), [] | [".ptr", ..]) => format!(".ptr .global .align {align}"),
        // The CUDA driver is reported to refuse `.ptr .shared`; OpenCL's needs it.
        (_, [".ptr", ".shared", ..]) if target.cuda => {
            return Some(format!("\t.param {ty} {name}\n"));
        }
        // With no alignment, `.ptr` would claim 4.
        (_, [".ptr"] | [".ptr", _]) => format!("{} .align 1", attributes.join(" ")),
        _ => return None,
    };
    Some(format!("\t.param {ty} {attributes} {name}\n"))
}

/// LLVM declares a kernel parameter or a variable of type `i24` as `.u24`. It takes the room of
/// the next wider type, and is read as such.
fn with_whole_width(line: &str) -> Option<String> {
    if !line.trim_start().starts_with('.') {
        return None;
    }
    let (start, bits, rest) = line.match_indices(" .u").find_map(|(at, _)| {
        let (bits, rest) = line[at + 3..].split_once(' ')?;
        Some((&line[..at], printed_width(bits)?, rest))
    })?;
    match bits.next_power_of_two().max(8) {
        whole if whole == bits || start.contains('"') => None,
        whole @ ..=64 => {
            // A negative value would fill the bits above the width, which are zero in any other place.
            let initial = rest.split_once(" = ").and_then(|(name, value)| {
                let value: i64 = value.trim_end().strip_suffix(';')?.parse().ok()?;
                Some(format!("{name} = {};\n", value as u64 & ((1 << bits) - 1)))
            });
            Some(format!("{start} .u{whole} {}", initial.as_deref().unwrap_or(rest)))
        }
        _ => {
            let name = rest.trim_end().trim_end_matches(',');
            Some(format!("{start} .align 16 .b8 {name}[16]{}", &rest[name.len()..]))
        }
    }
}

/// LLVM 23 prints the tens as one character, which runs past `9` from 100 on: 127 is `<7`.
fn printed_width(text: &str) -> Option<u32> {
    match *text.as_bytes() {
        [tens @ b':'..=b'<', units @ b'0'..=b'9'] => {
            Some(u32::from(tens - b'0') * 10 + u32::from(units - b'0'))
        }
        _ => text.parse().ok(),
    }
}
