//! Carries the plans out in the LLVM module.

mod asm;
mod atomic;
mod cluster;
mod expect;
mod forks;
mod forward;
mod frame;
mod function;
mod homes;
mod huge_values;
mod load;
mod memcpy;
mod parameters;
mod pointer;
mod promises;
mod storage;
mod store;
mod tidy;
mod widen;

pub(crate) use expect::{Expectation, READS_ENTRY_PARAMS};

use crate::compiler::{
    analysis::{ModuleFacts, Passing, Version, VersionId},
    ir::{FunctionId, Program},
    plan::{Kept, Plans},
    rules::RuleSet,
    snapshot::Handles,
    target::Space,
};
use crate::llvm::{Module, Place, Value};
use index_vec::{IndexVec, index_vec};

/// Gives each live version a body of its own, and applies its plan to that.
pub(crate) fn module(
    module: &Module,
    program: &Program,
    originals: IndexVec<FunctionId, Handles>,
    module_facts: &ModuleFacts,
    plans: &Plans,
    annotate: Option<&RuleSet>,
) -> Vec<Expectation> {
    for (handles, _) in
        originals.iter().zip(&module_facts.near_grid_wait).filter(|(_, near)| **near)
    {
        // An earlier grid writes behind the back of `noalias`, and LLVM would move loads above the wait.
        module.forget_no_alias(handles.function);
    }
    let live = live_versions(program, plans);
    // Each original goes to the first version that needs it, which is the function itself if that lives.
    let mut taken = index_vec![false; originals.len()];
    let mut bodies: Vec<_> = live
        .iter()
        .map(|&id| {
            let function = module_facts.versions[id].function;
            if std::mem::replace(&mut taken[function], true) {
                duplicate(module, &originals[function], id)
            } else {
                originals[function].clone()
            }
        })
        .collect();
    let mut functions = index_vec![None; module_facts.versions.len()];
    for (&id, handles) in live.iter().zip(&mut bodies) {
        if id != VersionId::as_it_stands(module_facts.versions[id].function) {
            handles.function.make_internal();
            change_parameters(module, handles, &module_facts.versions[id].passing);
        }
        functions[id] = Some(handles.function);
    }
    let mut lowered = Vec::new();
    for (&id, handles) in live.iter().zip(bodies) {
        let (version, function) = (&module_facts.versions[id], handles.function);
        let _span = tracing::info_span!(
            "function",
            name = program.functions[version.function].name,
            version = id.index()
        )
        .entered();
        let Some(plan) = plans.get(id) else { continue };
        let loops = &program.functions[version.function].cfg.loops;
        let latch = |kept: &Kept| match *kept {
            Kept::Loop(id, _) => Some(handles.blocks[loops.all[id].latches[0]].terminator()),
            _ => None,
        };
        let to_unroll: Vec<_> = plan.kept.iter().filter_map(latch).collect();
        function::Lowering::new(module, program, module_facts, version, plan, handles, annotate)
            .run(&functions);
        huge_values::keep_in_slots(module, function, plan.words_unrolled);
        lowered.push((function, version, plan, to_unroll));
    }
    let orphans: Vec<_> = originals
        .iter()
        .zip(taken)
        .filter(|(_, taken)| !taken)
        .map(|(handles, _)| handles.function)
        .collect();
    for orphan in orphans {
        // Only dead code names it.
        orphan.replace_uses_with(orphan.ty().poison());
        orphan.erase_function();
    }
    promises::forget_constant_copies(module);
    // Callees come first, as what they take decides what their callers convert.
    let mut order = Vec::from_iter(0..lowered.len());
    order.sort_by_key(|&place| lowered[place].1.height);
    for place in order {
        let (body, version, plan, to_unroll) = &mut lowered[place];
        if program.functions[version.function].optimise {
            tidy::tidy(module, *body, plan, to_unroll);
            if functions[VersionId::as_it_stands(version.function)] != Some(*body) {
                *body = parameters::pass_in_spaces(module, *body);
            }
        }
    }
    let expect = |(body, version, ..): (Value, &Version, _, _)| {
        expect::of(module, body, &program.functions[version.function], version)
    };
    lowered.into_iter().map(expect).collect()
}

/// In order. A function that nothing called to begin with stays, as it would with `llc`.
fn live_versions(program: &Program, plans: &Plans) -> Vec<VersionId> {
    let mut called = index_vec![false; program.functions.len()];
    for (caller, function) in program.functions.iter_enumerated() {
        function.callees().for_each(|(_, callee)| called[callee] |= callee != caller);
    }
    let stays = |&id: &FunctionId| {
        !program.functions[id].discardable || program.functions[id].address_taken || !called[id]
    };
    plans.reachable(called.indices().filter(stays).map(VersionId::as_it_stands))
}

fn duplicate(module: &Module, original: &Handles, id: VersionId) -> Handles {
    let (function, became) =
        module.duplicate_function(original.function, &format!("{}.{id}", original.function.name()));
    Handles {
        function,
        values: original.values.iter().map(|value| *became.get(value).unwrap_or(value)).collect(),
        blocks: original.blocks.iter().map(|block| became[&block.as_value()].as_block()).collect(),
    }
}

fn change_parameters(module: &Module, handles: &mut Handles, passing: &[Passing]) {
    for (index, _) in (0..).zip(passing).filter(|(_, passing)| **passing != Passing::AsDeclared) {
        if handles.function.has_attribute(Place::Parameter(index), "byval") {
            // What was the function's own memory is now its caller's.
            handles.function.remove_attribute(Place::Function, "memory");
        }
        for name in ["byval", "alignstack", "writable", "dead_on_return"] {
            handles.function.remove_attribute(Place::Parameter(index), name);
        }
    }
    if !passing.contains(&Passing::Lent) {
        return;
    }
    let ty = |(parameter, passing): (&Value, &Passing)| {
        if *passing == Passing::Lent {
            module.pointer_type(Space::Param.number())
        } else {
            parameter.ty()
        }
    };
    let types: Vec<_> = handles.values.iter().zip(passing).map(ty).collect();
    let (builder, first) = (module.builder(), handles.values[passing.len()]);
    handles.function = module.retype(handles.function, &types, |old, new| {
        old.replace_uses_with(builder.before(first).space_cast(new, old.ty()))
    });
    handles.function.add_text_attribute(Place::Function, READS_ENTRY_PARAMS, "");
    handles.values[..passing.len()].copy_from_slice(&handles.function.parameters());
}
