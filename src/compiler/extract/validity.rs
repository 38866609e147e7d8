//! Which selections are valid, and which choices can be part of one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::{Index, IndexMut};

use super::{Choice, Problem, graph::Lists};

/// The largest knot (strong component of `needs` edges) that gets the quadratic test for choices
/// that lead back to their own class.
const MAX_KNOT: usize = 1024;

/// The cost of what the roots reach, or `None` if that lacks a pick or has a cycle of `needs`.
///
/// It shares no code with the solvers, so that it can judge them.
pub(crate) fn price(problem: &Problem, picks: &[Option<usize>]) -> Option<u64> {
    let mut live: Vec<Option<&Choice>> = vec![None; problem.classes.len()];
    let mut needed_by = vec![0usize; live.len()];
    let mut stack = problem.roots.clone();
    while let Some(class) = stack.pop() {
        if live.get(class)?.is_none() {
            let choice = problem.classes[class].get((*picks.get(class)?)?)?;
            live[class] = Some(choice);
            stack.extend(choice.children());
            for &need in &choice.needs {
                *needed_by.get_mut(need)? += 1;
            }
        }
    }

    // Peel off classes that nothing needs. A cycle never peels.
    let mut cost = 0u64;
    stack.extend((0..live.len()).filter(|&class| live[class].is_some() && needed_by[class] == 0));
    while let Some(class) = stack.pop() {
        let choice = live[class].take()?;
        cost = cost.saturating_add(choice.cost);
        for &need in &choice.needs {
            needed_by[need] -= 1;
            if needed_by[need] == 0 {
                stack.push(need);
            }
        }
    }
    live.iter().all(Option::is_none).then_some(cost)
}

/// For each choice, whether a valid selection rooted at its class can pick it.
///
/// In a knot of over [`MAX_KNOT`] classes, a choice also counts as usable if all that is wrong
/// with it is that one of its needs cannot be computed without its own class.
pub(crate) fn usable(problem: &Problem) -> Vec<Vec<bool>> {
    let flags = usable_flags(&loosen(problem));
    (0..problem.classes.len()).map(|class| flags[class].to_vec()).collect()
}

/// [`usable`], for a problem that went through [`loosen`].
pub(super) fn usable_flags(loose: &Problem) -> PerChoice<bool> {
    let mut alive = survivors(loose, |_| true);
    strike_circular(loose, &mut alive);
    alive
}

/// A value for each choice, indexed by class and then by choice.
pub(super) struct PerChoice<T> {
    starts: Vec<usize>,
    values: Vec<T>,
}

impl<T> PerChoice<T> {
    pub fn new(problem: &Problem, value: impl Fn(usize, &Choice) -> T) -> Self {
        let mut starts = vec![0];
        let mut values = Vec::new();
        for (class, choices) in problem.classes.iter().enumerate() {
            values.extend(choices.iter().map(|choice| value(class, choice)));
            starts.push(values.len());
        }
        Self { starts, values }
    }
}

impl<T> Index<usize> for PerChoice<T> {
    type Output = [T];

    fn index(&self, class: usize) -> &[T] {
        &self.values[self.starts[class]..self.starts[class + 1]]
    }
}

impl<T> IndexMut<usize> for PerChoice<T> {
    fn index_mut(&mut self, class: usize) -> &mut [T] {
        &mut self.values[self.starts[class]..self.starts[class + 1]]
    }
}

/// An equivalent problem in which only edges that lie on a cycle of `needs` are still `needs`.
pub(super) fn loosen(problem: &Problem) -> Problem {
    let mut loose = problem.clone();
    loosen_in_place(&mut loose);
    loose
}

/// See [`loosen`]. Also sorts the children of each choice, and drops repeats.
pub(super) fn loosen_in_place(problem: &mut Problem) {
    let knots = knots(problem);
    for (class, choices) in problem.classes.iter_mut().enumerate() {
        for choice in choices {
            choice.needs.retain(|&mut need| {
                let knotted = knots[need] == knots[class];
                if !knotted {
                    choice.carried.push(need);
                }
                knotted
            });
            tidy(class, choice);
        }
    }
}

/// Sorts the children, and drops carried ones that are live anyway.
pub(super) fn tidy(class: usize, Choice { needs, carried, .. }: &mut Choice) {
    for children in [&mut *needs, &mut *carried] {
        if children.len() > 1 {
            children.sort_unstable();
            children.dedup();
        }
    }
    carried.retain(|child| *child != class && needs.binary_search(child).is_err());
}

/// Labels each class with its strong component of `needs` edges. A self loop is never picked, so
/// the rest of its choice ties nothing together.
fn knots(problem: &Problem) -> Vec<usize> {
    Lists::from_fn(problem.classes.len(), |class| {
        (problem.classes[class].iter())
            .filter(move |choice| !choice.needs.contains(&class))
            .flat_map(|choice| choice.needs.iter().copied())
    })
    .strong_components()
}

/// The admitted choices whose children can all be computed from admitted choices: a greatest
/// fixpoint over `carried` round a least fixpoint over `needs`.
pub(super) fn survivors(problem: &Problem, admit: impl Fn(&Choice) -> bool) -> PerChoice<bool> {
    let len = problem.classes.len();
    let mut alive =
        PerChoice::new(problem, |class, choice| admit(choice) && !choice.needs.contains(&class));
    let mut uses = Vec::new();
    let mut left = vec![0usize; len];
    let mut knotted = false;
    for (class, choices) in problem.classes.iter().enumerate() {
        for (index, choice) in choices.iter().enumerate() {
            if alive[class][index] {
                left[class] += 1;
                knotted |= !choice.needs.is_empty();
                uses.extend(choice.children().map(|child| (child, (class, index))));
            }
        }
    }
    let users = Lists::group(len, &uses);

    let mut dying: Vec<usize> = (0..len).filter(|&class| left[class] == 0).collect();
    loop {
        while let Some(dead) = dying.pop() {
            for &(class, index) in &users[dead] {
                if std::mem::take(&mut alive[class][index]) {
                    left[class] -= 1;
                    if left[class] == 0 {
                        dying.push(class);
                    }
                }
            }
        }
        if knotted {
            let mut derived = vec![false; len];
            for (class, _) in derive(problem, &alive, |_, _| 0) {
                derived[class] = true;
            }
            dying.extend((0..len).filter(|&class| left[class] > 0 && !derived[class]));
        }
        if dying.is_empty() {
            return alive;
        }
        for &class in &dying {
            left[class] = 0;
            alive[class].fill(false);
        }
    }
}

/// Picks an allowed choice for every class that can have one, lowest `priority` first among those
/// whose needs are met. Each `(class, choice)` comes after its needs.
pub(super) fn derive(
    problem: &Problem,
    allowed: &PerChoice<bool>,
    mut priority: impl FnMut(usize, usize) -> u64,
) -> Vec<(usize, usize)> {
    let len = problem.classes.len();
    let mut missing = PerChoice::new(problem, |_, choice| choice.needs.len());
    let mut waits = Vec::new();
    let mut ready = BinaryHeap::new();
    let mut order = Vec::with_capacity(len);
    for (class, choices) in problem.classes.iter().enumerate() {
        let earlier_waits = waits.len();
        let mut best = None;
        for (index, choice) in choices.iter().enumerate() {
            if allowed[class][index] {
                waits.extend(choice.needs.iter().map(|&need| (need, (class, index))));
                if choice.needs.is_empty() {
                    best = best.max(Some(Reverse((priority(class, index), index, class))));
                }
            }
        }
        match best {
            // No other choice will come to compete, which spares most classes the heap.
            Some(Reverse((_, index, _))) if waits.len() == earlier_waits => {
                order.push((class, index));
            }
            _ => ready.extend(best),
        }
    }

    let waiters = Lists::group(len, &waits);
    let mut done = vec![false; len];
    let mut announced = 0;
    loop {
        for &(class, _) in &order[announced..] {
            for &(user, index) in &waiters[class] {
                missing[user][index] -= 1;
                if missing[user][index] == 0 && !done[user] {
                    ready.push(Reverse((priority(user, index), index, user)));
                }
            }
        }
        announced = order.len();
        let Some(Reverse((_, index, class))) = ready.pop() else {
            return order;
        };
        if !std::mem::replace(&mut done[class], true) {
            order.push((class, index));
        }
    }
}

/// Strikes each choice with a need that cannot be computed without the choice's own class.
fn strike_circular(loose: &Problem, alive: &mut PerChoice<bool>) {
    let len = loose.classes.len();
    let has_needs = |class: usize| {
        (loose.classes[class].iter().zip(&alive[class]))
            .any(|(choice, &alive)| alive && !choice.needs.is_empty())
    };
    if !(0..len).any(has_needs) {
        return;
    }
    let labels = knots(loose);
    let members: Vec<_> =
        (derive(loose, alive, |_, _| 0).iter()).map(|&(class, _)| (labels[class], class)).collect();
    let members = Lists::group(len, &members);

    // Dominators, 128 at a time: bit `i` says that the class cannot do without `batch[i]`.
    let mut own = vec![0u128; len];
    let mut relies = vec![0u128; len];
    let inherited = |choice: &Choice, relies: &[u128]| {
        (choice.needs.iter()).fold(0, |bits, &need| bits | relies[need])
    };
    for knot in (0..len).map(|label| &members[label]) {
        if !(2..=MAX_KNOT).contains(&knot.len()) {
            continue;
        }
        for batch in knot.chunks(128) {
            for &class in knot {
                (own[class], relies[class]) = (0, u128::MAX);
            }
            for (bit, &class) in batch.iter().enumerate() {
                own[class] = 1 << bit;
            }
            let mut changed = true;
            while std::mem::take(&mut changed) {
                for &class in knot {
                    let bits = (loose.classes[class].iter().zip(&alive[class]))
                        .filter(|&(_, &alive)| alive)
                        .fold(u128::MAX, |bits, (choice, _)| bits & inherited(choice, &relies))
                        | own[class];
                    changed |= std::mem::replace(&mut relies[class], bits) != bits;
                }
            }
            for &class in batch {
                for (choice, alive) in loose.classes[class].iter().zip(&mut alive[class]) {
                    *alive &= inherited(choice, &relies) & own[class] == 0;
                }
            }
        }
    }
}
