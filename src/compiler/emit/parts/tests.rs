//! Modules are cut into as many parts as they allow, and compared with the whole.

use super::{print_as, split::Split};
use crate::compiler::{
    emit,
    load::{self, Input, Parsed, Source},
    options::Options,
};
use regex::Regex;
use std::{fs, path::Path, sync::LazyLock};

fn pinned(ir: &str) -> Option<Parsed> {
    let source = Source::new("test.ll", ir.into()).unwrap();
    let parsed = load::load(&Input::new(source, Options::default())).ok()?;
    emit::pin(&parsed.module, &parsed.target, 3, || Ok(())).unwrap();
    Some(parsed)
}

/// The number of parts and the PTX.
fn in_parts(ir: &str) -> Result<(usize, String), &'static str> {
    let Parsed { module, machine, target, .. } = pinned(ir).ok_or("it needs flags")?;
    let split = Split::into_parts(&module, 16)?;
    Ok((split.parts, print_as(split, &module, &machine, &[], &target)?.ptx))
}

fn whole(ir: &str) -> String {
    let Parsed { module, machine, target, .. } = pinned(ir).unwrap();
    emit::print(&module, &[], &target, || machine.print(&module)).unwrap().unwrap().ptx
}

/// Without comments, and without the numbers of what is known only inside a function.
fn essence(ptx: &str) -> Vec<String> {
    static LOCAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(\$L__BB|\$L__tmp|\$L__func_[a-z]+|\$L_brx_|_depot|prototype_?)\d+|\s*//.*")
            .unwrap()
    });
    let lines = ptx.lines().map(|line| LOCAL.replace_all(line, "$1").into_owned());
    // LLVM 22 and 23 put the empty section in different places.
    lines.filter(|line| !line.trim().is_empty() && !line.contains(".debug_macinfo")).collect()
}

#[track_caller]
fn same_in(parts: usize, ir: &str) -> String {
    let (count, ptx) = in_parts(ir).unwrap();
    assert_eq!(essence(&ptx), essence(&whole(ir)));
    assert_eq!(count, parts);
    ptx
}

#[test]
fn callers_in_other_parts_align_arguments_as_the_callee_does() {
    let ptx = same_in(
        4,
        "define ptx_kernel void @a(ptr %p) { call void @hidden({i32, i32} zeroinitializer, ptr %p)
           call void @open({i32, i32} zeroinitializer, ptr %p) ret void }
         define internal void @hidden({i32, i32} %x, ptr %p) { store {i32, i32} %x, ptr %p ret void }
         define void @open({i32, i32} %x, ptr %p) { store {i32, i32} %x, ptr %p ret void }
         define ptx_kernel void @b(ptr %p) { call void @hidden({i32, i32} poison, ptr %p) ret void }",
    );
    assert!(
        ptx.contains(".align 16 .b8 hidden_param_0") && ptx.contains(".align 4 .b8 open_param_0")
    );
}

#[test]
fn a_function_stays_with_all_its_users_if_its_address_decides_its_alignment() {
    let ptx = same_in(
        2,
        "define internal void @f({i32, i32} %x) { ret void }
         define ptx_kernel void @calls() { call void @f({i32, i32} zeroinitializer) ret void }
         define ptx_kernel void @takes(ptr %p) { store ptr @f, ptr %p ret void }
         define ptx_kernel void @other(ptr %f) { call void %f(i32 1) ret void }",
    );
    assert!(ptx.contains(".align 4 .b8 f_param_0"));
}

#[test]
fn an_internal_function_is_not_taken_for_the_library_function_of_its_name() {
    let ptx = same_in(
        3,
        "define internal float @fabsf(float %x) memory(none) { ret float %x }
         define float @a(float %x) { %y = call float @fabsf(float %x) memory(none) ret float %y }
         define float @b(float %x) { %y = call float @fabsf(float %x) memory(none) ret float %y }",
    );
    assert!(!ptx.contains("abs.f32"));
}

#[test]
fn only_a_shared_variable_with_one_user_is_demoted() {
    let ptx = same_in(
        2,
        "@own = internal addrspace(3) global i32 undef
         @common = internal addrspace(3) global i32 undef
         define ptx_kernel void @a() { store i32 1, ptr addrspace(3) @common ret void }
         define ptx_kernel void @b() { store i32 2, ptr addrspace(3) @common ret void }
         define ptx_kernel void @c() { store i32 3, ptr addrspace(3) @own ret void }",
    );
    assert!(
        ptx.contains("\n.shared .align 4 .u32 common;")
            && ptx.contains("\t.shared .align 4 .u32 own;")
    );
}

#[test]
fn what_stands_at_file_scope_is_printed_once_and_in_order() {
    let ptx = same_in(
        4,
        r#"module asm ".global .u32 from_asm;"
         @0 = private constant [2 x i8] c"a\00"
         @table = addrspace(1) global [3 x ptr] [ptr @f.1, ptr @z, ptr @y]
         @1 = private constant [2 x i8] c"b\00"
         @y = global i32 1
         @z = global i32 2
         @unused = private constant i32 3
         @other_name = alias void (ptr), ptr @g
         declare void @external(ptr)
         define ptx_kernel void @a() { call void @other_name(ptr @1) ret void }
         define ptx_kernel void @b() { call void @external(ptr @0) ret void }
         define internal void @f.1(ptr %p) { call void @external(ptr %p) ret void }
         define void @g(ptr %p) { call void asm sideeffect "{\0A}\0A", ""() ret void }"#,
    );
    let places = ["from_asm", "__unnamed_1[", " z =", " y =", "table[", "__unnamed_2[", ".alias"];
    assert!(places.map(|text| ptx.find(text).unwrap()).is_sorted(), "{ptx}");
}

const WITH_LINES: &str = r#"
    define void @a(ptr %p) !dbg !4 { store i32 1, ptr %p, !dbg !5 ret void }
    define void @b(ptr %p) !dbg !7 { store i32 2, ptr %p, !dbg !8 ret void, !dbg !9 }
    !llvm.dbg.cu = !{!0}
    !llvm.module.flags = !{!2}
    !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: DebugDirectivesOnly)
    !1 = !DIFile(filename: "a.cu", directory: "/")
    !2 = !{i32 2, !"Debug Info Version", i32 3}
    !3 = !DISubroutineType(types: !{})
    !4 = distinct !DISubprogram(name: "a", linkageName: "_Z1a", file: !1, line: 1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
    !5 = !DILocation(line: 2, scope: !4)
    !6 = !DIFile(filename: "b.h", directory: "/")
    !7 = distinct !DISubprogram(name: "b", file: !6, line: 5, type: !3, spFlags: DISPFlagDefinition, unit: !0)
    !8 = !DILocation(line: 2, scope: !4, inlinedAt: !9)
    !9 = !DILocation(line: 7, scope: !7)"#;

#[test]
fn source_files_are_numbered_for_the_whole_module() {
    let ptx = same_in(2, WITH_LINES);
    assert!(ptx.contains(".loc\t2 7") && ptx.contains(".file\t2 \"/b.h\""), "{ptx}");
}

#[test]
fn what_cannot_be_split_safely_is_not() {
    let two = "define void @a() { ret void } define void @b() { ret void }";
    let constructors = "@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] \
                        [{ i32, ptr, ptr } { i32 1, ptr @a, ptr null }]";
    for (ir, reason) in [
        (WITH_LINES.replace("DebugDirectivesOnly", "FullDebug"), "debug sections"),
        (format!("{two} {constructors}"), "constructors"),
        (format!("{two} @0 = global i32 0"), "no name"),
        (format!("{two} @x.y = internal global i32 0 @x-y = internal global i32 0"), "alike"),
    ] {
        assert!(in_parts(&ir).unwrap_err().contains(reason), "{ir}");
    }
}

#[test]
fn every_case_about_modules_prints_the_same_in_parts() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let folders = fs::read_dir(folder).unwrap().flat_map(|it| fs::read_dir(it.unwrap().path()));
    let mut compared = 0;
    for path in folders.flatten().map(|entry| entry.unwrap().path()) {
        let ir = fs::read_to_string(&path).unwrap();
        if ir.matches("\ndefine ").count() < 2 {
            continue;
        }
        match in_parts(&ir) {
            Ok((_, ptx)) => assert_eq!(essence(&ptx), essence(&whole(&ir)), "{}", path.display()),
            Err(reason) => {
                assert!(!reason.contains("do not fit"), "{}", path.display());
                continue;
            }
        }
        compared += 1;
    }
    assert!(compared > 20, "only {compared}");
}
