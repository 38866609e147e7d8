//! Which rules lie behind an access in the PTX.
//!
//! PTX keeps no link to the IR, so an access is matched by its function and its kind.

use super::site::Access;
use crate::compiler::{emit::scan::spelling, target::Space};
use crate::llvm::{Module, Opcode, Value};

struct Rewritten {
    function: String,
    /// `None` for a memory intrinsic, which becomes accesses of several kinds.
    kind: Option<Kind>,
    rules: Vec<String>,
}

/// The space, whether it writes, and whether it is non-coherent.
type Kind = (Option<Space>, bool, bool);

#[derive(Default)]
pub(super) struct Blame(Vec<Rewritten>);

impl Blame {
    /// Reads a module that was lowered with its rules.
    pub fn new(lowered: &Module) -> Self {
        let [rules, invariant] =
            ["ptxsat.rules", "invariant.load"].map(|name| lowered.metadata_kind(name));
        let read = |access: Value| {
            let names = access.metadata(rules)?.operands().filter_map(Value::as_metadata_string);
            let space =
                |index| access.operand(index).ty().address_space().and_then(Space::from_number);
            let kind = match access.opcode()? {
                Opcode::Load => Some((space(0), false, access.metadata(invariant).is_some())),
                Opcode::Store => Some((space(1), true, false)),
                Opcode::AtomicRmw | Opcode::CmpXchg => Some((space(0), true, false)),
                _ => None,
            };
            Some(Rewritten {
                function: spelling(&access.block().function().name()),
                kind,
                rules: names.collect(),
            })
        };
        Self(
            lowered
                .functions()
                .into_iter()
                .flat_map(Value::instructions)
                .filter_map(read)
                .collect(),
        )
    }

    /// Those of the accesses like `access`, or of all in the functions if there is none.
    pub fn rules(&self, functions: &[&str], access: Option<Access>) -> Vec<String> {
        let within = || self.0.iter().filter(|it| functions.contains(&it.function.as_str()));
        let kind = access.map(|access| (Some(access.space), access.writes, access.invariant));
        let has_match = kind.is_some() && within().any(|it| it.kind == kind);
        let mut names = Vec::new();
        for name in within().filter(|it| !has_match || it.kind == kind).flat_map(|it| &it.rules) {
            names.extend((!names.contains(name)).then(|| name.clone()));
        }
        names
    }
}
