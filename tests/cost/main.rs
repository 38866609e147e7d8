//! `ptxsat cost`.

#[path = "../common/mod.rs"]
mod common;
mod fit;
mod kit;
mod sections;
mod sweep;

use std::fs;

use common::ptxsat;

#[test]
fn show_reads_back_through_cost() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.toml");
    let shown = ptxsat(&["cost", "show", "--arch", "sm_86", "--set", "branch=77"], "").success();
    assert!(shown.contains("branch = { cost = 77, estimated = \"set with --set\" }"), "{shown}");

    // As PowerShell's `>` would save it, too.
    let windows = format!("\u{feff}{}", shown.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [shown.clone().into_bytes(), utf16] {
        fs::write(&path, bytes).unwrap();
        assert_eq!(
            ptxsat(&["cost", "show", "--cost", path.to_str().unwrap()], "").success(),
            shown
        );
    }
}

#[test]
fn bad_flags_are_named() {
    ptxsat(&["cost", "show", "--set", "brunch=1"], "").fails(2, &["did you mean `branch`?"]);
    ptxsat(&["cost", "show", "--arch", "90"], "").fails(2, &["did you mean `sm_90`?"]);
    ptxsat(&["cost", "show", "--cost", "none.toml"], "").fails(2, &["cannot read none.toml"]);
    ptxsat(&["cost", "fit", "Cargo.toml"], "").fails(2, &["Cargo.toml: not a valid"]);
}

#[test]
fn a_kit_replaces_only_a_kit() {
    let folder = tempfile::tempdir().unwrap();
    let kit =
        |arch| ptxsat(&["cost", "kit", "--arch", arch, "-o", folder.path().to_str().unwrap()], "");
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    kit("sm_75").success();
    kit("sm_121a").success();
    kit("sm_61").fails(2, &["the probes need sm_70"]);
    assert!(read("manifest.json").contains("sm_121a"));
    assert!(read("param_32_x1.ptx").starts_with(".version 8.8\n.target sm_121a\n"));

    fs::write(folder.path().join("manifest.json"), "{}").unwrap();
    kit("sm_90").fails(2, &["is not a kit's manifest"]);
    assert_eq!(read("manifest.json"), "{}");
}
