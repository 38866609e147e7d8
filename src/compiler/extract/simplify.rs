//! Rewrites that shrink a problem and keep its optimum.
//!
//! Classes keep their numbers. One that loses all its users here is left with a single choice,
//! which is the one to pick should the original problem reach it.

use smallvec::SmallVec;

use super::{
    Choice, Problem,
    graph::{Lists, Sets},
    validity::{self, PerChoice},
};

/// Each round is linear. Later ones find little that a solver does not handle as cheaply.
const MAX_ROUNDS: usize = 3;
/// The most choices of a class, or children of a choice, that are compared pair by pair.
const MAX_PAIRWISE: usize = 32;

pub(super) struct Reduced {
    /// Its roots are all the classes known to be live. Its choices are usable, their children are
    /// sorted, and only edges that may lie on a cycle are `needs`.
    pub problem: Problem,
    /// Where each remaining choice stood in its original class.
    pub origins: Vec<SmallVec<[usize; 2]>>,
}

/// Returns `None` if a root has no valid selection.
pub(super) fn simplify(problem: &Problem) -> Option<Reduced> {
    let mut reduced = Reduced::usable_part(problem)?;
    for _ in 0..MAX_ROUNDS {
        reduced.force();
        reduced.settle_free();
        reduced.bypass();
        if !reduced.drop_dominated() {
            break;
        }
        if reduced.is_knotted() {
            validity::loosen_in_place(&mut reduced.problem);
        }
    }
    Some(reduced)
}

impl Reduced {
    /// The problem less its unusable choices.
    pub fn usable_part(problem: &Problem) -> Option<Self> {
        let mut reduced = Self {
            problem: validity::loosen(problem),
            origins: (problem.classes.iter()).map(|choices| (0..choices.len()).collect()).collect(),
        };
        let usable = validity::usable_flags(&reduced.problem);
        for class in 0..problem.classes.len() {
            if usable[class].contains(&false) {
                reduced.retain(class, |index| usable[class][index]);
            }
        }
        if reduced.is_knotted() {
            validity::loosen_in_place(&mut reduced.problem);
        }
        (problem.roots.iter().all(|&root| usable[root].contains(&true))).then_some(reduced)
    }

    fn is_knotted(&self) -> bool {
        (self.problem.classes.iter().flatten()).any(|choice| !choice.needs.is_empty())
    }

    fn retain(&mut self, class: usize, keep: impl Fn(usize) -> bool) {
        let mut flags = (0..).map(&keep);
        self.problem.classes[class].retain(|_| flags.next() == Some(true));
        let mut flags = (0..).map(&keep);
        self.origins[class].retain(|_| flags.next() == Some(true));
    }

    /// Makes a root of each class that a root uses whatever it picks. A root is paid for already,
    /// so carried edges to it go.
    fn force(&mut self) {
        let Problem { classes, roots } = &mut self.problem;
        let mut forced = vec![false; classes.len()];
        let mut stack = std::mem::take(roots);
        while let Some(class) = stack.pop() {
            if !std::mem::replace(&mut forced[class], true) {
                let choices = &classes[class];
                stack.extend((choices[0].children()).filter(|&child| all_use(choices, child)));
            }
        }
        roots.extend((0..classes.len()).filter(|&class| forced[class]));
        for choice in classes.iter_mut().flatten() {
            choice.carried.retain(|child| !forced[*child]);
        }
    }

    /// Settles each class that can be had for nothing, descendants included, and cuts it loose.
    fn settle_free(&mut self) {
        let costless: PerChoice<bool> = validity::survivors(&self.problem, |c| c.cost == 0);
        let mut free = vec![false; self.origins.len()];
        for (class, pick) in validity::derive(&self.problem, &costless, |_, index| index as u64) {
            free[class] = true;
            self.retain(class, |index| index == pick);
        }
        for choice in self.problem.classes.iter_mut().flatten() {
            choice.needs.retain(|child| !free[*child]);
            choice.carried.retain(|child| !free[*child]);
        }
    }

    /// Points users past each class that only forwards to another, then drops each edge that a
    /// sibling implies. Both keep a web's base out of the tables of all the nodes above it.
    fn bypass(&mut self) {
        let classes = &mut self.problem.classes;
        let mut targets = Sets::new(classes.len());
        for (class, choices) in classes.iter().enumerate() {
            if let [only] = &choices[..]
                && let (0, [], &[child]) = (only.cost, &only.needs[..], &only.carried[..])
            {
                targets.attach(class, child);
            }
        }
        for (class, choices) in classes.iter_mut().enumerate() {
            for choice in choices {
                for child in &mut choice.carried {
                    *child = targets.find(*child);
                }
                validity::tidy(class, choice);
            }
        }

        // Users go first, while their children still list all that they imply.
        let order = Lists::children(&self.problem).postorder(self.problem.roots.iter().copied());
        let classes = &mut self.problem.classes;
        for &class in order.iter().rev() {
            for index in 0..classes[class].len() {
                let count = classes[class][index].carried.len();
                if count > MAX_PAIRWISE {
                    continue;
                }
                for at in (0..count).rev() {
                    let choice = &classes[class][index];
                    let child = choice.carried[at];
                    let implies = |sibling: usize| {
                        sibling != child
                            && classes[sibling].len() <= MAX_PAIRWISE
                            && all_use(&classes[sibling], child)
                    };
                    if choice.children().any(implies) {
                        classes[class][index].carried.remove(at);
                    }
                }
            }
        }
    }

    /// Drops each choice that a cheaper, or equal and earlier, one beats with no more children.
    /// Returns whether any went.
    fn drop_dominated(&mut self) -> bool {
        let mut changed = false;
        for class in 0..self.origins.len() {
            let choices = &self.problem.classes[class];
            if choices.len() < 2 {
                continue;
            }
            let mut by_cost: SmallVec<[usize; 16]> = (0..choices.len()).collect();
            by_cost.sort_by_key(|&index| choices[index].cost);
            let mut kept: SmallVec<[usize; 16]> = SmallVec::new();
            for index in by_cost {
                let mut rivals = kept.iter().take(MAX_PAIRWISE);
                if !rivals.any(|&rival| asks_no_more(&choices[rival], &choices[index])) {
                    kept.push(index);
                }
            }
            if kept.len() < choices.len() {
                kept.sort_unstable();
                self.retain(class, |index| kept.binary_search(&index).is_ok());
                changed = true;
            }
        }
        changed
    }
}

fn uses(choice: &Choice, child: usize) -> bool {
    choice.carried.binary_search(&child).is_ok() || choice.needs.binary_search(&child).is_ok()
}

fn all_use(choices: &[Choice], child: usize) -> bool {
    choices.iter().all(|choice| uses(choice, child))
}

/// Whether `rival` is valid wherever `choice` is, and makes nothing more live.
fn asks_no_more(rival: &Choice, choice: &Choice) -> bool {
    (rival.needs.iter()).all(|need| choice.needs.binary_search(need).is_ok())
        && rival.carried.iter().all(|&child| uses(choice, child))
}
