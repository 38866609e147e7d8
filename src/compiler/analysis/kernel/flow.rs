//! How one instruction moves addresses: the transfer function of the kernel analysis.
//!
//! An aggregate value is tracked as a pointer to a private object that holds its members, so each
//! member keeps its own provenance. Its flags apply to all of its members.

use super::{memory::Kind, provenance::*, solve::KernelAnalysis};
use crate::compiler::{
    analysis::function::offsets::Offsets,
    ir::{Arith, Function, Op, Ty, ValueId},
    target::Space,
};
use smallvec::SmallVec;

impl KernelAnalysis<'_> {
    pub(super) fn evaluate(
        &mut self,
        context: usize,
        function: &Function,
        at: ValueId,
    ) -> Provenance {
        let value = &function.values[at];
        let makes_aggregate = value.ty == Ty::Aggregate
            && matches!(value.op, Op::Load(_) | Op::Member { .. } | Op::Insert { .. });
        let holder = makes_aggregate.then(|| Provenance::pointing_to(self.holder(context, at), 0));
        let values = &self.contexts[context].values;
        let operand = |index: usize| &values[value.args[index]];
        let type_of = |index: usize| function.values[value.args[index]].ty;
        let joined = |operands: &[ValueId]| {
            let mut all = Provenance::default();
            operands.iter().for_each(|&operand| all.join(&values[operand]));
            all
        };
        let result = match &value.op {
            Op::Param | Op::Alloca { .. } | Op::Undefined | Op::Marker | Op::Fence | Op::Branch => {
                return Provenance::default();
            }
            Op::Int(0) | Op::Zero => Provenance::of(NULL),
            Op::Int(_) | Op::Register { .. } | Op::Compare(_) => Provenance::of(PLAIN),
            &Op::Variable(variable) => self.variable(variable, value.ty),
            Op::Gep(gep) if function.pointer_sources(at).is_some() => {
                let mut moved = operand(0).clone().moved_by(
                    self.inputs.function_facts[self.contexts[context].function].origins.step(at),
                );
                moved.flags |= value.args[1..]
                    .iter()
                    .fold(0, |taints, &index| taints | values[index].taints());
                let is_offset = |&index: &ValueId| holds_no_address(function, index, DEEPEST_SUM);
                if !gep.in_bounds && !moved.is_empty() && !value.args[1..].iter().all(is_offset) {
                    moved.flags |= STRAYED;
                }
                // Null plus a whole word may be that word, used as an address.
                if moved.has(NULL) && !gep.no_signed_wrap && gep.scales.contains(&1) {
                    moved.join(&Provenance::of(PLAIN));
                }
                moved
            }
            Op::Realign => operand(0).clone().moved_by(Offsets::ANY),
            Op::SpaceCast if value.ty == Ty::Pointer(Space::Generic) => {
                operand(0).clone().made_generic(type_of(0))
            }
            &Op::CastLanes { from, to: Ty::Pointer(Space::Generic) } => {
                self.memory.scramble(&operand(0).clone().made_generic(from))
            }
            Op::SpaceCast | Op::Freeze => operand(0).clone(),
            Op::Select => joined(&value.args[1..]),
            Op::Phi(_) => joined(&value.args),
            Op::BitCast | Op::Lane if matches!(value.ty, Ty::Pointer(_)) => operand(0).clone(),
            Op::PtrToInt if self.is_word(value.ty) && is_address(type_of(0)) => {
                self.memory.expose(operand(0));
                self.through_integer(operand(0))
            }
            Op::IntToPtr if self.is_word(type_of(0)) => self.through_integer(operand(0)),
            op if matches!(op, Op::Distance)
                || (matches!(op, Op::Arith { op: Arith::Sub, .. })
                    && value
                        .args
                        .iter()
                        .all(|&arg| comes_from_pointer(function, arg, DEEPEST_SUM))) =>
            {
                let both = joined(&value.args);
                // Added to one address, it gives the other.
                if both.targets.len() > 1 || both.has(ANONYMOUS | NULL) || both.is_wild() {
                    self.memory.expose(&both);
                }
                // The base of a window cancels out of the distance between two addresses in it.
                let same_window =
                    [SHARED, LOCAL].into_iter().any(|window| both.flags & !WILD == window);
                Provenance::of(PLAIN | if same_window { 0 } else { both.taints() })
            }
            Op::Arith { .. }
                if self.is_word(value.ty) && comes_from_pointer(function, at, DEEPEST_SUM) =>
            {
                let first = comes_from_pointer(function, value.args[0], DEEPEST_SUM - 1);
                let (address, step) =
                    if first { (operand(0), operand(1)) } else { (operand(1), operand(0)) };
                let mut moved = address.clone().moved_by(Offsets::ANY);
                let taints = self.memory.scramble(step).taints();
                // The step may lead to another object, but to another window only if it holds one.
                let unseen = self.numbers_may_hold_addresses
                    && !holds_no_address(function, value.args[usize::from(first)], DEEPEST_SUM);
                let lost = taints != 0 || unseen || address.has(NULL);
                if address.is_empty() {
                    return moved;
                }
                moved.flags |= WILD | taints | step.flags & LOADED | if lost { PLAIN } else { 0 };
                moved
            }
            // A vector's provenance is that of its pointers, with the taints of its other elements.
            Op::Group if value.ty == Ty::Vector => {
                let mut group = Provenance::default();
                for index in 0..value.args.len() {
                    let whole = type_of(index) == Ty::Vector || is_address(type_of(index));
                    group.join(&if whole {
                        operand(index).clone()
                    } else {
                        Provenance::of(self.memory.scramble(operand(index)).taints() | WILD)
                    });
                }
                group
            }
            &Op::Member { offset, bytes } => {
                let (whole, members) = (operand(0).flags, members(operand(0), offset));
                let mut member = self.load(&members, bytes, value.ty, holder);
                if whole != 0 {
                    let whole = Provenance::of(whole);
                    member.join(&if self.is_word(value.ty) {
                        whole
                    } else {
                        self.memory.scramble(&whole)
                    });
                }
                member
            }
            &Op::Insert { offset, bytes } => {
                let (mut whole, member) = (operand(0).clone(), operand(1).clone());
                let holder = holder.unwrap_or_default();
                self.store(&members(&holder, offset), bytes, member, type_of(1));
                whole.join(&holder);
                whole
            }
            Op::Load(access) => self.load(&operand(0).clone(), access.bytes, value.ty, holder),
            Op::Store(access) => {
                self.store(&operand(1).clone(), access.bytes, operand(0).clone(), type_of(0));
                return Provenance::default();
            }
            Op::Atomic(access) => {
                let mut old = self.memory.load_words(
                    operand(0),
                    access.bytes,
                    self.inputs.program.pointer_bytes,
                );
                let (mut stored, computed) = (joined(&value.args[1..]), self.memory.scramble(&old));
                stored.join(&computed);
                stored.flags |= stored.taints();
                self.memory.store(operand(0), Some(access.bytes), false, stored);
                if value.ty == Ty::Aggregate || !self.is_word(value.ty) {
                    old = computed;
                }
                old
            }
            Op::Copy(transfer) => {
                self.memory.copy(operand(0), operand(1), transfer.bytes);
                return Provenance::default();
            }
            Op::Fill(transfer) => {
                let zero = matches!(function.values[value.args[1]].op, Op::Int(0));
                self.memory.store(
                    operand(0),
                    transfer.bytes,
                    true,
                    Provenance::of(if zero { NULL } else { PLAIN | operand(1).taints() }),
                );
                return Provenance::default();
            }
            Op::Call(call) => self.call(context, function, at, call),
            Op::Return => {
                let result = joined(&value.args);
                let leaves = context == 0 && self.arguments.is_none();
                let context = &mut self.contexts[context];
                if leaves {
                    self.memory.escape(&result);
                } else if context.returned.widen(&result) {
                    self.memory.stale.extend(&context.callers);
                }
                return Provenance::default();
            }
            Op::Unknown => {
                let operands: Vec<_> = value.args.iter().map(|&arg| values[arg].clone()).collect();
                self.run_unknown_code(&operands, value.ty)
            }
            // A number computed from all of the operands.
            Op::Gep(_)
            | Op::BitCast
            | Op::Lane
            | Op::PtrToInt
            | Op::IntToPtr
            | Op::Distance
            | Op::Arith { .. }
            | Op::CastLanes { .. }
            | Op::Group
            | Op::Other => {
                let mut result = Provenance::of(PLAIN);
                for &operand in &value.args {
                    result.flags |= self.memory.scramble(&values[operand]).flags;
                }
                result
            }
        };
        // Only a cast changes the bits. Any other way into a typed pointer keeps a generic address.
        let converts = matches!(value.op, Op::SpaceCast | Op::CastLanes { .. });
        let result = if converts { result } else { result.carried_as(value.ty) }.typed(value.ty);
        if matches!(value.ty, Ty::Pointer(Space::Shared) | Ty::ForeignPointer { .. })
            && result.has(WILD)
        {
            self.reach_shared_by_number();
        }
        result
    }

    /// The object that holds the members of an aggregate value.
    pub(super) fn holder(&mut self, context: usize, at: ValueId) -> TargetId {
        *self.contexts[context].holders.entry(at).or_insert_with(|| self.memory.add(Kind::Private))
    }

    /// As an integer, a pointer that strayed is the sum of an address and any step.
    fn through_integer(&self, address: &Provenance) -> Provenance {
        let mut same = address.clone();
        if same.has(STRAYED) {
            let lost = same.has(TAINTS) || self.numbers_may_hold_addresses;
            same.flags |= WILD | LOADED | if lost { PLAIN } else { 0 };
        }
        same
    }

    /// An aggregate is loaded into its `holder`.
    fn load(
        &mut self,
        address: &Provenance,
        bytes: u64,
        ty: Ty,
        holder: Option<Provenance>,
    ) -> Provenance {
        if let Some(holder) = holder {
            self.memory.copy(&holder, address, Some(bytes));
            return holder;
        }
        if !self.is_word(ty) {
            return self.memory.load_pieces(address, Some(bytes));
        }
        let mut loaded = self.memory.load_words(address, bytes, self.inputs.program.pointer_bytes);
        // A number that no address went into is as good as what the heap holds.
        if !matches!(ty, Ty::Int(_)) && loaded.has(PLAIN) && !loaded.has(TAINTS) {
            loaded.flags = loaded.flags & !PLAIN | LOADED | ANONYMOUS;
        }
        loaded
    }

    fn store(&mut self, address: &Provenance, bytes: u64, mut stored: Provenance, ty: Ty) {
        if ty == Ty::Aggregate {
            self.memory.copy(address, &members(&stored, 0), Some(bytes));
            if stored.flags != 0 {
                self.memory.store(address, Some(bytes), true, Provenance::of(stored.flags));
            }
            return;
        }
        // Read back as a generic pointer, an offset into a window is just a number.
        if ty == Ty::Vector
            || (matches!(ty, Ty::Pointer(_) | Ty::ForeignPointer { .. }) && !is_address(ty))
        {
            stored.join(&Provenance::of(PLAIN));
        }
        self.memory.store(address, Some(bytes), ty == Ty::Vector, stored);
    }
}

/// The address of an aggregate value's members, from `offset` on.
fn members(aggregate: &Provenance, offset: u64) -> Provenance {
    let targets: SmallVec<_> = aggregate
        .targets
        .iter()
        .map(|&(holder, _)| (holder, Offsets::exactly(offset as i64)))
        .collect();
    Provenance { targets, ..Provenance::of(0) }
}

/// Whether a pointer of this type has the bits of a generic address.
fn is_address(ty: Ty) -> bool {
    matches!(ty, Ty::Pointer(Space::Generic | Space::Global))
}

const DEEPEST_SUM: u32 = 4;

/// Whether an integer is one pointer, moved by other numbers or rounded down.
fn comes_from_pointer(function: &Function, at: ValueId, depth: u32) -> bool {
    let value = &function.values[at];
    let operand = |index: usize| comes_from_pointer(function, value.args[index], depth - 1);
    match value.op {
        Op::PtrToInt => is_address(function.values[value.args[0]].ty),
        _ if depth == 0 => false,
        Op::Arith { op: Arith::Add, .. } => operand(0) != operand(1),
        Op::Arith { op: Arith::Sub, .. } => operand(0) && !operand(1),
        Op::Arith { op: Arith::And, .. } => {
            matches!(function.values[value.args[1]].op, Op::Int(-4096..0)) && operand(0)
        }
        _ => false,
    }
}

/// Whether a number is made of nothing that could carry the distance to another window.
fn holds_no_address(function: &Function, at: ValueId, depth: u32) -> bool {
    let value = &function.values[at];
    let is_small = |&mask: &ValueId| matches!(function.values[mask].op, Op::Int(0..4096));
    match value.op {
        Op::Int(_) | Op::Register { .. } | Op::Compare(_) => true,
        Op::Param => function.kernel,
        Op::Arith { op: Arith::And, .. } if value.args.iter().any(is_small) => true,
        Op::Arith { .. } | Op::Select if depth > 0 => {
            value.args.iter().all(|&operand| holds_no_address(function, operand, depth - 1))
        }
        _ => false,
    }
}
