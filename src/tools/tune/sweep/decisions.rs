//! Where the plans of one function differ. What is said of callees is shared by all their callers.

use super::describe::{self, Place};
use crate::tools::tune::explorer::{AlternativeId, CalleesId, Explorer, PartId};
use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};
use std::{collections::BTreeSet, rc::Rc};

#[derive(Serialize)]
pub(super) struct Decision {
    pub place: String,
    pub how: String,
}

#[derive(Serialize)]
pub(super) struct Difference {
    pub place: String,
    pub before: String,
    pub after: String,
}

/// One list: what concerns a function itself, then what concerns its callees.
pub(super) struct Joined<T> {
    own: Vec<T>,
    callees: Rc<[T]>,
}

impl<T> Joined<T> {
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.own.iter().chain(self.callees.iter())
    }

    pub fn len(&self) -> usize {
        self.own.len() + self.callees.len()
    }
}

impl<T: Serialize> Serialize for Joined<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

#[derive(Default)]
pub(super) struct Comparisons {
    decisions: FxHashMap<Vec<CalleesId>, Vec<Rc<[Decision]>>>,
    /// By two of those lists, which stay where they are.
    differences: FxHashMap<[*const [Decision]; 2], Rc<[Difference]>>,
}

impl Comparisons {
    /// Those of each plan, at the places where any two differ.
    pub fn decisions(
        &mut self,
        explorer: &Explorer,
        plans: &[AlternativeId],
    ) -> Vec<Joined<Decision>> {
        let plans = || plans.iter().map(|&id| &explorer.alternatives[id]);
        let own = differing(explorer, plans().map(|plan| std::slice::from_ref(&plan.own)));
        let callees = self.decisions.entry(plans().map(|plan| plan.callees).collect());
        let callees = callees.or_insert_with(|| {
            let parts = plans().map(|plan| &explorer.callees[plan.callees].parts[..]);
            differing(explorer, parts).into_iter().map(Rc::from).collect()
        });
        own.into_iter().zip(callees).map(|(own, it)| Joined { own, callees: it.clone() }).collect()
    }

    pub fn differences(
        &mut self,
        before: &Joined<Decision>,
        after: &Joined<Decision>,
    ) -> Joined<Difference> {
        let callees = self.differences.entry([before, after].map(|it| Rc::as_ptr(&it.callees)));
        let callees = callees.or_insert_with(|| changed(&before.callees, &after.callees).into());
        Joined { own: changed(&before.own, &after.own), callees: callees.clone() }
    }
}

fn differing<'a>(
    explorer: &Explorer,
    plans: impl Iterator<Item = &'a [PartId]>,
) -> Vec<Vec<Decision>> {
    let analysed = explorer.analysed;
    let decided = Vec::from_iter(plans.map(|parts| describe::decisions(explorer, parts)));
    let mut places = BTreeSet::from_iter(decided.iter().flat_map(|it| it.keys().copied()));
    places.retain(|place| decided.iter().any(|it| it.get(place) != decided[0].get(place)));
    let labelled = |place| (place, describe::label(analysed, explorer.root, place));
    let places = Vec::from_iter(places.into_iter().map(labelled));
    let mut lists = Vec::new();
    for mut decided in decided {
        let decision = |(place, label): &(Place, String)| {
            let how = decided.remove(place);
            let how = how.unwrap_or_else(|| describe::by_default(analysed, *place).into());
            Decision { place: label.clone(), how }
        };
        lists.push(places.iter().map(decision).collect());
    }
    lists
}

fn changed(before: &[Decision], after: &[Decision]) -> Vec<Difference> {
    let changed = before.iter().zip(after).filter(|(before, after)| before.how != after.how);
    let difference = |(before, after): (&Decision, &Decision)| Difference {
        place: before.place.clone(),
        before: before.how.clone(),
        after: after.how.clone(),
    };
    changed.map(difference).collect()
}
