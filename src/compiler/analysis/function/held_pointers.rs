//! Addresses of private memory that are stored to a stack slot only to be loaded again, as in a
//! closure or in an object that points into itself. The store alone makes them escape.
//!
//! Each load is supposed to give what was stored. If then nothing else can touch the word, the
//! supposition holds at the first load that runs, and so at all of them.

use super::{
    FunctionFacts,
    offsets::Offsets,
    origin::Origins,
    site::{self, Site, SiteKind},
};
use crate::compiler::{
    ir::{Function, Op, ValueId},
    target::Space,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;
use std::collections::BTreeMap;

/// How deep pointers to pointers are followed, and how often a wrong supposition is dropped.
const ROUNDS: usize = 4;

/// A store, and all the loads that can see it.
pub(crate) struct HeldPointer {
    pub store: ValueId,
    pub loads: Vec<ValueId>,
}

/// A slot, and an offset in it.
type Word = (ValueId, i64);

/// Leaves the function as it was.
pub(crate) fn held_pointers(
    function: &mut Function,
    facts: &FunctionFacts,
    pointer_bytes: u64,
) -> Vec<HeldPointer> {
    let mut refused = FxHashSet::default();
    for _ in 0..ROUNDS {
        let mut held = BTreeMap::new();
        let (mut supposed, mut replaced) = (None::<(Vec<Site>, Origins)>, Vec::new());
        for _ in 0..ROUNDS {
            let (sites, origins) =
                supposed.as_ref().map_or((&facts.sites, &facts.origins), |it| (&it.0, &it.1));
            let loads = find(function, sites, origins, &refused, &mut held);
            if loads.is_empty() {
                break;
            }
            for (load, pointer) in loads {
                let value = &mut function.values[load];
                let op = std::mem::replace(&mut value.op, Op::BitCast);
                replaced.push((load, op, std::mem::replace(&mut value.args, smallvec![pointer])));
            }
            let origins = Origins::new(function, pointer_bytes);
            supposed = Some((site::find(function, &origins), origins));
        }
        let (sites, origins) =
            supposed.as_ref().map_or((&facts.sites, &facts.origins), |it| (&it.0, &it.1));
        let disturbed = disturbed(function, sites, origins, &held, pointer_bytes as i64);
        for (load, op, args) in replaced {
            (function.values[load].op, function.values[load].args) = (op, args);
        }
        if disturbed.is_empty() {
            return held.into_values().collect();
        }
        refused.extend(disturbed);
    }
    Vec::new()
}

/// Adds to `held`, and returns each new load with the pointer that it would give.
fn find(
    function: &Function,
    sites: &[Site],
    origins: &Origins,
    refused: &FxHashSet<Word>,
    held: &mut BTreeMap<Word, HeldPointer>,
) -> Vec<(ValueId, ValueId)> {
    let is_generic = |value| function.space_of(value) == Some(Space::Generic);
    let is_private = |&(root, _): &(ValueId, Offsets)| {
        function.params.get(root).is_none_or(|param| param.byval.is_some())
    };
    let mut loads = Vec::new();
    for site in sites.iter().filter(|site| site.plain && function.optimise) {
        let value = &function.values[site.at];
        let word =
            origins.of(site.pointer).direct().and_then(|(slot, at)| Some((slot, at.fixed()?)));
        let Some(word) = word.filter(|word| {
            matches!(function.values[word.0].op, Op::Alloca { size: Some(_), .. })
                && !refused.contains(word)
        }) else {
            continue;
        };
        match (&value.op, site.kind) {
            (Op::Store(_), SiteKind::Write)
                if is_generic(value.args[0])
                    && origins.of(value.args[0]).roots.iter().any(is_private) =>
            {
                held.entry(word).or_insert(HeldPointer { store: site.at, loads: Vec::new() });
            }
            (Op::Load(_), _) if is_generic(site.at) => {
                if let Some(pointer) = held.get_mut(&word)
                    && function.dominates(pointer.store, site.at)
                {
                    pointer.loads.push(site.at);
                    loads.push((site.at, function.values[pointer.store].args[0]));
                }
            }
            _ => {}
        }
    }
    loads
}

/// The words that something else may read or write.
fn disturbed(
    function: &Function,
    sites: &[Site],
    origins: &Origins,
    held: &BTreeMap<Word, HeldPointer>,
    word_bytes: i64,
) -> Vec<Word> {
    let stores: FxHashMap<_, _> = held.iter().map(|(&word, it)| (it.store, word)).collect();
    let mut disturbed = Vec::new();
    for site in sites.iter().filter(|_| !held.is_empty()) {
        let own = stores.get(&site.at);
        for &(slot, at) in site.pointers(function).iter().flat_map(|&it| &origins.of(it).roots) {
            let words = held.range((slot, i64::MIN)..=(slot, i64::MAX)).map(|(&word, _)| word);
            disturbed.extend(words.filter(|word| match (site.kind, site.bytes) {
                (SiteKind::Escape, _) => own.is_none(),
                (SiteKind::Compare, _) => site.captures,
                (SiteKind::Read | SiteKind::Write, Some(bytes @ ..0x100_0000)) => {
                    own != Some(word)
                        && at.may_overlap(bytes as i64, Offsets::exactly(word.1), word_bytes)
                }
                _ => true,
            }));
        }
    }
    disturbed
}
