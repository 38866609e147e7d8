//! The checks can fail: small crates with one fault each.

use crate::{
    checks::{circles, describe, wrong_way},
    earlier_rows,
    imports::{Import, imports},
};
use std::collections::BTreeSet;

fn crate_of(files: &[(&str, &str)]) -> BTreeSet<Import> {
    imports(&|module| files.iter().find(|file| file.0 == module.join("::")).unwrap().1.into())
}

#[test]
fn a_path_leads_to_the_file_that_defines_the_item() {
    for text in [
        "use crate::a::T;",
        "use super::{a::{self as other}}; fn f(_: other::T) {}",
        "fn f() { println!(\"{}\", crate::a::T::new()); }",
        "fn f() { use crate::a::{T as U}; }",
        "fn f() { use crate::{a}; let _: a::T; }",
        "pub(crate) use crate::{a::T}; fn f(_: T) {}",
    ] {
        let a = "mod inner; pub use inner::T;";
        let found = crate_of(&[("", "mod a; mod b;"), ("a", a), ("a::inner", ""), ("b", text)]);
        assert_eq!(Vec::from_iter(found.iter().map(describe)), ["b imports a::inner::T"], "{text}");
    }
}

#[test]
fn an_import_from_a_later_layer_is_found_and_so_is_a_module_without_one() {
    let found = crate_of(&[("", "mod a; mod b;"), ("a", "use crate::b::T;"), ("b", "")]);
    let complaints = |rows| wrong_way(&found, "", &earlier_rows(rows));
    assert!(complaints(&[&["b"], &["a"]]).is_empty());
    assert_eq!(complaints(&[&["a"], &["b"]]), ["a imports b::T"]);
    assert_eq!(complaints(&[&["a", "b"]]), ["a imports b::T"]);
    assert!(complaints(&[&["b"]])[0].contains("a has no place"));
}

#[test]
fn circles_are_found_between_files_between_folders_and_through_a_parent() {
    let count = |a, x, y, b| {
        let a = format!("pub mod x; pub mod y; {a}");
        circles(&crate_of(&[("", "mod a; mod b;"), ("a", &a), ("a::x", x), ("a::y", y), ("b", b)]))
            .len()
    };
    assert_eq!(count("", "use super::y::Y;", "use super::x::X;", ""), 1);
    assert_eq!(count("", "use crate::b::B;", "", "use crate::a::y::Y;"), 1);
    assert_eq!(count("use x::X;", "use super::A;", "", ""), 1);
    assert_eq!(count("pub use y::Y; use x::X;", "use super::Y;", "", "use crate::a::Y;"), 0);
    assert_eq!(count("", "use super::y::Y;", "#[cfg(test)] use super::x::X;", ""), 0);
}
