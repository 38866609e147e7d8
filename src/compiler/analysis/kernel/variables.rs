//! The objects that stand for a module's variables in one kernel.
//!
//! The host, other launches and other modules can write an ordinary variable, so it is part of the
//! heap. Nothing writes a table, and only the launch itself writes its shared memory.

use super::{
    groups::{Group, Variables},
    memory::{Cell, Kind},
    provenance::*,
    solve::KernelAnalysis,
};
use crate::compiler::{
    analysis::function::offsets::{Offsets, UNBOUNDED},
    ir::{Column, Content, Effects, Limit, Ty, VariableClass},
    target::Space,
};

impl KernelAnalysis<'_> {
    /// The address of a variable, as a pointer of its own type.
    pub(super) fn variable(&mut self, index: usize, ty: Ty) -> Provenance {
        let variable = &self.inputs.program.variables[index];
        let global = matches!(ty, Ty::Pointer(Space::Generic | Space::Global));
        let in_shared = matches!(
            variable.class,
            VariableClass::Shared { .. } | VariableClass::DynamicShared { .. }
        );
        self.variables.names_shared |= in_shared;
        let has_room = |group| self.has_room_for(group);
        let (group, at) = match variable.class {
            _ if in_shared && !self.tracks_shared => return Provenance::of(WILD),
            VariableClass::Shared { .. } if has_room(Group::Shared(index)) => {
                (Group::Shared(index), Offsets::ZERO)
            }
            VariableClass::DynamicShared { alone } => {
                (Group::DynamicShared, if alone { Offsets::ZERO } else { Offsets::ANY })
            }
            VariableClass::Table(_) if has_room(Group::Table(index)) => {
                (Group::Table(index), Offsets::ZERO)
            }
            _ if !global => return Provenance::of(WILD),
            _ if variable.constant => (Group::OtherConstant, Offsets::ZERO),
            _ => (Group::Writable(index), Offsets::ZERO),
        };
        let mut address =
            Provenance::pointing_to(self.object(group), if global { GLOBAL } else { 0 });
        address.targets[0].1 = at;
        address
    }

    fn has_room_for(&self, group: Group) -> bool {
        let function = &self.inputs.program.functions[self.memory.current.0.0];
        !function.limits.check(Limit::Variables, !self.variables.has_room_for(group))
    }

    pub(super) fn object(&mut self, group: Group) -> TargetId {
        let group = match group {
            Group::Writable(_) if !self.has_room_for(group) => Group::OtherWritable,
            _ => group,
        };
        if let Some(&known) = self.variables.objects.get(&group) {
            return known;
        }
        let id = self.memory.add(match group {
            Group::Writable(_) | Group::OtherWritable => Kind::Variable { constant: false },
            Group::OtherConstant => Kind::Variable { constant: true },
            Group::Table(_) => Kind::Table,
            Group::Shared(_) | Group::DynamicShared => Kind::Shared,
        });
        self.variables.objects.insert(group, id);
        if let Group::Table(index) | Group::Shared(index) = group {
            let program = self.inputs.program;
            let cells = match &program.variables[index].class {
                VariableClass::Table(columns) => {
                    columns.iter().map(|column| self.cell(column)).collect()
                }
                VariableClass::Shared { zeroed: true } => {
                    vec![Cell {
                        at: Offsets::ZERO,
                        bytes: UNBOUNDED,
                        uniform: true,
                        content: Provenance::of(NULL),
                    }]
                }
                _ => Vec::new(),
            };
            self.memory.targets[id as usize].cells = cells;
        }
        self.expose_shared();
        id
    }

    fn cell(&mut self, column: &Column) -> Cell {
        let content = match column.content {
            Content::Zero => Provenance::of(NULL),
            Content::Data => Provenance::of(LOADED | ANONYMOUS),
            Content::Address { variable, in_const_space } => {
                let ty = Ty::Pointer(if in_const_space { Space::Const } else { Space::Global });
                self.variable(variable, ty).moved_by(Offsets::ANY).made_generic(ty)
            }
        };
        let [first, last, stride, bytes] = [column.first, column.last, column.stride, column.bytes]
            .map(|number| number.min(UNBOUNDED as u64) as i64);
        let uniform = !matches!(column.content, Content::Address { .. });
        Cell { at: Offsets::new(first, last, stride, first), bytes: bytes.max(1), uniform, content }
    }

    /// A pointer into shared memory was made of a number. Code that has no other shared variable
    /// knows where the dynamic one lies.
    pub(super) fn reach_shared_by_number(&mut self) {
        if self.tracks_shared && !std::mem::replace(&mut self.variables.shared_by_number, true) {
            self.expose_shared();
        }
    }

    /// What a call does to shared memory is not followed: it may act later, or in another block.
    pub(super) fn hand_shared_to(&mut self, effects: Effects, arguments: &[Provenance]) {
        if !self.tracks_shared {
            return;
        }
        let named = arguments.iter().flat_map(|argument| &argument.targets).map(|target| target.0);
        let shared = named.filter(|&id| self.memory.targets[id as usize].kind == Kind::Shared);
        self.memory.expose_all(shared.collect());
        self.variables.named_unseen |= effects.unknown || effects.foreign;
        self.variables.shared_by_number |= effects.writes_shared
            || effects.writes_blindly
            || effects.loads
            || effects.makes_non_global_address;
        self.expose_shared();
    }

    fn expose_shared(&mut self) {
        let Variables { objects, named_unseen, shared_by_number, .. } = &self.variables;
        let exposed = objects.iter().filter(|(group, _)| match group {
            Group::Shared(_) => *named_unseen,
            Group::DynamicShared => *named_unseen || *shared_by_number,
            _ => false,
        });
        self.memory.expose_all(exposed.map(|(_, &id)| id).collect());
    }
}
