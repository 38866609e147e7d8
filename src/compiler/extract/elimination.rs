//! Exact extraction by variable elimination, with one boolean for each class: is it live?
//!
//! The cost is a sum of small factors. Eliminating a variable replaces the factors that mention it
//! by one table over its neighbours, so the time is linear in the classes and exponential only in
//! the most neighbours that a variable has when its turn comes: the width.

use smallvec::{SmallVec, smallvec};

use super::{acyclic::Unordered, graph::Lists, order};

const SWEEP_FIRST_ABOVE: usize = 1000;
/// A choice with more children than this gets a variable of its own, which implies each of them.
const MAX_CHILDREN: usize = 2;
/// A class whose choices have more children than this between them is split into a chain.
const MAX_SCOPE: usize = 10;
/// The cost of the impossible. Sums saturate, so it absorbs whatever is added to it.
const NEVER: u64 = u64::MAX;

type Variables = SmallVec<[u32; 4]>;

/// When all of `when` hold, pays for the cheapest option whose variables all hold.
struct Factor {
    when: Variables,
    options: SmallVec<[(u64, Variables); 1]>,
}

/// A cost for each assignment. Bit `i` of an index is the value of `scope[i]`, and the scope is in
/// the order of elimination.
struct Table {
    scope: Scope,
    costs: Vec<u64>,
}

type Scope = SmallVec<[u32; 12]>;

/// The live classes of an optimum, or `None` if the problem is too wide or its cost saturates.
pub(super) fn solve(unordered: &Unordered) -> Option<Vec<bool>> {
    let model = Model::new(unordered);
    let order = model.order()?;
    let mut live = model.minimise(&order)?;
    live.truncate(unordered.problem.classes.len());
    for &root in &unordered.problem.roots {
        live[root] = true;
    }
    Some(live)
}

impl Factor {
    fn variables(&self) -> impl Iterator<Item = u32> {
        (self.options.iter().flat_map(|(_, variables)| variables)).chain(&self.when).copied()
    }

    /// Writes the factor's table to `costs`, given the bit of each variable.
    fn tabulate(&self, bits: usize, bit: impl Fn(u32) -> usize, costs: &mut Vec<u64>) {
        let mask = |variables: &Variables| variables.iter().fold(0, |mask, &v| mask | 1 << bit(v));
        costs.clear();
        costs.resize(1 << bits, 0);
        let when = mask(&self.when);
        for_supersets(costs, when, |entry| *entry = NEVER);
        for (cost, variables) in &self.options {
            for_supersets(costs, when | mask(variables), |e| *e = (*e).min(*cost));
        }
    }
}

fn for_supersets(costs: &mut [u64], mask: usize, mut update: impl FnMut(&mut u64)) {
    let mut index = mask;
    while let Some(entry) = costs.get_mut(index) {
        update(entry);
        index = (index + 1) | mask;
    }
}

/// The variables are the classes, then helpers that keep factors small. No factor mentions a root,
/// which is always live.
struct Model {
    variables: usize,
    factors: Vec<Factor>,
}

impl Model {
    fn new(unordered: &Unordered) -> Self {
        let classes = &unordered.problem.classes;
        let mut is_root = vec![false; classes.len()];
        for &root in &unordered.problem.roots {
            is_root[root] = true;
        }
        let unknown = |class: usize| (!is_root[class]).then_some(class as u32);

        // Where there is room below the costs, the choices' positions go there to break ties.
        let scale = classes.iter().map(|c| c.len().saturating_sub(1) as u64).sum::<u64>() + 1;
        let dearest = (classes.iter())
            .filter_map(|choices| choices.iter().map(|choice| choice.cost).max())
            .fold(1, u64::saturating_add);
        let has_room = dearest.saturating_mul(scale) < NEVER;

        let mut model =
            Self { variables: classes.len(), factors: Vec::with_capacity(classes.len()) };
        for (class, choices) in classes.iter().enumerate() {
            let options = choices.iter().zip(0..).map(|(choice, position)| {
                let cost = match has_room {
                    true => choice.cost * scale + position,
                    false => choice.cost,
                };
                (cost, choice.children().filter_map(unknown).collect())
            });
            model.add_class(unknown(class).into_iter().collect(), options.collect());
        }
        for clause in &unordered.clauses {
            model.factors.push(Factor {
                when: clause.when.iter().map(|&arc| arc as u32).collect(),
                options: clause.then.iter().map(|&arc| (0, smallvec![arc as u32])).collect(),
            });
        }
        model
    }

    fn helper(&mut self) -> u32 {
        self.variables += 1;
        self.variables as u32 - 1
    }

    /// Adds one factor for each child, so that the children do not become neighbours.
    fn add_conjunction(&mut self, when: &Variables, mut cost: u64, children: &[u32]) {
        let mut add = |cost, children| {
            self.factors.push(Factor { when: when.clone(), options: smallvec![(cost, children)] });
        };
        for &child in children {
            add(std::mem::take(&mut cost), smallvec![child]);
        }
        if cost > 0 {
            add(cost, smallvec![]);
        }
    }

    fn add_class(&mut self, when: Variables, options: SmallVec<[(u64, Variables); 1]>) {
        if let [(cost, children)] = &options[..] {
            return self.add_conjunction(&when, *cost, children);
        }
        let mut factor = Factor { when, options: SmallVec::new() };
        let mut scope = Scope::new();
        for (cost, mut children) in options {
            if children.len() > MAX_CHILDREN {
                let all = smallvec![self.helper()];
                self.add_conjunction(&all, 0, &children);
                children = all;
            }
            if scope.len() + children.iter().filter(|v| !scope.contains(v)).count() > MAX_SCOPE {
                let rest = self.helper();
                factor.options.push((0, smallvec![rest]));
                self.factors.push(Factor {
                    when: std::mem::replace(&mut factor.when, smallvec![rest]),
                    options: std::mem::take(&mut factor.options),
                });
                scope.clear();
            }
            for child in &children {
                if !scope.contains(child) {
                    scope.push(*child);
                }
            }
            factor.options.push((cost, children));
        }
        self.factors.push(factor);
    }

    /// An order of elimination that fits the budget.
    fn order(&self) -> Option<Vec<u32>> {
        let scopes = Lists::from_fn(self.factors.len(), |at| self.factors[at].variables());
        let by_degree = || order::by_degree(self.variables, &scopes);
        let by_depth = || {
            let mut implications = Vec::new();
            for factor in &self.factors {
                for &when in &factor.when {
                    let children = factor.options.iter().flat_map(|(_, variables)| variables);
                    implications.extend(children.map(|&child| (when as usize, child as usize)));
                }
            }
            order::by_depth(&Lists::group(self.variables, &implications), &scopes)
        };
        // Only a sweep fails early, which matters on a large problem.
        if self.variables > SWEEP_FIRST_ABOVE {
            by_depth().or_else(by_degree)
        } else {
            by_degree().or_else(by_depth)
        }
    }

    /// The best value of each variable. Inside, variables go by their turn in `order`.
    fn minimise(&self, order: &[u32]) -> Option<Vec<bool>> {
        let mut turns = vec![0; order.len()];
        for (turn, &variable) in (0..).zip(order) {
            turns[variable as usize] = turn;
        }
        let turn_of = |variable: u32| -> u32 { turns[variable as usize] };
        let first_turns: Vec<_> = (self.factors.iter())
            .filter_map(|factor| Some((factor.variables().map(turn_of).min()? as usize, factor)))
            .collect();
        let factors = Lists::group(order.len(), &first_turns);

        let mut waiting: Vec<Vec<Table>> = order.iter().map(|_| Vec::new()).collect();
        let mut spare: Vec<Vec<u64>> = Vec::new();
        let mut decisions = Decisions::default();
        let mut sum = Vec::new();
        for turn in 0..order.len() {
            let mut tables = std::mem::take(&mut waiting[turn]);
            for factor in &factors[turn] {
                let scope = sorted(factor.variables().map(turn_of));
                let mut costs = spare.pop().unwrap_or_default();
                factor.tabulate(scope.len(), |v| bit_of(&scope, turn_of(v)), &mut costs);
                merge(&mut tables, Table { scope, costs }, &mut spare);
            }
            if tables.is_empty() {
                continue;
            }
            let mut scope = sorted(tables.iter().flat_map(|table| table.scope.iter().copied()));

            // The sum doubles as it takes in variables, so a table over early ones costs less.
            tables.sort_unstable_by_key(|table| table.scope.last().copied());
            sum.clear();
            sum.push(0);
            for table in tables {
                let mask = (table.scope.iter()).fold(0, |mask, &v| mask | 1 << bit_of(&scope, v));
                while sum.len() <= mask {
                    sum.extend_from_within(..);
                }
                add(&mut sum, &table.costs, mask);
                spare.push(table.costs);
            }

            scope.remove(0);
            decisions.record(turn, &scope, &sum);
            let mut costs = spare.pop().unwrap_or_default();
            costs.clear();
            costs.extend(sum.as_chunks().0.iter().map(|&[dead, live]| dead.min(live)));
            match scope.first() {
                Some(&next) => {
                    merge(&mut waiting[next as usize], Table { scope, costs }, &mut spare)
                }
                None if costs[0] == NEVER => return None,
                None => {}
            }
        }
        let values = decisions.replay(order.len());
        Some(turns.iter().map(|&turn| values[turn as usize]).collect())
    }
}

fn sorted(variables: impl Iterator<Item = u32>) -> Scope {
    let mut scope = Scope::new();
    for variable in variables {
        if let Err(at) = scope.binary_search(&variable) {
            scope.insert(at, variable);
        }
    }
    scope
}

fn bit_of(scope: &[u32], variable: u32) -> usize {
    scope.partition_point(|&other| other < variable)
}

/// Adds a table to a list. A hub gets thousands over the same few scopes, and keeps one of each.
fn merge(tables: &mut Vec<Table>, table: Table, spare: &mut Vec<Vec<u64>>) {
    const LOOK_BACK: usize = 16;
    match (tables.iter_mut().rev().take(LOOK_BACK)).find(|other| other.scope == table.scope) {
        Some(twin) => {
            add(&mut twin.costs, &table.costs, table.costs.len() - 1);
            spare.push(table.costs);
        }
        None => tables.push(table),
    }
}

/// Adds `costs`, a table over the bits of `mask`, to `sum`. The lowest bit is always in `mask`.
fn add(sum: &mut [u64], costs: &[u64], mask: usize) {
    if costs.len() == sum.len() {
        for (entry, cost) in sum.iter_mut().zip(costs) {
            *entry = entry.saturating_add(*cost);
        }
    } else if let [dead, live] = *costs {
        for pair in sum.as_chunks_mut::<2>().0 {
            *pair = [pair[0].saturating_add(dead), pair[1].saturating_add(live)];
        }
    } else {
        let top = sum.len() / 2;
        let (low, high) = sum.split_at_mut(top);
        let (without, with) = match mask & top {
            0 => (costs, costs),
            _ => costs.split_at(costs.len() / 2),
        };
        add(low, without, mask);
        add(high, with, mask);
    }
}

/// For each variable, its best value under each assignment of those eliminated after it.
#[derive(Default)]
struct Decisions {
    /// The turn, its neighbours, and its first word in `bits`.
    steps: Vec<(usize, Scope, usize)>,
    bits: Vec<u64>,
}

impl Decisions {
    fn record(&mut self, turn: usize, scope: &Scope, sum: &[u64]) {
        self.steps.push((turn, scope.clone(), self.bits.len()));
        self.bits.extend(sum.as_chunks().0.chunks(64).map(|pairs| {
            (pairs.iter().rev()).fold(0, |word, &[dead, live]| word << 1 | u64::from(live < dead))
        }));
    }

    fn replay(&self, turns: usize) -> Vec<bool> {
        let mut values = vec![false; turns];
        for (turn, scope, start) in self.steps.iter().rev() {
            let index = (scope.iter().rev())
                .fold(0, |index, &v| index << 1 | usize::from(values[v as usize]));
            values[*turn] = self.bits[start + index / 64] >> (index % 64) & 1 == 1;
        }
        values
    }
}
