//! Follows addresses through one kernel and all that it calls, to a fixed point.
//!
//! A callee is analysed once for each distinct list of arguments, up to a limit. Memory is tracked
//! without regard to order, so the result holds for every thread at every moment.

use super::{
    memory::{Kind, Memory},
    provenance::*,
    variables::Variables,
};
use crate::compiler::{
    analysis::{
        FunctionFacts, ObjectKind, SiteKind, assumptions::Assumptions, function::offsets::Offsets,
    },
    ir::{Call, Callee, Effects, Function, FunctionId, Op, Operand, Program, Ty, ValueId},
    target::{Space, Target},
};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// Past this many contexts of a function, calls share one if their arguments' spaces agree, and
/// past twice as many in any case.
const MOST_CONTEXTS: usize = 8;

/// Deeper callees wait their turn, which bounds the recursion.
const DEEPEST: usize = 48;

/// One function, as some of its calls see it.
pub(super) struct CallContext {
    pub function: FunctionId,
    pub values: Vec<Provenance>,
    pub children: BTreeMap<ValueId, usize>,
    /// The arguments that it was made for.
    key: Vec<Provenance>,
    pub returned: Provenance,
    parent: Option<usize>,
    pub callers: BTreeSet<usize>,
    /// The object that holds the members of each aggregate value.
    pub holders: FxHashMap<ValueId, TargetId>,
}

pub(super) struct KernelAnalysis<'a> {
    pub program: &'a Program,
    pub function_facts: &'a IndexVec<FunctionId, FunctionFacts>,
    pub target: &'a Target,
    pub assume: Assumptions,
    /// The first is the root.
    pub contexts: Vec<CallContext>,
    pub memory: Memory,
    /// Whether the root is a kernel whose callees are followed. Otherwise they are unknown code.
    pub follows_calls: bool,
    /// Whether a number with no taint may still have been computed from an address that is not global.
    pub numbers_may_hold_addresses: bool,
    by_function: FxHashMap<FunctionId, Vec<usize>>,
    pub variables: Variables,
    /// Whether shared variables are objects of their own, and no part of the heap.
    pub tracks_shared: bool,
    /// How many callees are being run from within their calls.
    depth: usize,
    /// Calls wait until something is known of their arguments, or nothing more will be.
    patient: bool,
    waiting: BTreeSet<usize>,
}

impl<'a> KernelAnalysis<'a> {
    pub fn solve(
        program: &'a Program,
        function_facts: &'a IndexVec<FunctionId, FunctionFacts>,
        target: &'a Target,
        assume: Assumptions,
        root: FunctionId,
        leak_elsewhere: bool,
    ) -> Self {
        let solve = |tracks_shared| {
            Self::solve_once(
                program,
                function_facts,
                target,
                assume,
                root,
                leak_elsewhere,
                tracks_shared,
            )
        };
        // Most shared memory holds mere numbers, and tracking it pays only where it stops a leak.
        let coarse = solve(false);
        if !coarse.follows_calls
            || !coarse.variables.names_shared
            || coarse.memory.first_leak.is_none()
        {
            return coarse;
        }
        let fine = solve(true);
        if fine.memory.leaked == 0 { fine } else { coarse }
    }

    fn solve_once(
        program: &'a Program,
        function_facts: &'a IndexVec<FunctionId, FunctionFacts>,
        target: &'a Target,
        assume: Assumptions,
        root: FunctionId,
        leak_elsewhere: bool,
        tracks_shared: bool,
    ) -> Self {
        let function = &program.functions[root];
        let mut analysis = Self {
            program,
            function_facts,
            target,
            assume,
            contexts: Vec::new(),
            memory: Memory::new(root),
            follows_calls: function.kernel,
            numbers_may_hold_addresses: !function.kernel,
            by_function: FxHashMap::default(),
            variables: Variables::default(),
            tracks_shared,
            depth: 0,
            patient: true,
            waiting: BTreeSet::new(),
        };
        analysis.add_context(root, Vec::new(), None);
        for index in 0..function.params.len() {
            analysis.bind_root(function, index);
        }
        loop {
            while let Some(context) = analysis.memory.stale.pop_last() {
                analysis.run(context);
                analysis.patient = true;
            }
            let Some(context) = analysis.waiting.pop_first() else {
                // Taints do not come back out of the heap, so after a leak any number may have one.
                let leaks = leak_elsewhere || analysis.memory.leaked != 0;
                if !leaks || std::mem::replace(&mut analysis.numbers_may_hold_addresses, true) {
                    return analysis;
                }
                analysis.memory.stale.extend(0..analysis.contexts.len());
                continue;
            };
            analysis.memory.stale.insert(context);
            analysis.patient = false;
        }
    }

    fn add_context(
        &mut self,
        id: FunctionId,
        key: Vec<Provenance>,
        parent: Option<usize>,
    ) -> usize {
        let function = &self.program.functions[id];
        let (index, storage) = (self.contexts.len(), &self.function_facts[id].storage);
        let mut values = vec![Provenance::default(); function.values.len()];
        for (at, value) in function.values.iter().enumerate() {
            let window = match value.op {
                Op::Alloca { .. } => LOCAL,
                // A kernel's argument whose address is kept is always a copy.
                Op::Param
                    if storage.object_at(at).is_some_and(|object| {
                        storage.objects[object].kind == ObjectKind::Argument
                    }) =>
                {
                    LOCAL
                }
                Op::Param if function.params[at].byval.is_some() => {
                    if function.kernel {
                        LOCAL | PARAM
                    } else {
                        LOCAL
                    }
                }
                _ => continue,
            };
            let target = self.memory.add(Kind::Private);
            values[at] = Provenance::pointing_to(target, window).typed(value.ty);
        }
        self.contexts.push(CallContext {
            function: id,
            values,
            children: BTreeMap::new(),
            key,
            returned: Provenance::default(),
            parent,
            callers: BTreeSet::new(),
            holders: FxHashMap::default(),
        });
        self.by_function.entry(id).or_default().push(index);
        self.memory.stale.insert(index);
        index
    }

    fn bind_root(&mut self, function: &Function, index: usize) {
        let (param, ty) = (&function.params[index], function.values[index].ty);
        let global = function.kernel && self.target.cuda;
        let word = Provenance::of(if global { GLOBAL | ANONYMOUS } else { UNKNOWN });
        if param.byval.is_some() {
            return self.memory.store(&self.contexts[0].values[index], None, true, word);
        }
        if matches!(ty, Ty::Pointer(Space::Shared) | Ty::ForeignPointer { .. }) {
            self.reach_shared_by_number();
        }
        self.contexts[0].values[index] = match ty {
            Ty::Pointer(space)
                if (space == Space::Generic && global)
                    || (space == Space::Global && function.kernel) =>
            {
                let noalias = param.noalias || self.assume.no_alias;
                let buffer = self.memory.add(Kind::Buffer { noalias, readonly: param.readonly });
                let align = param.align.map_or(0, |align| align.trailing_zeros() as u8);
                Provenance {
                    align,
                    ..Provenance::pointing_to(buffer, GLOBAL | if noalias { 0 } else { ANONYMOUS })
                }
            }
            Ty::Pointer(_) | Ty::ForeignPointer { .. } | Ty::Vector | Ty::Aggregate => {
                word.typed(ty)
            }
            _ if global && self.is_word(ty) => word,
            _ => Provenance::of(PLAIN),
        };
    }

    /// Whether a value of this type can hold an address unchanged.
    pub fn is_word(&self, ty: Ty) -> bool {
        match ty {
            Ty::Int(bits) => u64::from(bits) == 8 * self.program.pointer_bytes,
            Ty::Pointer(_) | Ty::ForeignPointer { .. } | Ty::Vector | Ty::Aggregate => true,
            Ty::Void | Ty::Other => false,
        }
    }

    fn run(&mut self, context: usize) {
        let id = self.contexts[context].function;
        let function = &self.program.functions[id];
        let mut loop_phis = Vec::new();
        for at in function.constants().chain(function.instructions()) {
            self.memory.current = ((id, at), context);
            let result = self.evaluate(context, function, at);
            let known = &mut self.contexts[context].values[at];
            if function.is_loop_phi(at) {
                known.widen(&result);
                loop_phis.push(at);
            } else {
                known.join(&result);
            }
        }
        // Only now are the values known that come round a loop.
        for at in loop_phis {
            let result = self.evaluate(context, function, at);
            if self.contexts[context].values[at].widen(&result) {
                self.memory.stale.insert(context);
            }
        }
    }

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
        let facts = &self.function_facts[self.contexts[context].function];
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
        let callee = &self.program.functions[id];
        let child = match self.contexts[context].children.get(&at) {
            Some(&child) => child,
            None if self.patient
                && value.args.iter().zip(&arguments).any(|(&argument, known)| {
                    function.space_of(argument).is_some() && known.is_empty()
                }) =>
            {
                self.waiting.insert(context);
                return Provenance::default();
            }
            None => {
                let child = self.context_for(id, &arguments, context);
                self.contexts[context].children.insert(at, child);
                self.contexts[child].callers.insert(context);
                child
            }
        };
        for (index, argument) in arguments.iter().enumerate() {
            if let Some(bytes) = callee.params[index].byval {
                self.memory.copy(&self.contexts[child].values[index], argument, Some(bytes));
                // A version that only reads it may share its caller's bytes.
                let shared = Provenance::of(argument.flags & PARAM);
                if self.function_facts[id].usage[index].only_reads()
                    && self.contexts[child].values[index].widen(&shared)
                {
                    self.memory.stale.insert(child);
                }
            } else if self.contexts[child].values[index].widen(argument) {
                self.memory.stale.insert(child);
            }
        }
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

    fn context_for(&mut self, id: FunctionId, arguments: &[Provenance], caller: usize) -> usize {
        let callee = &self.program.functions[id];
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
        let reused = (existing.iter().copied().find(|&index| self.contexts[index].key == key))
            .or_else(|| ancestors.take(4 * MOST_CONTEXTS).find(alike))
            .or_else(|| {
                existing.iter().copied().rfind(alike).filter(|_| existing.len() >= MOST_CONTEXTS)
            })
            .or_else(|| existing.get(2 * MOST_CONTEXTS - 1).copied());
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
