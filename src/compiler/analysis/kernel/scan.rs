//! Finds the hazards of an analysis, once its addresses are known.

use super::{
    hazards::{Cause, Hazards, LaunchHazards, may_reach_global},
    memory::Kind,
    provenance::{ANONYMOUS, Provenance},
    solve::{Child, KernelAnalysis, SolvedCalls},
};
use crate::compiler::{
    ir::{Callee, Effects, Op, Ty},
    target::Space,
};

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
                            hazards.include(&solved.all[reuse.call].hazards, &reuse.objects);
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
