//! Finds the by-value arguments whose address is kept, but that nothing in the launch can write.

use super::{conclude::Hazards, solve::KernelAnalysis};
use crate::compiler::{
    analysis::{Assumptions, FunctionFacts, ObjectKind},
    ir::{FunctionId, Program, ValueId},
    target::Target,
};
use index_vec::IndexVec;
use rayon::prelude::*;

/// Each is as good as `readonly`. An address that never escapes is followed to all its uses.
pub(crate) fn arguments(
    program: &Program,
    function_facts: &IndexVec<FunctionId, FunctionFacts>,
    target: &Target,
    assume: Assumptions,
) -> Vec<(FunctionId, ValueId)> {
    let of_kernel = |id: FunctionId| {
        let function = &program.functions[id];
        let objects = function_facts[id].storage.objects.iter();
        let mut kept: Vec<_> = objects
            .filter(|object| object.kind == ObjectKind::Argument && object.captured_at.is_some())
            .filter(|object| !function.params[object.value].readonly)
            .map(|object| (id, object.value))
            .collect();
        if kept.is_empty() || !function.optimise || !target.has_cvta_param() {
            return Vec::new();
        }
        let analysis = KernelAnalysis::solve(program, function_facts, target, assume, id, false);
        let hazards = Hazards::new(&analysis, false);
        kept.retain(|&(_, param)| {
            let object = analysis.contexts[0].values[param].targets[0].0 as usize;
            !analysis.memory.targets[object].escaped && hazards.written[object].is_none()
        });
        kept
    };
    (0..function_facts.len())
        .into_par_iter()
        .map(FunctionId::new)
        .flat_map_iter(of_kernel)
        .collect()
}
