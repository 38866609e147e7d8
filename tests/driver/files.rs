//! Reading and writing files.

use crate::{KERNEL, bitcode_of, common::*, write};
use std::{
    fs::{self, File, Permissions},
    io,
    os::unix::fs::{PermissionsExt, symlink},
};

fn utf16(text: &str, encode: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(encode).collect()
}

/// The ways in which editors and shells save one text.
fn spellings(text: &str) -> [Vec<u8>; 5] {
    let windows = text.replace('\n', "\r\n");
    [
        format!("\u{feff}{text}").into(),
        text.replace(' ', "\t").into(),
        utf16(&windows, u16::to_le_bytes),
        utf16(text, u16::to_be_bytes),
        windows.into(),
    ]
}

#[test]
fn any_spelling_of_a_module_gives_the_same_ptx() {
    let folder = tempfile::tempdir().unwrap();
    let clean = ptxsat(&[], KERNEL).success();
    let text = format!("; größe\n{}", KERNEL.replace("%value", "%\"значение\""));
    let latin = [b"; gr\xf6\xdfe\n", KERNEL.as_bytes()].concat();
    for bytes in spellings(&text).into_iter().chain([latin, bitcode_of(KERNEL)]) {
        assert_eq!(ptxsat(&[&write(&folder, "ядро 1.ll", bytes)], "").success(), clean);
    }
}

#[test]
fn any_spelling_of_rules_and_costs_is_read() {
    let folder = tempfile::tempdir().unwrap();
    let costs = fs::read_to_string(repository("rules/costs/sm_90.toml")).unwrap();
    let clean = ptxsat(&[], KERNEL).success();
    for (rules, costs) in spellings(";; größe\n").into_iter().zip(spellings(&costs)) {
        let (rules, costs) = (write(&folder, "é.rules", rules), write(&folder, "é.toml", costs));
        assert_eq!(ptxsat(&["--rules", &rules, "--cost", &costs], KERNEL).success(), clean);
    }
}

#[test]
fn no_input_is_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let (kernel, library) =
        (write(&folder, "k.ll", KERNEL), write(&folder, "library.ll", "; none"));
    let (rules, costs) = (write(&folder, "my.rules", ";; none"), write(&folder, "my.toml", ""));
    let (soft, hard) = (format!("{kernel}.soft"), format!("{kernel}.hard"));
    symlink(&kernel, &soft).unwrap();
    fs::hard_link(&kernel, &hard).unwrap();
    let all_rules = folder.path().to_str().unwrap();
    let inputs = [&kernel, "--link", &library, "--rules", all_rules, "--cost", &costs];
    for output in [&kernel, &soft, &hard, &library, &rules, &costs] {
        for subcommand in [&[][..], &["explain"]] {
            let before = fs::read(output).unwrap();
            let arguments = [subcommand, &inputs, &["-o", output]].concat();
            ptxsat(&arguments, "").fails(2, &["would overwrite"]);
            assert_eq!(fs::read(output).unwrap(), before);
        }
    }
    let piped = command().args(["-o", &kernel]).stdin(File::open(&kernel).unwrap()).output();
    assert_eq!(piped.unwrap().status.code(), Some(2));
}

#[test]
fn writes_to_devices() {
    let clean = ptxsat(&[], KERNEL).success();
    assert_eq!(ptxsat(&["-o", "-"], KERNEL).success(), clean);
    assert_eq!(ptxsat(&["-o", "/dev/stdout"], KERNEL).success(), clean);
    assert_eq!(ptxsat(&["-o", "/dev/null"], KERNEL).success(), "");
    assert!(!fs::metadata("/dev/null").unwrap().is_file());
    ptxsat(&["-o", "/dev/full"], KERNEL).fails(2, &["cannot write /dev/full", "No space"]);
    ptxsat(&["-o", "no-such/k.ptx"], KERNEL).fails(2, &["cannot write no-such/k.ptx"]);
}

#[test]
fn dev_stdout_keeps_a_file_that_the_shell_appends_to() {
    let folder = tempfile::tempdir().unwrap();
    let (input, log) = (write(&folder, "k.ll", KERNEL), write(&folder, "log", "before\n"));
    let appending = File::options().append(true).open(&log).unwrap();
    assert!(
        command().args([&input, "-o", "/dev/stdout"]).stdout(appending).status().unwrap().success()
    );
    assert_eq!(
        fs::read_to_string(log).unwrap(),
        format!("before\n{}", ptxsat(&[], KERNEL).success())
    );
}

#[test]
fn replaces_the_file_behind_a_link_and_keeps_its_permissions() {
    let folder = tempfile::tempdir().unwrap();
    let (real, link) = (write(&folder, "real.ptx", "before"), folder.path().join("link.ptx"));
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    symlink("real.ptx", &link).unwrap();
    let reader = File::open(&real).unwrap();

    ptxsat(&["-o", link.to_str().unwrap()], KERNEL).success();
    assert!(link.is_symlink());
    assert!(fs::read_to_string(&real).unwrap().contains(".entry fill"));
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
    // The old file was replaced in one step, not written over.
    assert_eq!(io::read_to_string(reader).unwrap(), "before");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = tempfile::tempdir().unwrap();
    let input = write(&folder, "k.ll", KERNEL);
    let commands: [&[&str]; 4] =
        [&[&input], &[&input, "-o", "/dev/stdout"], &["compare", &input], &["completions", "zsh"]];
    for arguments in commands {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let output = command().args(arguments).stdout(writer).output().unwrap();
        assert_eq!(
            (output.status.code(), &output.stderr[..]),
            (Some(0), &b""[..]),
            "{arguments:?}"
        );
    }
}
