//! The parameters and stack slots that each pointer is derived from within its function.

use super::{offsets::Offsets, range};
use crate::compiler::ir::{Function, Op, Ty, ValueId};
use smallvec::SmallVec;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Origin {
    /// Parameters and allocas, in order, each with the offsets into it.
    pub roots: SmallVec<[(ValueId, Offsets); 1]>,
    /// Whether it may come from anything else: memory, a call, a variable, null.
    pub other: bool,
    pub on_stack: bool,
    pub through_select: bool,
    pub through_phi: bool,
}

impl Origin {
    /// The root, where the pointer is nothing but that root plus offsets.
    pub fn direct(&self) -> Option<(ValueId, Offsets)> {
        self.only().filter(|_| !self.through_select && !self.through_phi)
    }

    pub fn only(&self) -> Option<(ValueId, Offsets)> {
        match self.roots[..] {
            [root] if !self.other => Some(root),
            _ => None,
        }
    }

    fn absorb(&mut self, more: &Self, merge: fn(Offsets, Offsets) -> Offsets) {
        absorb_offsets(&mut self.roots, &more.roots, merge);
        self.other |= more.other;
        self.on_stack |= more.on_stack;
        self.through_select |= more.through_select;
        self.through_phi |= more.through_phi;
    }
}

/// Merges one sorted list of objects with their offsets into another. Returns whether it grew.
pub(crate) fn absorb_offsets<K: Ord + Copy>(
    into: &mut SmallVec<[(K, Offsets); 1]>,
    more: &[(K, Offsets)],
    merge: fn(Offsets, Offsets) -> Offsets,
) -> bool {
    let mut grew = false;
    for &(key, offsets) in more {
        match into.binary_search_by_key(&key, |entry| entry.0) {
            Ok(index) => {
                let merged = merge(into[index].1, offsets);
                grew |= std::mem::replace(&mut into[index].1, merged) != merged;
            }
            Err(index) => {
                into.insert(index, (key, offsets));
                grew = true;
            }
        }
    }
    grew
}

pub(crate) struct Origins {
    origins: Vec<Origin>,
    /// What each GEP adds.
    steps: Vec<Offsets>,
}

impl Origins {
    pub(super) fn new(function: &Function, pointer_bytes: u64) -> Self {
        // Bounds matter in private memory only. Elsewhere the stride, which gives alignment, will do.
        let mut in_buffer = vec![false; function.values.len()];
        let mut steps = vec![Offsets::ZERO; in_buffer.len()];
        for at in function.in_order().filter(|&at| {
            matches!(function.values[at].ty, Ty::Pointer(_) | Ty::ForeignPointer { .. })
        }) {
            let is_argument = function.kernel
                && function.params.get(at).is_some_and(|param| param.byval.is_none());
            let derived = function
                .pointer_sources(at)
                .is_some_and(|sources| sources.iter().all(|&source| in_buffer[source]));
            in_buffer[at] =
                is_argument || derived || matches!(function.values[at].op, Op::Variable(_));
            steps[at] = range::gep_offsets(function, at, pointer_bytes, !in_buffer[at]);
        }
        let mut origins = vec![Origin::default(); steps.len()];
        let pointers: Vec<_> =
            function.in_order().filter(|&at| function.space_of(at).is_some()).collect();

        let mut again = true;
        while std::mem::take(&mut again) {
            for &at in &pointers {
                let op = &function.values[at].op;
                let mut origin = Origin::default();
                match (function.pointer_sources(at), op) {
                    (Some(sources), _) => {
                        sources
                            .iter()
                            .for_each(|&source| origin.absorb(&origins[source], Offsets::join));
                        origin.roots.iter_mut().for_each(|root| root.1 = root.1.plus(steps[at]));
                        origin.through_select |= matches!(op, Op::Select);
                        origin.through_phi |= matches!(op, Op::Phi(_));
                    }
                    (None, Op::Param | Op::Alloca { .. }) => {
                        origin.roots.push((at, Offsets::ZERO));
                        origin.on_stack = !matches!(op, Op::Param);
                    }
                    (None, op) => origin.other = !matches!(op, Op::Undefined),
                }
                if function.is_loop_phi(at) {
                    let fresh = std::mem::replace(&mut origin, origins[at].clone());
                    origin.absorb(&fresh, Offsets::widen);
                    // The first pass always sets `through_phi`, so a second follows.
                    again |= origin != origins[at];
                }
                origins[at] = origin;
            }
        }
        Self { origins, steps }
    }

    pub fn of(&self, pointer: ValueId) -> &Origin {
        &self.origins[pointer]
    }

    /// Whether two pointers are sure to point into the same object, whichever that is.
    pub fn in_one_object(&self, function: &Function, pointers: &[ValueId]) -> bool {
        let agree = |key: &dyn Fn(ValueId) -> Option<ValueId>| {
            key(pointers[0]).is_some() && key(pointers[0]) == key(pointers[1])
        };
        agree(&|pointer| Some(self.of(pointer).only()?.0))
            || [false, true]
                .into_iter()
                .any(|joins| agree(&|pointer| base(function, pointer, joins)))
    }

    pub fn step(&self, gep: ValueId) -> Offsets {
        self.steps[gep]
    }
}

/// The one pointer that `pointer` is an offset from, through loop phis, and others if `joins`.
fn base(function: &Function, pointer: ValueId, joins: bool) -> Option<ValueId> {
    const MOST_STEPS: usize = 64;
    let (mut seen, mut found) = (vec![pointer], None);
    for index in 0..MOST_STEPS {
        let Some(&at) = seen.get(index) else { return found };
        let value = &function.values[at];
        let passes = match &value.op {
            Op::Phi(_) => joins || function.is_loop_phi(at),
            op => !matches!(op, Op::Select),
        };
        match function.pointer_sources(at).filter(|_| passes) {
            Some(sources) => sources
                .iter()
                .for_each(|&source| seen.extend((!seen.contains(&source)).then_some(source))),
            None if found.replace(at).is_some() => return None,
            None => {}
        }
    }
    None
}
