//! Draws conclusions from the analysis of a kernel: spaces, alignment, and which loads are invariant.

use super::{
    family::Family,
    hazards::{Cause, Hazards, may_reach_global},
    outlook::Outlook,
    provenance::{LOCAL, NULL, TAINTED_BY_CONST},
    solve::{Child, Inputs, KernelAnalysis, MOST_CONTEXTS, Reuse, SolvedCalls},
};
use crate::compiler::{
    analysis::{SiteId, SiteKind, function::summary},
    ir::{FunctionId, Op, ValueId},
    target::Space,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// What holds for a function in some of its calls, beyond its own facts. All lists are in order.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Knowledge {
    /// Generic pointers made from no other pointer, each with its space and whether it may be null.
    pub spaces: Vec<(ValueId, Space, bool)>,
    /// Reads of global memory that nothing writes during the launch.
    pub invariant: Vec<SiteId>,
    /// Those of them that can reach no other memory, which might change.
    pub unchanging: Vec<SiteId>,
    /// Accesses that are better aligned than they say.
    pub aligned: Vec<(SiteId, u64)>,
}

pub(crate) struct Conclusion {
    pub function: FunctionId,
    pub knowledge: Knowledge,
    /// The context that each call reaches.
    pub children: Vec<(ValueId, usize)>,
    pub local_atomics: Vec<ValueId>,
    /// The atomics whose space is not known.
    pub unplaced_atomics: Vec<ValueId>,
    /// Whether code that is not followed may get hold of a local address.
    pub hands_out_local_memory: bool,
    /// For each read of possibly global memory that is not invariant.
    pub coherent_because: Vec<(SiteId, Cause)>,
    /// Why pointers loaded from memory are not known to be global.
    pub loaded_unknown_because: Option<Cause>,
}

/// Those about one family.
#[derive(Default)]
pub(crate) struct Conclusions {
    /// The index of each root's own.
    pub roots: Vec<usize>,
    pub contexts: Vec<Conclusion>,
    leaks_constant_address: bool,
}

pub(crate) fn all(inputs: Inputs) -> Vec<Conclusions> {
    // A kernel's analysis covers its callees. Any other way in is known only one function at a time.
    let runs = summary::reached_from(inputs.program, |_, function| {
        !function.kernel && (!function.discardable || function.address_taken)
    });
    let run = |inputs: Inputs| -> Vec<_> {
        let of_family = |family| Concluder::conclude_family(inputs, family, &|id| runs[id]);
        inputs.families.all.par_iter().map(of_family).collect()
    };
    // A constant address stays valid in later launches, so one leak spoils them all.
    let conclusions = run(inputs);
    if !inputs.leak_elsewhere && conclusions.iter().any(|family| family.leaks_constant_address) {
        run(Inputs { leak_elsewhere: true, ..inputs })
    } else {
        conclusions
    }
}

/// Gives the contexts of a solved call one place for each outlook on it.
#[derive(Default)]
struct Concluder {
    /// By solved call and verdicts: the index of its first context.
    places: FxHashMap<(usize, Vec<bool>), usize>,
    /// By solved call: how many places the current root has added.
    added: FxHashMap<usize, usize>,
    next_place: usize,
    /// The solved calls that have places and no conclusions yet, in the order of those places.
    pending: VecDeque<(usize, Outlook)>,
}

impl Concluder {
    fn conclude_family(
        inputs: Inputs,
        family: &Family,
        is_called_unseen: &dyn Fn(FunctionId) -> bool,
    ) -> Conclusions {
        let (mut concluder, mut solved) = (Self::default(), SolvedCalls::default());
        let mut found = Conclusions::default();
        for &root in &family.roots {
            let analysis = KernelAnalysis::solve(inputs, root, family, &mut solved);
            found.leaks_constant_address |= (analysis.follows_calls || is_called_unseen(root))
                && analysis.memory.leaked & TAINTED_BY_CONST != 0;
            found.roots.push(found.contexts.len());
            concluder.added = FxHashMap::default();
            concluder.next_place += analysis.contexts.len();
            let outlook = Outlook::of_root(&analysis, Hazards::new(&analysis, &solved));
            concluder.add(&analysis, &outlook, &solved, &mut found.contexts);
            while let Some((call, outlook)) = concluder.pending.pop_front() {
                concluder.add(&solved.all[call].analysis, &outlook, &solved, &mut found.contexts);
            }
        }
        found
    }

    fn add(
        &mut self,
        analysis: &KernelAnalysis,
        outlook: &Outlook,
        solved: &SolvedCalls,
        conclusions: &mut Vec<Conclusion>,
    ) {
        let first = conclusions.len();
        for (index, context) in analysis.contexts.iter().enumerate() {
            let children = context.children.iter().map(|(&at, child)| match child {
                Child::Context(child) => (at, first + child),
                Child::Solved(reuse) => (at, self.place(reuse, outlook, solved)),
            });
            conclusions.push(conclude(analysis, index, outlook, children.collect()));
        }
    }

    fn place(&mut self, reuse: &Reuse, outlook: &Outlook, solved: &SolvedCalls) -> usize {
        let key = |blurred| (reuse.call, outlook.verdicts(reuse, blurred));
        if let Some(&place) = self.places.get(&key(false)) {
            return place;
        }
        // Calls that permute their arguments could otherwise make a place for each permutation.
        let added = self.added.entry(reuse.call).or_default();
        let blurred = *added >= 2 * MOST_CONTEXTS;
        *added += 1;
        *self.places.entry(key(blurred)).or_insert_with(|| {
            let (callee, place) = (&solved.all[reuse.call].analysis, self.next_place);
            self.pending.push_back((reuse.call, outlook.within(callee, reuse, blurred)));
            self.next_place += callee.contexts.len();
            place
        })
    }
}

fn conclude(
    analysis: &KernelAnalysis,
    index: usize,
    outlook: &Outlook,
    children: Vec<(ValueId, usize)>,
) -> Conclusion {
    let (inputs, context) = (analysis.inputs, &analysis.contexts[index]);
    let (function, facts) =
        (&inputs.program.functions[context.function], &inputs.function_facts[context.function]);
    let optimise = function.optimise && outlook.optimise;
    let loaded_unknown_because =
        outlook.loaded_unknown.or((!optimise).then_some(Cause::NotOptimising));
    let mut conclusion = Conclusion {
        function: context.function,
        knowledge: Knowledge::default(),
        children,
        local_atomics: Vec::new(),
        unplaced_atomics: Vec::new(),
        hands_out_local_memory: analysis.memory.private_object_escaped
            && (!analysis.follows_calls || outlook.launch.unknown_code.is_some()),
        coherent_because: Vec::new(),
        loaded_unknown_because,
    };
    let knowledge = &mut conclusion.knowledge;
    for (at, known) in context.values.iter().enumerate() {
        if function.space_of(at) == Some(Space::Generic)
            && function.pointer_sources(at).is_none()
            && let Some(space) = known
                .space(loaded_unknown_because.is_none())
                .filter(|&space| optimise || space == Space::Global)
        {
            // Only outside global memory does a conversion change null.
            knowledge.spaces.push((at, space, space != Space::Global && known.has(NULL)));
        }
    }
    for (id, site) in facts
        .sites
        .iter()
        .enumerate()
        .filter(|(_, site)| matches!(site.kind, SiteKind::Read | SiteKind::Write))
    {
        let (address, op) = (&context.values[site.pointer], &function.values[site.at].op);
        if optimise && (1..64).contains(&address.align) && 1 << address.align.min(4) > site.align {
            knowledge.aligned.push((id, 1 << address.align.min(4)));
        }
        if matches!(op, Op::Atomic(_)) {
            let unplaced =
                address.is_wild() && address.space(outlook.loaded_unknown.is_none()).is_none();
            conclusion.unplaced_atomics.extend(unplaced.then_some(site.at));
            conclusion.local_atomics.extend(
                (address.has(LOCAL) || (unplaced && outlook.local_memory_escapes))
                    .then_some(site.at),
            );
        }
        if site.kind == SiteKind::Read
            && site.plain
            && may_reach_global(address, function.values[site.pointer].ty)
        {
            let origin = facts.origins.of(site.pointer);
            let restrict_param = |root: ValueId| {
                function
                    .params
                    .get(root)
                    .is_some_and(|param| param.noalias && facts.usage[root].only_reads())
            };
            let restrict = matches!(op, Op::Load(access) if access.scoped_read_only)
                || origin.only().is_some_and(|root| restrict_param(root.0));
            match outlook
                .may_change(analysis, address, restrict && inputs.assume.scoped_restrict)
                .or((!optimise).then_some(Cause::NotOptimising))
            {
                Some(cause) => conclusion.coherent_because.push((id, cause)),
                None => {
                    let space = address.space(loaded_unknown_because.is_none());
                    knowledge.invariant.push(id);
                    knowledge.unchanging.extend((space == Some(Space::Global)).then_some(id));
                }
            }
        }
    }
    conclusion
}
