use super::{patch::patch, *};
use crate::compiler::{
    load::{self, Input, Parsed, Source},
    lower::Expectation,
    options::Options,
    target::{Space, Target},
};

/// Prints `ir` with stock LLVM, which does undo things, and audits it against `plan` for `@f`.
fn audit(ir: &str, plan: Expectation) -> Result<Vec<String>, String> {
    audit_edited(ir, plan, str::to_owned)
}

fn audit_edited(
    ir: &str,
    plan: Expectation,
    edit: impl Fn(&str) -> String,
) -> Result<Vec<String>, String> {
    let source = Source::new("test.ll", ir.into()).unwrap();
    let input = Input::new(source, Options::default());
    let Parsed { module, machine, .. } = load::load(&input).unwrap();
    let function = if plan.function.is_empty() { "f".into() } else { plan.function.clone() };
    let plans = [Expectation { function, ..plan }];
    let (ptx, surveys) = survey::around(&module, &plans, || machine.print(&module).unwrap());
    super::audit::audit(&surveys, &edit(&ptx))
}

fn nothing() -> Expectation {
    Expectation::default()
}

#[track_caller]
fn assert_warns(ir: &str, plan: Expectation, part: &str) {
    let warnings = audit(ir, plan).unwrap();
    assert!(warnings.iter().any(|warning| warning.contains(part)), "{warnings:?}");
}

const WRITES_ITS_ARGUMENT: &str = "
    define ptx_kernel void @f(ptr byval([8 x i32]) %s, i32 %i, ptr addrspace(1) %out) {
      %at = getelementptr i32, ptr %s, i32 %i
      store i32 1, ptr %at
      %first = load i32, ptr %s
      store i32 %first, ptr addrspace(1) %out
      ret void
    }";

#[test]
fn warns_of_a_copy_that_llvm_made() {
    assert_warns(WRITES_ITS_ARGUMENT, nothing(), "local copy");
    let planned = Expectation { uses_stack: true, ..nothing() };
    assert_eq!(audit(WRITES_ITS_ARGUMENT, planned), Ok(vec![]));
}

#[test]
fn warns_of_a_generic_access_even_in_a_renamed_function() {
    let ir = "define internal void @f.clone(ptr %p) { store i32 0, ptr %p \n ret void }";
    let plan = Expectation { function: "f.clone".into(), ..nothing() };
    assert_warns(ir, plan.clone(), "is generic");
    assert_eq!(audit(ir, Expectation { generic_accesses: 1, ..plan }), Ok(vec![]));
}

#[test]
fn a_generic_store_to_the_frame_is_llvms_own() {
    let ir = "define void @f(ptr %p) { store i32 0, ptr %p \n ret void }";
    assert_eq!(audit_edited(ir, nothing(), |ptx| ptx.replace("[%rd1]", "[%SP+8]")), Ok(vec![]));
}

#[test]
fn warns_of_an_added_conversion() {
    let ir = r#"declare void @g(ptr)
        define ptx_kernel void @f(ptr byval(i32) "nvvm.grid_constant" %s) {
          call void @g(ptr %s)
          ret void
        }"#;
    assert_warns(ir, nothing(), "added `cvta.param");
    assert_eq!(audit(ir, Expectation { param_conversions: 1, ..nothing() }), Ok(vec![]));
}

#[test]
fn warns_of_a_lost_nc_but_not_of_a_dead_one() {
    let planned = Expectation { noncoherent_loads: 1, ..nothing() };
    let ir = "define ptx_kernel void @f(ptr addrspace(1) %p, ptr addrspace(1) %q) {
          %x = load i32, ptr addrspace(1) %p, !invariant.load !{}
          store i32 %x, ptr addrspace(1) %q
          ret void
        }";
    assert_eq!(audit(ir, planned.clone()), Ok(vec![]));
    let warnings = audit_edited(ir, planned.clone(), |ptx| ptx.replace(".nc", "")).unwrap();
    assert!(warnings[0].contains("lost its .nc"), "{warnings:?}");

    for (store, unsafe_) in [("[f_param_0]", true), ("[%rd1+4]", true), ("[param0]", false)] {
        let spoil =
            |ptx: &str| ptx.replace("\tret;", &format!("\tst.param.b32 {store}, 0;\n\tret;"));
        let fault = audit_edited(ir, planned.clone(), spoil).err();
        assert_eq!(fault.is_some_and(|fault| fault.contains("writes a kernel parameter")), unsafe_);
    }

    let dead = ir.replace("store i32 %x,", "%y = load i32, ptr addrspace(1) %p\n store i32 %y,");
    assert_eq!(audit(&dead, planned), Ok(vec![]));
}

#[test]
fn fails_on_an_nc_that_llvm_inferred() {
    let ir =
        "define ptx_kernel void @f(ptr addrspace(1) noalias readonly %p, ptr addrspace(1) %q) {
          %x = load i32, ptr addrspace(1) %p
          store i32 %x, ptr addrspace(1) %q
          ret void
        }";
    assert!(audit(ir, nothing()).unwrap_err().contains("is non-coherent"));
    assert_eq!(audit(&ir.replace("readonly", ""), nothing()), Ok(vec![]));
}

#[test]
fn fails_on_a_bare_param_load_in_a_device_function() {
    let ir = "define i32 @f(ptr addrspace(101) %p) {
          %x = load i32, ptr addrspace(101) %p
          ret i32 %x
        }";
    let fault = audit(ir, Expectation { reads_entry_params: true, ..nothing() }).unwrap_err();
    assert!(fault.contains("would read local memory"), "{fault}");
}

#[test]
fn keeps_quiet_about_what_is_not_ours() {
    let bodies = [
        // Variable arguments, an indexed vector, a constant table, and inline asm.
        "%x = call i32 (i32, ...) @variadic(i32 1, i32 %i)",
        "%x = extractelement <8 x i32> %v, i32 %i",
        "%at = getelementptr i32, ptr addrspace(1) @table, i32 %i
         %x = load i32, ptr addrspace(1) %at",
        r#"%x = call i32 asm sideeffect "{\0A.reg .b64 t; cvta.param.u64 t, $1; st.b32 [t], 0;\0A}\0Ald.global.nc.b32 $0, [$1];", "=r,l"(ptr addrspace(1) %out)"#,
    ];
    for body in bodies {
        let ir = format!(
            "@table = addrspace(1) constant [2 x i32] [i32 1, i32 2]
             declare i32 @variadic(i32, ...)
             define ptx_kernel void @f(<8 x i32> %v, i32 %i, ptr addrspace(1) %out) {{
               {body}
               store i32 %x, ptr addrspace(1) %out
               ret void
             }}"
        );
        assert_eq!(audit(&ir, nothing()), Ok(vec![]), "{body}");
    }
}

const PARAMETERS: &str = "\
// Start of file scope inline assembly
.entry theirs(
\t.param .u64 .ptr .shared p // as written
)
// End of file scope inline assembly
.visible .entry k(
\t.param .align 8 .b8 k_param_0[16],
\t.param .u64 .ptr .align 1 k_param_1,
\t.param .u64 .ptr k_param_2,
\t.param .u32 .ptr .shared .align 4 k_param_3,
\t.param .u64 k_param_4
)
";

#[test]
fn patches_pointer_parameters() {
    let global_pointers = vec![(1, 16), (4, 8)];
    let plans = [Expectation { function: "k".into(), global_pointers, ..nothing() }];
    let mut target = Target { arch: "sm_90".into(), sm: 90, ptx: 87, cuda: true };
    let under_opencl = PARAMETERS
        .replace(".ptr .align 1 k_param_1", ".ptr .global .align 16 k_param_1")
        .replace(".ptr k_param_2", ".ptr .align 1 k_param_2")
        .replace("k_param_4", ".ptr .global .align 8 k_param_4");
    let under_cuda = under_opencl.replace(".ptr .shared .align 4 ", "");
    assert_eq!(patch(PARAMETERS, &plans, &target), under_cuda);
    target.cuda = false;
    assert_eq!(patch(PARAMETERS, &plans, &target), under_opencl);
}

#[test]
fn scans_functions_accesses_and_callees() {
    let ptx = "\
.func  (.param .b32 func_retval0) leaf
(
)
;
.global .u64 table[1] = {pointed};
.func  (.param .b32 func_retval0) leaf(
)
{
\t@!%p1 ld.relaxed.gpu.shared::cluster.b32 %r1, [%rd1]; // st.b32 [%rd1], 0;
\t{ L: atom.add.u32 %r1, [%rd1], 1; }
}
.func pointed()
{
}
.visible .entry direct()
{
\t.local .align 4 .b8 \t__local_depot2[24];
\tcall.uni (retval0), leaf, ();
}
.visible .entry indirect()
{
\tcall %rd1, (), prototype_0;
}
";
    let functions = scan::functions(ptx);
    let spaces: Vec<_> = functions[0].instructions().map(|i| i.access().unwrap().space).collect();
    assert_eq!(spaces, [Space::Shared, Space::Generic]);
    assert_eq!(functions[2].local_bytes, 24);
    let reached = scan::kernels_with_callees(ptx, &functions);
    let names: Vec<Vec<_>> =
        reached.iter().map(|all| all.iter().map(|f| f.name).collect()).collect();
    assert_eq!(names, [["direct", "leaf"], ["indirect", "pointed"]]);
}
