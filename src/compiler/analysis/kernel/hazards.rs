//! All that a kernel or a solved call writes and waits for.

use super::{
    memory::{Kind, Location},
    provenance::{ANONYMOUS, Provenance},
    reuse::{Reuse, SolvedCalls},
    solve::{Child, KernelAnalysis},
};
use crate::compiler::{
    ir::{Callee, Effects, Op, Ty},
    target::Space,
};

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

pub(super) struct Hazards {
    /// By target: a write through a pointer that names it.
    pub written: Vec<Option<Cause>>,
    pub launch: LaunchHazards,
}

/// Those that concern no one object.
#[derive(Clone, Copy, Default)]
pub(super) struct LaunchHazards {
    /// A write that may touch any global memory that is not behind a `noalias` argument.
    pub anonymous_write: Option<Cause>,
    /// A write that may touch any object that escaped.
    pub wild_write: Option<Cause>,
    /// Rules out every inference of invariance.
    pub never_invariant: Option<Cause>,
    /// Rules out those that rest on anything but `noalias`.
    pub disturbed: Option<Cause>,
    pub unknown_code: Option<Cause>,
}

impl LaunchHazards {
    fn include(&mut self, more: Self) {
        *self = Self {
            anonymous_write: self.anonymous_write.or(more.anonymous_write),
            wild_write: self.wild_write.or(more.wild_write),
            never_invariant: self.never_invariant.or(more.never_invariant),
            disturbed: self.disturbed.or(more.disturbed),
            unknown_code: self.unknown_code.or(more.unknown_code),
        };
    }
}

impl Hazards {
    pub fn new(analysis: &KernelAnalysis, solved: &SolvedCalls) -> Self {
        let written = vec![None; analysis.memory.targets.len()];
        let mut hazards = Self { written, launch: LaunchHazards::default() };
        let has_grid_waits = analysis.inputs.target.has_grid_waits();
        for context in analysis.contexts.iter().filter(|_| analysis.follows_calls) {
            let function = &analysis.inputs.program.functions[context.function];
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
                            hazards.launch.disturbed.get_or_insert(Cause::Synchronisation(here));
                        }
                        match value.op {
                            // Memory that is polled is memory that someone writes.
                            Op::Load(_) if access.synchronises => {
                                hazards.write(analysis, address, Cause::Synchronisation(here))
                            }
                            Op::Load(_) => {}
                            _ => hazards.write(analysis, address, Cause::Write(here)),
                        }
                    }
                    Op::Copy(transfer) | Op::Fill(transfer) => {
                        hazards.write(analysis, address(0), Cause::Write(here));
                        if transfer.volatile {
                            hazards.launch.disturbed.get_or_insert(Cause::Synchronisation(here));
                        }
                        if transfer.volatile && matches!(value.op, Op::Copy(_)) {
                            hazards.write(analysis, address(1), Cause::Synchronisation(here));
                        }
                    }
                    Op::Fence => {
                        _ = hazards.launch.disturbed.get_or_insert(Cause::Synchronisation(here))
                    }
                    Op::Call(call) => {
                        if let Some(Child::Solved(reuse)) = context.children.get(&at) {
                            hazards.include(&solved.all[reuse.call].hazards, reuse);
                        }
                        let Callee::Opaque(effects) = call.callee else { continue };
                        hazards.run(effects, here, has_grid_waits);
                        for (index, operand) in call.operands.iter().enumerate() {
                            if operand.written || (effects.synchronises && !operand.captured) {
                                hazards.write(analysis, address(index), Cause::Write(here));
                            }
                        }
                    }
                    Op::Unknown => {
                        hazards.run(Effects::UNKNOWN, here, has_grid_waits);
                        (0..value.args.len()).for_each(|index| {
                            hazards.write(analysis, address(index), Cause::Write(here))
                        });
                    }
                    // What the snapshot cannot vouch for is `Unknown`.
                    _ => {}
                }
            }
        }
        hazards
    }

    fn include(&mut self, callee: &Self, reuse: &Reuse) {
        self.launch.include(callee.launch);
        for &(theirs, ours) in &reuse.objects {
            let written = &mut self.written[ours as usize];
            *written = written.or(callee.written[theirs as usize]);
        }
    }

    fn run(&mut self, effects: Effects, here: Location, has_grid_waits: bool) {
        let unknown = effects.unknown.then_some(Cause::UnknownCode(here));
        let blind = effects.writes_blindly.then_some(Cause::Write(here));
        let wait = effects.waits.then_some(Cause::GridWait(here));
        self.launch.include(LaunchHazards {
            anonymous_write: blind,
            wild_write: unknown.or(blind),
            never_invariant: wait.or(unknown.filter(|_| has_grid_waits)),
            disturbed: unknown.or(effects.synchronises.then_some(Cause::Synchronisation(here))),
            unknown_code: unknown,
        });
    }

    fn write(&mut self, analysis: &KernelAnalysis, (address, ty): (&Provenance, Ty), cause: Cause) {
        let global = may_reach_global(address, ty);
        for &(id, _) in &address.targets {
            if global || analysis.memory.targets[id as usize].kind == Kind::Private {
                self.written[id as usize].get_or_insert(cause);
            }
        }
        if global && address.is_wild() {
            self.launch.wild_write.get_or_insert(cause);
        }
        if global && (address.is_wild() || address.has(ANONYMOUS)) {
            self.launch.anonymous_write.get_or_insert(cause);
        }
    }
}

pub(super) fn may_reach_global(address: &Provenance, ty: Ty) -> bool {
    match ty {
        Ty::Pointer(Space::Generic | Space::Global) => address.may_be_global(),
        Ty::Pointer(_) => false,
        Ty::ForeignPointer { acts_as_generic } => acts_as_generic,
        _ => address.may_be_global(),
    }
}
