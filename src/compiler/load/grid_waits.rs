//! Keeps LLVM's optimiser from moving a load above a grid wait.
//!
//! An earlier grid writes behind the back of `noalias` until the wait. The analysis finds the same
//! functions for lowering, but only in a module that has been through the optimiser by then.

use super::undefined::is_built_in;
use crate::compiler::target::Target;
use crate::llvm::{Module, Opcode, Place, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// A function, or None for whatever is called through a pointer or from inline asm.
type Node = Option<Value>;

/// Drops `noalias` from each function that may reach a wait, and from all that those may call.
pub(super) fn forget_no_alias_near_waits(module: &Module, target: &Target, whole_program: bool) {
    if !target.has_grid_waits() {
        return;
    }
    let (mut calls, mut waiting): (Vec<(Node, Node)>, Vec<Node>) = Default::default();
    if !whole_program || module.assembly().contains("griddepcontrol") {
        waiting.push(None);
    }
    let named_in_assembly = module.words_in_assembly();
    for function in module.functions() {
        let name = function.name();
        if name == "llvm.nvvm.griddepcontrol.wait"
            || (function.is_declaration() && !is_built_in(&name) && may_write(function))
        {
            waiting.push(Some(function));
        }
        let is_only_called =
            |user: Value| is_call(user) && !user.operands_before_callee().contains(&function);
        let is_handed_out =
            named_in_assembly.contains(&name) || !function.users().into_iter().all(is_only_called);
        if is_handed_out && !function.is_kernel() {
            calls.push((None, Some(function)));
        }
        for call in function.instructions().into_iter().filter(|&it| is_call(it)) {
            let callee = call.callee();
            match callee.as_inline_asm() {
                None => calls.push((Some(function), callee.is_function().then_some(callee))),
                Some((text, _)) => {
                    if text.replace("griddepcontrol.launch", "").contains("griddepcontrol") {
                        waiting.push(Some(function));
                    }
                    if text.contains("call") {
                        calls.push((Some(function), None));
                    }
                }
            }
        }
    }
    let reach_a_wait = closure(waiting, calls.iter().map(|&(caller, callee)| (callee, caller)));
    // A pointer that nothing calls through leads nowhere.
    let is_live = |node: &Node| node.is_some() || calls.iter().any(|call| call.1.is_none());
    let definitions = reach_a_wait.into_iter().filter(is_live).collect();
    for function in closure(definitions, calls.iter().copied()).into_iter().flatten() {
        module.forget_no_alias(function);
    }
}

/// A wait counts as a write. `memory(...)` has a bit for reading and one for writing each place.
fn may_write(function: Value) -> bool {
    const WRITES: u64 = 0xaaaa;
    function.attribute(Place::Function, "memory").is_none_or(|memory| memory.number() & WRITES != 0)
}

fn is_call(value: Value) -> bool {
    matches!(value.opcode(), Some(Opcode::Call | Opcode::Invoke))
}

fn closure(mut pending: Vec<Node>, edges: impl Iterator<Item = (Node, Node)>) -> FxHashSet<Node> {
    let mut next: FxHashMap<Node, Vec<Node>> = FxHashMap::default();
    edges.for_each(|(from, to)| next.entry(from).or_default().push(to));
    let mut reached = FxHashSet::default();
    while let Some(node) = pending.pop() {
        if reached.insert(node) {
            pending.extend(next.remove(&node).unwrap_or_default());
        }
    }
    reached
}
