use super::{front_end::FrontEnd, generate, shrink};
use crate::compiler::rules::RuleSet;
use crate::tools::check::Verdict;
use rayon::prelude::*;
use std::collections::BTreeSet;

#[test]
fn random_kernels_pass() {
    let rules = RuleSet::builtin();
    (0..150).into_par_iter().for_each(|seed| {
        let verdict = generate(seed).check(&rules, 2, None).0;
        let hint = format!("`ptxsat fuzz --count 1 --seed {seed}` shrinks it");
        assert!(matches!(verdict, Verdict::Passed(_)), "{verdict}\n{hint}");
    });
}

#[test]
fn seeds_repeat_and_cover_every_shape() {
    assert_eq!(generate(7).text, generate(7).text);
    let kernels: Vec<_> = (0..2000).map(generate).collect();
    assert_eq!(BTreeSet::from_iter(kernels.iter().map(|kernel| &kernel.text)).len(), 2000);
    let shapes = [
        "nvvm.grid_constant",
        "to ptr addrspace(101)",
        "addrspace(3) global [64 x",
        "addrspace(4) global",
        "phi ptr",
        "@twin(",
        "@other(",
        "@pool = external",
        "constant { [2 x ptr]",
        "select i1",
        "icmp ult ptr",
        "ptrtoint",
        "inttoptr",
        "extractvalue [",
        "llvm.memcpy",
        "llvm.memset",
        "llvm.memmove",
        "llvm.ptrmask",
        "store <8 x i16>",
        "extractelement",
        "insertvalue [",
        "phi {",
        "ret { ptr,",
        "atomicrmw",
        "cmpxchg",
        "load volatile",
        "!invariant.load",
        "store ptr addrspacecast (ptr addrspace(3)",
        "store ptr %s",
        "ret ptr",
        "sub i32 %depth, 1",
        "linkonce_odr",
        "griddepcontrol",
        "barrier",
        "nvptx-nvidia",
        "nvcl",
        "p3:32:32",
        ") align 32",
        "byval([11",
        "i4 ",
        " release, align",
        "@free(ptr %a",
        "load <32 x i32>",
        "xor i64",
        "phi ptr [ null",
        "phi ptr [ poison",
        "i64 -8",
        "store i32 poison",
        ", addrspace(5)\n",
        "addrspacecast <2 x ptr addrspace(3)>",
        "histogram",
        "invoke ptr @malloc",
        "add i32 %c",
        "lop3",
        "llvm.masked.load",
        "llvm.masked.store",
        "ld.u32 $0",
        "alloca [6 x i32], align 8",
    ];
    for shape in shapes {
        let count = kernels.iter().filter(|kernel| kernel.text.contains(shape)).count();
        assert!(count >= 5, "{shape} is in {count} kernels");
    }
    let optimised = kernels.iter().filter(|it| matches!(it.front_end, FrontEnd::Optimiser(_)));
    assert!(optimised.count() > 200);
    for flag in ["--arch=sm_50", "--arch=sm_120"] {
        assert!(kernels.iter().any(|kernel| kernel.flags().contains(&flag.into())));
    }
}

#[test]
fn shrinking_keeps_the_failure_and_drops_the_rest() {
    let is_large = |text: &str| text.contains("atomicrmw") && text.lines().count() > 150;
    let large = (0..).map(generate).find(|kernel| is_large(&kernel.text)).unwrap();
    let failure = large.failure("an atomic".into(), 0);
    let (small, _) = shrink(&large, failure.clone(), |kernel| {
        kernel.text.contains("atomicrmw").then(|| failure.clone())
    });
    let lines = |text: &str| text.lines().count();
    assert!(small.text.contains("atomicrmw") && 2 * lines(&small.text) < lines(&large.text));
    assert!(small.options.costs.is_empty());
    assert!(small.load(&RuleSet::default()).is_ok());
}
