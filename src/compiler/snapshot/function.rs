//! Takes the snapshot of a function's parameters and blocks.

use super::{
    asm_text,
    context::{Context, Handles},
    inline_asm,
    instruction::{Reader, ty},
};
use crate::compiler::{
    ir::{Block, BlockId, Cfg, Function, Op, Param, Ty, Value},
    load::parameter_bytes,
    target::Space,
};
use crate::llvm::{self, Linkage, Opcode, Place};
use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

impl Context {
    pub fn function(&self, function: llvm::Value, level: u8) -> (Function, Handles) {
        let mut handles = Handles {
            function,
            values: function.parameters(),
            blocks: reverse_post_order(function).into(),
        };
        let params: Vec<_> =
            (0..handles.values.len() as u32).map(|index| self.param(function, index)).collect();
        let block_ids: FxHashMap<_, _> =
            handles.blocks.iter_enumerated().map(|(id, &block)| (block, id)).collect();
        let mut blocks = IndexVec::new();
        for block in &handles.blocks {
            let start = handles.values.len();
            handles.values.extend(block.instructions());
            let weights = block.terminator().metadata(self.profile).map(|node| {
                node.operands().filter_map(|weight| weight.as_int()).collect::<Vec<_>>()
            });
            let weight = |edge: usize| {
                weights
                    .as_ref()
                    .and_then(|weights| weights.get(edge))
                    .map_or(1, |&weight| weight as u32)
            };
            let successors = block
                .successors()
                .enumerate()
                .map(|(edge, to)| (block_ids[&to], weight(edge)))
                .collect();
            let cold = handles.values[start..].iter().any(|&instruction| is_cold(instruction));
            let keeps_loop = block.terminator().forbids_unrolling();
            blocks.push(Block {
                values: start..handles.values.len(),
                successors,
                cold,
                keeps_loop,
            });
        }
        let mut reader = Reader {
            context: self,
            ids: handles.values.iter().enumerate().map(|(id, &value)| (value, id)).collect(),
            block_ids,
            written_scopes: self.written_scopes(&handles.values[params.len()..]),
            constants: Vec::new(),
            handles,
        };
        let mut values: Vec<_> = (0..params.len())
            .map(|id| Value {
                op: Op::Param,
                ty: ty(reader.handles.values[id].ty()),
                block: BlockId::ENTRY,
                args: SmallVec::new(),
            })
            .collect();
        for (id, block) in blocks.iter_enumerated() {
            values.extend(
                block
                    .values
                    .clone()
                    .map(|value| reader.operation(reader.handles.values[value], id)),
            );
        }
        values.append(&mut reader.constants);
        let called_only = |user: llvm::Value| {
            user.opcode() == Some(Opcode::Call)
                && !user.arguments().contains(&function)
                && self.definition_called(user).is_some()
        };
        use Linkage::*;
        let snapshot = Function {
            name: function.name(),
            kernel: function.is_kernel(),
            optimise: level > 0 && !function.has_attribute(Place::Function, "optnone"),
            discardable: !function.is_kernel()
                && matches!(
                    function.linkage(),
                    LLVMInternalLinkage | LLVMPrivateLinkage | LLVMLinkOnceODRLinkage
                ),
            address_taken: !function.users().into_iter().all(called_only),
            // A parameter-space pointer of its own could not be told from one that we lend it.
            clonable: !values.iter().any(|value| value.ty == Ty::Pointer(Space::Param))
                && !function.has_attribute(Place::Function, "noduplicate")
                && !reader.handles.values.iter().copied().any(forbids_copies),
            unrollable: !reader.handles.values.iter().copied().any(forbids_repeats),
            section: None,
            params,
            parameter_bytes: parameter_bytes(self.layout, function),
            registers: registers(function),
            spare_registers: spare_registers(function),
            values,
            limits: Default::default(),
            cfg: Cfg::new(&blocks),
            blocks,
        };
        (snapshot, reader.handles)
    }

    fn param(&self, function: llvm::Value, index: u32) -> Param {
        let attribute = |name| function.attribute(Place::Parameter(index), name);
        let pointee = attribute("byval").map(|byval| byval.ty());
        Param {
            byval: pointee.map(|ty| self.layout.size(ty)),
            align: attribute("align")
                .map(|align| align.number())
                .or(pointee.map(|ty| self.layout.param_align(ty))),
            grid_constant: pointee.is_some() && attribute("nvvm.grid_constant").is_some(),
            noalias: attribute("noalias").is_some(),
            readonly: attribute("readonly").or(attribute("readnone")).is_some(),
        }
    }

    /// The `restrict` scopes that anything but a load is based on.
    fn written_scopes(&self, instructions: &[llvm::Value]) -> FxHashSet<llvm::Value> {
        let lists = instructions.iter().filter_map(|instruction| {
            instruction
                .metadata(self.alias_scope)
                .filter(|_| instruction.opcode() != Some(Opcode::Load))
        });
        lists.flat_map(|list| list.operands()).collect()
    }
}

/// The blocks that can be reached.
pub(crate) fn reverse_post_order(function: llvm::Value) -> Vec<llvm::Block> {
    let entry = function.entry_block();
    let mut seen = FxHashSet::from_iter([entry]);
    let mut order = Vec::new();
    let mut path = vec![(entry, entry.successors().collect::<Vec<_>>())];
    while let Some((block, successors)) = path.last_mut() {
        match successors.pop() {
            Some(next) if seen.insert(next) => path.push((next, next.successors().collect())),
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

fn registers(function: llvm::Value) -> u64 {
    const OF_THREAD: u64 = 255;
    const OF_MULTIPROCESSOR: u64 = 1 << 16;
    let product = |name| {
        let text = function.attribute(Place::Function, name)?.text();
        let numbers = text.split(',').filter_map(|number| number.trim().parse().ok());
        Some(numbers.fold(1, u64::saturating_mul).max(1))
    };
    let threads = product("nvvm.reqntid").or(product("nvvm.maxntid")).unwrap_or(1);
    let shared_out = OF_MULTIPROCESSOR / threads / product("nvvm.minctasm").unwrap_or(1);
    shared_out.min(product("nvvm.maxnreg").unwrap_or(OF_THREAD)).min(OF_THREAD)
}

/// With 24 for the rest of the code, 40 make the 64 registers at which half the warps still fit.
/// Bounds that say how many blocks or registers are wanted have settled the occupancy.
fn spare_registers(function: llvm::Value) -> u64 {
    let is_stated = |name| function.has_attribute(Place::Function, name);
    if ["nvvm.minctasm", "nvvm.maxnreg"].into_iter().any(is_stated) {
        registers(function)
    } else {
        40
    }
}

/// Whether an instruction would mean something else in a copy of its function.
fn forbids_copies(value: llvm::Value) -> bool {
    if !matches!(value.opcode(), Some(Opcode::Call | Opcode::Invoke)) {
        return false;
    }
    let (callee, is_unique) = (value.callee(), |holder: llvm::Value| {
        holder.has_attribute(Place::Function, "noduplicate")
    });
    value.is_must_tail()
        || is_unique(value)
        || (callee.is_function() && is_unique(callee))
        || callee
            .as_inline_asm()
            .is_some_and(|(template, _)| inline_asm::belongs_to_function(&template))
}

fn is_cold(instruction: llvm::Value) -> bool {
    let cold = |holder: llvm::Value| holder.has_attribute(Place::Function, "cold");
    match instruction.opcode() {
        Some(Opcode::Unreachable) => true,
        Some(Opcode::Call) => {
            cold(instruction) || (instruction.callee().is_function() && cold(instruction.callee()))
        }
        _ => false,
    }
}

fn forbids_repeats(value: llvm::Value) -> bool {
    matches!(value.opcode(), Some(Opcode::Call | Opcode::Invoke))
        && value.callee().as_inline_asm().is_some_and(|(text, _)| asm_text::is_unrepeatable(&text))
}
