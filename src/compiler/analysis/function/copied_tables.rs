//! Stack slots that hold nothing but a copy of constant memory, which their reads can go to instead.
//! For one that holds nothing but numbers, that memory can be made.

use super::{
    FunctionFacts,
    range::longest,
    site::{Site, SiteId, SiteKind},
    spread::{self, WARP},
};
use crate::base::bytes::{accesses, contains, power_of_two_in};
use crate::compiler::{
    cost::{CostModel, Key},
    ir::{Function, Op, Program, ValueId},
    target::Space,
};
use std::{collections::BTreeMap, ops::Range};

pub(crate) enum TableSource {
    /// The slot's first byte is a copy of the one at this pointer plus this offset.
    At(ValueId, i64),
    /// Each by its offset in this slot. They do not overlap.
    Numbers { slot: ValueId, size: i64, numbers: BTreeMap<i64, ValueId> },
}

pub(crate) struct CopiedTable {
    pub source: TableSource,
    /// The stores and memcpys that fill it.
    pub fills: Vec<ValueId>,
    /// Each with its alignment in the source.
    pub reads: Vec<(SiteId, u64)>,
    space: Space,
}

/// One store or memcpy of constant bytes.
struct Fill {
    bytes: Range<i64>,
    source: (ValueId, i64),
    space: Space,
    /// Of the source of the slot's first byte.
    align: u64,
}

/// Those whose copy costs more than it saves.
pub(crate) fn copied_tables(
    program: &Program,
    function: &Function,
    facts: &FunctionFacts,
    costs: &CostModel,
    is_number: &dyn Fn(ValueId) -> bool,
) -> Vec<CopiedTable> {
    let either = |(slot, sites): ((ValueId, i64), Vec<SiteId>)| {
        table(program, function, facts, slot.1, &sites)
            .or_else(|| numbers(function, facts, slot, &sites, is_number))
    };
    let mut tables = Vec::from_iter(facts.sites_by_slot(function).into_iter().filter_map(either));
    if tables.is_empty() {
        return tables;
    }
    // A device function's callers may give each lane other arguments.
    let arguments = vec![if function.kernel { 1 } else { WARP as u8 }; function.params.len()];
    let spread = spread::estimate(function, facts, &arguments);
    let cost = |key| u128::from(costs.get(key));
    let times = |site: &Site, align| {
        u128::from(function.frequency(site.at))
            * u128::from(accesses(site.bytes.unwrap_or(0), align))
    };
    tables.retain(|table| {
        let at_source = |own_spread: u8| match (table.space, &table.source) {
            (Space::Const, &TableSource::At(source, _)) => {
                let lanes = (u32::from(own_spread) * u32::from(spread[source])).min(WARP);
                cost(Key::LdConst) + cost(Key::LdParamPerLane) * u128::from(lanes - 1)
            }
            _ => cost(Key::LdGlobalNc),
        };
        let fills = table.fills.iter().flat_map(|&at| &facts.sites[facts.sites_at(at)]);
        let filling: u128 = fills.filter(|site| site.writes).map(|it| times(it, it.align)).sum();
        let is_loaded = matches!(table.source, TableSource::At(..));
        let fill = cost(Key::StLocal) + if is_loaded { at_source(1) } else { 0 };
        let (mut with_copy, mut without) = (filling * fill, 0);
        // Numbers can also be chosen among by selects.
        let mut by_selects = (!is_loaded).then_some(0);
        for &(id, align) in &table.reads {
            let read = &facts.sites[id];
            with_copy += times(read, read.align) * cost(Key::LdLocal);
            without += times(read, align) * at_source(spread[read.pointer]);
            let words = u128::from(read.bytes.unwrap_or(0).div_ceil(4));
            let select = cost(Key::Select) + (1 + words) * cost(Key::Instruction);
            let is_fixed = facts.origins.of(read.pointer).direct().and_then(|it| it.1.fixed());
            let pieces = facts.storage.effects[id].forwards.as_ref();
            let selects = pieces.map(|it| if is_fixed.is_some() { 0 } else { it.len().max(1) - 1 });
            let frequency = u128::from(function.frequency(read.at));
            by_selects =
                by_selects.zip(selects).map(|(sum, n)| sum + frequency * select * n as u128);
        }
        without < with_copy.min(by_selects.unwrap_or(u128::MAX))
    });
    tables
}

/// A byte between two that are filled is undefined, so the source will do for it too.
fn table(
    program: &Program,
    function: &Function,
    facts: &FunctionFacts,
    size: i64,
    ids: &[SiteId],
) -> Option<CopiedTable> {
    let (writes, reads): (Vec<SiteId>, Vec<_>) =
        ids.iter().partition(|&&id| facts.sites[id].writes);
    let mut fills = writes.iter().map(|&id| fill(program, function, facts, &facts.sites[id]));
    let mut all = fills.next()??;
    for fill in fills {
        let fill = fill.filter(|fill| fill.source == all.source)?;
        all.bytes = all.bytes.start.min(fill.bytes.start)..all.bytes.end.max(fill.bytes.end);
        all.align = all.align.max(fill.align);
    }
    // Only once they have all run is the source known to be valid, and the same.
    let places: Vec<_> = writes.iter().map(|&id| facts.sites[id].at).collect();
    let last =
        *places.last().filter(|&&last| places.iter().all(|&at| function.dominates(at, last)))?;
    let read = |&id: &SiteId| {
        let site = &facts.sites[id];
        let bytes = i64::try_from(site.bytes.filter(|_| site.kind == SiteKind::Read)?).ok()?;
        let at = facts.origins.of(site.pointer).direct()?.1.within(0, size - bytes)?;
        let is_filled = contains(&all.bytes, &at.span(bytes)) && function.dominates(last, site.at);
        (site.plain && is_filled).then_some((id, site.align.min(all.align)))
    };
    Some(CopiedTable {
        source: TableSource::At(all.source.0, all.source.1),
        fills: places,
        reads: reads.iter().map(read).collect::<Option<_>>()?,
        space: all.space,
    })
}

/// Each place is only ever given one number, so a read sees that or undefined bytes.
fn numbers(
    function: &Function,
    facts: &FunctionFacts,
    (slot, size): (ValueId, i64),
    ids: &[SiteId],
    is_number: &dyn Fn(ValueId) -> bool,
) -> Option<CopiedTable> {
    let (mut stored, mut fills, mut reads) = (BTreeMap::new(), Vec::new(), Vec::new());
    let mut stays_in_memory = false;
    for &id in ids {
        let (site, value) = (&facts.sites[id], &function.values[facts.sites[id].at]);
        let bytes = i64::from(u32::try_from(site.bytes.filter(|_| site.plain)?).ok()?);
        let offsets = facts.origins.of(site.pointer).direct()?.1;
        let within = offsets.within(0, size - bytes)?;
        match (site.kind, &value.op) {
            (SiteKind::Read, Op::Load(_)) => {
                // Unrolled, each read would be a number in the code.
                let slice = facts.storage.only_slice(id);
                stays_in_memory |=
                    slice.is_none_or(|it| it.stays_in_memory && it.unrolling.is_none());
                reads.push((id, site.align));
            }
            (SiteKind::Write, Op::Store(_)) if is_number(value.args[0]) && within == offsets => {
                let number = (value.args[0], bytes);
                (*stored.entry(offsets.fixed()?).or_insert(number) == number).then_some(())?;
                fills.push(site.at);
            }
            _ => return None,
        }
    }
    let ends = stored.iter().map(|(offset, (_, bytes))| offset + bytes);
    let are_apart = ends.zip(stored.keys().skip(1)).all(|(end, &next)| end <= next);
    let is_dense = 2 * stored.values().map(|(_, bytes)| bytes).sum::<i64>() >= size;
    let numbers = stored.into_iter().map(|(offset, (number, _))| (offset, number)).collect();
    let source = TableSource::Numbers { slot, size, numbers };
    (stays_in_memory && are_apart && is_dense).then_some(CopiedTable {
        source,
        fills,
        reads,
        space: Space::Global,
    })
}

fn fill(
    program: &Program,
    function: &Function,
    facts: &FunctionFacts,
    write: &Site,
) -> Option<Fill> {
    let reader = match function.values[write.at].op {
        Op::Copy(_) => write.at,
        Op::Store(_) => function.values[write.at].args[0],
        _ => return None,
    };
    let read = &facts.sites[facts.sites_at(reader).last()?];
    let is_plain_copy = write.kind == SiteKind::Write
        && read.kind == SiteKind::Read
        && write.plain
        && read.plain
        && (reader == write.at || matches!(function.values[reader].op, Op::Load(_)));
    let offset = facts.origins.of(write.pointer).direct()?.1.fixed().filter(|_| is_plain_copy)?;
    let space = constant_space(program, function, read.pointer)?;
    let (mut pointer, mut distance) = (read.pointer, -offset);
    while let Op::Gep(gep) = &function.values[pointer].op
        && gep.scales.is_empty()
    {
        (pointer, distance) = (function.values[pointer].args[0], distance.checked_add(gep.fixed)?);
    }
    Some(Fill {
        bytes: offset
            ..offset + i64::from(u32::try_from(write.bytes.filter(|&bytes| bytes > 0)?).ok()?),
        source: (pointer, distance),
        space,
        align: read.align.min(power_of_two_in(offset) as u64),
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

/// The memcpys of a run-time length from a by-value argument that are all that writes their slot,
/// each with a fixed length that does as well. The further bytes were undefined.
pub(crate) fn lengthened_copies(function: &Function, facts: &FunctionFacts) -> Vec<(ValueId, i64)> {
    let lengthened = |((_, size), ids): ((ValueId, i64), Vec<SiteId>)| {
        let mut writes =
            ids.iter().map(|&id| &facts.sites[id]).filter(|it| it.writes || it.captures);
        let (write, None) = (writes.next()?, writes.next()) else { return None };
        let memcpy = &function.values[write.at];
        let is_once = matches!(memcpy.op, Op::Copy(_)) && !function.cfg.in_cycle[memcpy.block];
        if !is_once || !write.plain || write.bytes.is_some() || !function.kernel {
            return None;
        }
        let room = |pointer, size: i64| {
            let offset = facts.origins.of(pointer).direct()?.1.fixed()?;
            (0..size).contains(&offset).then(|| size - offset)
        };
        let argument = function.params.get(facts.origins.of(memcpy.args[1]).direct()?.0)?.byval?;
        let most = room(write.pointer, size)?.min(room(memcpy.args[1], argument as i64)?);
        Some((write.at, most.min(longest(function, write.at).map_or(most, |it| it as i64))))
    };
    facts.sites_by_slot(function).into_iter().filter_map(lengthened).collect()
}
