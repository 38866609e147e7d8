//! Modules with many kernels or versions: what is shared, and what the budget is spent on.

mod common;

use common::ptxsat;

const TRIPLE: &str = "target triple = \"nvptx64-nvidia-cuda\"\n";

fn lowered(module: &str, flags: &[&str]) -> String {
    ptxsat(&[&["-", "--emit", "llvm-ir"], flags].concat(), format!("{TRIPLE}{module}")).success()
}

fn body<'a>(ir: &'a str, name: &str) -> &'a str {
    let rest = ir.split_once(&format!("void @{name}(")).unwrap().1;
    rest.split_once("\n}").unwrap().0
}

#[test]
fn the_budget_goes_to_the_call_that_saves_most_wherever_it_stands() {
    // There is room for one version of the helper, which other modules may call too.
    let filler =
        String::from_iter((0..11_000).map(|n| format!("%x{} = add i32 %x{n}, 1\n", n + 1)));
    let helper = format!(
        "@tile = addrspace(3) global i32 undef
         define i32 @get(ptr %p) {{ %x0 = load i32, ptr %p\n{filler} ret i32 %x11000 }}\n"
    );
    let once = "define ptx_kernel void @once() {
          %v = call i32 @get(ptr addrspacecast (ptr addrspace(3) @tile to ptr))
          ret void
        }\n";
    let often = "define ptx_kernel void @often(ptr noalias %p, i32 %n) {
          br label %outer
        outer:
          br label %inner
        inner:
          %v = call i32 @get(ptr %p)
          %again = icmp slt i32 %v, %n
          br i1 %again, label %inner, label %next
        next:
          %more = icmp ne i32 %v, %n
          br i1 %more, label %outer, label %done
        done:
          ret void
        }\n";
    let is_specialised = |ir: &str, kernel| !body(ir, kernel).contains("@get(");
    let flags = ["--set", "clone=0"];
    assert!(is_specialised(&lowered(&format!("{helper}{once}"), &flags), "once"));
    for kernels in [[once, often], [often, once]] {
        let ir = lowered(&(helper.clone() + &kernels.concat()), &flags);
        assert!(is_specialised(&ir, "often") && !is_specialised(&ir, "once"));
    }
}

/// Each level calls the next twice, with its arguments in two orders, and half of them are written.
#[test]
fn calls_that_permute_their_arguments_are_analysed_in_bounded_time() {
    const WIDTH: usize = 20;
    let list = |order: &dyn Fn(usize) -> usize, ty: &str| {
        Vec::from_iter((0..WIDTH).map(|n| format!("{ty} %p{}", order(n)))).join(", ")
    };
    let same = list(&|n| n, "ptr");
    let (rotated, swapped) =
        (list(&|n| (n + 1) % WIDTH, "ptr"), list(&|n| n ^ usize::from(n < 2), "ptr"));
    let mut module = String::new();
    for (level, side) in (0..30).flat_map(|level| [(level, 'a'), (level, 'b')]) {
        let next = level + 1;
        let calls = format!("call void @a{next}({rotated}) call void @b{next}({swapped})");
        let calls = if next < 30 { &calls } else { "%v = load i32, ptr %p0" };
        module += &format!("define internal void @{side}{level}({same}) {{ {calls} ret void }}\n");
    }
    let stores = String::from_iter((0..WIDTH / 2).map(|n| format!("store i32 0, ptr %p{n} ")));
    for kernel in ["first", "second"] {
        let parameters = list(&|n| n, "ptr noalias");
        module += &format!(
            "define ptx_kernel void @{kernel}({parameters}) {{ {stores} call void @a0({same}) ret void }}\n"
        );
    }
    assert!(lowered(&module, &[]).contains("load i32, ptr addrspace(1)"));
}
