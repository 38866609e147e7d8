//! Builds the pointers and conditions of a plan, each at its position.

use super::{function::Lowering, homes::Way};
use crate::compiler::{
    analysis::SiteId,
    ir::{self, ValueId},
    plan::{Detail, Step, StepId},
    target::Space,
    terms::Op,
};
use crate::llvm::{Builder, Type, Value};
use rustc_hash::FxHashMap;

impl Lowering<'_> {
    pub fn build_pointers(&mut self) {
        let steps = &self.plan.steps;
        for step in steps {
            let built =
                step.original.map(|original| self.value(original)).or_else(|| self.build(step));
            self.built.push(built);
        }
        for (step, &phi) in
            steps.iter().zip(&self.built).filter(|(step, _)| step.original.is_none())
        {
            let (Detail::Block(block), Some(phi)) = (step.detail, phi) else { continue };
            let edges =
                self.function.cfg.predecessors[block].iter().map(|&from| self.handles.blocks[from]);
            let incoming: FxHashMap<_, _> = edges.zip(&step.operands).collect();
            // One entry for each edge, from blocks that cannot be reached too.
            for from in self.handles.blocks[block]
                .as_value()
                .users()
                .into_iter()
                .rev()
                .filter(|user| user.is_instruction())
                .map(Value::block)
            {
                phi.add_incoming(
                    incoming.get(&from).map_or(phi.ty().poison(), |&&operand| self.built(operand)),
                    from,
                );
            }
        }
    }

    pub fn built(&self, step: StepId) -> Value {
        self.built[step].expect("an operand is a pointer or a condition")
    }

    /// `None` for an effect.
    fn build(&self, step: &Step) -> Option<Value> {
        let builder = self.builder.before(self.value(step.position));
        let ty = step.space.map_or(self.module.int_type(1), |space| self.pointer_type(space));
        let operand = |index: usize| self.built(step.operands[index]);
        Some(match (step.op, step.detail) {
            (_, Detail::Site(_)) => return None,
            (_, Detail::Value(value)) => self.value(value),
            (Op::Param, Detail::Object(object)) => self.homes.param(object)?,
            (_, Detail::Object(object)) => builder.space_cast(
                self.homes.base(object).unwrap_or(self.pointer_type(Space::Generic).poison()),
                ty,
            ),
            (_, Detail::Block(block)) => builder.phi(self.handles.blocks[block], ty),
            (_, Detail::Bytes(bytes)) => builder.offset(operand(0), bytes),
            (_, Detail::Gep(at)) => {
                let gep = self.value(at);
                // What is in bounds of a mirror need not be in bounds of its source.
                let flags = if self.may_lie_in_mirror(at) { 0 } else { gep.gep_flags() };
                builder.gep(
                    gep.gep_source_type(),
                    operand(0),
                    &gep.operands().skip(1).collect::<Vec<_>>(),
                    flags,
                )
            }
            (Op::Null | Op::False, _) => ty.zero(),
            (Op::True, _) => ty.constant(1),
            (Op::Undef, _) => ty.undef(),
            (Op::Select, _) => match [1, 2].map(|arm| self.plan.steps[step.operands[arm]].op) {
                [_, Op::Undef] => operand(1),
                [Op::Undef, _] => operand(2),
                [Op::True, Op::False] => operand(0),
                _ => builder.select(operand(0), operand(1), operand(2)),
            },
            (Op::Cvta, _) => match &self.plan.steps[step.operands[0]] {
                &Step {
                    op: Op::Copy | Op::Mirror | Op::Slot,
                    detail: Detail::Object(object),
                    ..
                } => self.homes.base(object).unwrap_or(ty.poison()),
                _ => builder.space_cast(operand(0), ty),
            },
            (Op::Cast, _) => builder.space_cast(operand(0), ty),
            _ => operand(0),
        })
    }

    fn may_lie_in_mirror(&self, pointer: ValueId) -> bool {
        self.facts
            .objects_of(pointer)
            .any(|object| self.facts.storage.objects[object].mirror.is_some())
    }

    /// The address that a site uses, given its step. The builder must stand at the site.
    pub fn address(&self, site: SiteId, pointer: StepId) -> Value {
        let built = self.built(pointer);
        match self.homes.way(self.facts, site) {
            _ if self.plan.steps[pointer].storage == 0 => built,
            Way::Shifted(bytes) => self.builder.offset(built, bytes),
            Way::From(base) => {
                let word = self.module.int_type(8 * self.module.layout().pointer_bytes(0));
                let offset = self.offset_of(site).bytes(&self.builder, word);
                self.builder.space_cast(self.builder.offset_by(base, offset), built.ty())
            }
        }
    }

    /// From its object to a site whose pointer is that object plus offsets.
    pub fn offset_of(&self, site: SiteId) -> Offset {
        let mut offset = Offset { fixed: 0, indices: Vec::new() };
        let mut pointer = self.facts.sites[site].pointer;
        while let Some(&[source]) = self.function.pointer_sources(pointer) {
            let value = &self.function.values[pointer];
            if let ir::Op::Gep(gep) = &value.op {
                offset.fixed = offset.fixed.wrapping_add(gep.fixed);
                let indices = value.args[1..].iter().map(|&index| self.value(index));
                offset.indices.extend(indices.zip(gep.scales.iter().copied()));
            }
            pointer = source;
        }
        offset
    }
}

/// `fixed` bytes, plus each index times its scale.
pub(super) struct Offset {
    pub fixed: i64,
    pub indices: Vec<(Value, i64)>,
}

impl Offset {
    pub fn bytes(&self, builder: &Builder, ty: Type) -> Value {
        let scaled = |&(index, scale): &(Value, i64)| {
            builder.mul(builder.resize(index, ty, true), ty.constant(scale))
        };
        let terms = self.indices.iter().map(scaled).chain([ty.constant(self.fixed)]);
        terms.reduce(|sum, term| builder.add(sum, term)).unwrap_or(ty.zero())
    }
}
