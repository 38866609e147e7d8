//! The copies, generic accesses and coherent loads of a plan, each with its cause.

use super::{
    model::{Finding, FindingKind, Reason},
    view::SolutionView,
    what_if::SecondOpinion,
    words::{counted, number},
};
use crate::compiler::{
    analysis::{ObjectId, ObjectKind, SiteId, SiteKind},
    cost::Key,
    ir::{self, ValueId},
};
use crate::tools::shared::names::listed;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// One access that pays for a finding.
struct Payer {
    site: SiteId,
    class: usize,
    avoidable: f64,
}

impl SolutionView<'_> {
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = self.copies();
        findings.extend(self.front_end_copies());
        let (mut groups, mut index) = (Vec::<(_, Vec<Payer>)>::new(), FxHashMap::default());
        for (class, pick) in self.live() {
            let Some(site) = self.site_of(class) else { continue };
            findings.extend(self.call_copy(site, class, pick));
            if let Some((kind, reason, avoidable)) = self.slow_access(site, class, pick) {
                let group = *index.entry((kind, reason)).or_insert_with_key(|key| {
                    groups.push((key.clone(), Vec::new()));
                    groups.len() - 1
                });
                groups[group].1.push(Payer { site, class, avoidable });
            }
        }
        findings
            .extend(groups.into_iter().map(|(key, payers)| self.accesses(key.0, key.1, payers)));
        findings.sort_by(|left, right| right.avoidable.total_cmp(&left.avoidable));
        findings
    }

    /// What it saves to pay `cheaper` in place of `key`.
    fn saving(&self, class: usize, pick: usize, key: Key, cheaper: Key) -> f64 {
        let costs = self.costs();
        self.times(class, pick, key) * f64::from(costs.get(key).saturating_sub(costs.get(cheaper)))
    }

    /// A generic access or a coherent load. The reason is `None` where the facts are not in the way, and so the costs or the rules are.
    fn slow_access(
        &self,
        site: SiteId,
        class: usize,
        pick: usize,
    ) -> Option<(FindingKind, Option<Reason>, f64)> {
        let written = self.solution.input.facts.sites.get(site)?;
        let pays = |key| self.times(class, pick, key) > 0.0;
        if pays(Key::LdGlobal) && written.plain {
            let saving = self.saving(class, pick, Key::LdGlobal, Key::LdGlobalNc);
            return Some(match self.why_coherent(site) {
                Some((reason, true)) => (FindingKind::MissedNc, Some(reason), saving),
                Some((reason, false)) => (FindingKind::MissedNc, Some(reason), 0.0),
                None => (FindingKind::MissedNc, None, saving),
            });
        }
        if !pays(Key::LdGeneric) && !pays(Key::StGeneric) {
            return None;
        }
        let sources = self.sources(written.pointer);
        let unknown = sources.starts.iter().find(|start| start.1.is_none());
        let spaces = sources.spaces();
        let reason = match (unknown, sources.choice) {
            (Some(start), _) => Some(self.why_unknown(start.0)),
            (None, Some(choice)) if spaces.len() > 1 => Some(
                Reason::new(format!("this chooses between {} memory", listed(&spaces)))
                    .at(self.place(choice))
                    .advise("choose between the values, or put the access inside each branch"),
            ),
            _ => None,
        };
        let saving = self.saving(class, pick, Key::LdGeneric, Key::LdGlobal)
            + self.saving(class, pick, Key::StGeneric, Key::StGlobal);
        Some((FindingKind::Generic, reason, saving))
    }

    fn accesses(
        &self,
        kind: FindingKind,
        reason: Option<Reason>,
        mut payers: Vec<Payer>,
    ) -> Finding {
        let mut names = Vec::new();
        for payer in &payers {
            let pointer = self.solution.input.facts.sites[payer.site].pointer;
            let sources = self.sources(pointer);
            let sources = if kind == FindingKind::Generic { sources } else { sources.global() };
            for (start, _) in sources.starts {
                let name = self.listing.name(start);
                names.extend((!names.contains(&name)).then_some(name));
            }
        }
        let through = if names.is_empty() { "null".into() } else { listed(&names) };
        let (summary, keys) = match kind {
            FindingKind::Generic => (
                format!("{} through {through}", counted(payers.len(), "generic access")),
                &[Key::LdGeneric, Key::StGeneric][..],
            ),
            _ => (
                format!("{} through {through} without .nc", counted(payers.len(), "load")),
                &[Key::LdGlobal][..],
            ),
        };
        let avoids = |class, choice| match kind {
            FindingKind::Generic => keys.iter().all(|&key| self.times(class, choice, key) == 0.0),
            _ => self.node(class, choice).is_some_and(|node| node.op.is_noncoherent()),
        };
        let classes: Vec<_> = payers.iter().map(|payer| payer.class).collect();
        let can_avoid = |&class: &usize| self.parts.choices(class).any(|c| avoids(class, c));
        let verdict = match classes.iter().all(can_avoid) {
            true => self.parts.solve(&classes, avoids),
            false => SecondOpinion::Impossible,
        };
        let reason = match (reason, &verdict) {
            (Some(reason), SecondOpinion::Plan { extra, .. }) if kind == FindingKind::Generic => {
                let rival = format!("; to branch on the space costs {} more", number(*extra));
                Reason { because: reason.because + &rival, ..reason }
            }
            (Some(reason), _) => reason,
            (None, SecondOpinion::Plan { .. }) => {
                // It is the cheapest way, so nothing is to be saved.
                payers.iter_mut().for_each(|payer| payer.avoidable = 0.0);
                let sites = &self.graph.analysis.facts.sites;
                let lanes = match payers.iter().any(|payer| sites[payer.site].spread_in_params > 1)
                {
                    true => "lanes read different addresses, which ld.param serves one by one; ",
                    false => "",
                };
                Reason::new(format!("{lanes}{}", self.by_cost(&verdict).because))
            }
            (None, _) => self.by_cost(&verdict),
        };
        self.finding(kind, summary, 0.0, payers, reason)
    }

    /// Why the plan keeps something that the facts would let it do without.
    fn by_cost(&self, without: &SecondOpinion) -> Reason {
        match without {
            SecondOpinion::Plan { extra, .. } => {
                Reason::new(format!("the cheapest plan without it costs {} more", number(*extra)))
            }
            SecondOpinion::OverBudget => Reason::new("no plan without it was found to be cheaper"),
            SecondOpinion::Impossible => Reason::new("no rule gives another way on this target")
                .advise("ask --why-not RULE about the rule that you expected"),
        }
    }

    fn finding(
        &self,
        kind: FindingKind,
        summary: String,
        fixed: f64,
        mut payers: Vec<Payer>,
        reason: Reason,
    ) -> Finding {
        payers.sort_by(|a, b| b.avoidable.total_cmp(&a.avoidable).then(a.site.cmp(&b.site)));
        Finding {
            kind,
            summary,
            avoidable: fixed + payers.iter().map(|payer| payer.avoidable).sum::<f64>(),
            sites: payers.iter().map(|payer| self.site_place(payer.site)).collect(),
            reason,
        }
    }

    fn copies(&self) -> Vec<Finding> {
        let objects = &self.solution.input.facts.storage.objects;
        let mut parts = BTreeMap::<ObjectId, Vec<usize>>::new();
        for (class, _) in self.live() {
            if let Some((object, 1..)) = self.storage(class).filter(|p| objects[p.0].launched()) {
                parts.entry(object).or_default().push(class);
            }
        }
        parts.into_iter().map(|(object, parts)| self.copy(object, &parts)).collect()
    }

    fn copy(&self, id: ObjectId, parts: &[usize]) -> Finding {
        let input = self.solution.input;
        let (object, effects) = (&input.facts.storage.objects[id], &input.facts.storage.effects);
        let users = parts.iter().flat_map(|&part| &self.parts.users[part]);
        let fills =
            parts.iter().flat_map(|&p| self.solution.priced.problem.classes[p][0].children());
        let mut classes: Vec<_> = (users.filter(|user| self.picks()[user.0] == Some(user.1)))
            .map(|user| user.0)
            .chain(fills)
            .collect();
        classes.sort_unstable();
        classes.dedup();
        let payer = |&class: &usize| {
            let pick = self.picks()[class]?;
            let avoidable = self.saving(class, pick, Key::LdLocal, Key::LdParam)
                + self.saving(class, pick, Key::StLocal, Key::Select);
            Some(Payer { site: self.site_of(class)?, class, avoidable })
        };
        let payers: Vec<_> = classes.iter().filter_map(payer).collect();

        let without = self.parts.solve(parts, |_, _| false);
        let sites = || payers.iter().map(|payer| payer.site);
        let spoiled = sites()
            .find(|&site| effects[site].spoiled_by.is_some())
            .or_else(|| sites().find(|&site| !effects[site].pristine && !effects[site].optional));
        let reason = match (spoiled, &without) {
            (Some(site), SecondOpinion::Plan { extra, .. }) => {
                let reason = self.why_spoiled(site);
                let rival = format!("; to forward the stores costs {} more", number(*extra));
                Reason { because: reason.because + &rival, ..reason }
            }
            (Some(site), _) => self.why_spoiled(site),
            (None, SecondOpinion::Impossible) if !input.target.has_cvta_param() => Reason {
                forced_by: sites().next().map(|site| self.site_place(site)),
                ..Reason::new("this needs a generic address, and the target has no cvta.param")
                    .advise("target sm_70 and PTX 7.7 or later")
            },
            (None, _) => {
                let forced_by = sites().next().map(|site| self.site_place(site));
                Reason { forced_by, ..self.by_cost(&without) }
            }
        };
        let bytes: i64 = parts.iter().filter_map(|&part| self.storage(part)).map(|p| p.1).sum();
        let (name, size) = (self.object_name(id), object.size);
        let summary = match object.kind {
            ObjectKind::Slot => format!("{name} keeps {size} bytes of an argument in local memory"),
            _ if bytes >= size => format!("all {size} bytes of {name} are copied to local memory"),
            _ => format!("{bytes} of the {size} bytes of {name} are copied to local memory"),
        };
        let filling = parts.iter().map(|&part| self.cost(part, 0)).sum();
        self.finding(FindingKind::Copy, summary, filling, payers, reason)
    }

    /// Rust and Zig copy an argument to a slot to take its address. If that address goes where a
    /// write may follow, there is nothing to plan, and the slot is no object of the analysis.
    fn front_end_copies(&self) -> Vec<Finding> {
        let (function, facts) = (self.solution.input.function, self.solution.input.facts);
        let reads_argument = |at: ValueId| {
            facts.sites_at(at).any(|site| {
                facts.sites[site].kind == SiteKind::Read && facts.storage.effects[site].all_launched
            })
        };
        // By slot: the writes that fill it from an argument, and the first site to give it away.
        let mut slots = BTreeMap::<ValueId, (Vec<SiteId>, Option<SiteId>)>::new();
        for (id, site) in facts.sites.iter().enumerate() {
            let value = &function.values[site.at];
            let fills = site.kind == SiteKind::Write
                && match value.op {
                    ir::Op::Store(_) => reads_argument(value.args[0]),
                    _ => reads_argument(site.at),
                };
            let gives_away = site.captures || (site.kind == SiteKind::Pass && site.writes);
            if !fills && !gives_away {
                continue;
            }
            for (start, _) in self.sources(site.pointer).starts {
                let is_slot = matches!(function.values[start].op, ir::Op::Alloca { .. });
                if is_slot && facts.storage.object_at(start).is_none() {
                    let (filled_by, given_at) = slots.entry(start).or_default();
                    filled_by.extend(fills.then_some(id));
                    *given_at = given_at.or(gives_away.then_some(id));
                }
            }
        }
        let finding = |(slot, (fills, given_at)): (ValueId, (Vec<SiteId>, Option<SiteId>))| {
            let bytes: u64 = fills.iter().filter_map(|&site| facts.sites[site].bytes).sum();
            let reason = self.why_spoiled(given_at.filter(|_| bytes > 0)?);
            let payer = |&site: &SiteId| {
                let live = |&class: &usize| Some((class, self.picks()[class]?));
                let (class, pick) = self.classes_at[site].iter().find_map(live)?;
                Some(Payer { site, class, avoidable: self.cost(class, pick) })
            };
            let name = self.listing.name(slot);
            let summary = format!("{name} keeps {bytes} bytes of an argument in local memory");
            let payers = fills.iter().filter_map(payer).collect();
            Some(self.finding(FindingKind::Copy, summary, 0.0, payers, reason))
        };
        slots.into_iter().filter_map(finding).collect()
    }

    /// The copy that a call makes of its by-value operands.
    fn call_copy(&self, site: SiteId, class: usize, pick: usize) -> Option<Finding> {
        let facts = self.solution.input.facts;
        if site < facts.sites.len() || self.times(class, pick, Key::StLocal) == 0.0 {
            return None;
        }
        let operands = facts.sites_at(self.solution.terms.sites[site].at);
        let by_value: Vec<_> = operands.filter(|&site| facts.sites[site].by_value()).collect();
        let names: Vec<_> =
            by_value.iter().map(|&site| self.listing.name(facts.sites[site].pointer)).collect();
        let reason = match by_value.iter().find(|&&site| !facts.storage.effects[site].pristine) {
            Some(&spoiled) => self.why_spoiled(spoiled),
            None => Reason::new("a copy is shared only if it is a kernel's argument and the callee is known to only read it")
                .at(self.site_place(site))
                .advise(self.module.language.pass_by_reference()),
        };
        let payer = Payer { site, class, avoidable: self.cost(class, pick) };
        let summary = format!("a call copies {} to pass it by value", listed(&names));
        Some(self.finding(FindingKind::Copy, summary, 0.0, vec![payer], reason))
    }
}
