//! How a call moves addresses: into a context of its callee, or through code that is not followed.

use super::{
    provenance::*,
    solve::{Child, DEEPEST, KernelAnalysis, MOST_CONTEXTS},
};
use crate::compiler::{
    analysis::{SiteKind, function::offsets::Offsets},
    ir::{Call, Callee, Effects, Function, FunctionId, Limit, Operand, Ty, ValueId},
};

impl KernelAnalysis<'_> {
    pub fn call(
        &mut self,
        context: usize,
        function: &Function,
        at: ValueId,
        call: &Call,
    ) -> Provenance {
        let value = &function.values[at];
        let mut arguments: Vec<_> = value
            .args
            .iter()
            .map(|&argument| self.contexts[context].values[argument].clone())
            .collect();
        let id = match call.callee {
            Callee::Defined(id) if self.follows_calls => id,
            Callee::Defined(_) => return self.run_unknown_code(&arguments, value.ty),
            Callee::Opaque(effects) => {
                return self.call_opaque(&arguments, effects, &call.operands, value.ty);
            }
        };
        // The plan may hand over the parameter's own address in place of the copy's.
        let facts = &self.inputs.function_facts[self.contexts[context].function];
        for site in facts.sites_at(at).filter(|&site| facts.sites[site].kind == SiteKind::Pass) {
            let effects = &facts.storage.effects[site];
            if effects.pristine
                && effects
                    .accesses
                    .iter()
                    .any(|access| facts.storage.objects[access.object].launched())
            {
                arguments[facts.sites[site].operand].flags |= PARAM;
            }
        }
        let is_early = |(&argument, known): (&ValueId, &Provenance)| {
            function.space_of(argument).is_some() && known.is_empty()
        };
        let child = match self.contexts[context].children.get(&at) {
            Some(&Child::Context(child)) => child,
            None if self.patient && value.args.iter().zip(&arguments).any(is_early) => {
                self.waiting.insert(context);
                return Provenance::default();
            }
            _ => {
                if let Some((reuse, result)) = self.reuse_call((context, at), id, &arguments) {
                    self.contexts[context].children.insert(at, Child::Solved(reuse));
                    return result;
                }
                let child = self.context_for(id, &arguments, context);
                self.contexts[context].children.insert(at, Child::Context(child));
                self.contexts[child].callers.insert(context);
                child
            }
        };
        self.bind(child, &arguments);
        // With its result at hand, the caller need not run again for each call in a chain.
        if child > context && self.depth < DEEPEST && self.memory.stale.remove(&child) {
            let current = self.memory.current;
            self.depth += 1;
            self.run(child);
            self.depth -= 1;
            self.memory.current = current;
        }
        self.contexts[child].returned.clone()
    }

    pub fn bind(&mut self, child: usize, arguments: &[Provenance]) {
        let id = self.contexts[child].function;
        for (index, argument) in arguments.iter().enumerate() {
            if let Some(bytes) = self.inputs.program.functions[id].params[index].byval {
                self.memory.copy(&self.contexts[child].values[index], argument, Some(bytes));
                // A version that only reads it may share its caller's bytes.
                let shared = Provenance::of(argument.flags & PARAM);
                if self.inputs.function_facts[id].usage[index].only_reads()
                    && self.contexts[child].values[index].widen(&shared)
                {
                    self.memory.stale.insert(child);
                }
            } else if self.contexts[child].values[index].widen(argument) {
                self.memory.stale.insert(child);
            }
        }
    }

    fn context_for(&mut self, id: FunctionId, arguments: &[Provenance], caller: usize) -> usize {
        let callee = &self.inputs.program.functions[id];
        let distinguish = |(index, argument): (usize, &Provenance)| match callee.values[index].ty {
            Ty::Pointer(_) | Ty::Vector | Ty::Aggregate => argument.clone(),
            _ => Provenance::of(argument.taints()),
        };
        let key: Vec<_> = arguments.iter().enumerate().map(distinguish).collect();
        let existing = self.by_function.get(&id).map_or(&[][..], Vec::as_slice);
        let alike = |&index: &usize| {
            self.contexts[index].function == id
                && self.contexts[index]
                    .key
                    .iter()
                    .map(|known| known.flags)
                    .eq(key.iter().map(|new| new.flags))
        };
        let ancestors =
            std::iter::successors(Some(caller).filter(|_| !existing.is_empty()), |&index| {
                self.contexts[index].parent
            });
        let shared = || {
            let is_full = callee.limits.check(Limit::Contexts, existing.len() >= MOST_CONTEXTS);
            let alike = existing.iter().copied().rfind(alike).filter(|_| is_full);
            alike.or_else(|| existing.get(2 * MOST_CONTEXTS - 1).copied())
        };
        let reused = (existing.iter().copied().find(|&index| self.contexts[index].key == key))
            .or_else(|| ancestors.take(4 * MOST_CONTEXTS).find(alike))
            .or_else(shared);
        reused.unwrap_or_else(|| self.add_context(id, key, Some(caller)))
    }

    pub fn run_unknown_code(&mut self, arguments: &[Provenance], result: Ty) -> Provenance {
        self.call_opaque(
            arguments,
            Effects::UNKNOWN,
            &vec![Operand::EXPOSED; arguments.len()],
            result,
        )
    }

    fn call_opaque(
        &mut self,
        arguments: &[Provenance],
        effects: Effects,
        operands: &[Operand],
        result: Ty,
    ) -> Provenance {
        self.hand_shared_to(effects, arguments);
        let mut computed =
            Provenance::of(PLAIN | if effects.makes_non_global_address { TAINTS } else { 0 });
        // It may go below the address that it is given, too.
        let anywhere = |address: &Provenance| address.clone().moved_by(Offsets::ANY);
        let writes = operands.iter().any(|operand| operand.written || operand.stored);
        for (argument, operand) in arguments.iter().zip(operands) {
            if operand.captured {
                computed.join(&self.memory.scramble(argument));
            }
            if effects.loads || writes || operand.byval.is_some() {
                let read = match operand.byval {
                    Some((bytes, _)) => self.memory.load_pieces(argument, Some(bytes)),
                    None => self.memory.load_pieces(&anywhere(argument), None),
                };
                computed.join(&read);
                if effects.unknown || writes || (effects.loads && effects.stores) {
                    self.memory.escape(&read);
                }
            }
            if operand.stored || effects.unknown {
                self.memory.escape(argument);
            }
        }
        // Unknown code has addresses of its own to leave in the heap.
        self.memory.leaked |= if effects.unknown { TAINTED } else { 0 };
        if effects.makes_non_global_address && (writes || effects.stores) {
            self.memory.escape(&computed);
        }
        for (argument, _) in arguments.iter().zip(operands).filter(|(_, operand)| operand.written) {
            self.memory.store(&anywhere(argument), None, true, Provenance::of(PLAIN));
        }
        match () {
            _ if effects.allocates => Provenance::of(GLOBAL | ANONYMOUS),
            _ if effects.unknown && result != Ty::Void => Provenance::of(UNKNOWN | computed.flags),
            _ => computed,
        }
    }
}
