use std::fs;

use super::{Key::*, *};

fn load(files: &[(&str, &str)]) -> Result<Profile, String> {
    load_with(files, &[], &Key::ALL)
}

/// Writes the files into one folder and loads the first.
fn load_with(files: &[(&str, &str)], settings: &[String], keys: &[Key]) -> Result<Profile, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    Profile::new(Some(&folder.path().join(files[0].0)), settings, 90, keys)
}

#[test]
fn built_in_profiles_keep_the_order_of_the_spaces() {
    for sm in Profile::targets() {
        let model = CostModel::for_sm(sm);
        let cost = |key| model.get(key);
        let indexed =
            |lanes: u32| cost(LdParam) + cost(LdParamIndexed) + (lanes - 1) * cost(LdParamPerLane);
        assert!(indexed(8) < cost(LdGeneric) && cost(LdGeneric) < indexed(32));
        assert!(cost(LdGlobalNc) < cost(LdGlobal));
        for key in [LdParam, LdGlobal, LdShared, LdConst, LdLocal] {
            assert!(cost(key) < cost(LdGeneric));
        }
        for key in [StGlobal, StShared, StLocal] {
            assert!(cost(key) < cost(StGeneric));
        }
    }
}

#[test]
fn other_targets_get_the_profile_of_their_generation() {
    let targets = [35, 70, 75, 86, 89, 90, 103, 110, 121, 200];
    assert_eq!(targets.map(Profile::nearest), [75, 75, 75, 80, 80, 90, 100, 100, 120, 120]);
}

#[test]
fn a_plain_file_changes_only_what_it_names() {
    let mut expected = CostModel::for_sm(90);
    expected.set(LdGeneric, 50);
    assert_eq!(load(&[("a.toml", "ld_generic = 50")]).unwrap().model(), expected);
}

#[test]
fn the_nearer_file_of_a_chain_wins() {
    let profile = load(&[
        ("a.toml", "extends = 'sub/b.toml'\nselect = 101"),
        ("sub/b.toml", "extends = 'c.toml'\nselect = 102\nbranch = 102"),
        ("sub/c.toml", "extends = 'sm_75'\nbranch = 103\n[clone]\ncost = 103\ncounted = 'x'"),
    ])
    .unwrap();
    assert_eq!([Select, Branch, Clone].map(|key| profile.get(key).cost), [101, 102, 103]);
    assert_eq!(profile.get(Clone).basis, Basis::Counted);
    assert_eq!(profile.get(LdParam), Profile::for_sm(75).get(LdParam));
}

#[test]
fn a_printed_profile_reads_back_with_its_sources() {
    let mut profile = Profile::for_sm(80);
    let note = "a \"card\" \\ '''\nselect = 9 # é".to_owned();
    profile.set(Branch, Entry { cost: u32::MAX, basis: Basis::Measured, note });
    assert_eq!(load(&[("a.toml", &profile.to_string())]), Ok(profile));
}

#[test]
fn a_cycle_is_an_error_however_it_is_spelled() {
    let files = [("a.toml", "extends = 'sub/b.toml'"), ("sub/b.toml", "extends = '../a.toml'")];
    let error = load(&files).unwrap_err();
    assert!(error.contains("a.toml extends itself") && error.contains("b.toml:1:11"), "{error}");
}

#[test]
fn faults_quote_their_line() {
    for (line, expected) in [
        ("ld_generc = 1", "did you mean `ld_generic`?"),
        ("extend = 'sm_90'", "did you mean `extends`?"),
        ("[costs]", "expected one of ld_param, "),
        ("select = -1", "`select` must be a whole number from 0 to 4294967295"),
        ("select = 4294967296", "must be a whole number"),
        ("select = 1.5", "must be a whole number"),
        ("select = '2'", "must be a whole number"),
        ("select = { measured = 'x' }", "has no `cost`"),
        ("select = { cost = 1, mesured = 'x' }", "did you mean `measured`?"),
        ("select = { cost = 1, measured = 'x', counted = 'y' }", "two sources"),
        ("select = { cost = 1, measured = true }", "must be a string"),
        ("branch = 2", "duplicate key"),
        ("select: 2", "not valid TOML"),
        ("version = 2", "unknown version"),
        ("extends = 'sm_91'", "sm_75, sm_80, sm_90, sm_100, sm_120"),
    ] {
        let error = load(&[("a.toml", &format!("branch = 1\n{line}\n"))]).unwrap_err();
        assert!(error.contains(expected) && error.contains(&format!("2 | {line}")), "{error}");
    }
}

#[test]
fn settings_are_checked() {
    let mut model = CostModel::for_sm(90);
    model.apply("select = 7").unwrap();
    assert_eq!(model.get(Select), 7);
    for (setting, expected) in [
        ("select", "not KEY=VALUE"),
        ("ld.param=1", "did you mean `ld_param`?"),
        ("select=-1", "not `-1`"),
    ] {
        assert!(model.apply(setting).unwrap_err().contains(expected), "{setting}");
    }
}

#[test]
fn a_declared_cost_has_its_default_until_it_is_set() {
    let key = Key::declared("ld_odd", "An odd\nload.", 7);
    assert_eq!(CostModel::for_sm(90).get(key), 7);
    let cost = |text, settings: &[String]| {
        load_with(&[("a.toml", text)], settings, &[key]).map(|it| it.model().get(key))
    };
    assert_eq!(cost("", &[]), Ok(7));
    assert_eq!(cost("ld_odd = 8", &[]), Ok(8));
    assert_eq!(cost("[declared]\nld_odd = 9", &[]), Ok(9));
    assert_eq!(cost("ld_odd = 8", &["ld_odd=10".into()]), Ok(10));
    for (text, expected) in [
        ("ld_od = 1", "did you mean `ld_odd`?"),
        ("ld_odd = 1\ndeclared.ld_odd = 2", "`ld_odd` is set twice"),
        ("[declared]\nselect = 2", "`select` is built in"),
        ("declared = 2", "must be a table"),
    ] {
        assert!(cost(text, &[]).unwrap_err().contains(expected), "{text}");
    }
}

#[test]
fn a_printed_profile_keeps_the_costs_of_rules_that_are_not_loaded() {
    let key = Key::declared("ld.odd", "An odd\nload.", 7);
    let first = load_with(&[("a.toml", "")], &["ld.odd=9".into()], &[key]).unwrap();
    let without_rules = load(&[("a.toml", &first.to_string())]).unwrap();
    assert_eq!(load_with(&[("a.toml", &without_rules.to_string())], &[], &[key]), Ok(first));
    let error = load(&[("a.toml", "'ld.odd' = 9")]).unwrap_err();
    assert!(error.contains("unknown cost `ld.odd`") && error.contains("--rules"), "{error}");
}

#[test]
fn a_kernels_cost_comes_from_the_most_particular_place() {
    let files = [
        ("a.toml", "extends = 'b.toml'\nclone = 1\nselect = 1\nkernel.'sim::step'.branch = 2"),
        (
            "b.toml",
            "[kernel.'sim::step']\nselect = 3\nbranch = 3\nld_const = 3\nld_local = 3
             [kernel._ZN3sim4stepEv]\nld_const = 4",
        ),
    ];
    let model = load_with(&files, &["ld_local=5".into()], &Key::ALL).unwrap().model();
    let costs = |symbol| {
        [Clone, Branch, Select, LdConst, LdLocal].map(|key| model.for_kernel(symbol).get(key))
    };
    assert_eq!(costs("_ZN3sim4stepEv"), [1, 2, 3, 4, 5]);
    assert_eq!(costs("_ZN3sim4stepEi"), [1, 2, 3, 3, 5]);
    assert_eq!(costs("step"), [1, 12, 1, 8, 5]);
    assert_eq!(model.with(Select, 6).for_kernel("_ZN3sim4stepEv").get(Select), 6);
}

#[test]
fn any_name_of_a_kernel_reads_back() {
    let key = Key::declared("ld_odd", "An odd load.", 7);
    let entry = |cost, note: &str| Entry { cost, basis: Basis::Measured, note: note.into() };
    let mut profile = load_with(&[("a.toml", "")], &[], &[key]).unwrap();
    for name in ["k", "", "a.b", "_Z5a\nb=1v", "x\"]\nselect = 9 #", "f<'\\', 2> = 0", "declared"] {
        let entries = [(Select, entry(1, name)), (Branch, entry(2, "")), (key, entry(3, name))];
        profile.sections.insert(name.into(), entries.into());
    }
    assert_eq!(load_with(&[("a.toml", &profile.to_string())], &[], &[key]), Ok(profile));
}

#[test]
fn faults_in_a_section_quote_their_line() {
    for (line, expected) in [
        ("selct = 1", "did you mean `select`?"),
        ("select = -1", "must be a whole number"),
        ("extends = 'sm_80'", "cannot stand in a kernel's section"),
        ("measured = 1", "must be a string"),
        ("[kernel.a.b]", "write `[kernel.\"a.b\"]`"),
    ] {
        let error = load(&[("a.toml", &format!("[kernel.k]\n{line}\n"))]).unwrap_err();
        assert!(error.contains(expected) && error.contains(&format!("2 | {line}")), "{error}");
    }
    for text in ["kernel = 'k'", "[kernel]\nselect = 1", "[[kernel]]"] {
        assert!(load(&[("a.toml", text)]).unwrap_err().contains("[kernel.NAME]"), "{text}");
    }
}

#[test]
fn a_slip_among_the_declared_costs_is_pointed_out() {
    let keys = [Key::declared("ld_odd", "An odd load.", 7)];
    let slips = |text| load_with(&[("a.toml", text)], &[], &keys).unwrap().likely_slips(&keys);
    assert!(slips("declared.ld_od = 1")[0].contains("did you mean `ld_odd`?"));
    assert_eq!(slips("kernel.k.declared.ld_od = 1").len(), 1);
    assert!(slips("declared = { ld_od = 1, ld_odd = 2 }").is_empty());
    assert!(slips("declared.something_else = 1").is_empty());
}
