//! What each function does, its callees included, whoever calls it.

use super::origin::Origins;
use crate::compiler::{
    analysis::{Site, SiteKind},
    ir::{Callee, Function, FunctionId, Op, Program, Ty},
    target::{Space, Target},
};
use index_vec::{IndexVec, index_vec};

/// What a function may do with the memory that a parameter points to.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Usage {
    pub writes: bool,
    /// Stores, returns or compares the address.
    pub captures: bool,
}

impl Usage {
    pub fn only_reads(self) -> bool {
        self == Self::default()
    }
}

/// Finds each parameter's usage, and records it at the sites that pass an argument to it.
pub(super) fn summarise(
    program: &Program,
    found: &mut IndexVec<FunctionId, (Vec<Site>, Origins)>,
) -> IndexVec<FunctionId, Vec<Usage>> {
    let mut usage: IndexVec<FunctionId, _> = program
        .functions
        .iter()
        .map(|function| vec![Usage::default(); function.params.len()])
        .collect();
    let mut passed_at: IndexVec<FunctionId, _> =
        usage.iter().map(|params| vec![Vec::new(); params.len()]).collect();
    let mut pending = Vec::new();
    for (id, (sites, _)) in found.iter_enumerated() {
        let function = &program.functions[id];
        for (index, site) in sites.iter().enumerate() {
            pending.push((id, index));
            if let Op::Call(call) = &function.values[site.at].op
                && let Callee::Defined(callee) = call.callee
                && !site.by_value()
                && function.space_of(site.pointer) != Some(Space::Param)
            {
                passed_at[callee][site.operand].push((id, index));
            }
        }
    }
    while let Some((id, index)) = pending.pop() {
        let function = &program.functions[id];
        let (site, origins) = (&found[id].0[index], &found[id].1);
        let pointers = site.pointers(function);
        let observes =
            site.kind == SiteKind::Compare && !site.compares_alike_anywhere(function, origins);
        let (writes, captures) = (site.writes, site.captures || observes);
        let roots = pointers.iter().flat_map(|&pointer| &origins.of(pointer).roots);
        let params: Vec<_> = roots
            .map(|root| root.0)
            .filter(|&root| (writes || captures) && root < function.params.len())
            .collect();
        for param in params {
            let known = &mut usage[id][param];
            let grown =
                Usage { writes: known.writes || writes, captures: known.captures || captures };
            if std::mem::replace(known, grown) != grown {
                for &(caller, index) in &passed_at[id][param] {
                    let site = &mut found[caller].0[index];
                    (site.writes, site.captures) = (grown.writes || grown.captures, grown.captures);
                    pending.push((caller, index));
                }
            }
        }
    }
    usage
}

/// Whether the function takes an address to be local that need not be one of its own slots'.
pub(super) fn casts_to_local(function: &Function, origins: &Origins) -> bool {
    let local = Ty::Pointer(Space::Local);
    function.values.iter().any(|value| match &value.op {
        Op::SpaceCast if value.ty == local => {
            let origin = origins.of(value.args[0]);
            origin.other || origin.roots.iter().any(|root| root.0 < function.params.len())
        }
        &Op::CastLanes { to, .. } => to == local,
        Op::Call(call) => matches!(call.callee, Callee::Opaque(effects) if effects.casts_to_local),
        _ => false,
    })
}

/// The functions that may reach a grid wait, and all that those may call. Unknown code may wait.
pub(crate) fn near_grid_wait(program: &Program, target: &Target) -> IndexVec<FunctionId, bool> {
    let count = program.functions.len();
    let (mut callers, mut callees) = (index_vec![Vec::new(); count], index_vec![Vec::new(); count]);
    let mut waiting = Vec::new();
    let mut calls_unknown_code = false;
    for (id, function) in program.functions.iter_enumerated() {
        for (_, call) in function.calls() {
            match call.callee {
                Callee::Defined(callee) => {
                    callees[id].push(callee);
                    callers[callee].push(id);
                }
                Callee::Opaque(effects)
                    if effects.waits || (effects.unknown && target.has_grid_waits()) =>
                {
                    waiting.push(id)
                }
                Callee::Opaque(_) => {}
            }
            calls_unknown_code |= matches!(call.callee, Callee::Opaque(effects) if effects.unknown);
        }
    }
    let reach_wait = closure(waiting, &callers);
    let called_unseen = |id: FunctionId| {
        calls_unknown_code
            && reach_wait.contains(&true)
            && program.functions[id].address_taken
            && !program.functions[id].kernel
    };
    closure(callees.indices().filter(|&id| reach_wait[id] || called_unseen(id)).collect(), &callees)
}

/// The functions that `is_entry` accepts, and all that they call.
pub(crate) fn reached_from(
    program: &Program,
    is_entry: impl Fn(FunctionId, &Function) -> bool,
) -> IndexVec<FunctionId, bool> {
    let callees: IndexVec<FunctionId, Vec<_>> = program
        .functions
        .iter()
        .map(|function| function.callees().map(|call| call.1).collect())
        .collect();
    closure(
        callees.indices().filter(|&id| is_entry(id, &program.functions[id])).collect(),
        &callees,
    )
}

fn closure(
    mut pending: Vec<FunctionId>,
    edges: &IndexVec<FunctionId, Vec<FunctionId>>,
) -> IndexVec<FunctionId, bool> {
    let mut reached = index_vec![false; edges.len()];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut reached[id], true) {
            pending.extend(&edges[id]);
        }
    }
    reached
}
