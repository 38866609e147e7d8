//! Turns fitted cycles into costs, so that noise does not change which of two keys is cheaper.

use super::solve::{Unknown, is_noise};
use crate::compiler::cost::{CostModel, Key, Key::*};
use crate::tools::tune::format::manifest::DeclaredCosts;
use std::{
    cmp::Ordering,
    collections::{BTreeMap, BTreeSet},
};

/// Two ways to make the same access, the more particular first. Their order alone is a decision.
pub(super) type Rivals = [Key; 2];

/// Where not every order can be kept, a later pair counts for more.
pub(super) fn rivals(keys: &[Key], declared: &DeclaredCosts) -> Vec<Rivals> {
    let loads = [LdParam, LdConst, LdLocal, LdShared, LdGlobalNc, LdGlobal];
    let mut all = Vec::from_iter(loads.map(|key| [key, LdGeneric]));
    all.extend([StLocal, StShared, StGlobal].map(|key| [key, StGeneric]));
    all.push([LdGlobalNc, LdGlobal]);
    for (name, cost) in declared {
        let mut others = Vec::from_iter(Key::among(keys, &cost.in_place_of));
        others.extend(others.contains(&LdGlobal).then_some(LdGlobalNc));
        all.extend(others.into_iter().filter_map(|other| Some([Key::among(keys, name)?, other])));
    }
    all
}

#[derive(Clone, Copy)]
pub(super) struct Placed {
    pub cost: u32,
    /// The key whose order with this one moved it from its fitted cost, or from its old one.
    pub moved_for: Option<Key>,
}

/// The better known keys come first, and each later one moves the least that keeps its orders.
pub(super) fn place(
    cycles: &BTreeMap<Key, Unknown>,
    determined: &BTreeSet<Key>,
    unit: f64,
    rivals: &[Rivals],
    base: &CostModel,
) -> BTreeMap<Key, Placed> {
    let is_known = |key| determined.contains(&key);
    let mut keys = Vec::from_iter(cycles.keys().copied());
    keys.sort_by(|a, b| {
        let errors = cycles[a].standard_error.total_cmp(&cycles[b].standard_error);
        is_known(*b).cmp(&is_known(*a)).then(errors)
    });
    let mut placed = BTreeMap::<Key, Placed>::new();
    for key in keys {
        let own = &cycles[&key];
        let start = if is_known(key) { (own.value / unit).round() as u32 } else { base.get(key) };
        let is_close = |other: &Key| {
            let other = &cycles[other];
            !is_known(key) || is_noise(own.value, other.value, own.error_beside(other))
        };
        // Rivals stay apart by 1 at least. Others may become equal, or a row of them would drift,
        // and an estimate has no order to keep with a cost that it never competes with.
        let any = placed.keys().filter(|&&other| is_known(key) && base.get(other) != base.get(key));
        let pairs = rivals.iter().filter(|pair| pair.contains(&key)).flatten();
        let pairs = pairs.filter(|other| placed.contains_key(other));
        let others = any.map(|other| (other, 0)).chain(pairs.map(|other| (other, 1)));
        let (mut cost, mut moved_for) = (start, None);
        for (&other, gap) in others.filter(|(other, _)| is_close(other)) {
            let bound = placed[&other].cost;
            let kept = match base.get(key).cmp(&base.get(other)) {
                Ordering::Less => cost.min(bound.saturating_sub(gap)),
                Ordering::Equal => bound,
                Ordering::Greater => cost.max(bound.saturating_add(gap)),
            };
            if kept != cost {
                (cost, moved_for) = (kept, Some(other).filter(|_| kept != start));
            }
        }
        placed.insert(key, Placed { cost, moved_for });
    }
    placed
}
