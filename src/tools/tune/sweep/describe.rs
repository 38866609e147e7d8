//! Says in words what a plan does with each access and argument.

use crate::base::demangle::demangle;
use crate::compiler::{
    analysis::ObjectId,
    ir::{FunctionId, ValueId},
    pipeline::Analysed,
    plan::{COPY_STORAGE, Detail, Plan, SitePlan, StepId},
    target::Space,
    terms::Op,
};
use crate::llvm::Opcode;
use crate::tools::{
    shared::accesses,
    tune::explorer::{Explorer, PartId},
};
use index_vec::IndexVec;
use std::collections::BTreeMap;

/// An instruction or a parameter.
pub(super) type Place = (FunctionId, ValueId);

/// What happens at each place: one phrase for each of its pointers, in each version.
pub(super) fn decisions(explorer: &Explorer, parts: &[PartId]) -> BTreeMap<Place, String> {
    let mut phrases = BTreeMap::<Place, Vec<String>>::new();
    let analysed = explorer.analysed;
    for part in parts.iter().map(|&id| &explorer.parts[id]) {
        let function = analysed.module_facts.versions[part.version].function;
        let (facts, plan) = (&analysed.module_facts.functions[function], &part.plan);
        let mut say = |at, phrase: String| {
            let known = phrases.entry((function, at)).or_default();
            known.extend((!known.contains(&phrase)).then_some(phrase));
        };
        let reader = Reader::new(plan);
        for (site, chosen) in facts.sites.iter().zip(&plan.sites) {
            match *chosen {
                SitePlan::Untouched => {}
                SitePlan::Gone => say(site.at, "left out".into()),
                SitePlan::Step(step) => say(site.at, reader.effect(step)),
            }
        }
        for call in plan.calls.iter().filter(|call| call.redirected) {
            say(call.at, "specialised callee".into());
        }
        for (object, phrase) in plan.steps.indices().filter_map(|step| reader.storage(step)) {
            say(facts.storage.objects[object].value, phrase.into());
        }
    }
    phrases.into_iter().map(|(place, phrases)| (place, phrases.join(", "))).collect()
}

/// What to say where a plan has no phrase for a place that another plan has one for.
pub(super) fn by_default(analysed: &Analysed, (function, value): Place) -> &'static str {
    if value < analysed.program.functions[function].params.len() { "in place" } else { "unused" }
}

/// A place as the input spells it. Its function is named unless that is `root`.
pub(super) fn label(analysed: &Analysed, root: FunctionId, (function, at): Place) -> String {
    let (value, owner) =
        (analysed.handles[function].values[at], &analysed.program.functions[function]);
    let mut label = match value.name() {
        name if !name.is_empty() => format!("%{}", name.escape_debug()),
        _ if at < owner.params.len() => format!("argument {}", at + 1),
        _ if value.opcode() == Some(Opcode::Call) && value.callee().is_function() => {
            format!("call of {}", demangle(&value.callee().name()).escape_debug())
        }
        _ => {
            let text = value.to_string();
            let end = [", align ", ", !", "\n"].iter().filter_map(|tail| text.find(tail)).min();
            text[..end.unwrap_or(text.len())].trim().into()
        }
    };
    if function != root {
        label += &format!(" in {}", demangle(&owner.name).escape_debug());
    }
    label
}

/// A generic pointer comes from an argument's one conversion.
const CONVERTED_ONCE: u8 = 1;
/// It comes from a conversion after some arithmetic in parameter space.
const CONVERTED_AT_USE: u8 = 2;

struct Reader<'a> {
    plan: &'a Plan,
    conversions: IndexVec<StepId, u8>,
}

impl<'a> Reader<'a> {
    fn new(plan: &'a Plan) -> Self {
        let steps = &plan.steps;
        let own = |step: StepId| match (steps[step].op, steps[step].operands.first()) {
            (Op::Cvta, Some(&from)) if steps[from].op == Op::Param => CONVERTED_ONCE,
            (Op::Cvta, Some(&from)) if steps[from].space == Some(Space::Param) => CONVERTED_AT_USE,
            _ => 0,
        };
        let mut conversions = IndexVec::from_iter(steps.indices().map(own));
        let mut again = true;
        while std::mem::take(&mut again) {
            for (index, step) in steps.iter_enumerated() {
                let inherited = step.operands.iter().fold(0, |all, &from| all | conversions[from]);
                again |= inherited & !conversions[index] != 0;
                conversions[index] |= inherited;
            }
        }
        Self { plan, conversions }
    }

    fn effect(&self, id: StepId) -> String {
        let step = &self.plan.steps[id];
        let last = |back: usize| self.effect(step.operands[step.operands.len() - back]);
        let space = step.operands.first().and_then(|&pointer| self.plan.steps[pointer].space);
        let space = space.unwrap_or(Space::Generic);
        let what = match step.op {
            Op::Split | Op::SplitStore => return format!("split into {} and {}", last(2), last(1)),
            Op::Forward => return format!("{}, patched with the stored values", last(1)),

            Op::LdUnrolled | Op::StUnrolled => return "in registers, unrolled".into(),
            Op::Unset => "no load".into(),
            Op::Drop => "left out".into(),
            Op::PassBytes => "bytes from param".into(),
            Op::Lent => "lent param address".into(),
            op => accesses::instruction(op, space, false)
                .unwrap_or_else(|| format!("{} address", space.name())),
        };
        let source = match self.conversions[id] {
            _ if step.storage & COPY_STORAGE != 0 => " of a copy",
            0 => "",
            CONVERTED_ONCE => ", converted once",
            _ => ", converted at the use",
        };
        what + source
    }

    fn storage(&self, id: StepId) -> Option<(ObjectId, &'static str)> {
        let step = &self.plan.steps[id];
        let (named, phrase) = match step.op {
            Op::Copy | Op::Mirror => (step, "copied"),
            Op::Slot => (step, "on the stack"),
            Op::Cvta => {
                let from = &self.plan.steps[*step.operands.first()?];
                (Some(from).filter(|from| from.op == Op::Param)?, "converted")
            }
            _ => return None,
        };
        let Detail::Object(object) = named.detail else { return None };
        Some((object, phrase))
    }
}
