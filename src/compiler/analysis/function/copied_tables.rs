//! Stack slots that hold nothing but a copy of constant memory, which their reads can go to instead.

use super::{
    FunctionFacts,
    site::{Site, SiteId, SiteKind},
    spread::{self, WARP},
};
use crate::base::bytes::{accesses, contains, power_of_two_in};
use crate::compiler::{
    cost::{CostModel, Key},
    ir::{Function, Op, Program, ValueId},
    target::Space,
};
use std::collections::BTreeMap;

pub(crate) struct CopiedTable {
    pub memcpy: ValueId,
    /// Where in the slot the copy goes.
    pub offset: i64,
    /// Each with its alignment in the source.
    pub reads: Vec<(SiteId, u64)>,
}

/// Those whose copy costs more than it saves.
pub(crate) fn copied_tables(
    program: &Program,
    function: &Function,
    facts: &FunctionFacts,
    costs: &CostModel,
) -> Vec<CopiedTable> {
    let fills_slot = |site: &&Site| {
        let value = &function.values[site.at];
        matches!(value.op, Op::Copy(_))
            && site.writes
            && facts.origins.of(site.pointer).on_stack
            && constant_space(program, function, value.args[1]).is_some()
    };
    let mut by_slot: BTreeMap<_, Vec<_>> = (facts.sites.iter().filter(fills_slot))
        .filter_map(|site| Some((facts.origins.of(site.pointer).direct()?.0, Vec::new())))
        .collect();
    if by_slot.is_empty() || !function.optimise {
        return Vec::new();
    }
    for (id, site) in facts.sites.iter().enumerate() {
        for root in site.pointers(function).iter().flat_map(|&it| &facts.origins.of(it).roots) {
            by_slot.get_mut(&root.0).into_iter().for_each(|sites| sites.push(id));
        }
    }
    // A device function's callers may give each lane other arguments.
    let arguments = vec![if function.kernel { 1 } else { WARP as u8 }; function.params.len()];
    let spread = spread::estimate(function, facts, &arguments);
    let pays = |table: &CopiedTable| {
        let source = function.values[table.memcpy].args[1];
        let cost = |key| u128::from(costs.get(key));
        let at_source = |pointer: ValueId| match constant_space(program, function, source) {
            Some(Space::Const) => {
                let lanes = (u32::from(spread[pointer]) * u32::from(spread[source])).min(WARP);
                cost(Key::LdConst) + cost(Key::LdParamPerLane) * u128::from(lanes - 1)
            }
            _ => cost(Key::LdGlobalNc),
        };
        let times = |site: &Site, align| {
            u128::from(function.frequency(site.at))
                * u128::from(accesses(site.bytes.unwrap_or(0), align))
        };
        let fill = &facts.sites[facts.sites_at(table.memcpy).start];
        let mut with_copy = times(fill, fill.align) * (at_source(source) + cost(Key::StLocal));
        let mut without = 0;
        for &(id, align) in &table.reads {
            let read = &facts.sites[id];
            with_copy += times(read, read.align) * cost(Key::LdLocal);
            without += times(read, align) * at_source(read.pointer);
        }
        without < with_copy
    };
    let tables =
        by_slot.into_iter().filter_map(|(slot, sites)| table(function, facts, slot, &sites));
    let is_constant = |table: &CopiedTable| {
        constant_space(program, function, function.values[table.memcpy].args[1]).is_some()
    };
    tables.filter(is_constant).filter(pays).collect()
}

/// The first site must be the memcpy, and all the others reads of what it wrote.
fn table(
    function: &Function,
    facts: &FunctionFacts,
    slot: ValueId,
    ids: &[SiteId],
) -> Option<CopiedTable> {
    let Op::Alloca { size: Some(size @ ..0x100_0000), .. } = function.values[slot].op else {
        return None;
    };
    let fill = &facts.sites[ids[0]];
    let Op::Copy(transfer) = function.values[fill.at].op else { return None };
    let offset =
        facts.origins.of(fill.pointer).direct()?.1.fixed().filter(|_| fill.writes && fill.plain)?;
    let filled = offset..offset + fill.bytes.filter(|&bytes| bytes <= size)? as i64;
    let read = |&id: &SiteId| {
        let site = &facts.sites[id];
        let bytes =
            site.bytes.filter(|&bytes| bytes <= size && site.kind == SiteKind::Read)? as i64;
        let at = facts.origins.of(site.pointer).direct()?.1.within(0, size as i64 - bytes)?;
        let align = site.align.min(transfer.align[1]).min(power_of_two_in(offset) as u64);
        (site.plain && function.dominates(fill.at, site.at) && contains(&filled, &at.span(bytes)))
            .then_some((id, align))
    };
    Some(CopiedTable {
        memcpy: fill.at,
        offset,
        reads: ids[1..].iter().map(read).collect::<Option<_>>()?,
    })
}

/// The space of a pointer into memory that no kernel writes.
fn constant_space(program: &Program, function: &Function, mut pointer: ValueId) -> Option<Space> {
    loop {
        match (&function.values[pointer].op, function.pointer_sources(pointer)) {
            _ if function.space_of(pointer) == Some(Space::Const) => return Some(Space::Const),
            (&Op::Variable(id), _) => {
                return program.variables[id].constant.then_some(Space::Global);
            }
            (Op::Gep(_) | Op::SpaceCast, Some(&[source])) => pointer = source,
            _ => return None,
        }
    }
}
