//! Finds the by-value arguments whose address is kept, but that nothing in the launch can write.

use super::{
    family::Family,
    hazards::Hazards,
    solve::{Inputs, KernelAnalysis, SolvedCalls},
};
use crate::compiler::{
    analysis::ObjectKind,
    ir::{FunctionId, ValueId},
};
use rayon::prelude::*;

/// Each is as good as `readonly`. An address that never escapes is followed to all its uses.
pub(crate) fn arguments(inputs: Inputs) -> Vec<(FunctionId, ValueId)> {
    let of_family = |family: &Family| {
        let (mut solved, mut found) = (SolvedCalls::default(), Vec::new());
        for &id in &family.roots {
            let function = &inputs.program.functions[id];
            let mut kept = (inputs.function_facts[id].storage.objects.iter())
                .filter(|it| it.kind == ObjectKind::Argument && it.captured_at.is_some())
                .map(|object| object.value)
                .filter(|&param| function.optimise && !function.params[param].readonly)
                .peekable();
            if kept.peek().is_none() || !inputs.target.has_cvta_param() {
                continue;
            }
            let analysis = KernelAnalysis::solve(inputs, id, family, &mut solved);
            let written = Hazards::new(&analysis, &solved).written;
            let is_unwritten = |&param: &ValueId| {
                let object = analysis.contexts[0].values[param].targets[0].0 as usize;
                !analysis.memory.targets[object].escaped && written[object].is_none()
            };
            found.extend(kept.filter(is_unwritten).map(|param| (id, param)));
        }
        found
    };
    inputs.families.all.par_iter().flat_map_iter(of_family).collect()
}
