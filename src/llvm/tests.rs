//! The layer refuses what would be undefined, and leaves no state behind.

use super::{Machine, Module};

fn module(text: &str) -> Module {
    Module::parse("", text.as_bytes()).unwrap()
}

#[test]
#[cfg(debug_assertions)]
#[should_panic(expected = "is no Call")]
fn a_value_of_the_wrong_kind_is_caught() {
    module("define void @f() { ret void }").functions()[0].instructions()[0].callee();
}

#[test]
fn short_pointers_do_not_outlast_their_machine() {
    let is_short = |short| {
        let machine = Machine::new("nvptx64-nvidia-cuda", "sm_90", "", 3, short).unwrap();
        machine.layout_text().contains("p3:32")
    };
    assert_eq!([true, false, true, false].map(is_short), [true, false, true, false]);
}

#[test]
#[cfg(feature = "tools")]
fn the_host_loads_no_asm_and_no_entry_with_parameters() {
    let refusal = |text| {
        let module = module(text);
        super::host::Host::get().unwrap().load_trusted(&module, &module.functions()).err()
    };
    assert_eq!(refusal("define void @f() { ret void }"), None);
    assert!(refusal("define void @f(i32 %x) { ret void }").unwrap().contains("void ()"));
    let asm = "define void @f() { call void asm \"nop\", \"\"()\n ret void }";
    assert!(refusal(asm).unwrap().contains("asm"));
}

#[test]
#[cfg(feature = "tools")]
fn a_child_does_parallel_work_alone_and_does_not_start_from_it() {
    use super::host::Child;
    use rayon::prelude::*;
    let sum = || (1..=100_u32).into_par_iter().sum::<u32>();
    let expected = sum();
    assert_eq!(Child::run(60, sum), Ok(expected));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    assert!(pool.install(|| Child::run(60, sum)).unwrap_err().contains("other threads"));
}
