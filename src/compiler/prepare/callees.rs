//! Gives each group of kernels callees of its own, so that the groups can be planned apart.

use crate::compiler::{
    ir::{FunctionId, Op},
    snapshot,
};
use crate::llvm::{Module, Value};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

/// Returns the group of each function that a kernel reaches. A function goes to the lowest group
/// that reaches it, and each other group gets a copy if one can be made.
pub(crate) fn separate_callees(
    module: &Module,
    level: u8,
    group_of: &dyn Fn(&str) -> usize,
) -> FxHashMap<Value, usize> {
    let (program, handles) = snapshot::read(module, level);
    let kernels = program.functions.iter_enumerated().filter(|(_, function)| function.kernel);
    let mut kernels = Vec::from_iter(kernels.map(|(id, kernel)| (group_of(&kernel.name), id)));
    kernels.sort_unstable();
    let mut groups = FxHashMap::from_iter(kernels.iter().map(|it| (handles[it.1].function, it.0)));
    let mut bodies = FxHashMap::<(usize, FunctionId), Value>::default();
    // They wait, so that each copy is made of a function as it was.
    let mut redirections = Vec::new();
    for (group, kernel) in kernels {
        let mut pending = vec![(kernel, FxHashMap::default())];
        while let Some((caller, became)) = pending.pop() {
            for (at, id) in program.functions[caller].callees() {
                let (callee, original) = (&program.functions[id], handles[id].function);
                let call = &program.functions[caller].values[at].op;
                let may_copy = callee.optimise
                    && callee.clonable
                    && !callee.kernel
                    && matches!(call, Op::Call(call) if call.redirectable);
                let is_own = *groups.entry(original).or_insert(group) == group;
                if !is_own && !may_copy {
                    continue;
                }
                let body = match bodies.entry((group, id)) {
                    Entry::Occupied(known) => *known.get(),
                    Entry::Vacant(new) => {
                        let name = format!("{}.own{group}", callee.name);
                        let (body, became) = match is_own {
                            true => (original, FxHashMap::default()),
                            false => module.duplicate_function(original, &name),
                        };
                        groups.insert(body, group);
                        pending.push((id, became));
                        *new.insert(body)
                    }
                };
                let call = handles[caller].values[at];
                redirections.push((*became.get(&call).unwrap_or(&call), body));
            }
        }
    }
    for (call, body) in redirections {
        call.set_operand(call.operand_count() - 1, body);
    }
    groups
}
