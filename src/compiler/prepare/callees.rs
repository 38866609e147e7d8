//! Gives each group of kernels callees of its own, so that the groups can be planned apart.

use crate::compiler::{
    ir::{FunctionId, Op},
    snapshot,
};
use crate::llvm::{Module, Value};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

/// Kernels that are planned alike.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Owner {
    /// Of the cost profile.
    pub section: Option<usize>,
    /// The place of its costs, where the caller has several sets.
    pub group: usize,
}

#[derive(Default)]
pub(crate) struct Owners(FxHashMap<Value, Owner>);

impl Owners {
    pub fn of(&self, function: Value) -> Owner {
        self.0.get(&function).copied().unwrap_or_default()
    }
}

/// Returns the owner of each function that a kernel reaches. A function goes to the lowest owner
/// that reaches it, and each other gets a copy if one can be made.
pub(crate) fn separate_callees(
    module: &Module,
    level: u8,
    owner_of: &dyn Fn(&str) -> Owner,
) -> Owners {
    let is_apart = |it: &Value| it.is_kernel() && owner_of(&it.name()) != Owner::default();
    if !module.functions().iter().any(is_apart) {
        return Owners::default();
    }
    let (program, handles) = snapshot::read(module, level);
    let kernels = program.functions.iter_enumerated().filter(|(_, function)| function.kernel);
    let mut kernels = Vec::from_iter(kernels.map(|(id, kernel)| (owner_of(&kernel.name), id)));
    kernels.sort_unstable();
    let mut owners = FxHashMap::from_iter(kernels.iter().map(|it| (handles[it.1].function, it.0)));
    let mut bodies = FxHashMap::<(Owner, FunctionId), Value>::default();
    // They wait, so that each copy is made of a function as it was.
    let mut redirections = Vec::new();
    for (owner, kernel) in kernels {
        let mut pending = vec![(kernel, FxHashMap::default())];
        while let Some((caller, became)) = pending.pop() {
            for (at, id) in program.functions[caller].callees() {
                let (callee, original) = (&program.functions[id], handles[id].function);
                let call = &program.functions[caller].values[at].op;
                let may_copy = callee.optimise
                    && callee.clonable
                    && !callee.kernel
                    && matches!(call, Op::Call(call) if call.redirectable);
                let is_own = *owners.entry(original).or_insert(owner) == owner;
                if !is_own && !may_copy {
                    continue;
                }
                let body = match bodies.entry((owner, id)) {
                    Entry::Occupied(known) => *known.get(),
                    Entry::Vacant(new) => {
                        let name = format!("{}.own{}", callee.name, kernel.index());
                        let (body, became) = match is_own {
                            true => (original, FxHashMap::default()),
                            false => module.duplicate_function(original, &name),
                        };
                        owners.insert(body, owner);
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
    Owners(owners)
}
