//! Turns an access through a choice of slots into one for each word, under a select, so that the
//! slots can be promoted. The choice is made again among numbers that stand for the addresses.

use crate::compiler::{
    analysis::{ChosenAccess, FunctionFacts},
    edit::dead_addresses,
    ir::{Function, Op, ValueId},
    snapshot::Handles,
};
use crate::llvm::{Builder, Module, Predicate, Type, Value};
use rustc_hash::FxHashMap;

pub(super) fn select_words(
    module: &Module,
    function: &Function,
    facts: &FunctionFacts,
    handles: &Handles,
    accesses: &[ChosenAccess],
) {
    let builder = module.builder();
    let mut tags = Tags {
        builder: &builder,
        ty: module.int_type(32),
        function,
        handles,
        known: FxHashMap::default(),
        next_slot: 0,
    };
    // Before any instruction goes, as the choices may rest on loaded values.
    let chosen: Vec<_> =
        accesses.iter().map(|access| tags.of(facts.sites[access.site].pointer)).collect();
    for (ChosenAccess { site, words }, chosen) in accesses.iter().zip(chosen) {
        let (site, mut loaded) = (&facts.sites[*site], None);
        let access = handles.values[site.at];
        for &(slot, offset) in words {
            let tag = builder.add(tags.of(slot), tags.ty.constant(offset));
            let is_it = builder.before(access).compare(Predicate::LLVMIntEQ, chosen, tag);
            let address = builder.offset(handles.values[slot], offset);
            if site.writes {
                let old = builder.load(access.operand(0).ty(), address, 1);
                builder.store(builder.select(is_it, access.operand(0), old), address, 1);
            } else {
                let word = builder.load(access.ty(), address, 1);
                loaded = Some(loaded.map_or(word, |other| builder.select(is_it, word, other)));
            }
        }
        loaded.into_iter().for_each(|value| access.replace_uses_with(value));
        access.erase();
    }
    dead_addresses::erase(handles.function);
}

/// The slots are numbered as if they lay end to end.
struct Tags<'a> {
    builder: &'a Builder,
    ty: Type,
    function: &'a Function,
    handles: &'a Handles,
    known: FxHashMap<ValueId, Value>,
    next_slot: i64,
}

impl Tags<'_> {
    fn of(&mut self, pointer: ValueId) -> Value {
        if let Some(&tag) = self.known.get(&pointer) {
            return tag;
        }
        let (value, original) = (&self.function.values[pointer], self.handles.values[pointer]);
        let tag = match &value.op {
            &Op::Alloca { size, .. } => {
                let start = self.next_slot;
                self.next_slot += size.unwrap_or(0) as i64;
                self.ty.constant(start)
            }
            Op::Undefined => self.ty.zero(),
            Op::Gep(gep) if original.is_instruction() => {
                let base = self.of(value.args[0]);
                self.builder.before(original).add(base, self.ty.constant(gep.fixed))
            }
            Op::Select => {
                let [then, otherwise] = [1, 2].map(|arm| self.of(value.args[arm]));
                self.builder.before(original).select(original.operand(0), then, otherwise)
            }
            Op::Phi(from) => {
                let phi = self.builder.phi(original.block(), self.ty);
                self.known.insert(pointer, phi);
                for (&source, &block) in value.args.iter().zip(from) {
                    phi.add_incoming(self.of(source), self.handles.blocks[block]);
                }
                phi
            }
            _ => self.of(value.args[0]),
        };
        self.known.insert(pointer, tag);
        tag
    }
}
