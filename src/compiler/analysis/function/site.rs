//! Sites: the places where a pointer is used for something other than making another pointer.

use super::origin::Origins;
use crate::compiler::{
    ir::{Callee, Function, Op, Relation, ValueId},
    target::Space,
};
use std::ops::Range;

pub(crate) type SiteId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum SiteKind {
    /// A load, or the source of a memcpy.
    Read,
    /// A store, an atomic, or the destination of a memcpy or memset.
    Write,
    /// An argument of a call.
    Pass,
    /// A comparison or a distance. The site stands for both pointers.
    Compare,
    /// Any other use: the address becomes data.
    Escape,
}

#[derive(Clone)]
pub(crate) struct Site {
    pub at: ValueId,
    /// Which of the instruction's operands the pointer is.
    pub operand: usize,
    pub pointer: ValueId,
    pub kind: SiteKind,
    /// How much is accessed from the pointer on, where that is fixed.
    pub bytes: Option<u64>,
    pub align: u64,
    /// Neither volatile nor atomic; for a comparison, not signed.
    pub plain: bool,
    pub reads: bool,
    pub writes: bool,
    /// Whether the address may be kept or observed from here on.
    pub captures: bool,
}

impl Site {
    /// Both pointers of a comparison; otherwise the one.
    pub fn pointers<'a>(&self, function: &'a Function) -> &'a [ValueId] {
        let count = if self.kind == SiteKind::Compare { 2 } else { 1 };
        &function.values[self.at].args[self.operand..][..count]
    }

    /// Whether a comparison comes out the same wherever the objects are.
    pub fn compares_alike_anywhere(&self, function: &Function, origins: &Origins) -> bool {
        let pointers = self.pointers(function);
        let with_null =
            pointers.iter().any(|&pointer| matches!(function.values[pointer].op, Op::Zero));
        !self.captures && (with_null || origins.in_one_object(function, pointers))
    }

    /// Whether it is a call operand whose pointee is passed by value.
    pub fn by_value(&self) -> bool {
        self.kind == SiteKind::Pass && self.bytes.is_some()
    }
}

pub(super) fn range_at(sites: &[Site], at: ValueId) -> Range<SiteId> {
    sites.partition_point(|site| site.at < at)..sites.partition_point(|site| site.at <= at)
}

/// What a defined callee does with an argument is left for the summaries to fill in.
pub(super) fn find(function: &Function, origins: &Origins) -> Vec<Site> {
    let mut sites = Vec::new();
    for at in function.instructions().filter(|&at| function.pointer_sources(at).is_none()) {
        let value = &function.values[at];
        for (operand, &pointer) in value.args.iter().enumerate() {
            let Some(space) = function.space_of(pointer) else { continue };
            let bare = Site {
                at,
                operand,
                pointer,
                kind: SiteKind::Escape,
                bytes: None,
                align: 1,
                plain: true,
                reads: false,
                writes: false,
                captures: false,
            };
            let access = |writes: bool, bytes, align, plain| Site {
                kind: if writes { SiteKind::Write } else { SiteKind::Read },
                bytes,
                align,
                plain,
                reads: !writes,
                writes,
                ..bare
            };
            let mut site = match (&value.op, operand) {
                (Op::Marker, _) | (Op::Compare(_) | Op::Distance, 1) => continue,
                // Across objects, a distance can lead from one to the other.
                (Op::Distance, _) => {
                    let apart = !origins.in_one_object(function, &value.args);
                    Site {
                        kind: SiteKind::Compare,
                        reads: apart,
                        writes: apart,
                        captures: apart,
                        ..bare
                    }
                }
                (Op::Load(how), 0) | (Op::Store(how), 1) => {
                    access(operand == 1, Some(how.bytes), how.align, !how.volatile && !how.atomic)
                }
                (Op::Atomic(how), 0) => {
                    Site { reads: true, ..access(true, Some(how.bytes), how.align, false) }
                }
                (Op::Copy(how) | Op::Fill(how), _) => {
                    access(operand == 0, how.bytes, how.align[operand], !how.volatile)
                }
                (Op::Compare(relation), _) => Site {
                    kind: SiteKind::Compare,
                    plain: !matches!(relation, Relation::Below { signed: true, .. }),
                    ..bare
                },
                (Op::Call(call), _) => {
                    let passed = call.operands[operand];
                    let opaque = matches!(call.callee, Callee::Opaque(_));
                    let (bytes, align) =
                        passed.byval.map_or((None, 1), |(bytes, align)| (Some(bytes), align));
                    Site {
                        kind: SiteKind::Pass,
                        bytes,
                        align,
                        reads: true,
                        writes: opaque && passed.written,
                        captures: opaque && passed.captured,
                        ..bare
                    }
                }
                _ => Site { reads: true, writes: true, captures: true, ..bare },
            };
            // An address in parameter space names the parameter itself, never a copy of it.
            if space == Space::Param && !matches!(site.kind, SiteKind::Read | SiteKind::Write) {
                (site.reads, site.writes, site.captures) = (false, false, false);
            }
            sites.push(site);
        }
    }
    sites
}
