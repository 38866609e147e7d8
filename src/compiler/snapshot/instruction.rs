//! Reads one function's instructions and constants into the snapshot.

use super::{
    callees,
    context::{Context, Handles},
    inline_asm, lanes,
};
use crate::compiler::{
    ir::{
        Access, Arith, BlockId, Call, Callee, Effects, Gep, Op, Operand, Relation, Transfer, Ty,
        Value, ValueId,
    },
    target::Space,
};
use crate::llvm::{self, Opcode, Ordering, Place, Predicate, Type, TypeKind};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// Reads one function.
pub(super) struct Reader<'a> {
    pub context: &'a Context,
    pub handles: Handles,
    pub ids: FxHashMap<llvm::Value, ValueId>,
    pub block_ids: FxHashMap<llvm::Block, BlockId>,
    pub written_scopes: FxHashSet<llvm::Value>,
    pub constants: Vec<Value>,
}

type Operands = SmallVec<[llvm::Value; 3]>;

impl Reader<'_> {
    /// Numbers a constant when it is first met, after the constants that it is made of.
    fn id(&mut self, value: llvm::Value) -> ValueId {
        if let Some(&id) = self.ids.get(&value) {
            return id;
        }
        let leaf =
            |op| Value { op, ty: ty(value.ty()), block: BlockId::ENTRY, args: SmallVec::new() };
        let constant = match (value.as_int(), self.context.variables.get(&value)) {
            (Some(number), _) => leaf(Op::Int(number)),
            (_, Some(&variable)) => leaf(Op::Variable(variable)),
            _ if !value.is_constant() || value.is_global() => leaf(Op::Other),
            _ if value.is_undefined() => leaf(Op::Undefined),
            _ if value.is_zero() => leaf(Op::Zero),
            _ if value.opcode().is_some() => self.operation(value, BlockId::ENTRY),
            _ if value.operand_count() == 0 => leaf(Op::Other),
            _ => Value {
                args: value.operands().map(|member| self.id(member)).collect(),
                ..leaf(Op::Group)
            },
        };
        self.constants.push(constant);
        self.ids.insert(value, self.handles.values.len());
        self.handles.values.push(value);
        self.handles.values.len() - 1
    }

    /// Reads an instruction or a constant expression.
    pub fn operation(&mut self, value: llvm::Value, block: BlockId) -> Value {
        let layout = self.context.layout;
        let result = ty(value.ty());
        let scalar = result != Ty::Vector;
        let mut operands: Operands = value.operands().collect();
        let arith = |op| Op::Arith { op, no_signed_wrap: false };
        let wrapping = |op| Op::Arith {
            op,
            no_signed_wrap: value.is_instruction() && value.has_no_signed_wrap(),
        };
        let op = match value.opcode().unwrap_or(Opcode::Other) {
            Opcode::Alloca => {
                let count = value
                    .operand(0)
                    .as_int()
                    .filter(|&count| block == BlockId::ENTRY && count >= 0);
                Op::Alloca {
                    size: count.and_then(|count| {
                        layout.size(value.allocated_type()).checked_mul(count as u64)
                    }),
                    align: value.alignment(),
                }
            }
            Opcode::Load => Op::Load(self.access(value, value.ty())),
            Opcode::Store => Op::Store(self.access(value, value.operand(0).ty())),
            Opcode::AtomicRmw | Opcode::CmpXchg => {
                Op::Atomic(self.access(value, value.operand(1).ty()))
            }
            Opcode::Gep if scalar => self.gep(value, &mut operands),
            Opcode::AddrSpaceCast if scalar => Op::SpaceCast,
            Opcode::AddrSpaceCast => {
                Op::CastLanes { from: ty(operands[0].ty().scalar()), to: ty(value.ty().scalar()) }
            }
            Opcode::BitCast => Op::BitCast,
            Opcode::PtrToInt if is_half_of_distance(value) => Op::Marker,
            Opcode::Sub if operands.iter().all(|&half| is_half_of_distance(half)) => {
                operands.iter_mut().for_each(|half| *half = half.operand(0));
                Op::Distance
            }
            Opcode::PtrToInt if scalar => Op::PtrToInt,
            Opcode::IntToPtr if scalar => Op::IntToPtr,
            Opcode::Select => Op::Select,
            Opcode::Phi => {
                let reached = value
                    .incoming()
                    .filter_map(|(operand, from)| Some((operand, *self.block_ids.get(&from)?)));
                let blocks: Vec<_>;
                (operands, blocks) = reached.unzip();
                Op::Phi(blocks.into())
            }
            Opcode::ICmp => Op::Compare(relation(value.predicate())),
            Opcode::ExtractValue => Op::Member {
                bytes: layout.store_size(value.ty()),
                offset: layout.path_offset(operands[0].ty(), &value.member_indices()),
            },
            Opcode::InsertValue => Op::Insert {
                bytes: layout.store_size(operands[1].ty()),
                offset: layout.path_offset(value.ty(), &value.member_indices()),
            },
            Opcode::Freeze => Op::Freeze,
            Opcode::ExtractElement => Op::Lane,
            Opcode::InsertElement | Opcode::ShuffleVector => {
                operands.truncate(2);
                Op::Group
            }
            Opcode::Call | Opcode::Invoke => self.call(value, &mut operands),
            Opcode::Fence => Op::Fence,
            Opcode::Ret => Op::Return,
            Opcode::Br => {
                operands = value.branch_condition().into_iter().collect();
                if operands.is_empty() { Op::Other } else { Op::Branch }
            }
            Opcode::Switch => {
                operands.truncate(1);
                Op::Other
            }
            opcode if !is_harmless(value, opcode) => Op::Unknown,
            _ if !scalar => Op::Other,
            Opcode::Add => wrapping(Arith::Add),
            Opcode::Sub => wrapping(Arith::Sub),
            Opcode::Mul => wrapping(Arith::Mul),
            Opcode::Shl => wrapping(Arith::Shl),
            Opcode::UDiv => arith(Arith::UDiv),
            Opcode::URem => arith(Arith::URem),
            Opcode::LShr => arith(Arith::LShr),
            Opcode::AShr => arith(Arith::AShr),
            Opcode::And => arith(Arith::And),
            Opcode::Or => arith(Arith::Or),
            Opcode::Xor => arith(Arith::Xor),
            Opcode::Trunc => arith(Arith::Trunc),
            Opcode::ZExt => arith(Arith::ZExt),
            Opcode::SExt => arith(Arith::SExt),
            _ => Op::Other,
        };
        Value {
            op,
            ty: result,
            block,
            args: operands.into_iter().map(|operand| self.id(operand)).collect(),
        }
    }

    fn access(&self, instruction: llvm::Value, ty: Type) -> Access {
        use Ordering::*;
        let load = instruction.opcode() == Some(Opcode::Load);
        let (ordering, volatile) = (instruction.ordering(), instruction.is_volatile());
        let atomic = ordering != LLVMAtomicOrderingNotAtomic;
        let orders_others = !matches!(
            ordering,
            LLVMAtomicOrderingNotAtomic | LLVMAtomicOrderingUnordered | LLVMAtomicOrderingMonotonic
        );
        let scopes = instruction
            .metadata(self.context.alias_scope)
            .filter(|list| load && list.operand_count() > 0);
        Access {
            bytes: self.context.layout.store_size(ty),
            align: instruction.alignment(),
            volatile,
            atomic,
            synchronises: volatile || orders_others || (atomic && load),
            invariant: load && instruction.metadata(self.context.invariant_load).is_some(),
            scoped_read_only: scopes.is_some_and(|list| {
                list.operands().all(|scope| !self.written_scopes.contains(&scope))
            }),
        }
    }

    /// Leaves the base and the run-time indices in `operands`.
    fn gep(&self, gep: llvm::Value, operands: &mut Operands) -> Op {
        let layout = self.context.layout;
        let flags = gep.gep_flags();
        let mut read = Gep {
            fixed: 0,
            scales: SmallVec::new(),
            in_bounds: flags & 1 != 0,
            no_signed_wrap: flags & 2 != 0,
            no_unsigned_wrap: flags & 4 != 0,
        };
        let mut within = gep.gep_source_type().array(0);
        operands.truncate(1);
        for index in gep.operands().skip(1) {
            let fixed = index.as_int();
            match fixed {
                Some(number) => {
                    read.fixed =
                        read.fixed.wrapping_add(layout.member_offset(within, number as u64) as i64)
                }
                None => {
                    read.scales.push(layout.stride(within) as i64);
                    operands.push(index);
                }
            }
            within = within.member(fixed.unwrap_or(0) as u64);
        }
        Op::Gep(Box::new(read))
    }

    /// Leaves the arguments in `operands`.
    fn call(&self, call: llvm::Value, operands: &mut Operands) -> Op {
        let callee = call.callee();
        let count = call.argument_count();
        if call.bundles_pointer() && callee.name() != "llvm.assume" {
            operands.pop();
            return Op::Call(Box::new(Call {
                callee: Callee::Opaque(Effects::UNKNOWN),
                operands: vec![Operand::EXPOSED; operands.len()],
                redirectable: false,
            }));
        }
        operands.truncate(count as usize);
        let align = |holder: llvm::Value, index| {
            holder.attribute(Place::Parameter(index), "align").map(|align| align.number())
        };
        if let Some(intrinsic) = callee
            .is_function()
            .then(|| callee.name())
            .as_deref()
            .and_then(|name| name.strip_prefix("llvm."))
        {
            let transfer = || Transfer {
                bytes: call.operand(2).as_int().and_then(|bytes| u64::try_from(bytes).ok()),
                align: [0, 1].map(|index| align(call, index).unwrap_or(1)),
                volatile: !call.operand(3).is_zero(),
            };
            let arith = |op| Op::Arith { op, no_signed_wrap: false };
            let mut words = intrinsic.split('.');
            match (words.next().unwrap_or(""), words.next().unwrap_or("")) {
                (_, "element" | "pattern") => {}
                ("memcpy" | "memmove", _) => {
                    operands.truncate(3);
                    return Op::Copy(transfer());
                }
                ("memset", _) => {
                    operands.truncate(3);
                    return Op::Fill(transfer());
                }
                ("lifetime" | "assume" | "invariant", _) | ("experimental", "noalias") => {
                    *operands = call
                        .operands()
                        .filter(|&operand| {
                            operand != callee && operand.ty().address_space().is_some()
                        })
                        .collect();
                    return Op::Marker;
                }
                ("ptrmask", _)
                    if call.operand(1).as_int().is_some_and(|mask| (-4096..0).contains(&mask)) =>
                {
                    return Op::Realign;
                }
                ("umin", _) => return arith(Arith::UMin),
                ("smin", _) => return arith(Arith::SMin),
                ("smax", _) => return arith(Arith::SMax),
                _ => {}
            }
            if let Some(register) = intrinsic.strip_prefix("nvvm.read.ptx.sreg.") {
                let (max, spread) = lanes::special_register(register);
                return Op::Register { max, spread, axis: lanes::axis(register) };
            }
        }
        let (target, mut uses) = match self.context.definition_called(call) {
            Some(id) => (Callee::Defined(id), vec![Operand::default(); count as usize]),
            None => {
                let (effects, uses) = if callee.is_inline_asm() {
                    let (mut known, read) = (
                        self.context.assembly.borrow_mut(),
                        |(template, constraints): (String, String)| {
                            inline_asm::analyse(&template, &constraints, count as usize)
                        },
                    );
                    known
                        .entry(callee)
                        .or_insert_with(|| read(callee.as_inline_asm().unwrap_or_default()))
                        .clone()
                } else {
                    callees::of_call(call)
                };
                (Callee::Opaque(effects), uses)
            }
        };
        for (index, operand) in (0..count).zip(&mut uses) {
            let holders = [Some(call), callee.is_function().then_some(callee)];
            if let Some(byval) = holders
                .into_iter()
                .flatten()
                .find_map(|holder| holder.attribute(Place::Parameter(index), "byval"))
            {
                let layout = self.context.layout;
                let stated = holders.into_iter().flatten().find_map(|holder| align(holder, index));
                *operand = Operand {
                    byval: Some((
                        layout.size(byval.ty()),
                        stated.unwrap_or(layout.param_align(byval.ty())),
                    )),
                    ..Operand::default()
                };
            }
        }
        Op::Call(Box::new(Call {
            callee: target,
            operands: uses,
            redirectable: call.operand_count() == count + 1 && !call.is_must_tail(),
        }))
    }
}

/// Whether an operation that has no [`Op`] of its own leaves memory alone.
fn is_harmless(value: llvm::Value, opcode: Opcode) -> bool {
    use Opcode::*;
    match opcode {
        Add | Sub | Mul | UDiv | SDiv | URem | SRem | FRem | Shl | LShr | AShr | And | Or | Xor => {
            true
        }
        Trunc | ZExt | SExt | FloatToUnsigned | FloatToSigned | FCmp | Unreachable => true,
        // Of vectors.
        Gep | PtrToInt | IntToPtr => true,
        _ => !value.is_instruction() || value.is_float_arithmetic(),
    }
}

/// Whether a value is a generic pointer made an integer, only to be subtracted from another such
/// or to have one subtracted from it, and the same holds for all that it is so tied to.
fn is_half_of_distance(value: llvm::Value) -> bool {
    const MOST_HALVES: usize = 16;
    let converts = |half: llvm::Value| {
        half.is_instruction()
            && half.opcode() == Some(Opcode::PtrToInt)
            && half.operand(0).ty().address_space() == Some(0)
    };
    let mut halves: SmallVec<[_; 4]> = SmallVec::from_slice(&[value]);
    for index in 0..=MOST_HALVES {
        let Some(&half) = halves.get(index) else { return true };
        if !converts(half) {
            return false;
        }
        for user in half.each_user() {
            if user.opcode() != Some(Opcode::Sub) || halves.len() > MOST_HALVES {
                return false;
            }
            user.operands()
                .for_each(|half| halves.extend((!halves.contains(&half)).then_some(half)));
        }
    }
    false
}

fn relation(predicate: Predicate) -> Relation {
    use Predicate::*;
    match predicate {
        LLVMIntEQ => Relation::Equal,
        LLVMIntNE => Relation::Unequal,
        _ => Relation::Below {
            signed: matches!(predicate, LLVMIntSLT | LLVMIntSLE | LLVMIntSGT | LLVMIntSGE),
            or_equal: matches!(predicate, LLVMIntULE | LLVMIntUGE | LLVMIntSLE | LLVMIntSGE),
            swapped: matches!(predicate, LLVMIntUGT | LLVMIntUGE | LLVMIntSGT | LLVMIntSGE),
        },
    }
}

pub(super) fn ty(ty: Type) -> Ty {
    match ty.kind() {
        TypeKind::Void => Ty::Void,
        TypeKind::Int(bits) => Ty::Int(bits),
        TypeKind::Pointer(number) => {
            const TENSOR_AND_CLUSTER: [u32; 2] = [6, 7];
            let acts_as_generic = !TENSOR_AND_CLUSTER.contains(&number);
            Space::from_number(number).map_or(Ty::ForeignPointer { acts_as_generic }, Ty::Pointer)
        }
        TypeKind::Struct | TypeKind::Array => Ty::Aggregate,
        TypeKind::Vector => Ty::Vector,
        TypeKind::Float | TypeKind::Scalable | TypeKind::Other => Ty::Other,
    }
}
