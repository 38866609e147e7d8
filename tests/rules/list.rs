use crate::{common::ptxsat, shipped_rules};

/// The words after `name` on the line that it starts.
#[track_caller]
fn row<'a>(text: &'a str, name: &str) -> Vec<&'a str> {
    let mut rows = text.lines().map(str::split_whitespace);
    let row = rows.find_map(|mut words| (words.next() == Some(name)).then_some(words));
    row.unwrap_or_else(|| panic!("no `{name}` in: {text}")).collect()
}

#[test]
fn names_every_rule_operator_and_guard() {
    let text = ptxsat(&["rules", "list", "--rules", "examples/rules"], "").success();
    for name in shipped_rules().iter().map(String::as_str).chain(["unsound-nc"]) {
        assert!(row(&text, name).join(" ").ends_with('.'), "`{name}` has no sentence");
    }
    assert!(row(&text, "ld.nc").join(" ").starts_with("read site, global pointer -> read A non-"));
    assert!(row(&text, "to").join(" ").contains("A demand."));
    assert!(row(&text, "may-be-in").join(" ").starts_with("a pointer and one or more spaces"));
    assert!(row(&text, "spread").join(" ").contains("distinct addresses in a warp"));
}

#[test]
fn counts_what_each_rule_did() {
    const KERNEL: &str = "define ptx_kernel void @k(ptr noalias %in, ptr %both) {
        %a = load i32, ptr %in
        %b = load i32, ptr %both
        %sum = add i32 %a, %b
        store i32 %sum, ptr %both
        ret void
    }";
    let text = ptxsat(&["rules", "list", "-"], KERNEL).success();
    assert_eq!(row(&text, "read-noncoherent")[..3], ["2", "1", "1"]);
    assert!(row(&text, "read-noncoherent")[3].parse::<f64>().is_ok());
    // It only answers a demand, once for each argument.
    assert_eq!(row(&text, "known-global")[..3], ["2", "0", "2"]);
    assert_eq!(row(&text, "phi-in-space")[..3], ["0", "0", "0"]);

    let text = ptxsat(&["rules", "list", "-", "--set", "ld_global_nc=1000"], KERNEL).success();
    assert_eq!(row(&text, "read-noncoherent")[..3], ["2", "1", "0"]);
}
