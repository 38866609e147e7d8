//! Applies one plan to one function.

use super::{asm, homes::Homes};
use crate::compiler::{
    analysis::{FunctionFacts, ModuleFacts, Passing, SiteId, SiteKind, Version, VersionId},
    edit::dead_addresses,
    ir::{self, Function, Program, Relation, ValueId},
    plan::{Plan, SitePlan, StepId},
    rules::RuleSet,
    snapshot::Handles,
    target::Space,
    terms::Op,
};
use crate::llvm::{Builder, Module, Place, Predicate, Type, Value};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) struct Lowering<'a> {
    pub module: &'a Module,
    pub builder: Builder,
    pub function: &'a Function,
    pub facts: &'a FunctionFacts,
    pub version: &'a Version,
    pub plan: &'a Plan,
    pub handles: Handles,
    pub homes: Homes,
    /// The pointer or condition that each step computes.
    pub built: IndexVec<StepId, Option<Value>>,
    /// For each store that is forwarded: the slots that remember its offset and its value.
    pub remembered: FxHashMap<SiteId, [Value; 2]>,
    /// Instructions to erase, with what replaces each. They stay till the end, as insertion points.
    pub to_erase: Vec<(Value, Option<Value>)>,
    pub module_facts: &'a ModuleFacts,
    annotate: Option<&'a RuleSet>,
}

impl<'a> Lowering<'a> {
    pub fn new(
        module: &'a Module,
        program: &'a Program,
        module_facts: &'a ModuleFacts,
        version: &'a Version,
        plan: &'a Plan,
        handles: Handles,
        annotate: Option<&'a RuleSet>,
    ) -> Self {
        Self {
            module,
            builder: module.builder(),
            function: &program.functions[version.function],
            facts: &module_facts.functions[version.function],
            version,
            plan,
            handles,
            homes: Homes::default(),
            built: IndexVec::new(),
            remembered: FxHashMap::default(),
            to_erase: Vec::new(),
            module_facts,
            annotate,
        }
    }

    /// `functions` has the body of each live version.
    pub fn run(mut self, functions: &IndexVec<VersionId, Option<Value>>) {
        self.place_storage();
        self.build_pointers();
        self.remember_forwarded_writes();
        // Only from here on are blocks split.
        self.fill_storage();
        self.freeze_copied_fields();
        let mut first = 0;
        for sites in self.facts.sites.chunk_by(|left, right| left.at == right.at) {
            match self.function.values[sites[0].at].op {
                ir::Op::Copy(_) | ir::Op::Fill(_) => self.transfer(sites[0].at),
                ir::Op::Call(_) => {}
                _ => {
                    // A split copies its write, so the other operands must be final by then.
                    let mut ids = SmallVec::<[_; 3]>::from_iter(first..first + sites.len());
                    ids.sort_by_key(|&id| self.facts.sites[id].kind == SiteKind::Write);
                    ids.into_iter().for_each(|site| self.site(site));
                }
            }
            first += sites.len();
        }
        for (at, _) in self.function.calls() {
            let target = self.plan.redirection(at);
            self.call(at, target.and_then(|id| Some((id, functions[id]?))));
        }
        for &(old, new) in &self.to_erase {
            if let Some(new) = new.or(old.is_used().then(|| old.ty().poison())) {
                old.replace_uses_with(new);
            }
        }
        self.to_erase.iter().for_each(|(old, _)| old.erase());
        dead_addresses::erase(self.handles.function);
    }

    pub fn value(&self, id: ValueId) -> Value {
        self.handles.values[id]
    }

    pub fn pointer_type(&self, space: Space) -> Type {
        self.module.pointer_type(space.number())
    }

    /// The best alignment that is known at a site.
    pub fn alignment(&self, site: SiteId) -> u64 {
        let known = &self.version.knowledge.aligned;
        known
            .binary_search_by_key(&site, |entry| entry.0)
            .map_or(self.facts.sites[site].align, |index| known[index].1)
    }

    /// An access stays plain until LLVM has merged it with its neighbours, so a declared instruction
    /// is only a label here.
    pub fn label_declared(&self, access: Value, step: StepId) {
        if let Op::Declared(declared) = self.plan.steps[step].op {
            self.module.add_label(access, &declared.name);
        }
    }

    /// Names in `!ptxsat.rules` the rules behind a step and the nearest of its operands.
    pub fn annotate(&self, instruction: Value, step: StepId) {
        const MOST_STEPS: usize = 32;
        let Some(rules) = self.annotate else { return };
        let (mut steps, mut names) = (vec![step], Vec::new());
        for index in 0..MOST_STEPS {
            let Some(step) = steps.get(index).map(|&step| &self.plan.steps[step]) else { break };
            steps.extend(&step.operands);
            for name in
                step.rules.iter().rev().map(|&rule| rules.rules[rule as usize].name.as_str())
            {
                names.extend((!names.contains(&name)).then_some(name));
            }
        }
        instruction.set_metadata(
            self.module.metadata_kind("ptxsat.rules"),
            Some(self.module.metadata_node(&names)),
        );
    }

    fn site(&mut self, id: SiteId) {
        let site = &self.facts.sites[id];
        let instruction = self.value(site.at);
        match (self.plan.sites[id], site.kind) {
            (SitePlan::Untouched, SiteKind::Read | SiteKind::Write) => {
                self.fit_to_space(id, instruction);
            }
            (SitePlan::Untouched, _) => {}
            (SitePlan::Gone, _) => self.to_erase.push((instruction, None)),
            (SitePlan::Step(step), SiteKind::Read) => self.load(id, step),
            (SitePlan::Step(step), SiteKind::Write) => _ = self.write(id, step, instruction),
            (SitePlan::Step(step), SiteKind::Compare) => self.compare(id, step),
            (SitePlan::Step(step), _) => {
                self.builder.before(instruction);
                let address = self.address(id, self.plan.steps[step].operands[0]);
                instruction.set_operand(site.operand as u32, address);
            }
        }
    }

    fn compare(&mut self, id: SiteId, step: StepId) {
        let at = self.facts.sites[id].at;
        let (instruction, op) = (self.value(at), &self.function.values[at].op);
        let builder = self.builder.before(instruction);
        let [left, right] =
            [0, 1].map(|side| self.address(id, self.plan.steps[step].operands[side]));
        let moved_to =
            left.ty().address_space().filter(|_| instruction.operand(0).ty() != left.ty());
        let moved_to = moved_to.and_then(Space::from_number);
        // An object may start at offset 0, and a pointer may step below it. Such an offset is
        // negative, and in a window only its low 32 bits are sure.
        let in_window = matches!(moved_to, Some(Space::Shared | Space::Const));
        let [left, right] = [left, right].map(|pointer| {
            if in_window { builder.ptr_to_int(pointer, self.module.int_type(32)) } else { pointer }
        });
        let new = match *op {
            ir::Op::Distance if in_window => {
                builder.resize(builder.sub(left, right), instruction.ty(), true)
            }
            ir::Op::Distance => builder.sub(
                builder.ptr_to_int(left, instruction.ty()),
                builder.ptr_to_int(right, instruction.ty()),
            ),
            ir::Op::Compare(Relation::Below { or_equal, swapped, .. })
                if in_window || moved_to == Some(Space::Param) =>
            {
                let (low, high) = if swapped { (right, left) } else { (left, right) };
                builder.compare(
                    if or_equal { Predicate::LLVMIntSLE } else { Predicate::LLVMIntSLT },
                    low,
                    high,
                )
            }
            _ if in_window => builder.compare(instruction.predicate(), left, right),
            _ => {
                return (0..)
                    .zip([left, right])
                    .for_each(|(side, pointer)| instruction.set_operand(side, pointer));
            }
        };
        self.to_erase.push((instruction, Some(new)));
    }

    fn call(&mut self, at: ValueId, target: Option<(VersionId, Value)>) {
        let call = self.value(at);
        let mut arguments = call.operands_before_callee();
        for id in self.facts.sites_at(at) {
            let SitePlan::Step(step) = self.plan.sites[id] else { continue };
            let (step, operand) = (&self.plan.steps[step], self.facts.sites[id].operand);
            self.builder.before(call);
            let address = self.address(id, step.operands[0]);
            arguments[operand] = if step.op == Op::PassBytes {
                self.builder.space_cast(address, arguments[operand].ty())
            } else {
                address
            };
            if !self.facts.storage.effects[id].accesses.is_empty() && !call.is_must_tail() {
                call.clear_tail();
            }
        }
        if (0..).zip(&arguments).any(|(index, it)| it.ty() != call.operand(index).ty())
            && call.callee().is_inline_asm()
        {
            let new =
                asm::with_spaces(self.module, call, arguments).expect("the asm takes the spaces");
            return self.to_erase.push((call, call.is_used().then_some(new)));
        }
        let passing = target.map_or(&[][..], |(id, _)| &self.module_facts.versions[id].passing);
        match target {
            Some((_, callee)) if passing.iter().any(|&passing| passing != Passing::AsDeclared) => {
                let new = self.module.recall(
                    call,
                    callee,
                    &arguments,
                    passing.iter().map(|&passing| passing == Passing::AsDeclared),
                );
                new.remove_attribute(Place::Function, "memory");
                self.to_erase.push((call, call.is_used().then_some(new)));
            }
            _ => {
                (0..)
                    .zip(arguments)
                    .for_each(|(index, argument)| call.set_operand(index, argument));
                target.inspect(|&(_, callee)| call.set_operand(call.operand_count() - 1, callee));
            }
        }
    }
}
