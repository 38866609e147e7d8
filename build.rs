//! Finds a shared libLLVM with the NVPTX back end and links it.

use std::{env, fs, path::PathBuf, process::Command};

fn main() {
    println!("cargo::rerun-if-env-changed=PTXSAT_LLVM");
    println!("cargo::rerun-if-changed=build.rs");
    let folder = env::var_os("PTXSAT_LLVM").map(PathBuf::from).unwrap_or_else(|| {
        let rustc = Command::new(env::var("RUSTC").unwrap()).args(["--print", "sysroot"]).output();
        PathBuf::from(String::from_utf8(rustc.unwrap().stdout).unwrap().trim()).join("lib")
    });
    let names = fs::read_dir(&folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let library = names.filter(|name| name.starts_with("libLLVM.so.2")).max().unwrap();
    println!("cargo::rustc-link-search=native={}", folder.display());
    println!("cargo::rustc-link-lib=dylib:+verbatim={library}");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{}", folder.display());
}
