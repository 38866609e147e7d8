//! Slots that are in memory only because a select or a phi chooses among a few of their words.

use super::{
    FunctionFacts,
    site::{SiteId, SiteKind},
};
use crate::compiler::{
    cost::{CostModel, Key},
    ir::{Function, Op, Ty, ValueId},
    target::Space,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// Past this many words, selects cannot pay, and the offsets are not listed.
const MOST_WORDS: usize = 64;

/// A load or a store, with each slot and offset that it may go to.
pub(crate) struct ChosenAccess {
    pub site: SiteId,
    pub words: Vec<(ValueId, i64)>,
}

/// Those for which a select on each word costs less than keeping the slots in memory.
pub(crate) fn chosen_accesses(
    function: &Function,
    facts: &FunctionFacts,
    costs: &CostModel,
) -> Vec<ChosenAccess> {
    let slots: FxHashMap<_, _> = facts
        .sites_by_slot(function)
        .into_iter()
        .map(|((slot, size), sites)| (slot, (size, sites)))
        .collect();
    let is_chosen = |id: SiteId| facts.origins.of(facts.sites[id].pointer).direct().is_none();
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    for first in (0..facts.sites.len()).filter(|&id| is_chosen(id) && !slots.is_empty()) {
        // The sites that share slots with it, directly or not, stand or fall together.
        let (mut group, mut pending, mut entered) = (Vec::new(), vec![first], FxHashSet::default());
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                group.push(id);
                let roots = facts.sites[id]
                    .pointers(function)
                    .iter()
                    .flat_map(|&it| &facts.origins.of(it).roots);
                let new = roots
                    .filter(|root| entered.insert(root.0))
                    .filter_map(|root| slots.get(&root.0));
                pending.extend(new.flat_map(|(_, sites)| sites));
            }
        }
        group.sort_unstable();
        let access = |&site: &SiteId| {
            let words = words(function, facts, site, |slot| Some(slots.get(&slot)?.0))?;
            Some(ChosenAccess { site, words })
        };
        if let Some(accesses) = group.iter().map(access).collect::<Option<Vec<_>>>()
            && writes_back_exactly(function, facts, &accesses)
            && pays(function, facts, &accesses, costs)
        {
            found.extend(accesses.into_iter().filter(|access| is_chosen(access.site)));
        }
    }
    found
}

fn words(
    function: &Function,
    facts: &FunctionFacts,
    id: SiteId,
    size_of: impl Fn(ValueId) -> Option<i64>,
) -> Option<Vec<(ValueId, i64)>> {
    let (site, op) = (&facts.sites[id], &function.values[facts.sites[id].at].op);
    let origin = facts.origins.of(site.pointer);
    let bytes = i64::from(u16::try_from(site.bytes?).ok()?);
    let is_access = matches!(site.kind, SiteKind::Read | SiteKind::Write) && site.plain;
    let is_single = matches!(op, Op::Load(_) | Op::Store(_));
    if !is_access
        || origin.other
        || !(is_single || origin.direct().is_some())
        || !has_fixed_steps(function, site.pointer)
    {
        return None;
    }
    let mut words = Vec::new();
    for &(slot, offsets) in &origin.roots {
        let mut left = offsets.within(0, size_of(slot)? - bytes);
        while let Some(offsets) = left.filter(|_| words.len() <= MOST_WORDS) {
            words.push((slot, offsets.bounds().0));
            left = offsets.within(offsets.bounds().0 + 1, offsets.bounds().1);
        }
    }
    (1..=MOST_WORDS).contains(&words.len()).then_some(words)
}

/// A store that goes elsewhere writes back what it read, which must not lose a bit or spread poison.
fn writes_back_exactly(
    function: &Function,
    facts: &FunctionFacts,
    accesses: &[ChosenAccess],
) -> bool {
    let mut stored = Vec::new();
    for ChosenAccess { site, words } in accesses {
        let site = &facts.sites[*site];
        let (Op::Store(store), operands) =
            (&function.values[site.at].op, &function.values[site.at].args)
        else {
            continue;
        };
        match function.values[operands[0]].ty {
            Ty::Int(bits) if u64::from(bits) == 8 * store.bytes => {}
            Ty::Pointer(_) | Ty::Other => {}
            _ => return false,
        }
        stored.extend(
            words.iter().map(|&(slot, offset)| (slot, offset, offset + store.bytes as i64)),
        );
    }
    stored.sort_unstable();
    stored.dedup();
    stored.windows(2).all(|pair| pair[0].0 != pair[1].0 || pair[0].2 <= pair[1].1)
}

/// Whether a pointer is made of generic ones by choices and fixed offsets alone.
fn has_fixed_steps(function: &Function, pointer: ValueId) -> bool {
    let mut seen = vec![pointer];
    for index in 0..MOST_WORDS {
        let Some(&at) = seen.get(index) else { return true };
        match &function.values[at].op {
            _ if function.space_of(at) != Some(Space::Generic) => return false,
            Op::Gep(gep) if !gep.scales.is_empty() => return false,
            _ => {}
        }
        for &source in function.pointer_sources(at).unwrap_or_default() {
            seen.extend((!seen.contains(&source)).then_some(source));
        }
    }
    false
}

fn pays(
    function: &Function,
    facts: &FunctionFacts,
    accesses: &[ChosenAccess],
    costs: &CostModel,
) -> bool {
    let cost = |key| u128::from(costs.get(key));
    let (mut in_memory, mut in_registers) = (0, 0);
    for ChosenAccess { site, words } in accesses {
        let site = &facts.sites[*site];
        let frequency = u128::from(function.frequency(site.at));
        let registers = u128::from(site.bytes.unwrap_or(0).div_ceil(4));
        let select = cost(Key::Select)
            + (1 + registers) * cost(Key::Instruction)
            + registers * cost(Key::LiveValue);
        in_memory += frequency * cost(if site.writes { Key::StLocal } else { Key::LdLocal });
        in_registers += frequency
            * select
            * (words.len() - usize::from(!site.writes || words.len() == 1)) as u128;
    }
    in_registers < in_memory
}
