//! How each argument is accessed, what else was on offer, and which were decided together.

use super::{
    model::{Argument, ArgumentKind, Group, NextBest, Tally},
    view::{Picks, SolutionView},
    what_if::SecondOpinion,
};
use crate::compiler::{
    analysis::{ObjectId, ObjectKind, Site, SiteId, SiteKind},
    cost::Key,
    extract::Method,
    ir,
    target::Space,
    terms::Op,
};
use crate::tools::shared::accesses;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// What tells one kind of access from another: the operator, the space, and any private storage.
type Way = (Op, Option<Space>, bool);

impl SolutionView<'_> {
    /// By parameter: the sites whose pointer may be derived from it.
    fn sites_by_parameter(&self) -> Vec<Vec<SiteId>> {
        let (function, facts) = (self.solution.input.function, self.solution.input.facts);
        let mut sites = vec![Vec::new(); function.params.len()];
        let has_casts = facts.sites.iter().any(|site| self.is_cast(site));
        for (id, site) in facts.sites.iter().enumerate() {
            let roots = |&pointer| facts.origins.of(pointer).roots.iter().map(|root| root.0);
            let mut pending: Vec<_> = site.pointers(function).iter().flat_map(roots).collect();
            // Origins end at a cast to a named space.
            if has_casts && facts.origins.of(site.pointer).other {
                pending.extend(self.sources(site.pointer).starts.iter().map(|start| start.0));
            }
            let mut seen = FxHashSet::default();
            while let Some(root) = pending.pop() {
                if !seen.insert(root) {
                    continue;
                }
                sites.get_mut(root).into_iter().for_each(|sites| sites.push(id));
                // A mirror holds its source's bytes, so its readers are that argument's too.
                let object = facts.storage.object_at(root).map(|id| &facts.storage.objects[id]);
                let mut sources: Vec<_> =
                    object.iter().flat_map(|o| &o.mirror).map(|mirror| &mirror.source).collect();
                while let Some(source) = sources.pop() {
                    use crate::compiler::analysis::Source::*;
                    match source {
                        At { pointer, .. } => pending.extend(roots(pointer)),
                        Select { arms, .. } => sources.extend(arms.iter()),
                        Phi { arms, .. } => sources.extend(arms.iter()),
                    }
                }
            }
        }
        sites
    }

    fn is_cast(&self, site: &Site) -> bool {
        matches!(self.solution.input.function.values[site.at].op, ir::Op::SpaceCast)
    }

    pub fn arguments(&self, with_next_best: bool) -> Vec<Argument> {
        let function = self.solution.input.function;
        let argument = |(index, sites): (usize, Vec<SiteId>)| {
            let param = &function.params[index];
            let (access, cost) = self.access(index, &sites, self.picks());
            Argument {
                index,
                name: self.listing.name(index).into(),
                kind: match (param.byval, function.values[index].ty) {
                    (Some(_), _) if param.grid_constant => ArgumentKind::GridConstant,
                    (Some(_), _) => ArgumentKind::ByValue,
                    (_, ir::Ty::Pointer(_)) if param.noalias => ArgumentKind::Restrict,
                    (_, ir::Ty::Pointer(_) | ir::Ty::ForeignPointer { .. }) => {
                        ArgumentKind::Pointer
                    }
                    _ => ArgumentKind::Scalar,
                },
                bytes: param.byval,
                next_best: match with_next_best {
                    true => self.next_best(index, &sites, &access),
                    false => NextBest::NotPriced,
                },
                access,
                cost,
            }
        };
        self.sites_by_parameter().into_iter().enumerate().map(argument).collect()
    }

    /// What a plan does at an argument's sites, and the cost of all that they need.
    fn access(&self, parameter: usize, sites: &[SiteId], picks: &Picks) -> (Vec<Tally>, f64) {
        let (input, problem) = (self.solution.input, &self.solution.priced.problem);
        let (mut hows, mut pending, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        for &site in sites {
            let live = self.classes_at[site].iter().filter_map(|&c| Some((c, picks[c]?)));
            for (class, pick) in live {
                if self.is_foreign_arm(class, parameter, picks) {
                    seen.insert(class);
                } else {
                    hows.extend(self.how(class, pick));
                    pending.push(class);
                }
            }
            let written = &input.facts.sites[site];
            if let (None, Some(space)) =
                (self.solution.terms.sites[site].class, input.function.space_of(written.pointer))
                && matches!(written.kind, SiteKind::Read | SiteKind::Write)
            {
                let verb = if written.kind == SiteKind::Read { "ld" } else { "st" };
                hows.push(format!("{verb}.{} as written", space.name()));
            }
        }
        let (mut cost, mut copied) = (0.0, 0);
        let owns = |object: ObjectId| {
            let object = &input.facts.storage.objects[object];
            object.value == parameter || (object.kind == ObjectKind::Slot && object.launched())
        };
        let by_value = input.function.params[parameter].byval.is_some();
        while let Some(class) = pending.pop() {
            let Some(pick) = picks[class].filter(|_| seen.insert(class)) else { continue };
            cost += self.cost(class, pick);
            copied += self.storage(class).filter(|part| owns(part.0)).map_or(0, |part| part.1);
            let converts = by_value && self.times(class, pick, Key::CvtaParam) > 0.0;
            hows.extend(converts.then(|| "cvta.param".into()));
            pending.extend(problem.classes[class][pick].children());
        }
        let size = input.function.params[parameter].byval.unwrap_or(0) as i64;
        let copy = (copied.min(size) > 0).then(|| format!("copy of {} bytes", copied.min(size)));
        let mut tallies = Vec::<Tally>::new();
        for how in copy.into_iter().chain(hows) {
            match tallies.iter_mut().find(|tally| tally.how == how) {
                Some(tally) => tally.count += 1,
                None => tallies.push(Tally { how, count: 1 }),
            }
        }
        (tallies, cost)
    }

    /// Whether a class is one side of a split, and its address does not come from the parameter.
    fn is_foreign_arm(&self, class: usize, parameter: usize, picks: &Picks) -> bool {
        let (priced, terms) = (&self.solution.priced, &self.solution.terms);
        let objects = &self.solution.input.facts.storage.objects;
        if self.graph[priced.candidates.classes[class].id]
            .data
            .site
            .is_none_or(|site| site.arms == 0)
        {
            return false;
        }
        let is_parameter = |&atom: &egg::Id| match self.graph[atom].nodes[0].op {
            Op::Name(name) => terms.names[name as usize] == parameter,
            Op::Object(id) => {
                let object = &objects[ObjectId::new(id as usize)];
                object.value == parameter || object.mirror.is_some()
            }
            _ => false,
        };
        let (mut pending, mut seen) = (vec![class], FxHashSet::default());
        while let Some(class) = pending.pop() {
            let Some(pick) = picks[class].filter(|_| seen.insert(class)) else { continue };
            let Some(node) = self.node(class, pick) else { continue };
            if node.children.iter().any(is_parameter) {
                return false;
            }
            pending.extend(priced.problem.classes[class][pick].children());
        }
        true
    }

    /// By line of the listing: what the plan does there.
    pub fn notes(&self) -> BTreeMap<usize, String> {
        let mut notes = BTreeMap::<usize, Vec<String>>::new();
        for (class, pick) in self.live() {
            let is_split = self.node(class, pick).is_some_and(|node| node.op.is_split());
            if let (Some(site), Some(how), false) =
                (self.site_of(class), self.how(class, pick), is_split)
            {
                let hows = notes.entry(self.site_place(site).row).or_default();
                hows.extend((!hows.contains(&how)).then_some(how));
            }
        }
        notes.into_iter().map(|(row, hows)| (row, hows.join(", "))).collect()
    }

    /// What one choice of a site does, in the words of PTX.
    fn how(&self, class: usize, choice: usize) -> Option<String> {
        let node = self.node(class, choice)?;
        let space = self.space(node).unwrap_or(Space::Generic);
        let at = self.solution.terms.sites[self.site_of(class)?].at;
        let atomic = matches!(self.solution.input.function.values[at].op, ir::Op::Atomic(_));
        let is_cast = matches!(self.solution.input.function.values[at].op, ir::Op::SpaceCast);
        let in_registers =
            space != Space::Generic && self.entry(class, choice).usage.times.is_empty();
        Some(match node.op {
            Op::Ld if in_registers => "read from registers".into(),
            Op::St if in_registers => "write to registers".into(),
            Op::LdUnrolled => "read from registers, unrolled".into(),
            Op::StUnrolled => "write to registers, unrolled".into(),
            Op::Split | Op::SplitStore => "branch on the space".into(),
            Op::Forward => "stores forwarded by selects".into(),
            Op::Drop => "dead write dropped".into(),
            Op::Compare => format!("{} comparison", space.name()),
            // A cast keeps no address, unless it needs a copy to point to.
            Op::Escape if is_cast && !self.way(class, choice)?.2 => return None,
            Op::Escape => "address kept".into(),
            Op::Pass => "passed to a call".into(),
            Op::PassBytes => "passed from param".into(),
            Op::Lent => "lent to a call".into(),
            op => accesses::instruction(op, space, atomic)?,
        })
    }

    fn way(&self, class: usize, choice: usize) -> Option<Way> {
        let node = self.node(class, choice)?;
        let mut children = self.solution.priced.problem.classes[class][choice].children();
        let private = children.any(|child| self.storage(child).is_some());
        let op = if node.op == Op::Load { Op::Ld } else { node.op };
        Some((op, self.space(node), private))
    }

    /// The cheapest plan that gives up one of the argument's kinds of access wherever it can.
    fn next_best(&self, parameter: usize, sites: &[SiteId], chosen: &[Tally]) -> NextBest {
        let mut bans = Vec::<(Way, Vec<usize>)>::new();
        let own = sites.iter().flat_map(|&site| &self.classes_at[site]).copied();
        // Whether an operand is lent is a choice of its call.
        let calls = own.clone().flat_map(|class| &self.parts.users[class]).filter_map(|user| {
            let op = self.node(user.0, user.1)?.op;
            matches!(op, Op::Call | Op::CallSpecialised | Op::CallLending).then_some(user.0)
        });
        for class in own.chain(calls) {
            let Some(way) = self.picks()[class].and_then(|pick| self.way(class, pick)) else {
                continue;
            };
            if self.parts.choices(class).any(|choice| self.way(class, choice) != Some(way)) {
                match bans.iter_mut().find(|ban| ban.0 == way) {
                    Some(ban) => ban.1.push(class),
                    None => bans.push((way, vec![class])),
                }
            }
        }
        let mut best = NextBest::None;
        for (way, classes) in bans {
            match self.parts.solve(&classes, |class, choice| self.way(class, choice) != Some(way)) {
                SecondOpinion::Plan { picks, extra } => {
                    let (access, _) = self.access(parameter, sites, &picks);
                    let beaten =
                        matches!(best, NextBest::Found { extra: less, .. } if less <= extra);
                    if access != chosen && !beaten {
                        best = NextBest::Found { access, extra };
                    }
                }
                SecondOpinion::Impossible => {}
                SecondOpinion::OverBudget => return NextBest::NotPriced,
            }
        }
        best
    }

    /// The sets of two or more arguments whose sites share a part of the problem.
    pub fn groups(&self) -> Vec<Group> {
        let part = |&class: &usize| self.parts.part_of[class];
        let parts_of: Vec<Vec<_>> = (self.sites_by_parameter().iter())
            .map(|sites| sites.iter().flat_map(|&s| &self.classes_at[s]).filter_map(part).collect())
            .collect();
        let mut sharers = FxHashMap::<usize, Vec<usize>>::default();
        for (parameter, parts) in parts_of.iter().enumerate() {
            parts.iter().for_each(|&part| sharers.entry(part).or_default().push(parameter));
        }
        let mut groups = Vec::new();
        for first in 0..parts_of.len() {
            let (mut members, mut pending) = (Vec::new(), parts_of[first].clone());
            let (mut method, mut proved) = (Method::Forced, true);
            while let Some(part) = pending.pop() {
                let Some(sharers) = sharers.remove(&part) else { continue };
                let solved = self.parts.solved_by[part];
                method = std::cmp::max_by_key(method, solved.0, |&method| method as u8);
                proved &= solved.1;
                for parameter in sharers {
                    if !members.contains(&parameter) {
                        members.push(parameter);
                        pending.extend(&parts_of[parameter]);
                    }
                }
            }
            members.sort_unstable();
            let method = match method {
                Method::Forced => "simplification",
                Method::Elimination => "variable elimination",
                Method::IntegerProgram => "an integer program",
                Method::LocalSearch => "local search",
            };
            let arguments = members.iter().map(|&index| self.listing.name(index).into()).collect();
            groups.extend((members.len() > 1).then_some(Group { arguments, method, proved }));
        }
        groups
    }
}
