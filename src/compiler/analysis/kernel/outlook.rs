//! What the whole launch means for the objects of a kernel, or of one solved call in it.

use super::{
    hazards::{Cause, Hazards, LaunchHazards},
    memory::Kind,
    provenance::{ANONYMOUS, Provenance},
    solve::{KernelAnalysis, Reuse},
};

#[derive(Clone, Copy, Default)]
struct Fate {
    written: Option<Cause>,
    escaped: bool,
}

pub(super) struct Outlook {
    /// By target. It says nothing of those that are tracked.
    fates: Vec<Fate>,
    pub launch: LaunchHazards,
    variable_write: Option<Cause>,
    /// A write to a `noalias` argument that escaped.
    escaped_write: Option<Cause>,
    /// Why a pointer that is loaded from the heap need not be global.
    pub loaded_unknown: Option<Cause>,
    pub local_memory_escapes: bool,
    /// Whether the root is optimised.
    pub optimise: bool,
}

impl Outlook {
    pub fn of_root(analysis: &KernelAnalysis, Hazards { written, mut launch }: Hazards) -> Self {
        let (inputs, memory) = (analysis.inputs, &analysis.memory);
        let targets = || memory.targets.iter().zip(written.iter().copied());
        let is_variable = |kind| matches!(kind, Kind::Variable { .. });
        let variable_write =
            targets().find_map(|(it, write)| write.filter(|_| is_variable(it.kind)));
        let escaped_write = targets().find_map(|(it, write)| {
            write.filter(|_| it.escaped && matches!(it.kind, Kind::Buffer { .. }))
        });
        let fates = targets().map(|(target, written)| match target.kind {
            Kind::Buffer { .. } => Fate { written, escaped: target.escaped },
            Kind::Variable { .. } => {
                let mixed = variable_write.filter(|_| analysis.variables.mixed);
                Fate { written: written.or(mixed), escaped: false }
            }
            Kind::Private | Kind::Table | Kind::Shared => Fate::default(),
        });
        let outside = (!analysis.follows_calls).then_some(Cause::UnknownCaller);
        launch.never_invariant = outside.or(launch.never_invariant);
        Self {
            fates: fates.collect(),
            launch,
            variable_write,
            escaped_write,
            loaded_unknown: outside
                .or((!inputs.target.cuda).then_some(Cause::OpenCl))
                .or(launch.unknown_code)
                .or(memory.first_leak.map(Cause::Leak))
                .or(inputs.leak_elsewhere.then_some(Cause::LeakElsewhere)),
            local_memory_escapes: analysis.follows_calls && memory.private_object_escaped,
            optimise: inputs.program.functions[analysis.contexts[0].function].optimise,
        }
    }

    /// The fates of the objects that a solved call knows. If `blurred`, each has those of all.
    fn fates_in(&self, reuse: &Reuse, blurred: bool) -> impl Iterator<Item = Fate> {
        let ours = || reuse.objects.iter().map(|pair| self.fates[pair.1 as usize]);
        let worst = Fate {
            written: ours().find_map(|fate| fate.written),
            escaped: ours().any(|fate| fate.escaped),
        };
        ours().map(move |fate| if blurred { worst } else { fate })
    }

    /// The same launch, as a solved call sees it.
    pub fn within(&self, callee: &KernelAnalysis, reuse: &Reuse, blurred: bool) -> Self {
        let mut fates = vec![Fate::default(); callee.memory.targets.len()];
        for (&(theirs, _), fate) in reuse.objects.iter().zip(self.fates_in(reuse, blurred)) {
            fates[theirs as usize] = fate;
        }
        Self { fates, ..*self }
    }

    /// All that the facts about a solved call depend on: not the causes, but whether there are any.
    pub fn verdicts(&self, reuse: &Reuse, blurred: bool) -> Vec<bool> {
        let Self {
            fates: _,
            launch,
            variable_write,
            escaped_write,
            loaded_unknown,
            local_memory_escapes,
            optimise,
        } = *self;
        let LaunchHazards { anonymous_write, wild_write, never_invariant, disturbed, unknown_code } =
            launch;
        let causes = [anonymous_write, wild_write, never_invariant, disturbed, unknown_code];
        let causes = causes.into_iter().chain([variable_write, escaped_write, loaded_unknown]);
        let fates = self.fates_in(reuse, blurred).flat_map(|it| [it.written.is_some(), it.escaped]);
        causes
            .map(|cause| cause.is_some())
            .chain([local_memory_escapes, optimise])
            .chain(fates)
            .collect()
    }

    /// Why the global memory at `address` may change during the launch.
    pub fn may_change(
        &self,
        analysis: &KernelAnalysis,
        address: &Provenance,
        promised_restrict: bool,
    ) -> Option<Cause> {
        let LaunchHazards { anonymous_write, wild_write, never_invariant, disturbed, .. } =
            self.launch;
        let named = address.targets.iter().find_map(|&(id, _)| {
            let Fate { written, escaped } = self.fates[id as usize];
            match analysis.memory.targets[id as usize].kind {
                Kind::Private | Kind::Shared | Kind::Table | Kind::Variable { constant: true } => {
                    None
                }
                _ if promised_restrict => written,
                Kind::Buffer { noalias: true, readonly: true } => written,
                Kind::Buffer { noalias: true, .. } => written.or(wild_write.filter(|_| escaped)),
                Kind::Buffer { .. } | Kind::Variable { .. } => {
                    written.or(anonymous_write).or(disturbed)
                }
            }
        });
        let unnamed = || {
            anonymous_write
                .or(self.variable_write)
                .or(self.escaped_write.filter(|_| address.is_wild()))
                .or(disturbed)
        };
        let is_unnamed = (address.is_wild() || address.has(ANONYMOUS)) && !promised_restrict;
        never_invariant.or(named).or_else(|| unnamed().filter(|_| is_unnamed))
    }
}
