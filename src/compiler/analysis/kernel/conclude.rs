//! Draws conclusions from the analysis of a kernel: spaces, alignment, and which loads are invariant.

use super::{
    memory::{Kind, Location},
    provenance::{ANONYMOUS, LOCAL, NULL, Provenance, TAINTED_BY_CONST},
    solve::KernelAnalysis,
};
use crate::compiler::{
    analysis::{FunctionFacts, SiteId, SiteKind, assumptions::Assumptions, function::summary},
    ir::{Callee, Effects, FunctionId, Op, Program, Ty, ValueId},
    target::{Space, Target},
};
use index_vec::IndexVec;
use rayon::prelude::*;

/// What holds for a function in some of its calls, beyond its own facts. All lists are in order.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Knowledge {
    /// Generic pointers made from no other pointer, each with its space and whether it may be null.
    pub spaces: Vec<(ValueId, Space, bool)>,
    /// Reads of global memory that nothing writes during the launch.
    pub invariant: Vec<SiteId>,
    /// Accesses that are better aligned than they say.
    pub aligned: Vec<(SiteId, u64)>,
}

/// Why something could not be proved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// A write that may touch the same memory.
    Write(Location),
    /// An acquire, a release, a fence or a volatile access.
    Synchronisation(Location),
    GridWait(Location),
    UnknownCode(Location),
    /// An address that is not global reaches memory here.
    Leak(Location),
    /// Some kernel or initializer leaves a constant address in memory.
    LeakElsewhere,
    /// A device function that any kernel may call.
    UnknownCaller,
    /// Generic pointers need not be global under this triple.
    OpenCl,
    NotOptimising,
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

/// For each function as a root, the conclusions about each of its contexts.
pub(crate) fn all(
    program: &Program,
    function_facts: &IndexVec<FunctionId, FunctionFacts>,
    target: &Target,
    assume: Assumptions,
) -> IndexVec<FunctionId, Vec<Conclusion>> {
    // A kernel's analysis covers its callees. Any other way in is known only one function at a time.
    let called_unseen = summary::reached_from(program, |_, function| {
        !function.kernel && (!function.discardable || function.address_taken)
    });
    let run = |leak_elsewhere: bool| -> (Vec<_>, Vec<_>) {
        let root = |id: FunctionId| {
            let analysis =
                KernelAnalysis::solve(program, function_facts, target, assume, id, leak_elsewhere);

            (
                Hazards::new(&analysis, leak_elsewhere).conclusions(),
                (called_unseen[id] || analysis.follows_calls)
                    && analysis.memory.leaked & TAINTED_BY_CONST != 0,
            )
        };
        (0..function_facts.len()).into_par_iter().map(FunctionId::new).map(root).unzip()
    };
    // A constant address stays valid in later launches, so one leak spoils them all.
    let (conclusions, leaks) = run(program.data_holds_non_global_address);
    if leaks.contains(&true) && !program.data_holds_non_global_address {
        run(true).0.into()
    } else {
        conclusions.into()
    }
}

/// All that a launch writes and waits for.
pub(super) struct Hazards<'a> {
    analysis: &'a KernelAnalysis<'a>,
    /// By target: a write through a pointer that names it.
    pub written: Vec<Option<Cause>>,
    /// A write that may touch any global memory that is not behind a `noalias` argument.
    anonymous_write: Option<Cause>,
    /// A write that may touch any object that escaped.
    wild_write: Option<Cause>,
    variable_write: Option<Cause>,
    /// A write to a `noalias` argument that escaped.
    escaped_write: Option<Cause>,
    /// Rules out every inference of invariance.
    never_invariant: Option<Cause>,
    /// Rules out those that rest on anything but `noalias`.
    disturbed: Option<Cause>,
    loaded_unknown: Option<Cause>,
    calls_unknown_code: bool,
    local_memory_escapes: bool,
}

impl<'a> Hazards<'a> {
    pub fn new(analysis: &'a KernelAnalysis<'a>, leak_elsewhere: bool) -> Self {
        let outside = (!analysis.follows_calls).then_some(Cause::UnknownCaller);
        let mut hazards = Self {
            analysis,
            written: vec![None; analysis.memory.targets.len()],
            anonymous_write: None,
            wild_write: None,
            variable_write: None,
            escaped_write: None,
            never_invariant: outside,
            disturbed: None,
            calls_unknown_code: false,
            local_memory_escapes: analysis.follows_calls
                && analysis.memory.holds_escaped_private_object(),
            loaded_unknown: outside.or((!analysis.target.cuda).then_some(Cause::OpenCl)),
        };
        for context in analysis.contexts.iter().filter(|_| analysis.follows_calls) {
            let function = &analysis.program.functions[context.function];
            for at in function.instructions() {
                let value = &function.values[at];
                let here = (context.function, at);
                let address = |index: usize| {
                    (&context.values[value.args[index]], function.values[value.args[index]].ty)
                };
                match &value.op {
                    Op::Load(access) | Op::Store(access) | Op::Atomic(access) => {
                        let address = address(matches!(value.op, Op::Store(_)).into());
                        let private = address.0.space(false) == Some(Space::Local);
                        // Volatile shared memory is an old idiom within a warp, and tells of no other agent.
                        let within_block = !access.atomic
                            && (address.0.space(false) == Some(Space::Shared)
                                || address.1 == Ty::Pointer(Space::Shared));
                        if access.synchronises && !private && !within_block {
                            hazards.disturbed.get_or_insert(Cause::Synchronisation(here));
                        }
                        match value.op {
                            // Memory that is polled is memory that someone writes.
                            Op::Load(_) if access.synchronises => {
                                hazards.write(address, Cause::Synchronisation(here))
                            }
                            Op::Load(_) => {}
                            _ => hazards.write(address, Cause::Write(here)),
                        }
                    }
                    Op::Copy(transfer) | Op::Fill(transfer) => {
                        hazards.write(address(0), Cause::Write(here));
                        if transfer.volatile {
                            hazards.disturbed.get_or_insert(Cause::Synchronisation(here));
                        }
                        if transfer.volatile && matches!(value.op, Op::Copy(_)) {
                            hazards.write(address(1), Cause::Synchronisation(here));
                        }
                    }
                    Op::Fence => _ = hazards.disturbed.get_or_insert(Cause::Synchronisation(here)),
                    Op::Call(call) => {
                        let Callee::Opaque(effects) = call.callee else { continue };
                        hazards.run(effects, here);
                        for (index, operand) in call.operands.iter().enumerate() {
                            if operand.written || (effects.synchronises && !operand.captured) {
                                hazards.write(address(index), Cause::Write(here));
                            }
                        }
                    }
                    Op::Unknown => {
                        hazards.run(Effects::UNKNOWN, here);
                        (0..value.args.len())
                            .for_each(|index| hazards.write(address(index), Cause::Write(here)));
                    }
                    // What the snapshot cannot vouch for is `Unknown`.
                    _ => {}
                }
            }
        }
        hazards.loaded_unknown = hazards
            .loaded_unknown
            .or(analysis.memory.first_leak.map(Cause::Leak))
            .or(leak_elsewhere.then_some(Cause::LeakElsewhere));
        hazards
    }

    fn run(&mut self, effects: Effects, here: Location) {
        let unknown = effects.unknown.then_some(Cause::UnknownCode(here));
        let hidden_wait = unknown.filter(|_| self.analysis.target.has_grid_waits());
        let blind = effects.writes_blindly.then_some(Cause::Write(here));
        self.never_invariant =
            self.never_invariant.or(effects.waits.then_some(Cause::GridWait(here))).or(hidden_wait);
        self.disturbed = self
            .disturbed
            .or(unknown)
            .or(effects.synchronises.then_some(Cause::Synchronisation(here)));
        self.wild_write = self.wild_write.or(unknown).or(blind);
        self.anonymous_write = self.anonymous_write.or(blind);
        self.calls_unknown_code |= effects.unknown;
        self.loaded_unknown = self.loaded_unknown.or(unknown);
    }

    fn write(&mut self, (address, ty): (&Provenance, Ty), cause: Cause) {
        let global = may_reach_global(address, ty);
        for &(id, _) in &address.targets {
            let target = &self.analysis.memory.targets[id as usize];
            if !global && target.kind != Kind::Private {
                continue;
            }
            self.written[id as usize].get_or_insert(cause);
            match target.kind {
                Kind::Variable { .. } => _ = self.variable_write.get_or_insert(cause),
                Kind::Buffer { .. } if target.escaped => {
                    _ = self.escaped_write.get_or_insert(cause)
                }
                _ => {}
            }
        }
        if global && address.is_wild() {
            self.wild_write.get_or_insert(cause);
        }
        if global && (address.is_wild() || address.has(ANONYMOUS)) {
            self.anonymous_write.get_or_insert(cause);
        }
    }

    /// Why the global memory at `address` may change during the launch.
    fn may_change(&self, address: &Provenance, promised_restrict: bool) -> Option<Cause> {
        let named = address.targets.iter().find_map(|&(id, _)| {
            let (target, written) =
                (&self.analysis.memory.targets[id as usize], self.written[id as usize]);
            match target.kind {
                Kind::Private | Kind::Shared | Kind::Table | Kind::Variable { constant: true } => {
                    None
                }
                _ if promised_restrict => written,
                Kind::Buffer { noalias: true, readonly: true } => written,
                Kind::Buffer { noalias: true, .. } => {
                    written.or(self.wild_write.filter(|_| target.escaped))
                }
                Kind::Buffer { .. } | Kind::Variable { .. } => {
                    written.or(self.anonymous_write).or(self.disturbed)
                }
            }
        });
        let unnamed = || {
            self.anonymous_write
                .or(self.variable_write)
                .or(self.escaped_write.filter(|_| address.is_wild()))
                .or(self.disturbed)
        };
        let is_unnamed = (address.is_wild() || address.has(ANONYMOUS)) && !promised_restrict;
        self.never_invariant.or(named).or_else(|| unnamed().filter(|_| is_unnamed))
    }

    fn conclusions(&self) -> Vec<Conclusion> {
        (0..self.analysis.contexts.len()).map(|index| self.conclude(index)).collect()
    }

    fn conclude(&self, index: usize) -> Conclusion {
        let analysis = self.analysis;
        let context = &analysis.contexts[index];
        let (function, facts) = (
            &analysis.program.functions[context.function],
            &analysis.function_facts[context.function],
        );
        let optimise =
            function.optimise && analysis.program.functions[analysis.contexts[0].function].optimise;
        let loaded_unknown_because =
            self.loaded_unknown.or((!optimise).then_some(Cause::NotOptimising));
        let mut conclusion = Conclusion {
            function: context.function,
            knowledge: Knowledge::default(),
            children: context.children.iter().map(|(&at, &child)| (at, child)).collect(),
            local_atomics: Vec::new(),
            unplaced_atomics: Vec::new(),
            hands_out_local_memory: match self.analysis.follows_calls {
                true => self.calls_unknown_code && self.local_memory_escapes,
                false => self.analysis.memory.holds_escaped_private_object(),
            },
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
            if optimise
                && (1..64).contains(&address.align)
                && 1 << address.align.min(4) > site.align
            {
                knowledge.aligned.push((id, 1 << address.align.min(4)));
            }
            if matches!(op, Op::Atomic(_)) {
                let unplaced =
                    address.is_wild() && address.space(self.loaded_unknown.is_none()).is_none();
                conclusion.unplaced_atomics.extend(unplaced.then_some(site.at));
                conclusion.local_atomics.extend(
                    (address.has(LOCAL) || (unplaced && self.local_memory_escapes))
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
                match self
                    .may_change(address, restrict && analysis.assume.scoped_restrict)
                    .or((!optimise).then_some(Cause::NotOptimising))
                {
                    Some(cause) => conclusion.coherent_because.push((id, cause)),
                    None => knowledge.invariant.push(id),
                }
            }
        }
        conclusion
    }
}

fn may_reach_global(address: &Provenance, ty: Ty) -> bool {
    match ty {
        Ty::Pointer(Space::Generic | Space::Global) => address.may_be_global(),
        Ty::Pointer(_) => false,
        Ty::ForeignPointer { acts_as_generic } => acts_as_generic,
        _ => address.may_be_global(),
    }
}
