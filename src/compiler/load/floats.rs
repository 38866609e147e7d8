//! The floating-point choices that LLVM's C API cannot make, written into the IR.

use crate::compiler::options::{FpContract, Options};
use crate::llvm::{Module, Opcode, Place, TypeKind, Value};

const PRECISE_SQRT_QUERY: &str = "__CUDA_PREC_SQRT";
const PRECISE_SQRT_FLAG: &str = "nvvm-reflect-prec-sqrt";
pub(super) const REFLECT_FUNCTIONS: [&str; 3] =
    ["__nvvm_reflect", "__nvvm_reflect_ocl", "llvm.nvvm.reflect"];

/// Tells libdevice to take precise square roots, if the options or the module ask for them. LLVM
/// itself answers the query from [`Options::reflect`] alone, or else with 0.
pub(super) fn answer_sqrt_query(module: &Module, options: &Options) -> Result<(), String> {
    let by_flag = || module.flag(PRECISE_SQRT_FLAG).is_some_and(|value| value != 0);
    if options.reflect.iter().any(|(name, _)| name == PRECISE_SQRT_QUERY)
        || !options.precise_sqrt.unwrap_or_else(by_flag)
    {
        return Ok(());
    }
    let asks = |call: &Value| {
        call.opcode() == Some(Opcode::Call)
            && call.argument_count() == 1
            && matches!(call.ty().kind(), TypeKind::Int(_))
            && text_at(call.operand(0)).is_some_and(|query| query == PRECISE_SQRT_QUERY)
    };
    let reflect = REFLECT_FUNCTIONS.iter().filter_map(|name| module.function(name));
    let calls: Vec<_> = reflect.flat_map(Value::users).filter(asks).collect();
    let mut callers: Vec<_> = calls.iter().map(|call| call.block().function()).collect();
    callers.dedup();
    for call in calls {
        call.replace_uses_with(call.ty().constant(1));
        call.erase();
    }
    // Folds the branches on the answer, and nothing that depends on memory.
    let fold = |caller| module.run_passes("sccp,unreachableblockelim", Some(caller), None);
    callers.into_iter().try_for_each(fold)
}

/// The text of the variable that a pointer names, through any casts.
fn text_at(mut pointer: Value) -> Option<String> {
    while matches!(pointer.opcode(), Some(Opcode::AddrSpaceCast | Opcode::BitCast | Opcode::Gep)) {
        pointer = pointer.operand(0);
    }
    pointer.is_variable().then_some(pointer)?.initializer()?.as_c_string()
}

/// Gives each instruction what llc's `-fp-contract` would let the back end do with it.
pub(super) fn apply_contraction(module: &Module, options: &Options) {
    for function in module.functions() {
        let optimised = options.level > 0 && !function.has_attribute(Place::Function, "optnone");
        let may_fuse_late = optimised && options.fma_level != Some(0);
        let instructions = || function.instructions().into_iter();
        match options.fp_contract {
            FpContract::On => {}
            FpContract::Off => instructions()
                .filter(|&call| calls_intrinsic(call, "llvm.fmuladd."))
                .for_each(Value::split_multiply_add),
            FpContract::Fast if may_fuse_late => instructions()
                .filter(|&it| it.is_float_arithmetic() || calls_intrinsic(it, "llvm."))
                .for_each(Value::allow_contraction),
            // Otherwise llc fuses what it finds side by side, and keeps ptxas from fusing more.
            FpContract::Fast => {
                instructions().filter(|sum| sum.is_float_sum()).for_each(contract_with_products)
            }
        }
    }
}

fn contract_with_products(sum: Value) {
    for term in sum.operands() {
        let product = if term.is_float_negation() { term.operand(0) } else { term };
        if product.is_float_product() && product.block() == sum.block() {
            [product, term, sum].into_iter().for_each(Value::allow_contraction);
        }
    }
}

fn calls_intrinsic(instruction: Value, prefix: &str) -> bool {
    instruction.opcode() == Some(Opcode::Call) && instruction.callee().name().starts_with(prefix)
}
