//! What a loop's metadata says of unrolling, and unrolling chosen loops.

use super::{Module, Value, ffi};
use llvm_sys::{core::*, debuginfo::*};
use rustc_hash::FxHashMap;
use std::ptr::null_mut;

const KIND: &str = "llvm.loop";
/// An inner loop may get its length only once the loop around it is unrolled.
const ROUNDS: usize = 3;

impl Value {
    /// Of the jump that closes a loop.
    pub fn forbids_unrolling(self) -> bool {
        let kind =
            ffi!(LLVMGetMDKindIDInContext(self.context(), KIND.as_ptr().cast(), KIND.len() as u32));
        let mut properties = self.metadata(kind).into_iter().flat_map(|it| it.operands().skip(1));
        properties.any(|property| {
            let name = || property.operands().next()?.as_metadata_string();
            property.is(LLVMIsAMDNode)
                && name().is_some_and(|name| {
                    ["llvm.loop.unroll.disable", "llvm.loop.unroll.count"].contains(&&*name)
                })
        })
    }
}

impl Module {
    /// Fully unrolls the loops that these jumps close, where LLVM can count them, and no others.
    pub fn unroll(&self, function: Value, latches: &[Value]) -> Result<(), String> {
        let kind = self.metadata_kind(KIND);
        let jumps = || function.blocks().into_iter().map(|block| block.terminator());
        // What each temporary mark stands in for. Jumps that close one loop must keep sharing theirs.
        let (mut marks, mut originals) = (FxHashMap::default(), FxHashMap::default());
        for jump in jumps() {
            let (own, chosen) = (jump.metadata(kind), latches.contains(&jump));
            // With `full` LLVM would set no limit to the code, should the loop be longer than we think.
            let properties: &[_] = match chosen {
                true => &["unroll.enable", "unroll.runtime.disable"],
                false => &["disable_nonforced"],
            };
            let mark = *marks.entry((own, chosen)).or_insert_with(|| self.loop_with(properties));
            originals.insert(mark, (own, chosen));
            jump.set_metadata(kind, Some(mark));
        }
        let stands_for = |jump: Value| originals.get(&jump.metadata(kind)?).copied();
        for _ in 0..ROUNDS {
            if jumps().filter_map(stands_for).any(|(_, chosen)| chosen) {
                let passes =
                    "loop-unroll<no-partial;no-peeling;no-runtime;upperbound>,instsimplify";
                self.run_passes(passes, Some(function), None)?;
            }
        }
        for jump in jumps() {
            jump.set_metadata(kind, stands_for(jump).and_then(|(own, _)| own));
        }
        Ok(())
    }

    pub fn forbid_unrolling(&self, latch: Value) {
        latch.set_metadata(self.metadata_kind(KIND), Some(self.loop_with(&["unroll.disable"])));
    }

    /// The first operand of a loop's node is the node itself.
    fn loop_with(&self, properties: &[&str]) -> Value {
        let nodes = properties.iter().map(|name| self.metadata_node(&[&format!("{KIND}.{name}")]));
        let itself = ffi!(LLVMTemporaryMDNode(self.context, null_mut(), 0));
        let mut operands = vec![itself];
        operands.extend(nodes.map(|node| ffi!(LLVMValueAsMetadata(node.raw()))));
        let node = ffi!(LLVMMDNodeInContext2(self.context, operands.as_mut_ptr(), operands.len()));
        ffi!(LLVMMetadataReplaceAllUsesWith(itself, node));
        Value::known(ffi!(LLVMMetadataAsValue(self.context, node)))
    }
}
