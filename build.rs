//! Links a shared libLLVM with the NVPTX back end, and tells the tests which tools are installed.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, exit},
};

/// In order of preference.
const VERSIONS: [u32; 2] = [22, 23];

const INSTALL_HELP: &str = "\
ptxsat needs a shared libLLVM, version 22 or 23, with the NVPTX back end. Do one of these:
  - install Debian's or Ubuntu's package:  apt install libllvm22
  - use a Rust toolchain that ships it:    rustup toolchain install 1.95, then cargo +1.95 ...
  - install conda-forge's libllvm23, and set PTXSAT_LLVM to the folder that holds libLLVM.so.23.1";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=PTXSAT_LLVM");
    let library = match env::var_os("CARGO_FEATURE_WHEEL") {
        Some(_) => llvm_for_wheel(),
        None => find_llvm().map_err(|cause| format!("{cause}\n{INSTALL_HELP}")),
    };
    let library = library.unwrap_or_else(|cause| {
        eprintln!("error: {cause}");
        exit(1)
    });
    link(&library);
    detect_tools();
}

fn find_llvm() -> Result<PathBuf, String> {
    if let Some(given) = env::var_os("PTXSAT_LLVM").filter(|given| !given.is_empty()) {
        let given = PathBuf::from(given);
        let found = match given.is_file() {
            true => Some(given.clone()).filter(|file| version_of(file).is_some()),
            false => library_in(&[given.clone(), given.join("lib")]),
        };
        return found
            .ok_or(format!("PTXSAT_LLVM is {}, which has no libLLVM 22 or 23", given.display()));
    }
    library_in(&system_folders())
        .or_else(|| library_in(&[sysroot()?.join("lib")]))
        .ok_or("found no libLLVM 22 or 23 in the system or in the Rust toolchain".into())
}

fn sysroot() -> Option<PathBuf> {
    output_of(&env::var("RUSTC").ok()?, &["--print", "sysroot"])
}

/// The toolchain's libLLVM needs only what any Linux has. A system's would bring a dozen libraries
/// into the wheel, each with a licence of its own.
fn llvm_for_wheel() -> Result<PathBuf, String> {
    let sysroot = sysroot().ok_or("rustc does not name its toolchain's folder")?;
    let library = library_in(&[sysroot.join("lib")]).ok_or(
        "a wheel needs a Rust toolchain that ships libLLVM 22 or 23, as rustup's 1.95 does",
    )?;
    let notice = llvm_notice(&sysroot.join("share/doc/rust"))?;
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(folder.join("LLVM-NOTICE.txt"), notice).map_err(|error| error.to_string())?;
    Ok(library)
}

/// LLVM's copyright lines and licences, from the toolchain's documentation.
fn llvm_notice(documents: &Path) -> Result<String, String> {
    let read = |name: &str| {
        let file = documents.join(name);
        fs::read_to_string(&file)
            .map_err(|error| format!("cannot read {}: {error}", file.display()))
    };
    let copyrights = read("COPYRIGHT.html")?;
    let entry = (copyrights.split_once("<code>src/llvm-project</code>"))
        .and_then(|(_, rest)| Some(rest.split_once("</div>")?.0))
        .ok_or("the toolchain's COPYRIGHT.html has no entry for LLVM")?;
    let mut notice = String::from(
        "The libLLVM in this folder is the Rust toolchain's build of LLVM, under another name.\n\
         This notice is for that library alone.\n\n",
    );
    for line in entry.lines().filter_map(|line| line.trim().strip_prefix("<p><b>")) {
        notice += &(line.replace("</b>", "").replace("</p>", "") + "\n");
    }
    for licence in ["Apache-2.0", "LLVM-exception", "NCSA"] {
        notice += &format!("\n== {licence}\n\n{}", read(&format!("licenses/{licence}.txt"))?);
    }
    Ok(notice)
}

fn system_folders() -> Vec<PathBuf> {
    let arch = env::var("CARGO_CFG_TARGET_ARCH").unwrap_or_default();
    let mut folders = vec![format!("/usr/lib/{arch}-linux-gnu").into()];
    for version in VERSIONS {
        folders.extend(output_of(&format!("llvm-config-{version}"), &["--libdir"]));
        folders.push(format!("/usr/lib/llvm-{version}/lib").into());
    }
    folders.extend(output_of("llvm-config", &["--libdir"]));
    folders.extend(["/usr/lib64", "/usr/lib", "/usr/local/lib"].map(PathBuf::from));
    folders
}

fn output_of(program: &str, arguments: &[&str]) -> Option<PathBuf> {
    let output = Command::new(program).args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}

fn library_in(folders: &[PathBuf]) -> Option<PathBuf> {
    let files = folders.iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
    files
        .filter(|file| file.is_file())
        .filter_map(|file| Some((version_of(&file)?, file)))
        .min_by_key(|found| found.0)
        .map(|found| found.1)
}

/// The accepted major version in a name such as `libLLVM.so.22.1` or `libLLVM-22.dylib`.
fn version_of(file: &Path) -> Option<u32> {
    let name = file.file_name()?.to_str()?;
    VERSIONS.into_iter().find(|version| {
        name.starts_with(&format!("libLLVM.so.{version}."))
            || name == format!("libLLVM-{version}.dylib")
    })
}

fn link(library: &Path) {
    let library = library.canonicalize().expect("the library was just found");
    let (Some(folder), Some(name)) = (library.parent(), library.file_name()) else {
        unreachable!("a file has a folder and a name")
    };
    println!("cargo::rerun-if-changed={}", library.display());
    println!("cargo::rustc-link-search=native={}", folder.display());
    println!("cargo::rustc-link-lib=dylib:+verbatim={}", name.display());
    println!("cargo::rustc-link-arg=-Wl,-rpath,{}", folder.display());
}

/// Sets the cfg `has_TOOL` for each tool on `PATH` that some tests need.
fn detect_tools() {
    // Watching `PATH` would rebuild the crate whenever an editor and a shell take turns.
    // Changing this variable asks for a new search instead.
    println!("cargo::rerun-if-env-changed=PTXSAT_TEST_TOOLS");
    let required = env::var("PTXSAT_TEST_TOOLS").is_ok_and(|value| value == "all");
    let path = env::var_os("PATH").unwrap_or_default();
    let tools = [
        ("ptxas", "ptxas"),
        ("nvdisasm", "nvdisasm"),
        ("llc", "llc-22"),
        ("clang", "clang-22"),
        ("old_clang", "clang-19"),
        ("ccache", "ccache"),
    ];
    for (name, program) in tools {
        println!("cargo::rustc-check-cfg=cfg(has_{name})");
        if required || env::split_paths(&path).any(|folder| folder.join(program).is_file()) {
            println!("cargo::rustc-cfg=has_{name}");
        }
    }
}
