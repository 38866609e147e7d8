//! What became of each match of one rule.

use super::{
    history::{Firing, History},
    model::{Match, MatchOutcome, Place, Reason},
    terms::Term,
    view::SolutionView,
    what_if::SecondOpinion,
};
use crate::compiler::{
    rules::{Attempt, Refusal, guard::FACTS, pattern::Pattern},
    target::{PtxVersion, Space},
    terms::{Kind, Op},
};
use crate::tools::shared::names::listed;
use egg::Id;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, VecDeque, btree_map::Entry};

/// How many ways into the plan are priced for a term that is not a site's.
const MOST_ROUTES: usize = 4;

impl SolutionView<'_> {
    /// One match for each site or pointer: the one that got furthest.
    pub fn matches(&self, history: &History, rule: usize) -> Vec<Match> {
        let used: FxHashSet<_> =
            history.chain(history.live_sites().map(|site| site.1)).into_iter().collect();
        let mut best = BTreeMap::<_, (Id, MatchOutcome)>::new();
        let mut offer = |node: Id, outcome: MatchOutcome| {
            let site = self.graph[node].data.site.map(|site| site.index);
            match best.entry(site.ok_or(history.delegate(node))) {
                Entry::Vacant(entry) => _ = entry.insert((node, outcome)),
                Entry::Occupied(mut entry) if outcome.rank() < entry.get().1.rank() => {
                    entry.insert((node, outcome));
                }
                Entry::Occupied(_) => {}
            }
        };
        // The budget for margins goes to the matches that are shown first.
        let mut firings: Vec<_> =
            history.firings.iter().enumerate().filter(|f| f.1.rule == rule).collect();
        firings.sort_by_cached_key(|(_, firing)| self.place_of(firing.from).row);
        for (index, firing) in firings {
            let result = self.show(&firing.result);
            // Another rule may have reached the same node first.
            let chosen = self.chosen(firing.to).map(|node| history.delegate(node));
            let same = chosen == Some(firing.to) && matches!(firing.result, Term::Node(..));
            let outcome = match used.contains(&index) || same {
                true => MatchOutcome::Chosen { result },
                false => self.loss(history, firing, result),
            };
            offer(firing.from, outcome);
        }
        for failure in history.failures.iter().filter(|failure| failure.rule == rule) {
            let outcome = match &failure.result {
                Err(Some(refusal)) => self.refused(failure, refusal),
                _ => MatchOutcome::Misfit,
            };
            offer(failure.node, outcome);
        }
        let found = |(node, outcome)| Match {
            site: self.place_of(node),
            term: self.show_node(node),
            outcome,
        };
        let mut matches: Vec<_> = best.into_values().map(found).collect();
        matches.sort_by_key(|found| found.site.row);
        matches
    }

    /// Some terms that start with the operator that the rule's pattern starts with.
    pub fn near_misses(&self, rule: usize) -> Vec<String> {
        let starts_alike = |&id: &usize| {
            let op = self.graph.nodes()[id].op;
            let mut rewrites = self.module.settings.rules.rules[rule].rewrites.iter();
            rewrites.any(|one| matches!(one.left, Pattern::Node { op: head, .. } if head == op))
        };
        let nodes = (0..self.graph.nodes().len()).filter(starts_alike);
        nodes.take(8).map(|id| self.show_node(id.into())).collect()
    }

    /// The instruction of a node's site, or else of the pointer that it is about.
    fn place_of(&self, node: Id) -> Place {
        if let Some(site) = self.graph[node].data.site {
            return self.site_place(site.index);
        }
        let (mut pending, mut seen) = (VecDeque::from([node]), FxHashSet::default());
        while let Some(id) = pending.pop_front() {
            let terms = &self.solution.terms;
            let (data, written) = (&self.graph[id].data, terms.originals.get(&id));
            let named = (data.sort.kind == Kind::Name).then(|| &terms.names[data.atom]);
            if let Some(&value) = written.or(terms.originals.get(&self.oldest(id))).or(named) {
                return self.place(value);
            }
            pending.extend(self.graph.id_to_node(id).children.iter().filter(|&&c| seen.insert(c)));
        }
        self.place(self.solution.input.function.instructions().start)
    }

    /// Prices the cheapest plan that takes the result of a firing, or what rules made of it.
    fn loss(&self, history: &History, firing: &Firing, result: String) -> MatchOutcome {
        let unusable = |because: String| MatchOutcome::Unusable { result: result.clone(), because };
        let Some(class) = self.class_of(firing.to) else {
            return unusable("no site can use it".into());
        };
        let offspring = history.spread(firing.to, false);
        let descends = |choice: usize| {
            let node = self.entry(class, choice).node;
            node.is_some_and(|node| offspring.contains_key(&history.delegate(node)))
        };
        // The winner may follow from this result too, although the plan's chain takes another way.
        let winner = self.picks()[class].filter(|&pick| descends(pick));
        let descends = |choice: usize| descends(choice) && Some(choice) != winner;
        if !self.parts.choices(class).any(descends) {
            if winner.is_some() {
                return MatchOutcome::Chosen { result };
            }
            return unusable(self.obstacle(firing.to));
        }
        let routes = self.routes(class);
        let (mut by, mut over_budget) = (None::<f64>, false);
        for route in &routes {
            let classes: Vec<_> = route.keys().copied().chain([class]).collect();
            let allow =
                |at, choice| route.get(&at).map_or_else(|| descends(choice), |&c| c == choice);
            match self.parts.solve(&classes, allow) {
                SecondOpinion::Plan { extra, .. } => {
                    by = Some(by.map_or(extra, |by| by.min(extra)))
                }
                SecondOpinion::OverBudget => over_budget = true,
                SecondOpinion::Impossible => {}
            }
        }
        if by.is_none() && !over_budget {
            return unusable("whatever would use it cannot be part of a plan".into());
        }
        let live = self.picks()[class].is_some();
        let to = live.then(|| self.show_chosen(firing.to));
        MatchOutcome::Lost {
            result,
            to,
            by,
            exact: self.parts.is_root[class] && self.solution.selection.proved,
        }
    }

    /// Lists of choices, from a root down, that would bring a class into the plan or keep it there.
    fn routes(&self, class: usize) -> Vec<FxHashMap<usize, usize>> {
        let (mut routes, mut pending) = (Vec::new(), VecDeque::from([class]));
        if self.parts.is_root[class] {
            return vec![FxHashMap::default()];
        }
        // By class: the choice that leads towards the goal, and the class that it leads to.
        let mut onward = FxHashMap::<usize, (usize, usize)>::default();
        while let Some(needed) = pending.pop_front().filter(|_| routes.len() < MOST_ROUTES) {
            let mut users = self.parts.users[needed].clone();
            users.sort_by_key(|user| self.picks()[user.0] != Some(user.1));
            for (user, choice) in users {
                if self.parts.is_root[user] {
                    let steps = std::iter::successors(Some((user, (choice, needed))), |step| {
                        Some((step.1.1, *onward.get(&step.1.1)?))
                    });
                    routes.push(steps.map(|(class, (choice, _))| (class, choice)).collect());
                } else if user != class && !onward.contains_key(&user) {
                    onward.insert(user, (choice, needed));
                    pending.push_back(user);
                }
            }
        }
        routes.truncate(MOST_ROUTES);
        routes
    }

    /// Follows an unusable node down to the operand that has no term at all.
    fn obstacle(&self, start: Id) -> String {
        let is_stuck = |&id: &Id| {
            self.class_of(id).is_some_and(|class| self.parts.choices(class).next().is_none())
        };
        let is_demand = !self.graph.id_to_node(start).op.is_extractable();
        let mut pending = match is_demand {
            true => vec![start],
            false => self.graph.id_to_node(start).children.to_vec(),
        };
        let mut seen = FxHashSet::default();
        while let Some(id) = pending.pop() {
            if is_stuck(&id) && seen.insert(self.graph.find(id)) {
                let mut answers =
                    self.graph[id].iter().filter(|node| node.op.is_extractable()).peekable();
                if answers.peek().is_none() {
                    return format!("no rule answers the demand {}", self.show(&Term::Class(id)));
                }
                pending.extend(answers.flat_map(|node| &node.children));
            }
        }
        match self.graph.id_to_node(start).op {
            Op::Declared(declared) if !declared.is_on(self.solution.input.target) => format!(
                "`{}` needs sm_{} and PTX {}",
                declared.name,
                declared.least_sm,
                PtxVersion(declared.least_ptx)
            ),
            _ => format!("no instruction can carry out {} there", self.show_node(start)),
        }
    }

    fn refused(&self, attempt: &Attempt, refusal: &Refusal) -> MatchOutcome {
        let rule = &self.module.settings.rules.rules[attempt.rule];
        let text = &rule.file.text[refusal.span.clone()];
        let guard = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let words: Vec<_> = guard.split(['(', ')', ' ']).filter(|word| !word.is_empty()).collect();
        let bound = |word: &str| {
            let is_it = |name: &str| word.strip_prefix('?') == Some(name.trim_start_matches('?'));
            let variables = &rule.rewrites[attempt.rewrite].variables;
            attempt.bindings.get(variables.iter().position(|name| is_it(name))?)
        };
        let mut reasons = Vec::<Reason>::new();
        for (index, word) in words.iter().enumerate() {
            let reason = self.fact(word, words.get(index + 1).and_then(|next| bound(next)));
            reasons.extend(reason.filter(|reason| !reasons.contains(reason)));
        }
        let clauses: Vec<_> = reasons.iter().map(|reason| reason.because.as_str()).collect();
        let because =
            if clauses.is_empty() { "it does not hold".into() } else { clauses.join("; ") };
        let placed = reasons.into_iter().find(|r| r.forced_by.is_some() || r.advice.is_some());
        MatchOutcome::Refused {
            clause: if refusal.only_prunes { ":try" } else { ":when" },
            guard,
            reason: Reason { because, ..placed.unwrap_or_default() },
        }
    }

    /// What is known that bears on the fact `name` of `subject`. `None` if `name` is no fact.
    fn fact(&self, name: &str, subject: Option<Id>) -> Option<Reason> {
        let (known, of_function) = (&self.graph.analysis.facts, self.solution.input.facts);
        let data = subject.map(|id| self.graph[id].data);
        let site =
            data.and_then(|data| data.site).map(|site| (site.index, known.sites[site.index]));
        let measure = |value: Option<i64>| match value {
            Some(value) => Reason::new(format!("its {name} is {value}")),
            None => Reason::new(format!("its {name} is not fixed")),
        };
        let kind = data.map(|data| (data.sort.kind, data.atom));
        let specific = match (name, site, kind) {
            ("pristine", Some((id, facts)), _) if !facts.pristine => {
                (id < of_function.sites.len()).then(|| self.why_spoiled(id))
            }
            ("invariant", Some((id, facts)), _) if !facts.invariant => Some(
                (self.why_coherent(id).map(|why| why.0))
                    .unwrap_or_else(|| Reason::new("it is not a plain read of global memory")),
            ),
            ("lendable", Some((id, facts)), _) if !facts.pristine => {
                (id < of_function.sites.len()).then(|| self.why_spoiled(id))
            }
            ("forwardable", Some((id, facts)), _) if !facts.forwardable => {
                of_function.storage.effects.get(id).map(|effects| match effects.spoiled_by {
                    Some(write) => Reason::new("the writes that it may see, from this one on, cannot be tracked one by one")
                        .at(self.site_place(write)),
                    None => Reason::new("it sees no tracked store to an argument or a stack slot"),
                })
            }
            ("starts-launched", Some((_, facts)), _) => Some(Reason::new(match facts.starts_launched {
                true => "it touches only by-value arguments and their mirrors",
                false => "it may touch memory that is no by-value argument or mirror",
            })),
            ("plain", Some((_, facts)), _) if !facts.plain => {
                Some(Reason::new("it is volatile or atomic, or a comparison that is signed or may lie far outside its object"))
            }
            ("size", Some((_, facts)), _) => Some(measure(facts.size.map(|size| size as i64))),
            ("alignment", Some((_, facts)), _) => Some(measure(Some(facts.alignment as i64))),
            ("offset", Some((_, facts)), _) => Some(measure(facts.offset)),
            ("spread", Some((_, facts)), _) => Some(measure(Some(facts.pattern.spread.into()))),
            ("lane-stride", Some((_, facts)), _) => Some(measure(facts.pattern.lane_stride)),
            ("loop-depth", Some((_, facts)), _) => {
                Some(measure(Some(facts.pattern.loop_depth.into())))
            }
            ("trip-count", Some((_, facts)), _) => {
                Some(measure(facts.pattern.trip_count.map(i64::from)))
            }
            ("uniform", Some((_, facts)), _) if !facts.pattern.uniform => {
                Some(Reason::new(match facts.pattern.lane_stride {
                    Some(stride) if stride != 0 => format!("its lanes are {stride} bytes apart"),
                    _ => "it is not proved that all lanes use one address".into(),
                }))
            }
            ("contiguous", Some((_, facts)), _) => {
                Some(Reason::new(match facts.pattern.lane_stride {
                    Some(stride) => format!("its lanes are {stride} bytes apart"),
                    None => "its lanes are no fixed distance apart".into(),
                }))
            }
            ("stores", Some((_, facts)), _) => {
                Some(Reason::new(format!("it may see {} tracked stores", facts.stores)))
            }
            ("size", _, Some((Kind::Object, at))) => {
                Some(measure(Some(known.objects[at].size as i64)))
            }
            ("alignment", _, Some((Kind::Object, at))) => {
                Some(measure(Some(known.objects[at].alignment as i64)))
            }
            ("offset", _, Some((Kind::Offset, at))) => Some(measure(known.offsets[at].fixed)),
            ("target-has" | "target-sm" | "target-ptx", ..) => Some(Reason::new(format!(
                "the target is {} with PTX {}",
                known.target.arch,
                PtxVersion(known.target.ptx)
            ))),
            (_, _, Some((Kind::Pointer | Kind::Name, _))) if !name.starts_with('?') => {
                subject.map(|pointer| self.spaces_of(pointer))
            }
            _ => None,
        };
        specific.or_else(|| {
            let meaning = FACTS.iter().find(|fact| fact.name == name)?.meaning;
            Some(Reason::new(format!("`{name}` means: {meaning}")))
        })
    }

    fn spaces_of(&self, pointer: Id) -> Reason {
        use crate::compiler::terms::Spaces;
        let spaces = self.graph[pointer].data.points_into;
        let word =
            |space: Space| if space == Space::Generic { "an unknown space" } else { space.name() };
        let mut words: Vec<_> = spaces.iter().map(word).collect();
        words.extend(spaces.meets(Spaces::NULL).then_some("null"));
        let from = if words.is_empty() { "nowhere".into() } else { listed(&words) };
        let copy = if spaces.meets(Spaces::COPY) { ", by way of a copy" } else { "" };
        let because = format!("{} comes from {from}{copy}", self.show(&Term::Class(pointer)));
        let (terms, data) = (&self.solution.terms, &self.graph[pointer].data);
        let named = (data.sort.kind == Kind::Name).then(|| &terms.names[data.atom]);
        let unknown = (named.or(terms.originals.get(&self.oldest(pointer))))
            .and_then(|&value| self.sources(value).starts.into_iter().find(|s| s.1.is_none()));
        match unknown.map(|start| self.why_unknown(start.0)) {
            Some(why) => Reason { because: format!("{because}: {}", why.because), ..why },
            None => Reason::new(because),
        }
    }
}
