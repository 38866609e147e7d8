//! Graph walks with explicit stacks, as a chain of classes can be very deep.

use std::ops::Index;

use super::Problem;

/// A list for each key in `0..len`, all in one allocation.
pub(super) struct Lists<T = usize> {
    starts: Vec<usize>,
    items: Vec<T>,
}

impl<T: Copy> Lists<T> {
    /// Groups the items by key, keeping their order.
    pub fn group(len: usize, pairs: &[(usize, T)]) -> Self {
        let mut starts = vec![0; len + 1];
        for &(key, _) in pairs {
            starts[key] += 1;
        }
        for key in 0..len {
            starts[key + 1] += starts[key];
        }
        let mut items: Vec<T> = pairs.iter().map(|&(_, item)| item).collect();
        for &(key, item) in pairs.iter().rev() {
            starts[key] -= 1;
            items[starts[key]] = item;
        }
        Self { starts, items }
    }

    pub fn from_fn<I: IntoIterator<Item = T>>(len: usize, list: impl Fn(usize) -> I) -> Self {
        let mut starts = Vec::with_capacity(len + 1);
        let mut items = Vec::new();
        starts.push(0);
        for key in 0..len {
            list(key).into_iter().for_each(|item| items.push(item));
            starts.push(items.len());
        }
        Self { starts, items }
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn total(&self) -> usize {
        self.items.len()
    }
}

impl<T> Index<usize> for Lists<T> {
    type Output = [T];

    fn index(&self, key: usize) -> &[T] {
        &self.items[self.starts[key]..self.starts[key + 1]]
    }
}

impl Lists {
    /// The children of each class, over all its choices.
    pub fn children(problem: &Problem) -> Self {
        Self::from_fn(problem.classes.len(), |class| {
            (problem.classes[class].iter()).flat_map(|choice| choice.children())
        })
    }

    pub fn reversed(&self) -> Self {
        let mut pairs = Vec::with_capacity(self.total());
        for from in 0..self.len() {
            pairs.extend(self[from].iter().map(|&to| (to, from)));
        }
        Self::group(self.len(), &pairs)
    }

    /// The nodes that `starts` reach, each after its successors except along a cycle.
    pub fn postorder(&self, starts: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut seen = vec![false; self.len()];
        let mut order = Vec::new();
        let mut stack = Vec::new();
        for start in starts {
            if !std::mem::replace(&mut seen[start], true) {
                stack.push((start, self[start].iter()));
            }
            while let Some((node, successors)) = stack.last_mut() {
                if let Some(&next) = successors.find(|&&next| !seen[next]) {
                    seen[next] = true;
                    stack.push((next, self[next].iter()));
                } else {
                    order.push(*node);
                    stack.pop();
                }
            }
        }
        order
    }

    /// Labels each node with one member of its strongly connected component (Kosaraju).
    pub fn strong_components(&self) -> Vec<usize> {
        let reversed = self.reversed();
        let mut labels = vec![usize::MAX; self.len()];
        let mut stack = Vec::new();
        for leader in self.postorder(0..self.len()).into_iter().rev() {
            stack.push(leader);
            while let Some(node) = stack.pop() {
                if labels[node] == usize::MAX {
                    labels[node] = leader;
                    stack.extend(&reversed[node]);
                }
            }
        }
        labels
    }
}

/// Disjoint sets, each named by the member that the others were attached to.
pub(super) struct Sets(Vec<usize>);

impl Sets {
    pub fn new(len: usize) -> Self {
        Self((0..len).collect())
    }

    pub fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    pub fn attach(&mut self, member: usize, to: usize) {
        let (member, to) = (self.find(member), self.find(to));
        self.0[member] = to;
    }
}
