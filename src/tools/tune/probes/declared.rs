//! An instruction that a rule file declares, beside the plain access that it equals.

use super::{chase, experiment::Experiment, kernel::Access, stores};
use crate::compiler::terms::{Instruction, Role};
use crate::tools::tune::declared::plain_key;

/// `number` sets its kernels apart from those of other instructions.
pub(super) fn experiment(
    instruction: &Instruction,
    number: usize,
    length: u32,
    fills_gpu: bool,
) -> Experiment {
    let Instruction { name, opcode, space, widest, needs, key, least_ptx, role, .. } = instruction;
    let (space, bits, plain) = (*space, 8 * (*widest).min(4), instruction.plain_opcode());
    let access = |name, opcode, key| Access { name, opcode, bits, space, key };
    let accesses =
        [access("plain", &plain, plain_key(instruction)), access("declared", opcode, *key)];
    let mut experiment = match role {
        Role::Read => chase::declared(accesses, length, fills_gpu),
        _ => stores::of_accesses(&accesses, needs.uniform, length),
    };
    experiment.kernels.iter_mut().for_each(|kernel| kernel.variant += &format!("_d{number}"));
    Experiment { name: format!("declared/{name}"), least_ptx: *least_ptx, ..experiment }
}
