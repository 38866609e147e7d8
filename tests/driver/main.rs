//! Everything round the optimiser: flags, targets, linking, files, and bad input.

mod bad_input;
mod best_of;
#[path = "../common/mod.rs"]
mod common;
mod compare;
mod files;
mod flags;
mod floats;
mod linker;
mod linking;
mod llc;
mod output;
mod parts;

use std::{fs, path::Path};

const KERNEL: &str = "\
target triple = \"nvptx64-nvidia-cuda\"
define ptx_kernel void @fill(ptr %out, i64 %value) {
  store i64 %value, ptr %out
  ret void
}
";

/// A kernel with one by-value parameter of this many bytes.
fn kernel_with_bytes(bytes: u64) -> String {
    format!("define ptx_kernel void @big(ptr byval([{bytes} x i8]) %table) {{ ret void }}")
}

/// Writes a file in `folder`, and returns its path.
fn write(folder: &impl AsRef<Path>, name: &str, bytes: impl AsRef<[u8]>) -> String {
    let path = folder.as_ref().join(name);
    fs::write(&path, bytes).unwrap();
    path.display().to_string()
}

fn bitcode_of(ir: &str) -> Vec<u8> {
    let mut options = ptxsat::Options::default();
    (options.emit, options.stock) = (ptxsat::Emit::LlvmBc, true);
    ptxsat::compile("test.ll", ir.as_bytes(), &options).unwrap().bytes
}
