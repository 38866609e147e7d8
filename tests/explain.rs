//! `ptxsat explain`: its findings, its figures, `--why-not`, and each format.

mod common;

use common::{ptxsat, repository};
use serde_json::Value;
use std::{collections::HashSet, fs};

const TWO_SELECTS: &str = "tests/cases/core/joint-selects.ll";

/// Copies `%s`, since its address is kept. The store is on line 7 of `k.cu`.
const KEPT_ADDRESS: &str = r#"
define ptx_kernel void @_Z4keep1SPPi(ptr byval([4 x i32]) align 4 %s, ptr %out) !dbg !3 {
  store ptr %s, ptr %out, !dbg !4
  ret void
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "k.cu", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "keep", file: !1, line: 6, type: !5, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 7, column: 8, scope: !3)
!5 = !DISubroutineType(types: !{})
"#;

const COPY_ONE: &str = "
define ptx_kernel void @copy(ptr %in, ptr %out) {
  %x = load i32, ptr %in
  store i32 %x, ptr %out
  ret void
}";

fn explain(input: &str, flags: &[&str]) -> String {
    let (file, stdin) = if input.ends_with(".ll") { (input, "") } else { ("-", input) };
    let module = format!("target triple = \"nvptx64-nvidia-cuda\"\n{stdin}");
    ptxsat(&[&["explain", file], flags].concat(), module).success()
}

fn json(input: &str, flags: &[&str]) -> Value {
    serde_json::from_str(&explain(input, &[flags, &["--format", "json"]].concat())).unwrap()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("{list} is no list"))
}

fn texts<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    items(list).iter().map(|item| item[key].as_str().unwrap()).collect()
}

fn cost(input: &str, flags: &[&str]) -> f64 {
    json(input, flags)["kernels"][0]["cost"].as_f64().unwrap()
}

fn findings(input: &str) -> Value {
    json(input, &[])["functions"][0]["findings"].clone()
}

fn matches(input: &str, rule: &str, flags: &[&str]) -> Value {
    json(input, &[flags, &["--why-not", rule]].concat())["why_not"][0]["matches"].clone()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

#[test]
fn arguments_that_share_a_select_are_decided_together() {
    let report = json(TWO_SELECTS, &[]);
    let function = &report["functions"][0];
    assert_eq!((&report["version"], &function["proved"]), (&1.into(), &true.into()));
    assert_eq!(items(&function["decided_together"]).len(), 1);
    assert_eq!(items(&function["decided_together"][0]["arguments"]), ["%a", "%b", "%g"]);
    let access = |index: usize| texts(&function["arguments"][index]["access"], "how");
    assert_eq!((access(1), access(3)), (vec!["ld.param"], vec!["st.global"]));
    // Each side of a split belongs to the argument that it reads.
    let next_best = &function["arguments"][2]["next_best"]["access"];
    assert!(texts(next_best, "how").contains(&"generic load"), "{next_best}");
    assert!(!access(0).contains(&"ld.global") && !access(2).contains(&"ld.param"));
}

#[test]
fn the_next_best_costs_what_the_plan_costs_without_the_winner() {
    let kernel = "define ptx_kernel void @k(ptr byval([8 x i32]) align 4 %s, ptr %out, i64 %i) {
      %at = getelementptr i32, ptr %s, i64 %i
      %x = load i32, ptr %at
      store i32 %x, ptr %out
      ret void
    }";
    let next_best = &json(kernel, &[])["functions"][0]["arguments"][0]["next_best"];
    let extra = cost(kernel, &["--disable-rule", "read-param"]) - cost(kernel, &[]);
    assert!(extra > 0.0);
    assert_eq!(next_best["extra"], extra);
    assert_eq!(texts(&next_best["access"], "how"), ["generic load", "cvta.param"]);
}

#[test]
fn a_copy_names_its_instruction_its_source_line_and_a_cure_that_works() {
    let expected = [
        "kernel 1, keep:",
        "all 16 bytes of %s are copied",
        "k.cu:7:8: store ptr %s, ptr %out, align 8\n",
        "__grid_constant__",
    ];
    assert_has(&explain(KEPT_ADDRESS, &[]), &expected);
    let cured = KEPT_ADDRESS.replace("align 4 %s", "align 4 \"nvvm.grid_constant\" %s");
    assert_eq!(items(&findings(&cured)).len(), 0);
}

#[test]
fn a_missed_nc_names_the_write_and_a_cure_that_works() {
    let found = &findings(COPY_ONE)[0];
    assert_eq!(found["kind"], "missed_nc");
    assert_eq!(found["forced_by"]["instruction"], "store i32 %x, ptr %out, align 4");
    assert_has(found["advice"].as_str().unwrap(), &["__restrict__"]);
    let cured = COPY_ONE.replace("ptr %in, ptr %out", "ptr noalias %in, ptr noalias %out");
    assert_eq!(items(&findings(&cured)).len(), 0);
    assert_eq!(found["avoidable"], cost(COPY_ONE, &[]) - cost(&cured, &[]));

    let in_place = &findings(&COPY_ONE.replace("%x, ptr %out", "%x, ptr %in"))[0];
    assert_eq!((&in_place["avoidable"], &in_place["advice"]), (&0.0.into(), &Value::Null));
}

#[test]
fn a_generic_access_names_where_its_pointer_lost_its_space() {
    let kernel = "@tile = addrspace(3) global i32 undef
    define ptx_kernel void @k(ptr %g, i1 %c, i64 %n) {
      %p = select i1 %c, ptr %g, ptr addrspacecast (ptr addrspace(3) @tile to ptr)
      store i32 1, ptr %p
      %m = mul i64 %n, 3
      %q = inttoptr i64 %m to ptr
      store i32 2, ptr %q
      ret void
    }";
    let found = findings(kernel);
    assert_eq!(texts(&found, "kind"), ["generic", "generic"]);
    assert_has(&found[0].to_string(), &["%p = select", "global and shared", "%g and @tile"]);
    assert_has(&found[1].to_string(), &["%q = inttoptr", "as an integer"]);
    assert_has(&explain(kernel, &["-O0"]), &["the level is -O0"]);
}

#[test]
fn a_kernel_is_charged_for_the_versions_that_it_calls() {
    let module = "define i32 @_Z4peekPi(ptr %p) noinline {
      %x = load i32, ptr %p
      ret i32 %x
    }
    define ptx_kernel void @k(ptr %in, ptr %out) {
      %x = call i32 @_Z4peekPi(ptr %in)
      %y = call i32 @_Z4peekPi(ptr %in)
      store i32 %y, ptr %out
      ret void
    }";
    let report = json(module, &[]);
    let [kernel, callee] = items(&report["functions"]) else { panic!("{report}") };
    assert_eq!((&callee["name"], &callee["specialised"]), (&"peek".into(), &true.into()));
    assert_eq!(texts(&callee["arguments"][0]["access"], "how"), ["ld.global"]);
    let own = |function: &Value| function["cost"].as_f64().unwrap();
    assert_eq!(report["kernels"][0]["cost"], own(kernel) + 2.0 * own(callee));
    assert_has(&explain(module, &[]), &["without .nc, in peek", "ptr %out, align 4  (in k)"]);
    // The page shows the version's own PTX, not that of the function as it stands.
    let page = explain(module, &["--format", "html"]);
    assert!(page.contains(">ld.global.b32<") && !page.contains(">ld.b32<"), "{page}");
}

#[test]
fn the_chain_has_every_rule_from_the_original_to_the_chosen_term() {
    let kernel = "define ptx_kernel void @k(ptr noalias %a, ptr noalias %b, ptr %out, i1 %c) {
      %p = select i1 %c, ptr %a, ptr %b
      %same = bitcast ptr %p to ptr
      %at = getelementptr i8, ptr %same, i64 8
      %x = load i32, ptr %at
      store i32 %x, ptr %out
      ret void
    }";
    let load = &json(kernel, &["--steps"])["functions"][0]["rewrites"][0];
    let rules = texts(&load["steps"], "rule").join(" ");
    let expected = "drop-bitcast load-in-space read-noncoherent gep-in-space select-in-space";
    assert_eq!(rules, format!("{expected} known-global known-global"));
    assert_eq!(load["chosen"], "(ld.nc (gep (select %c (cast global %a) (cast global %b)) +8))");

    // With only the rules that the chains name, the plan is as good.
    let flags = ["--steps", "--set", "branch=0"];
    let report = json(TWO_SELECTS, &flags);
    let rewrites = items(&report["functions"][0]["rewrites"]);
    let named: HashSet<_> = rewrites.iter().flat_map(|one| texts(&one["steps"], "rule")).collect();
    assert!(named.contains("split-load"));
    let all = rule_names();
    let unnamed = all.iter().map(String::as_str).filter(|rule| !named.contains(rule));
    let without: Vec<_> = unnamed.flat_map(|rule| ["--disable-rule", rule]).chain(flags).collect();
    assert_eq!(report["kernels"][0]["cost"], cost(TWO_SELECTS, &without));
}

fn rule_names() -> Vec<String> {
    let files = fs::read_dir(repository("rules")).unwrap().map(|entry| entry.unwrap().path());
    let files = files.filter(|path| path.extension().is_some_and(|ending| ending == "rules"));
    let text: String = files.map(|path| fs::read_to_string(path).unwrap()).collect();
    text.lines().filter_map(|line| Some(line.strip_prefix("(rule ")?.into())).collect()
}

#[test]
fn why_not_tells_a_missing_match_from_each_kind_of_refusal() {
    assert_has(
        &explain(COPY_ONE, &["--why-not", "gep-in-space"]),
        &["never matched", "(to global %in)"],
    );
    let unsound = &matches(COPY_ONE, "read-noncoherent", &[])[0];
    assert_eq!([&unsound["clause"], &unsound["guard"]], [":when", "(invariant ?site)"]);
    assert_eq!(unsound["site"]["instruction"], "%x = load i32, ptr %in, align 4");
    assert_eq!(unsound["forced_by"]["instruction"], "store i32 %x, ptr %out, align 4");
    let pruned = &matches(COPY_ONE, "read-param", &[])[0];
    assert_eq!([&pruned["clause"], &pruned["because"]], [":try", "%in comes from global"]);
    let unwritten = &matches(TWO_SELECTS, "forward-stores", &[])[1];
    assert_has(&unwritten.to_string(), &["(forwardable ?site)", "sees no tracked store"]);
    let old = explain(TWO_SELECTS, &["--why-not", "convert-once", "--arch", "sm_60"]);
    assert_has(&old, &["(target-has cvta.param) fails", "the target is sm_60"]);
}

#[test]
fn why_not_gives_the_margin_of_a_loser() {
    let flags = |generic| ["--set", "ld_global=50", "--set", generic];
    let lost = &matches(COPY_ONE, "load-in-space", &flags("ld_generic=43"))[0];
    assert_eq!([&lost["outcome"], &lost["to"]], ["lost", "(load %in)"]);
    assert_eq!((&lost["by"], &lost["exact"]), (&7.0.into(), &true.into()));
    assert_eq!(matches(COPY_ONE, "load-in-space", &flags("ld_generic=51"))[0]["outcome"], "chosen");
    // A rule below the site loses with the site, even though its own node is free.
    let below = &matches(COPY_ONE, "known-global", &flags("ld_generic=43"));
    assert!(items(below).iter().any(|one| one["by"] == 7.0), "{below}");
}

#[test]
fn why_not_names_the_demand_that_no_rule_answers() {
    let text = explain(COPY_ONE, &["--why-not", "load-in-space", "--disable-rule", "known-global"]);
    assert_has(&text, &["no plan can use", "no rule answers the demand (to global %in)"]);
}

#[test]
fn a_hundred_kernels_fit_on_a_page_with_the_dearest_first() {
    let plain = (1..100).map(|number| COPY_ONE.replace("@copy", &format!("@copy{number}")));
    let module = plain.collect::<String>() + KEPT_ADDRESS;
    let text = explain(&module, &[]);
    assert!(text.lines().count() < 40, "{text}");
    assert!(text.find("kernel 100, keep").unwrap() < text.find("without .nc").unwrap(), "{text}");
    assert_has(&text, &["and 92 more kernels", "proved for every kernel"]);
    for name in ["100", "keep", "kee", "_Z4keep1SPPi"] {
        assert_eq!(texts(&json(&module, &["--kernel", name])["kernels"], "name"), ["keep"]);
    }
    assert_eq!(texts(&json(&module, &["--kernel", "copy1"])["kernels"], "name"), ["copy1"]);
}

#[test]
fn bad_requests_are_named() {
    let fails = |flags: &[&str], message| {
        ptxsat(&[&["explain", TWO_SELECTS], flags].concat(), "").fails(2, &[message]);
    };
    fails(&["--kernel", "mux"], "did you mean `mix`");
    fails(&["--kernel", "2"], "there are mix");
    fails(&["--why-not", "read-parm"], "did you mean `read-param`");
    fails(&["--why-not", "read-param", "--disable-rule", "read-param"], "turns it off");
    fails(&["--why-not", "read-param", "--format", "dot"], "need --format");
    fails(&["--stock"], "nothing to explain");
}

#[test]
fn a_large_graph_is_cut_and_says_so() {
    let access =
        |n| format!("%p{n} = getelementptr i32, ptr %g, i64 {n}\nstore i32 0, ptr %p{n}\n");
    let body: String = (0..60).map(access).collect();
    let kernel = format!("define ptx_kernel void @k(ptr %g) {{\n{body}ret void\n}}");
    for format in ["html", "dot"] {
        assert_has(&explain(&kernel, &["--format", format]), &["Cut to", "of 60 components"]);
        assert!(!explain(&kernel, &["--format", format, "--all"]).contains("Cut to"));
        assert!(!explain(TWO_SELECTS, &["--format", format]).contains("Cut to"));
    }
}

#[test]
fn the_export_holds_our_plan_as_an_acyclic_extraction() {
    let cases =
        [("joint-selects", false), ("write-through-selected-struct", true), ("swap-in-loop", true)];
    for (case, cyclic) in cases {
        let file = format!("tests/cases/core/{case}.ll");
        let run = ptxsat(&["explain", &file, "--format", "egraph-serialize"], "");
        assert_eq!(run.stderr.contains("close a legal cycle"), cyclic, "{case}");
        let text = run.success();
        let graph: egraph_serialize::EGraph = serde_json::from_str(&text).unwrap();
        let mut paid = HashSet::new();
        let mut pending: Vec<_> = graph.root_eclasses.iter().map(|root| (root, 0)).collect();
        let mut total = 0.0;
        while let Some((class, depth)) = pending.pop() {
            assert!(depth < graph.nodes.len(), "{case} has a cycle");
            let chosen = egraph_serialize::NodeId::from(&graph.class_data[class].extra["chosen"]);
            let node = &graph[&chosen];
            total += if paid.insert(class) { *node.cost } else { 0.0 };
            pending.extend(node.children.iter().map(|child| (graph.nid_to_cid(child), depth + 1)));
        }
        let ours = cost(&file, &[]);
        assert!(
            total == ours || (cyclic && 0.0 < total && total < ours),
            "{case}: {total}, {ours}"
        );
    }
}

#[test]
fn hostile_names_stay_text() {
    const NAME: &str = "</pre><script>x</script>\"];\\N&lt;\n\u{1b}[2J";
    let spelt: String = NAME.bytes().map(|byte| format!("\\{byte:02X}")).collect();
    let module = KEPT_ADDRESS.replace("%s", &format!("%\"{spelt}\"")).replace("k.cu", &spelt);
    let folder = tempfile::tempdir().unwrap();
    let [file, rules] = ["<b>&.ll", "r.rules"].map(|name| folder.path().join(name));
    fs::write(&file, format!("target triple = \"nvptx64-nvidia-cuda\"\n{module}")).unwrap();
    fs::write(&rules, "(rule <script> (escape ?s ?p) => (escape ?s (bitcast ?p)))").unwrap();
    let [file, rules] = [&file, &rules].map(|path| path.to_str().unwrap());

    let page = explain(file, &["--format", "html", "--rules", rules, "--why-not", "<script>"]);
    assert_has(&page, &["&lt;script&gt;x&lt;/script&gt;&quot;];\\N&amp;lt;", "&lt;b&gt;&amp;.ll"]);
    assert!(!page.contains("<script") && !page.contains("<b>&") && !page.contains('\u{1b}'));
    assert!(!page.contains("://") && !page.contains("src="), "the page fetches nothing");

    let module = module.replace("_Z4keep1SPPi", &format!("\"{spelt}\""));
    assert_eq!(json(&module, &[])["kernels"][0]["symbol"], NAME);
    assert!(!explain(&module, &["--steps"]).contains('\u{1b}'));
    // Outside its strings, the DOT has nothing of the name.
    let dot = explain(&module, &["--format", "dot"]);
    assert_has(&dot, &["</script>\\\"];\\\\N&amp;lt;"]);
    for line in dot.replace("\\\\", "").replace("\\\"", "").lines() {
        let pieces: Vec<_> = line.split('"').collect();
        assert!(
            pieces.len() % 2 == 1 && pieces.iter().step_by(2).all(|piece| !piece.contains('<')),
            "{line}"
        );
    }
}

#[test]
fn every_sample_is_explained_with_a_cause_for_each_finding() {
    for folder in fs::read_dir(repository("tests/cases")).unwrap() {
        let files = fs::read_dir(folder.unwrap().path()).into_iter().flatten();
        let files = files.map(|entry| entry.unwrap().path().display().to_string());
        for file in files.filter(|file| file.ends_with(".ll")) {
            let report = json(&file, &["--steps", "--why-not", "gep-in-space"]);
            for finding in items(&report["functions"]).iter().flat_map(|f| items(&f["findings"])) {
                assert!(!items(&finding["sites"]).is_empty(), "{file}: {finding}");
                let is_copy = finding["kind"] == "copy";
                assert!(!is_copy || finding["forced_by"].is_object(), "{file}: {finding}");
            }
        }
    }
}

/// As Rust and Zig take an argument's address, with a pointer argument and a pointer in a slice.
const ADVISED: &str = "
declare void @unknown(ptr)
define ptx_kernel void @address([2 x i32] %pair) #0 {
  %slot = alloca [2 x i32], align 4
  %first = extractvalue [2 x i32] %pair, 0
  %second = extractvalue [2 x i32] %pair, 1
  %next = getelementptr inbounds i8, ptr %slot, i64 4
  store i32 %first, ptr %slot
  store i32 %second, ptr %next
  call void @unknown(ptr %slot)
  ret void
}
define ptx_kernel void @pointers(ptr %in, [2 x i64] %slice, ptr %out) #0 {
  %word = extractvalue [2 x i64] %slice, 0
  %start = inttoptr i64 %word to ptr
  %x = load i32, ptr %in
  %y = load i32, ptr %start
  %sum = add i32 %x, %y
  store i32 %sum, ptr %out
  ret void
}
";

#[test]
fn advice_is_in_the_language_of_the_module() {
    let rust = "attributes #0 = { nounwind }
        !llvm.ident = !{!0, !1}
        !0 = !{!\"clang version 22\"}
        !1 = !{!\"rustc version 1.95.0\"}";
    let zig = "attributes #0 = { noredzone }";
    let clang = "attributes #0 = { noredzone \"stack-protector-buffer-size\"=\"8\" }";
    for (marks, advice) in [
        (rust, ["hand the kernel a `&T`\n", "not a raw pointer", "a slice or a field"]),
        (zig, ["a `*const T`", "the pointers `noalias`", "a `noalias` argument"]),
        (clang, ["`const __grid_constant__`", "the pointers `__restrict__`", "`__ldg`"]),
    ] {
        let text = explain(&format!("{ADVISED}{marks}"), &[]);
        assert_has(&text, &advice);
        assert_eq!(text.contains("`__"), marks == clang, "{text}");
    }
}

#[test]
fn a_slot_that_gives_away_an_argument_is_a_copy() {
    let module = format!("{ADVISED}attributes #0 = {{ nounwind }}");
    let found = findings(&module);
    assert_eq!(texts(&found, "summary"), ["%slot keeps 8 bytes of an argument in local memory"]);
    assert_eq!(found[0]["forced_by"]["instruction"], "call void @unknown(ptr %slot)");
    assert!(found[0]["avoidable"].as_f64().unwrap() > 0.0);

    let constants =
        module.replace("store i32 %first", "store i32 1").replace("i32 %second,", "i32 2,");
    assert!(items(&findings(&constants)).is_empty());
}

#[test]
fn whole_program_is_not_advised_for_a_function_that_is_hidden_already() {
    let module = "
        define internal i32 @read(ptr %p) noinline {
          %x = load i32, ptr %p
          ret i32 %x
        }
        declare ptr @unknown()
        define ptx_kernel void @k(ptr %out) {
          %p = call ptr @unknown()
          %x = call i32 @read(ptr %p)
          store i32 %x, ptr %out
          ret void
        }";
    let text = explain(module, &[]);
    assert_has(&text, &["inline the function"]);
    assert!(!text.contains("--whole-program"), "{text}");
}

const CAST_TO_GLOBAL: &str = "
define ptx_kernel void @copy(ptr %in, ptr %out) {
  %global = addrspacecast ptr %in to ptr addrspace(1)
  %x = load i32, ptr addrspace(1) %global, !invariant.load !{}
  store i32 %x, ptr %out
  ret void
}";

#[test]
fn an_argument_is_followed_through_a_cast_to_its_loads() {
    let report = json(CAST_TO_GLOBAL, &[]);
    assert_eq!(texts(&report["functions"][0]["arguments"][0]["access"], "how"), ["ld.global.nc"]);
}

#[test]
fn a_result_that_leads_to_the_winner_has_lost_no_tie() {
    let restrict = COPY_ONE.replace("ptr %in,", "ptr noalias %in,");
    let marked = COPY_ONE.replace("ptr %in\n", "ptr %in, !invariant.load !{}\n");
    for input in [CAST_TO_GLOBAL, &restrict, &marked] {
        for rule in ["load-in-space", "move-cast", "to-cancels-cvta"] {
            let text = explain(input, &["--why-not", rule, "--set", "ld_global=1000"]);
            assert!(!text.contains("lost a tie"), "{text}");
        }
    }
}

#[test]
fn the_page_grows_with_the_module_where_kernels_share_helpers() {
    let page = |count: usize| {
        let helpers = (0..count).map(|index| {
            let onward = format!("call void @h{}(ptr %p)", index + 1);
            let onward = if index + 1 < count { &onward } else { "" };
            format!(
                "define internal void @h{index}(ptr %p) {{ %x = load i32, ptr %p
                   store i32 %x, ptr %p {onward} ret void }}
                 define ptx_kernel void @k{index}(ptr %p) {{ call void @h0(ptr %p) ret void }}\n"
            )
        });
        explain(&String::from_iter(helpers), &["--format", "html"])
    };
    let (small, large) = (page(12), page(48));
    assert!(large.len() < 5 * small.len(), "{} and {} bytes", small.len(), large.len());
    assert_has(&large, &[", and 40 more.", "Their own cards have 40 more findings."]);
}

#[test]
fn a_stack_array_is_named_with_the_limit_that_kept_it() {
    let ir = fs::read_to_string(repository("tests/cases/memory/array-in-counted-loop.ll")).unwrap();
    let ir = ir.replace("target triple", "; ");
    let report = json(&ir, &[]);
    assert!(items(&report["functions"][0]["stack_arrays"]).is_empty());

    let report = json(&ir.replace("40", "400"), &[]);
    let function = &report["functions"][0];
    assert!(texts(&function["stack_arrays"], "name")[0].contains("sums"), "{function}");
    assert_eq!(function["stack_arrays"][0]["bytes"], 1600);
    assert!(function["limits"][0].as_str().unwrap().contains("registers"), "{function}");
}
