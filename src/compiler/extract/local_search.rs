//! A good selection for a part that no exact method can afford.
//!
//! Two kinds of move improve a start. A *switch* changes one pick, and is priced by counting
//! references. A [`Shift`] picks again for all that stands on one shared class: this opens or
//! closes a hub or a whole web, which no single switch would pay for. Shifts estimate costs as
//! technology mappers do, by area flow: a class passes an equal share of its cost to each user.
//!
//! Each start fixes an order of the classes and allows only `needs` that follow it, so that no
//! move can close a cycle.

use std::ops::Range;

use super::{
    Picks, Problem,
    graph::Lists,
    validity::{self, PerChoice},
};

/// The steps that each start gets, and those for each edge that only the better start gets.
const BASE_STEPS: usize = 200_000;
const STEPS_PER_EDGE: usize = 24;
/// A switch that changes more references than this is left to the shifts.
const MAX_SWITCH_STEPS: usize = 64;
/// Estimates stop here, since they can grow without bound round a cycle or up a ladder.
const MAX_FLOW: f64 = 1e100;

/// The cost and picks of a selection no dearer than that of the first choices. Every choice of the
/// problem must be usable.
pub(super) fn solve(problem: &Problem) -> (u64, Picks) {
    let web = Web::new(problem);
    let all = PerChoice::new(problem, |_, _| true);
    let first = validity::derive(problem, &all, |_, index| index as u64);
    let flows = web.flows();
    let greedy = validity::derive(problem, &all, |class, index| {
        // The bits of floats that are not negative sort as the floats do.
        web.estimate(web.choices(class).start + index, &flows).to_bits()
    });

    let mut searches = [first, greedy].map(|start| Search::new(&web, &start, &flows));
    searches.sort_by_key(|search| search.best.cost);
    searches[0].steps_left += STEPS_PER_EDGE * web.children.total();
    let [leader, other] = searches.map(Search::run);
    let best = if other.cost < leader.cost { other } else { leader };
    let picks = (best.picks.iter().enumerate())
        .map(|(class, pick)| (best.references[class] > 0).then(|| pick - web.starts[class]))
        .collect();
    (best.cost.try_into().unwrap_or(u64::MAX), picks)
}

/// The problem laid flat, with the choices of all classes numbered together.
struct Web<'a> {
    problem: &'a Problem,
    starts: Vec<usize>,
    costs: Vec<u64>,
    children: Lists,
    users: Lists,
    /// Children before their users, except along a cycle.
    order: Vec<usize>,
    /// The classes with many users or much standing on them, the most wanted first.
    hubs: Vec<usize>,
}

impl<'a> Web<'a> {
    fn new(problem: &'a Problem) -> Self {
        let choices: Vec<_> = problem.classes.iter().flatten().collect();
        let mut starts = vec![0];
        for class in &problem.classes {
            starts.push(starts[starts.len() - 1] + class.len());
        }
        let graph = Lists::children(problem);
        let order = graph.postorder(problem.roots.iter().copied());

        let mut demand = vec![0.0; graph.len()];
        for &root in &problem.roots {
            demand[root] = 1.0;
        }
        for &class in order.iter().rev() {
            let share = demand[class] / problem.classes[class].len() as f64;
            for &child in &graph[class] {
                demand[child] = MAX_FLOW.min(demand[child] + share);
            }
        }
        let users = graph.reversed();
        let mut hubs: Vec<_> =
            (order.iter().copied()).filter(|&class| !users[class].is_empty()).collect();
        hubs.sort_by(|&a, &b| demand[b].total_cmp(&demand[a]));
        Self {
            problem,
            starts,
            costs: choices.iter().map(|choice| choice.cost).collect(),
            children: Lists::from_fn(choices.len(), |choice| choices[choice].children()),
            users,
            order,
            hubs,
        }
    }

    fn choices(&self, class: usize) -> Range<usize> {
        self.starts[class]..self.starts[class + 1]
    }

    fn estimate(&self, choice: usize, shares: &[f64]) -> f64 {
        let below: f64 = self.children[choice].iter().map(|&child| shares[child]).sum();
        MAX_FLOW.min(self.costs[choice] as f64 + below)
    }

    fn share(&self, class: usize, flow: f64) -> f64 {
        flow / self.users[class].len().max(1) as f64
    }

    /// What each class asks of a user if all its possible users take it. The second pass carries
    /// costs along the edges that close cycles.
    fn flows(&self) -> Vec<f64> {
        let mut shares = vec![0.0; self.users.len()];
        for &class in self.order.iter().chain(&self.order) {
            let estimates = self.choices(class).map(|choice| self.estimate(choice, &shares));
            shares[class] = self.share(class, estimates.fold(MAX_FLOW, f64::min));
        }
        shares
    }
}

/// A pick for every class, live or not, and what the live ones cost.
#[derive(Clone)]
struct State {
    picks: Vec<usize>,
    references: Vec<u32>,
    cost: u128,
}

impl State {
    /// Counts references from the roots, and returns the steps that took.
    fn priced(web: &Web, picks: Vec<usize>) -> (Self, usize) {
        let mut state = Self { picks, references: vec![0; web.users.len()], cost: 0 };
        let mut stack = web.problem.roots.clone();
        let mut steps = state.picks.len() / 8;
        while let Some(class) = stack.pop() {
            steps += 1;
            state.count(web, class, 1, &mut stack);
        }
        (state, steps)
    }

    /// Adds or removes one reference. If that changes whether the class is live, its children go
    /// on the stack for the same.
    fn count(&mut self, web: &Web, class: usize, change: i32, stack: &mut Vec<usize>) {
        let before = self.references[class];
        self.references[class] = before.wrapping_add_signed(change);
        if before == 0 || self.references[class] == 0 {
            let pick = self.picks[class];
            let cost = i128::from(web.costs[pick]) * i128::from(change);
            self.cost = self.cost.wrapping_add_signed(cost);
            stack.extend(&web.children[pick]);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Shift {
    /// Treats the hub as free, and lets each class above it decide.
    Open,
    /// Bans the hub.
    Close,
    /// Moves everything that can stand on the hub onto it, which may empty several other webs.
    Gather,
}

struct Search<'a> {
    web: &'a Web<'a>,
    flows: &'a [f64],
    allowed: Vec<bool>,
    best: State,
    steps_left: usize,
}

impl<'a> Search<'a> {
    fn new(web: &'a Web<'a>, start: &[(usize, usize)], flows: &'a [f64]) -> Self {
        let mut ranks = vec![0; web.users.len()];
        let mut picks = vec![0; web.users.len()];
        for (rank, &(class, index)) in start.iter().enumerate() {
            ranks[class] = rank;
            picks[class] = web.starts[class] + index;
        }
        let mut allowed = Vec::with_capacity(web.costs.len());
        for (choices, &rank) in web.problem.classes.iter().zip(&ranks) {
            allowed.extend(choices.iter().map(|c| c.needs.iter().all(|&need| ranks[need] < rank)));
        }
        let mut search =
            Self { web, flows, allowed, best: State::priced(web, picks).0, steps_left: BASE_STEPS };
        search.switch_all();
        search
    }

    fn run(mut self) -> State {
        // A quick round skips what stands on a hub already tried, to reach each web's base soon.
        let mut quick = true;
        while self.steps_left > 0 {
            let before = self.best.cost;
            self.round(quick, |_| Shift::Gather);
            self.round(quick, |live| if live { Shift::Close } else { Shift::Open });
            let improved = self.best.cost < before;
            if !improved && !quick {
                break;
            }
            quick = improved;
        }
        self.best
    }

    /// Tries a shift at each hub. `shift` is told whether the hub is live.
    fn round(&mut self, quick: bool, shift: impl Fn(bool) -> Shift) {
        let before = self.best.cost;
        let mut covered = vec![false; self.web.users.len()];
        for &hub in &self.web.hubs {
            if self.steps_left > 0 && !(quick && covered[hub]) {
                self.shift(hub, shift(self.best.references[hub] > 0), &mut covered);
            }
        }
        if self.best.cost < before {
            self.switch_all();
        }
    }

    fn spend(&mut self, steps: usize) {
        self.steps_left = self.steps_left.saturating_sub(steps);
    }

    fn offer(&mut self, picks: Vec<usize>) {
        let (state, steps) = State::priced(self.web, picks);
        self.spend(steps);
        if state.cost < self.best.cost {
            self.best = state;
        }
    }

    fn shift(&mut self, hub: usize, shift: Shift, covered: &mut [bool]) {
        let web = self.web;
        let mut above = vec![false; web.users.len()];
        let mut stack = vec![hub];
        let mut steps = above.len() / 2;
        while let Some(class) = stack.pop() {
            if !std::mem::replace(&mut above[class], true) {
                covered[class] = true;
                stack.extend(&web.users[class]);
            }
        }

        // Elsewhere, what is live is paid for, and a newcomer to what is dead pays it all.
        let mut shares: Vec<f64> = (0..above.len())
            .map(|class| match (above[class], self.best.references[class]) {
                (true, _) => self.flows[class],
                (false, 0) => self.flows[class] * web.users[class].len() as f64,
                (false, _) => 0.0,
            })
            .collect();
        shares[hub] = if shift == Shift::Close { MAX_FLOW } else { 0.0 };

        let mut picks = self.best.picks.clone();
        for &class in web.order.iter().filter(|&&c| above[c] && c != hub) {
            let mut least = (true, f64::INFINITY);
            for choice in web.choices(class).filter(|&choice| self.allowed[choice]) {
                let children = &web.children[choice];
                steps += 1 + children.len();
                let strays = shift == Shift::Gather && !children.iter().any(|&child| above[child]);
                let rank = (strays, web.estimate(choice, &shares));
                if rank < least {
                    (least, picks[class]) = (rank, choice);
                }
            }
            // A ban is not shared out: it must reach the top of the web at full strength.
            let (_, flow) = least;
            shares[class] = if flow < MAX_FLOW { web.share(class, flow) } else { flow };
        }
        self.spend(steps);
        if picks != self.best.picks {
            self.offer(picks);
        }
    }

    /// Tries every switch once. Counted references keep a dead cycle alive, so the outcome is
    /// priced afresh before it is accepted.
    fn switch_all(&mut self) {
        let web = self.web;
        let mut state = self.best.clone();
        let mut journal = Vec::new();
        let mut stack = Vec::new();
        for &class in web.order.iter().rev() {
            for choice in web.choices(class) {
                let old = state.picks[class];
                if choice == old || !self.allowed[choice] || state.references[class] == 0 {
                    continue;
                }
                let before = state.cost;
                state.picks[class] = choice;
                state.cost += u128::from(web.costs[choice]);
                state.cost -= u128::from(web.costs[old]);
                journal.clear();
                let finished = [(choice, 1), (old, -1)].into_iter().all(|(from, change)| {
                    stack.clear();
                    stack.extend(&web.children[from]);
                    while journal.len() + stack.len() <= MAX_SWITCH_STEPS {
                        let Some(child) = stack.pop() else {
                            return true;
                        };
                        journal.push((child, state.references[child]));
                        state.count(web, child, change, &mut stack);
                    }
                    false
                });
                if !finished || state.cost >= before {
                    for &(child, references) in journal.iter().rev() {
                        state.references[child] = references;
                    }
                    (state.picks[class], state.cost) = (old, before);
                }
                self.spend(1 + journal.len() / 8);
            }
        }
        self.offer(state.picks);
    }
}
