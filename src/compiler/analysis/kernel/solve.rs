//! Follows addresses through one kernel and all that it calls, to a fixed point.
//!
//! A callee is analysed once for each distinct list of arguments, up to a limit. Memory is tracked
//! without regard to order, so the result holds for every thread at every moment.

use super::{
    family::{Families, Family},
    groups::Variables,
    hazards::Hazards,
    memory::{Cell, Kind, Memory},
    provenance::*,
};
use crate::compiler::{
    analysis::{FunctionFacts, ObjectKind, assumptions::Assumptions},
    ir::{Function, FunctionId, Limit, Op, Program, Ty, ValueId},
    target::{Space, Target},
};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

/// Past this many contexts of a function, calls share one if their arguments' spaces agree, and
/// past twice as many in any case.
pub(super) const MOST_CONTEXTS: usize = 8;

/// Deeper callees wait their turn, which bounds the recursion.
pub(super) const DEEPEST: usize = 48;

/// What all the analyses of a module start from.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    pub program: &'a Program,
    pub function_facts: &'a IndexVec<FunctionId, FunctionFacts>,
    pub families: &'a Families,
    pub target: &'a Target,
    pub assume: Assumptions,
    /// Whether some kernel or initializer leaves a constant address in memory.
    pub leak_elsewhere: bool,
}

impl<'a> Inputs<'a> {
    /// Before any kernel is known to leak.
    pub fn new(
        program: &'a Program,
        function_facts: &'a IndexVec<FunctionId, FunctionFacts>,
        families: &'a Families,
        target: &'a Target,
        assume: Assumptions,
    ) -> Self {
        let leak_elsewhere = program.data_holds_non_global_address;
        Self { program, function_facts, families, target, assume, leak_elsewhere }
    }
}

/// Where a call leads.
pub(super) enum Child {
    Context(usize),
    Solved(Reuse),
}

/// One function, as some of its calls see it.
pub(super) struct CallContext {
    pub function: FunctionId,
    pub values: Vec<Provenance>,
    pub children: BTreeMap<ValueId, Child>,
    /// The arguments that it was made for.
    pub key: Vec<Provenance>,
    pub returned: Provenance,
    pub parent: Option<usize>,
    pub callers: BTreeSet<usize>,
    /// The object that holds the members of each aggregate value.
    pub holders: FxHashMap<ValueId, TargetId>,
}

pub(super) struct KernelAnalysis<'a> {
    pub inputs: Inputs<'a>,
    /// The first is the root.
    pub contexts: Vec<CallContext>,
    pub memory: Memory,
    /// Whether the root runs in a kernel that is known. Otherwise its callees are unknown code.
    pub follows_calls: bool,
    /// Where the root is a call that is solved apart from its caller.
    pub arguments: Option<Vec<Provenance>>,
    /// Held only while this analysis runs.
    pub solved: SolvedCalls<'a>,
    /// Whether a number with no taint may still have been computed from an address that is not global.
    pub numbers_may_hold_addresses: bool,
    pub by_function: FxHashMap<FunctionId, Vec<usize>>,
    pub variables: Variables,
    /// Whether shared variables are objects of their own, and no part of the heap.
    pub tracks_shared: bool,
    /// How many callees are being run from within their calls.
    pub depth: usize,
    /// Calls wait until something is known of their arguments, or nothing more will be.
    pub patient: bool,
    pub waiting: BTreeSet<usize>,
}

/// All that a solved call depends on.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub callee: FunctionId,
    pub arguments: Vec<Provenance>,
    pub objects: Vec<Object>,
    pub numbers_may_hold_addresses: bool,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Object {
    pub kind: Kind,
    pub escaped: bool,
    pub cells: Vec<Cell>,
}

pub(super) struct SolvedCall<'a> {
    /// Its first objects are those of the key.
    pub analysis: KernelAnalysis<'a>,
    pub hazards: Hazards,
}

/// A caller's use of a solved call.
pub(super) struct Reuse {
    pub call: usize,
    /// The objects that both know: as the callee numbers them, and as the caller does.
    pub objects: Vec<(TargetId, TargetId)>,
}

/// The solved calls of one family.
#[derive(Default)]
pub(super) struct SolvedCalls<'a> {
    pub all: Vec<Rc<SolvedCall<'a>>>,
    pub known: FxHashMap<Key, usize>,
    pub open: Vec<FunctionId>,
    /// How many more values the current kernel may have solved.
    pub budget: usize,
}

impl SolvedCalls<'_> {
    /// A kernel may spend as much on them as it could on contexts of its own.
    pub fn start_kernel(&mut self, family: &Family) {
        self.budget = 2 * MOST_CONTEXTS * family.size;
    }
}

impl<'a> KernelAnalysis<'a> {
    /// Analyses a kernel of `family`, or a device function as it stands.
    pub fn solve(
        inputs: Inputs<'a>,
        root: FunctionId,
        family: &Family,
        solved: &mut SolvedCalls<'a>,
    ) -> Self {
        solved.start_kernel(family);
        let mut solve = |tracks_shared| {
            let function = &inputs.program.functions[root];
            let mut analysis = Self { tracks_shared, ..Self::new(inputs, root) };
            analysis.add_context(root, Vec::new(), None);
            (0..function.params.len()).for_each(|index| analysis.bind_root(function, index));
            analysis.settle(solved);
            analysis
        };
        // Most shared memory holds mere numbers, and tracking it pays only where it stops a leak.
        let coarse = solve(false);
        let leaks = coarse.memory.first_leak.is_some();
        if !(leaks && coarse.follows_calls && coarse.variables.names_shared) {
            return coarse;
        }
        let fine = solve(true);
        if fine.memory.leaked == 0 { fine } else { coarse }
    }

    pub fn new(inputs: Inputs<'a>, root: FunctionId) -> Self {
        let kernel = inputs.program.functions[root].kernel;
        Self {
            inputs,
            contexts: Vec::new(),
            memory: Memory::new(root),
            follows_calls: kernel,
            arguments: None,
            solved: SolvedCalls::default(),
            numbers_may_hold_addresses: !kernel,
            by_function: FxHashMap::default(),
            variables: Variables::default(),
            tracks_shared: false,
            depth: 0,
            patient: true,
            waiting: BTreeSet::new(),
        }
    }

    /// Runs to the fixed point.
    pub fn settle(&mut self, solved: &mut SolvedCalls<'a>) {
        std::mem::swap(&mut self.solved, solved);
        loop {
            while let Some(context) = self.memory.stale.pop_last() {
                self.run(context);
                self.patient = true;
            }
            if let Some(context) = self.waiting.pop_first() {
                self.memory.stale.insert(context);
                self.patient = false;
                continue;
            }
            // Taints do not come back out of the heap, so after a leak any number may have one.
            let leaks = self.inputs.leak_elsewhere || self.memory.leaked != 0;
            if !leaks || std::mem::replace(&mut self.numbers_may_hold_addresses, true) {
                return std::mem::swap(&mut self.solved, solved);
            }
            self.memory.stale.extend(0..self.contexts.len());
        }
    }

    pub fn add_context(
        &mut self,
        id: FunctionId,
        key: Vec<Provenance>,
        parent: Option<usize>,
    ) -> usize {
        let function = &self.inputs.program.functions[id];
        let (index, storage) = (self.contexts.len(), &self.inputs.function_facts[id].storage);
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
        let global = function.kernel && self.inputs.target.cuda;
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
                let noalias = param.noalias || self.inputs.assume.no_alias;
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
            Ty::Int(bits) => u64::from(bits) == 8 * self.inputs.program.pointer_bytes,
            Ty::Pointer(_) | Ty::ForeignPointer { .. } | Ty::Vector | Ty::Aggregate => true,
            Ty::Void | Ty::Other => false,
        }
    }

    pub fn run(&mut self, context: usize) {
        let id = self.contexts[context].function;
        let function = &self.inputs.program.functions[id];
        // As a caller would, since what is passed by value may have changed.
        if let Some(arguments) = self.arguments.as_ref().filter(|_| context == 0).cloned() {
            self.memory.current = ((id, 0), context);
            self.bind(context, &arguments);
        }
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
        function.limits.check(Limit::Cells, self.memory.crowded_in == Some(id));
        // Only now are the values known that come round a loop.
        for at in loop_phis {
            let result = self.evaluate(context, function, at);
            if self.contexts[context].values[at].widen(&result) {
                self.memory.stale.insert(context);
            }
        }
    }
}
