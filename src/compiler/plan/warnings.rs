//! What a user should know of how the plans came about.

use super::plans::Plans;
use crate::compiler::{
    analysis::{ModuleFacts, ObjectKind},
    ir::Program,
    rules::RuleSet,
};

pub(crate) fn warnings(
    plans: &Plans,
    program: &Program,
    module_facts: &ModuleFacts,
    rules: &RuleSet,
) -> Vec<String> {
    let names = |indices: &[usize]| {
        indices
            .iter()
            .map(|&rule| format!("`{}`", rules.rules[rule].name))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let mut warnings = Vec::new();
    let mut warn = |text: String| warnings.extend((!warnings.contains(&text)).then_some(text));
    for (id, plan) in plans.iter() {
        let version = &module_facts.versions[id];
        let function = &program.functions[version.function];
        if !plan.muted.is_empty() {
            warn(format!(
                "in `{}`, rules kept growing the e-graph and were stopped: {}; the plan is made without them",
                function.name,
                names(&plan.muted)
            ));
        }
        if !plan.over_budget.is_empty() {
            warn(format!(
                "in `{}`, rules kept growing the e-graph and were stopped: {}; the plan is right but may not be the cheapest",
                function.name,
                names(&plan.over_budget)
            ));
        }
        for &rule in &plan.ill_sorted {
            warn(format!(
                "the rule {} was skipped where its right side has another space or site than its left",
                names(&[rule])
            ));
        }
        for &(instruction, need) in &plan.unproved {
            warn(format!(
                "in `{}`, `{}` is used where `{need}` is not proved, so the kernel may be wrong; add ({need} ?site) to its rule's :when",
                function.name, instruction.name
            ));
        }
        if plan.abandoned {
            warn(format!(
                "in `{}`, the rules left no plan that can be placed, so none of them was used",
                function.name
            ));
        }
        for object in &module_facts.functions[version.function].storage.objects {
            if object.kind == ObjectKind::Argument
                && function.params[object.value].grid_constant
                && object.captured_at.is_some()
            {
                warn(format!(
                    "parameter {} of `{}` is a grid constant, but each thread gets a copy: its own address needs sm_70 and PTX 7.7",
                    object.value, function.name
                ));
            }
        }
    }
    warnings
}
