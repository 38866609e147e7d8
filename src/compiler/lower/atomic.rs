//! PTX has no atomics in local memory. Only one thread sees it, so a plain read and write will do.

use crate::compiler::target::Space;
use crate::llvm::{Builder, Module, Opcode, Predicate, RmwOp, Value};

/// Builds what stands in for an atomic whose address is local, or generic and perhaps local.
pub(super) fn avoid_local(module: &Module, builder: &Builder, atomic: Value) -> Option<Value> {
    if atomic.opcode() == Some(Opcode::AtomicRmw) && atomic.rmw_operation() == RmwOp::Other {
        return None;
    }
    let address = atomic.operand(0);
    builder.before(atomic);
    if address.ty().address_space() == Some(Space::Local.number()) {
        return Some(plain(module, builder, atomic, address));
    }
    let is_local = builder.call(module.intrinsic("llvm.nvvm.isspacep.local", &[]), &[address]);
    let arms = builder.fork_before(atomic, is_local);
    let local =
        builder.before(arms[0]).space_cast(address, module.pointer_type(Space::Local.number()));
    let results =
        [plain(module, builder, atomic, local), builder.before(arms[1]).duplicate(atomic)];
    Some(builder.join(atomic, arms, results))
}

fn plain(module: &Module, builder: &Builder, atomic: Value, address: Value) -> Value {
    use Predicate::*;
    let given = atomic.operand(1);
    let ty = given.ty();
    let old = builder.load(ty, address, atomic.alignment());
    let compare = |predicate| builder.compare(predicate, old, given);
    if atomic.opcode() == Some(Opcode::CmpXchg) {
        let equal = compare(LLVMIntEQ);
        builder.store(builder.select(equal, atomic.operand(2), old), address, atomic.alignment());
        return builder.insert(builder.insert(atomic.ty().poison(), old, 0), equal, 1);
    }
    let intrinsic = |name| builder.call(module.intrinsic(name, &[ty]), &[old, given]);
    let new = match atomic.rmw_operation() {
        RmwOp::Xchg | RmwOp::Other => given,
        RmwOp::Add => builder.add(old, given),
        RmwOp::Sub => builder.sub(old, given),
        RmwOp::And => builder.and(old, given),
        RmwOp::Nand => builder.xor(builder.and(old, given), ty.constant(-1)),
        RmwOp::Or => builder.or(old, given),
        RmwOp::Xor => builder.xor(old, given),
        RmwOp::FAdd => builder.fadd(old, given),
        RmwOp::FSub => builder.fsub(old, given),
        RmwOp::Max => intrinsic("llvm.smax"),
        RmwOp::Min => intrinsic("llvm.smin"),
        RmwOp::UMax => intrinsic("llvm.umax"),
        RmwOp::UMin => intrinsic("llvm.umin"),
        RmwOp::FMax => intrinsic("llvm.maxnum"),
        RmwOp::FMin => intrinsic("llvm.minnum"),
        RmwOp::FMaximum => intrinsic("llvm.maximum"),
        RmwOp::FMinimum => intrinsic("llvm.minimum"),
        RmwOp::USubSat => intrinsic("llvm.usub.sat"),
        RmwOp::USubCond => builder.select(compare(LLVMIntUGE), builder.sub(old, given), old),
        RmwOp::UIncWrap => {
            builder.select(compare(LLVMIntUGE), ty.zero(), builder.add(old, ty.constant(1)))
        }
        RmwOp::UDecWrap => {
            let wraps = builder.or(builder.compare(LLVMIntEQ, old, ty.zero()), compare(LLVMIntUGT));
            builder.select(wraps, given, builder.sub(old, ty.constant(1)))
        }
    };
    builder.store(new, address, atomic.alignment());
    old
}
