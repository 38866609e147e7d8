//! Versions: the distinct things that callers know about a function, and how they may call it.

use super::{
    conclude::{Conclusion, Conclusions, Knowledge},
    hazards::Cause,
    solve::Inputs,
};
use crate::compiler::{
    analysis::{FunctionFacts, Site, SiteId, function::spread},
    ir::{Function, FunctionId, Limit, Op, ValueId},
    target::Space,
};
use index_vec::{IndexVec, index_vec};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// Past this many unmerged versions that a kernel adds to one context, further calls give up on lane spread and on lending.
const MOST_UNMERGED: usize = 12;

index_vec::define_index_type! {
    pub(crate) struct VersionId = usize;
    DISPLAY_FORMAT = "{}";
}

impl VersionId {
    /// The function as it stands: a kernel as launched, or a device function as any caller may call it.
    pub fn as_it_stands(function: FunctionId) -> Self {
        Self::new(function.index())
    }
}

/// How a version receives a pointer parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Passing {
    AsDeclared,
    /// As the generic address of bytes that stay as they are during the call. A byval shares them.
    ByReference,
    /// As the address of those bytes in parameter space.
    Lent,
}

/// The versions that one call may go to, beside the function as it stands.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct CallTargets {
    pub specialised: Option<VersionId>,
    pub lending: Option<VersionId>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    pub function: FunctionId,
    /// By parameter.
    pub passing: Vec<Passing>,
    pub knowledge: Knowledge,
    /// Lane spreads above 1 of the sites that may read parameter space, in order.
    pub spreads: Vec<(SiteId, u8)>,
    /// In order.
    pub calls: Vec<(ValueId, CallTargets)>,
}

pub(crate) struct Version {
    pub identity: Identity,
    /// Whether it fits the code-size budget.
    pub within_budget: bool,
    /// Callees have lower heights, except along calls that close a cycle.
    pub height: usize,
    pub coherent_because: Vec<(SiteId, Cause)>,
    pub loaded_unknown_because: Option<Cause>,
}

impl std::ops::Deref for Version {
    type Target = Identity;

    fn deref(&self) -> &Identity {
        &self.identity
    }
}

/// A version within one family. Its calls, and the ids in them, name other unmerged versions of that family.
struct Unmerged {
    identity: Identity,
    context: usize,
}

/// The unmerged versions of one family, on their way into the table.
struct Merger<'a> {
    contexts: &'a [Conclusion],
    unmerged: IndexVec<VersionId, Unmerged>,
    /// Those of the roots.
    roots: Vec<VersionId>,
    entered: IndexVec<VersionId, bool>,
    merged: IndexVec<VersionId, Option<VersionId>>,
}

/// A context, whether its kernel can lend, how its parameters are passed, and their spreads.
type Request = (usize, bool, Vec<Passing>, Vec<u8>);

#[derive(Default)]
struct Requests {
    in_order: Vec<Request>,
    index: FxHashMap<Request, VersionId>,
}

pub(crate) fn enumerate(inputs: Inputs, families: &[Conclusions]) -> IndexVec<VersionId, Version> {
    let mut mergers: Vec<_> = families.par_iter().map(|it| Merger::new(inputs, it)).collect();
    let mut roots = Vec::new();
    for (family, merger) in mergers.iter().enumerate() {
        roots.extend(merger.roots.iter().map(|&root| (family, root)));
    }
    roots.sort_by_key(|&(family, root)| mergers[family].unmerged[root].identity.function);
    let mut table = Table { versions: IndexVec::new(), known: FxHashMap::default() };
    for &(family, root) in &roots {
        let Merger { contexts, unmerged, merged, .. } = &mut mergers[family];
        let identity = Identity { calls: Vec::new(), ..unmerged[root].identity.clone() };
        table.known.insert(identity.clone(), table.versions.next_idx());
        merged[root] = Some(table.push(identity, &contexts[unmerged[root].context]));
    }
    for &(family, root) in &roots {
        table.intern(&mut mergers[family], root);
    }
    table.versions
}

impl<'a> Merger<'a> {
    fn new(inputs: Inputs, family: &'a Conclusions) -> Self {
        let (mut requests, mut unmerged, mut roots) =
            (Requests::default(), IndexVec::new(), Vec::new());
        for &context in &family.roots {
            roots.push(unmerged.next_idx());
            add_unmerged(inputs, &family.contexts, context, &mut requests, &mut unmerged);
        }
        let count = unmerged.len();
        let (entered, merged) = (index_vec![false; count], index_vec![None; count]);
        Self { contexts: &family.contexts, unmerged, roots, entered, merged }
    }
}

/// Adds that of the context `root`, then all that it may reach and no earlier root does.
fn add_unmerged(
    Inputs { program, function_facts, target, .. }: Inputs,
    contexts: &[Conclusion],
    root: usize,
    Requests { in_order: keys, index }: &mut Requests,
    unmerged: &mut IndexVec<VersionId, Unmerged>,
) {
    let declared = |id: FunctionId| vec![Passing::AsDeclared; program.functions[id].params.len()];
    let can_lend = target.can_lend(program.functions[contexts[root].function].parameter_bytes);
    keys.push((root, can_lend, declared(contexts[root].function), Vec::new()));
    let mut version_counts = FxHashMap::<usize, usize>::default();
    while let Some((context, _, passing, argument_spreads)) = keys.get(unmerged.len()).cloned() {
        let conclusion: &Conclusion = &contexts[context];
        let (function, facts) =
            (&program.functions[conclusion.function], &function_facts[conclusion.function]);
        let lent = |passing: &[Passing]| passing.contains(&Passing::Lent);
        let reads_params =
            lent(&passing) || facts.storage.objects.iter().any(|object| object.launched());
        let spread = if reads_params {
            spread::estimate(function, facts, &argument_spreads)
        } else {
            Vec::new()
        };
        let in_params =
            |pointer: ValueId| {
                let launched = |root: ValueId| {
                    facts
                        .storage
                        .object_at(root)
                        .is_some_and(|object| facts.storage.objects[object].launched())
                };
                facts.origins.of(pointer).roots.iter().any(|root| {
                    launched(root.0) || matches!(passing.get(root.0), Some(Passing::Lent))
                })
            };
        let spread_sites = facts.sites.iter().enumerate().filter(|(_, site)| {
            reads_params && spread[site.pointer] > 1 && in_params(site.pointer)
        });
        let mut identity = Identity {
            function: conclusion.function,
            knowledge: conclusion.knowledge.clone(),
            spreads: spread_sites.map(|(id, site)| (id, spread[site.pointer])).collect(),
            calls: Vec::new(),
            passing: passing.clone(),
        };
        for &(at, child) in &conclusion.children {
            let id = contexts[child].function;
            let callee = &program.functions[id];
            if !function.optimise
                || !callee.optimise
                || !callee.clonable
                || !matches!(&function.values[at].op, Op::Call(call) if call.redirectable)
            {
                continue;
            }
            let (mut by_reference, mut lending) = (declared(id), declared(id));
            for site in facts.sites_at(at).filter(|_| target.has_cvta_param()) {
                let operand = facts.sites[site].operand;
                let aligned = callee.params[operand].byval.is_none()
                    || callee.params[operand].align <= Some(facts.sites[site].align);
                let Some(in_param_space) = stays_unchanged(function, facts, &passing, site)
                    .filter(|_| aligned && function_facts[id].usage[operand].only_reads())
                else {
                    continue;
                };
                by_reference[operand] = Passing::ByReference;
                lending[operand] =
                    if in_param_space && can_lend { Passing::Lent } else { Passing::ByReference };
            }
            let count = version_counts.entry(child).or_default();
            if callee.limits.check(Limit::Versions, *count >= MOST_UNMERGED)
                && !index.contains_key(&(child, can_lend, by_reference.clone(), Vec::new()))
            {
                (by_reference, lending) = (declared(id), declared(id));
            }
            let mut version = |passing: Vec<Passing>, spreads: Vec<u8>| {
                let known = *count < MOST_UNMERGED
                    || index.contains_key(&(child, can_lend, passing.clone(), spreads.clone()));
                let spreads = if known { spreads } else { Vec::new() };
                *index.entry((child, can_lend, passing, spreads)).or_insert_with_key(|key| {
                    *count += 1;
                    keys.push(key.clone());
                    VersionId::new(keys.len() - 1)
                })
            };
            let lending = lent(&lending).then(|| {
                // Coarse steps keep the number of unmerged versions small.
                let coarse =
                    |spread: u8| [1, 2, 8].into_iter().find(|&step| spread <= step).unwrap_or(32);
                version(
                    lending,
                    function.values[at]
                        .args
                        .iter()
                        .map(|&argument| coarse(spread[argument]))
                        .collect(),
                )
            });
            identity.calls.push((
                at,
                CallTargets { specialised: Some(version(by_reference, Vec::new())), lending },
            ));
        }
        unmerged.push(Unmerged { identity, context });
    }
}

/// Whether a call operand points only to bytes that nothing writes during the call, and if so,
/// whether their address in parameter space is at hand.
fn stays_unchanged(
    function: &Function,
    facts: &FunctionFacts,
    passing: &[Passing],
    id: SiteId,
) -> Option<bool> {
    let site = &facts.sites[id];
    let origin = facts.origins.of(site.pointer);
    if function.space_of(site.pointer) != Some(Space::Generic)
        || origin.other
        || origin.roots.is_empty()
    {
        return None;
    }
    let is_private =
        |root: ValueId| function.params.get(root).is_none_or(|param| param.byval.is_some());
    let may_change = |root: ValueId| {
        let acts = |other: &&Site| other.captures || (other.writes && other.at == site.at);
        facts
            .sites
            .iter()
            .filter(acts)
            .flat_map(|other| other.pointers(function))
            .any(|&pointer| facts.origins.of(pointer).roots.iter().any(|other| other.0 == root))
    };
    let launched = |root| {
        facts.storage.effects[id].pristine
            && facts
                .storage
                .object_at(root)
                .is_some_and(|object| facts.storage.objects[object].launched())
    };
    origin.roots.iter().try_fold(true, |at_hand, &(root, _)| match passing.get(root) {
        _ if launched(root) => Some(at_hand),
        Some(Passing::Lent) => Some(at_hand),
        Some(Passing::ByReference) => Some(false),
        // The caller's own bytes are worth sharing only where they would be copied.
        _ => (site.by_value() && is_private(root) && !may_change(root)).then_some(false),
    })
}

struct Table {
    versions: IndexVec<VersionId, Version>,
    known: FxHashMap<Identity, VersionId>,
}

impl Table {
    fn push(&mut self, identity: Identity, conclusion: &Conclusion) -> VersionId {
        let (coherent_because, loaded_unknown_because) =
            (conclusion.coherent_because.clone(), conclusion.loaded_unknown_because);
        self.versions.push(Version {
            identity,
            within_budget: true,
            height: 0,
            coherent_because,
            loaded_unknown_because,
        })
    }

    /// Merges the unmerged versions that `root` reaches with equal ones, callees first.
    fn intern(&mut self, merger: &mut Merger, root: VersionId) {
        let Merger { contexts, unmerged, entered, merged: ids, .. } = merger;
        let callees = |version: VersionId| {
            unmerged[version]
                .identity
                .calls
                .iter()
                .flat_map(|call| [call.1.specialised, call.1.lending])
                .flatten()
                .collect::<Vec<_>>()
        };
        let mut path = vec![(root, callees(root))];
        while let Some((version, pending)) = path.last_mut() {
            let version = *version;
            match pending.pop() {
                Some(next) if !std::mem::replace(&mut entered[next], true) => {
                    path.push((next, callees(next)))
                }
                // A version that is still open is part of a cycle, and gets its number early.
                Some(next) => {
                    _ = ids[next].get_or_insert_with(|| {
                        self.push(
                            unmerged[next].identity.clone(),
                            &contexts[unmerged[next].context],
                        )
                    })
                }
                None => {
                    path.pop();
                    let mut identity = unmerged[version].identity.clone();
                    // To call the function as it stands is no specialisation.
                    let rename = |callee: Option<VersionId>| {
                        ids[callee?]
                            .filter(|&id| id != VersionId::as_it_stands(self.versions[id].function))
                    };
                    identity.calls.iter_mut().for_each(|(_, to)| {
                        *to = CallTargets {
                            specialised: rename(to.specialised),
                            lending: rename(to.lending),
                        }
                    });
                    identity.calls.retain(|call| call.1 != CallTargets::default());
                    let targets = identity
                        .calls
                        .iter()
                        .flat_map(|call| [call.1.specialised, call.1.lending])
                        .flatten();
                    let height =
                        targets.map(|id| self.versions[id].height + 1).max().unwrap_or(0).max(1);
                    let id =
                        ids[version].or(self.known.get(&identity).copied()).unwrap_or_else(|| {
                            self.push(identity.clone(), &contexts[unmerged[version].context])
                        });
                    if ids[version].replace(id).is_some() || !self.known.contains_key(&identity) {
                        self.known.entry(identity.clone()).or_insert(id);
                        (self.versions[id].identity, self.versions[id].height) = (identity, height);
                    }
                }
            }
        }
    }
}
