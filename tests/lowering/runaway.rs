//! A rule that never ends costs the other rules nothing.

use crate::common::ptxsat;

const WALK: &str = "
    define ptx_kernel void @walk(ptr byval([256 x float]) align 4 %table, ptr %in, ptr %out, i32 %n) {
    entry:
      %t = getelementptr float, ptr %table, i32 %n
      %w = load float, ptr %t
      br label %loop
    loop:
      %p = phi ptr [%in, %entry], [%q, %loop]
      %i = phi i32 [0, %entry], [%j, %loop]
      %v = load float, ptr %p
      %m = fmul float %v, %w
      store volatile float %m, ptr %out
      %q = getelementptr float, ptr %p, i32 1
      %j = add i32 %i, 1
      %c = icmp slt i32 %j, %n
      br i1 %c, label %loop, label %exit
    exit:
      ret void
    }";

#[test]
fn the_plan_is_made_without_it() {
    let rules = tempfile::NamedTempFile::new().unwrap();
    let rule = "(rule offset-of-phi (gep (phi ?b ?p ...) ?o) => (phi ?b (gep ?p ?o) ...))";
    std::fs::write(&rules, rule).unwrap();
    let rules = rules.path().to_str().unwrap();
    let run = ptxsat(&["--rules", rules], WALK);
    run.fails(0, &["stopped: `offset-of-phi`; the plan is made without them"]);
    assert_eq!(run.stdout, ptxsat(&[], WALK).success());
    ptxsat(&["explain", "--steps", "--rules", rules], WALK).fails(0, &["`offset-of-phi`"]);
}
