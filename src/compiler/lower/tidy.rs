//! What must wait until the plan has settled which slots exist.

use super::{cluster, forks, frame, widen};
use crate::compiler::{plan::Plan, target::Space, terms::Op};
use crate::llvm::{Module, Opcode, Place, Value};

/// `to_unroll` has the jumps that close the loops which the plan unrolls.
pub(super) fn tidy(module: &Module, function: Value, plan: &Plan, to_unroll: &[Value]) {
    let has_slots =
        || function.entry_block().instructions().any(|it| it.opcode() == Some(Opcode::Alloca));
    let promote = || {
        if has_slots() {
            module.run_passes("sroa<preserve-cfg>", Some(function), None).expect("LLVM has SROA");
        }
    };
    promote();
    if !to_unroll.is_empty() {
        module.unroll(function, to_unroll).expect("LLVM has an unroller");
        convert_again(module, function);
        promote();
    }
    if plan.words_unrolled > 0 {
        if has_slots() {
            frame::align_slots(module, function);
        }
        widen::widen_transfers(module, function, plan.words_unrolled);
    }
    cluster::join_windows(module, function);
    if plan.steps.iter().any(|step| step.op == Op::Split) {
        forks::share_branches(module, function);
    }
}

/// The unroller cancels a cast to parameter space against the cast back, which is a `cvta.param`.
fn convert_again(module: &Module, function: Value) {
    let (builder, in_param_space) = (module.builder(), module.pointer_type(Space::Param.number()));
    for (index, argument) in (0..).zip(function.parameters()).filter(|_| function.is_kernel()) {
        let is_cast =
            |it: &Value| it.opcode() == Some(Opcode::AddrSpaceCast) && it.ty() == in_param_space;
        let users: Vec<_> = argument.users().into_iter().filter(|user| !is_cast(user)).collect();
        if function.has_attribute(Place::Parameter(index), "byval") && !users.is_empty() {
            let builder = builder.before(function.entry_block().first_after_phis());
            let converted =
                builder.space_cast(builder.space_cast(argument, in_param_space), argument.ty());
            users.into_iter().for_each(|user| user.replace_operand(argument, converted));
        }
    }
}
