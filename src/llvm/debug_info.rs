//! Source lines for a copy of a function.
//!
//! A subprogram belongs to one function, so the copy gets its own, into which the original counts
//! as inlined. Lines and files carry over; variables do not.

use super::{Module, Value, ffi, kind::Kind};
use llvm_sys::{core::*, debuginfo::*, prelude::*};
use rustc_hash::FxHashMap;
use std::ptr::null_mut;

/// The operands of a `DISubprogram` that hold its type and its compile unit.
const TYPE_AND_UNIT: [u32; 2] = [4, 5];

pub(super) struct Relocator {
    context: LLVMContextRef,
    /// What each location became. Null became the place where the original is inlined.
    moved: FxHashMap<LLVMMetadataRef, LLVMMetadataRef>,
    loops: FxHashMap<Value, Value>,
    loop_kind: u32,
}

impl Relocator {
    /// Gives `copy` its subprogram. `None` if the original has none.
    pub fn new(module: &Module, original: Value, copy: Value) -> Option<Self> {
        let context = module.context;
        let old = Some(ffi!(LLVMGetSubprogram(original.raw_as(Kind::Function))))
            .filter(|old| !old.is_null())?;
        let (file, line, name) =
            (ffi!(LLVMDIScopeGetFile(old)), ffi!(LLVMDISubprogramGetLine(old)), copy.name());
        let builder = ffi!(LLVMCreateDIBuilder(module.raw));
        let new = ffi!(LLVMDIBuilderCreateFunction(
            builder,
            file,
            name.as_ptr().cast(),
            name.len(),
            name.as_ptr().cast(),
            0,
            file,
            line,
            null_mut(),
            1,
            1,
            line,
            LLVMDIFlagArtificial,
            1
        ));
        ffi!(LLVMDIBuilderFinalizeSubprogram(builder, new));
        ffi!(LLVMDisposeDIBuilder(builder));
        let [old_node, new_node] =
            [old, new].map(|node| Value::known(ffi!(LLVMMetadataAsValue(context, node))));
        for (index, operand) in TYPE_AND_UNIT
            .into_iter()
            .filter_map(|index| Some((index, old_node.optional_operand(index)?)))
        {
            ffi!(LLVMReplaceMDNodeOperandWith(
                new_node.raw(),
                index,
                LLVMValueAsMetadata(operand.raw())
            ));
        }
        ffi!(LLVMSetSubprogram(copy.raw(), new));
        let root = ffi!(LLVMDIBuilderCreateDebugLocation(context, line, 0, new, null_mut()));
        Some(Self {
            context,
            moved: FxHashMap::from_iter([(null_mut(), root)]),
            loops: FxHashMap::default(),
            loop_kind: module.metadata_kind("llvm.loop"),
        })
    }

    /// Gives a copied instruction the location of the one that it was copied from.
    pub fn relocate(&mut self, old: Value, new: Value) {
        let location = ffi!(LLVMInstructionGetDebugLoc(old.raw_as(Kind::Instruction)));
        if !location.is_null() {
            ffi!(LLVMInstructionSetDebugLoc(new.raw_as(Kind::Instruction), self.moved(location)));
        }
        if let Some(properties) = old.metadata(self.loop_kind) {
            let context = self.context;
            new.set_metadata(
                self.loop_kind,
                Some(
                    *self
                        .loops
                        .entry(properties)
                        .or_insert_with(|| without_locations(context, properties)),
                ),
            );
        }
    }

    fn moved(&mut self, location: LLVMMetadataRef) -> LLVMMetadataRef {
        if let Some(&moved) = self.moved.get(&location) {
            return moved;
        }
        let caller = self.moved(ffi!(LLVMDILocationGetInlinedAt(location)));
        let moved = ffi!(LLVMDIBuilderCreateDebugLocation(
            self.context,
            LLVMDILocationGetLine(location),
            LLVMDILocationGetColumn(location),
            LLVMDILocationGetScope(location),
            caller
        ));
        self.moved.insert(location, moved);
        moved
    }
}

/// A loop's properties, less its source range. The node's first operand is the node itself.
fn without_locations(context: LLVMContextRef, properties: Value) -> Value {
    unsafe extern "C" {
        // As a number: a later LLVM returns kinds that `llvm-sys`'s enum lacks.
        fn LLVMGetMetadataKind(node: LLVMMetadataRef) -> u32;
    }
    let itself = ffi!(LLVMTemporaryMDNode(context, null_mut(), 0));
    let kept =
        properties.operands().skip(1).map(|operand| ffi!(LLVMValueAsMetadata(operand.raw())));
    let is_property = |&node: &LLVMMetadataRef| {
        ffi!(LLVMGetMetadataKind(node)) != LLVMMetadataKind::LLVMDILocationMetadataKind as u32
    };
    let mut operands: Vec<_> = [itself].into_iter().chain(kept.filter(is_property)).collect();
    let node = ffi!(LLVMMDNodeInContext2(context, operands.as_mut_ptr(), operands.len()));
    ffi!(LLVMMetadataReplaceAllUsesWith(itself, node));
    Value::known(ffi!(LLVMMetadataAsValue(context, node)))
}
