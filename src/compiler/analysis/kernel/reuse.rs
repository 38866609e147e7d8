//! Calls that are solved once, for all the kernels that make them in the same way.
//!
//! A callee sees only its arguments, the objects that those lead to, and variables. With the objects
//! numbered afresh, that is the key of an analysis of its own, whose effects each caller takes over.

use super::{
    groups::Group,
    hazards::Hazards,
    memory::{Cell, Kind},
    provenance::{Provenance, TargetId},
    solve::{DEEPEST, KernelAnalysis, Key, Object, Reuse, SolvedCall, SolvedCalls},
};
use crate::compiler::{
    analysis::function::offsets::Offsets,
    ir::{FunctionId, Ty, ValueId},
};
use std::rc::Rc;

/// A call whose arguments lead to more objects and cells than this is followed in place.
const LARGEST_KEY: usize = 96;
/// So is one within this many others that are being solved.
const MOST_OPEN: usize = 12;

impl<'a> KernelAnalysis<'a> {
    /// The result of the call `at`, unless it has to be followed in place.
    pub(super) fn reuse_call(
        &mut self,
        (context, at): (usize, ValueId),
        callee: FunctionId,
        arguments: &[Provenance],
    ) -> Option<(Reuse, Provenance)> {
        if !self.inputs.families.widely_called[callee] || self.tracks_shared {
            return None;
        }
        let (key, given) = self.key(callee, arguments)?;
        let call = self.solved.known.get(&key).copied().or_else(|| self.solve_call(key))?;
        let solved = Rc::clone(&self.solved.all[call]);
        let (objects, result) = self.take_over(&solved.analysis, &given, (context, at));
        Some((Reuse { call, objects }, result))
    }

    /// Also gives the objects of the key, as this analysis numbers them.
    fn key(
        &mut self,
        callee: FunctionId,
        arguments: &[Provenance],
    ) -> Option<(Key, Vec<TargetId>)> {
        let (mut given, mut objects) = (Vec::new(), Vec::new());
        let arguments = arguments.iter().map(|it| self.renumbered(it, &mut given));
        let arguments = arguments.collect::<Option<_>>()?;
        let mut size = 0;
        while let Some(&id) = given.get(objects.len()) {
            self.memory.watch(id);
            let target = &self.memory.targets[id as usize];
            size += 1 + target.cells.len();
            if size > LARGEST_KEY {
                return None;
            }
            let cell = |cell: &Cell| {
                Some(Cell { content: self.renumbered(&cell.content, &mut given)?, ..*cell })
            };
            objects.push(Object {
                kind: target.kind,
                escaped: target.escaped && target.kind.is_tracked(),
                cells: target.cells.iter().map(cell).collect::<Option<_>>()?,
            });
        }
        let numbers_may_hold_addresses = self.numbers_may_hold_addresses;
        Some((Key { callee, arguments, objects, numbers_may_hold_addresses }, given))
    }

    /// With each object numbered by its place in `given`, to which new ones are added.
    fn renumbered(&self, value: &Provenance, given: &mut Vec<TargetId>) -> Option<Provenance> {
        let renumbered = value.with_targets(|id, at| {
            let place = given.iter().position(|&known| known == id).unwrap_or(given.len());
            given.extend((place == given.len() && place <= LARGEST_KEY).then_some(id));
            // An offset matters only where it picks cells.
            let tracked = self.memory.targets[id as usize].kind.is_tracked();
            Some((place as TargetId, if tracked { at } else { Offsets::ZERO }))
        });
        (given.len() <= LARGEST_KEY).then_some(renumbered)
    }

    fn solve_call(&mut self, key: Key) -> Option<usize> {
        let SolvedCalls { open, budget, .. } = &self.solved;
        if *budget == 0
            || open.len() >= MOST_OPEN
            || open.contains(&key.callee)
            || self.depth >= DEEPEST
        {
            return None;
        }
        let mut inner = Self::new(self.inputs, key.callee);
        (inner.follows_calls, inner.depth) = (true, self.depth + 1);
        inner.numbers_may_hold_addresses = key.numbers_may_hold_addresses;
        for object in &key.objects {
            let id = inner.memory.add(object.kind);
            let target = &mut inner.memory.targets[id as usize];
            (target.escaped, target.cells) = (object.escaped, object.cells.clone());
        }
        inner.add_context(key.callee, Vec::new(), None);
        inner.bind(0, &key.arguments);
        inner.arguments = Some(key.arguments.clone());
        self.solved.open.push(key.callee);
        inner.settle(&mut self.solved);
        let solved = &mut self.solved;
        solved.open.pop();
        let spent = inner.contexts.iter().map(|context| context.values.len()).sum();
        solved.budget = solved.budget.saturating_sub(spent);
        let hazards = Hazards::new(&inner, solved);
        solved.all.push(Rc::new(SolvedCall { analysis: inner, hazards }));
        solved.known.insert(key, solved.all.len() - 1);
        Some(solved.all.len() - 1)
    }

    /// Does here what the callee does to what both know. Returns those objects, and its result.
    fn take_over(
        &mut self,
        inner: &Self,
        given: &[TargetId],
        (context, at): (usize, ValueId),
    ) -> (Vec<(TargetId, TargetId)>, Provenance) {
        self.memory.take_leaks_of(&inner.memory);
        self.variables.take_notes_of(&inner.variables);
        let mut objects: Vec<_> = (0..).zip(given.iter().copied()).collect();
        for &(theirs, ours) in &objects {
            if inner.memory.targets[theirs as usize].escaped {
                self.memory.expose_all(vec![ours]);
            }
            if self.memory.targets[ours as usize].kind == Kind::Private {
                self.take_cells(inner, given, theirs, ours);
            }
        }
        for (&group, &theirs) in &inner.variables.objects {
            if matches!(group, Group::Writable(_) | Group::OtherWritable) {
                objects.push((theirs, self.object(group)));
            }
        }
        let returned = &inner.contexts[0].returned;
        let mut result = self.translated(inner, given, returned);
        let caller = &self.inputs.program.functions[self.contexts[context].function];
        if caller.values[at].ty == Ty::Aggregate {
            let holder = self.holder(context, at);
            for &(theirs, _) in returned.targets.iter().filter(|it| it.0 as usize >= given.len()) {
                self.take_cells(inner, given, theirs, holder);
            }
            result.join(&Provenance::pointing_to(holder, 0));
        }
        (objects, result)
    }

    fn take_cells(&mut self, inner: &Self, given: &[TargetId], theirs: TargetId, ours: TargetId) {
        for cell in &inner.memory.targets[theirs as usize].cells {
            let content = self.translated(inner, given, &cell.content);
            self.memory.write(&Provenance::pointing_to(ours, 0), Cell { content, ..*cell });
        }
    }

    /// The callee's own slots are left out: they are gone whenever the caller runs.
    fn translated(&mut self, inner: &Self, given: &[TargetId], value: &Provenance) -> Provenance {
        value.with_targets(|theirs, at| {
            let variable = || inner.variables.objects.iter().find(|entry| *entry.1 == theirs);
            let ours = given.get(theirs as usize).copied();
            Some((ours.or_else(|| Some(self.object(*variable()?.0)))?, at))
        })
    }
}
