use super::{generate, shrink};
use crate::compiler::rules::RuleSet;
use crate::tools::check::Verdict;
use rayon::prelude::*;
use std::collections::BTreeSet;

#[test]
fn random_kernels_pass() {
    let rules = RuleSet::builtin();
    (0..300).into_par_iter().for_each(|seed| {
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
    ];
    for shape in shapes {
        let count = kernels.iter().filter(|kernel| kernel.text.contains(shape)).count();
        assert!(count >= 5, "{shape} is in {count} kernels");
    }
}

#[test]
fn shrinking_keeps_the_failure_and_drops_the_rest() {
    let is_large = |text: &str| text.contains("atomicrmw") && text.lines().count() > 150;
    let large = (0..).map(generate).find(|kernel| is_large(&kernel.text)).unwrap();
    let failure = large.failure("an atomic".into(), 0);
    let (small, _) = shrink(large.seed, failure.clone(), |kernel| {
        kernel.text.contains("atomicrmw").then(|| failure.clone())
    });
    assert!(small.text.contains("atomicrmw") && small.text.lines().count() < 50, "{}", small.text);
    assert!(small.options.costs.is_empty());
    assert!(small.load(&RuleSet::default()).is_ok());
}
