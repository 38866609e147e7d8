//! Second opinions: the cheapest plan in which some choices are banned.
//!
//! Only the part of the problem that holds those choices is solved again.

use super::words::weight;
use crate::compiler::extract::{self, Choice, Method, Problem, Selection};
use rustc_hash::FxHashMap;
use std::cell::Cell;

/// The classes that one function may solve again, in all. Like the solver's budgets, it counts steps.
const BUDGET: usize = 200_000;
/// However large a part is, it may be solved again this many times.
const LEAST_OPINIONS: usize = 4;
/// How much dearer a class is to solve where elimination gave up.
const SEARCH_PENALTY: usize = 200;

/// The problem, cut into parts that share nothing that has a cost.
pub(super) struct Parts<'a> {
    problem: &'a Problem,
    selection: &'a Selection,
    /// By class and choice: whether some plan can hold it.
    pub usable: Vec<Vec<bool>>,
    /// By class; `None` for one that is out of every plan's reach, or has one free choice.
    pub part_of: Vec<Option<usize>>,
    pub members: Vec<Vec<usize>>,
    /// By part: the strongest method that it needed, and whether its optimum is proved.
    pub solved_by: Vec<(Method, bool)>,
    /// By class: the usable choices that take it.
    pub users: Vec<Vec<(usize, usize)>>,
    pub is_root: Vec<bool>,
    budget: Cell<usize>,
}

pub(super) enum SecondOpinion {
    Plan { picks: Vec<Option<usize>>, extra: f64 },
    Impossible,
    OverBudget,
}

impl<'a> Parts<'a> {
    pub fn new(problem: &'a Problem, selection: &'a Selection) -> Self {
        let (count, usable) = (problem.classes.len(), extract::usable(problem));
        let choices = |class: usize| {
            let usable = &usable[class];
            problem.classes[class].iter().enumerate().filter(|(index, _)| usable[*index])
        };
        let mut is_root = vec![false; count];
        problem.roots.iter().for_each(|&root| is_root[root] = true);
        let (mut users, mut pending) = (vec![Vec::new(); count], problem.roots.clone());
        let mut reached = vec![false; count];
        while let Some(class) = pending.pop() {
            if !std::mem::replace(&mut reached[class], true) {
                for (index, choice) in choices(class) {
                    choice.children().for_each(|child| users[child].push((class, index)));
                    pending.extend(choice.children());
                }
            }
        }
        // Operands mostly come first, and to miss a free class only makes a part larger.
        let mut free = vec![false; count];
        for class in 0..count {
            let is_free = |choice: &Choice| choice.cost == 0 && choice.children().all(|c| free[c]);
            free[class] = choices(class).count() == 1 && choices(class).all(|c| is_free(c.1));
        }
        let (mut part_of, mut members) = (vec![None; count], Vec::new());
        for start in 0..count {
            let (mut part, mut pending) = (Vec::new(), vec![start]);
            while let Some(class) = pending.pop() {
                if reached[class] && !free[class] && part_of[class].is_none() {
                    part_of[class] = Some(members.len());
                    part.push(class);
                    pending.extend(choices(class).flat_map(|(_, choice)| choice.children()));
                    pending.extend(users[class].iter().map(|user| user.0));
                }
            }
            part.sort_unstable();
            members.extend((!part.is_empty()).then_some(part));
        }
        let mut solved_by = vec![(Method::Forced, true); members.len()];
        for component in &selection.components {
            for part in component.classes.iter().filter_map(|&class| part_of[class]) {
                let (method, proved) = &mut solved_by[part];
                *method = std::cmp::max_by_key(*method, component.method, |&method| method as u8);
                *proved &= component.proved;
            }
        }
        let budget = Cell::new(BUDGET);
        Self { problem, selection, usable, part_of, members, solved_by, users, is_root, budget }
    }

    /// The choices of a class that some plan can hold.
    pub fn choices(&self, class: usize) -> impl Iterator<Item = usize> {
        (0..self.usable[class].len()).filter(move |&choice| self.usable[class][choice])
    }

    /// Solves again, with `classes` held to the choices that `allow` accepts.
    pub fn solve(&self, classes: &[usize], allow: impl Fn(usize, usize) -> bool) -> SecondOpinion {
        let mut parts: Vec<_> = classes.iter().filter_map(|&class| self.part_of[class]).collect();
        parts.sort_unstable();
        parts.dedup();
        let effort = |&part: &usize| match self.solved_by[part].0 {
            Method::Forced | Method::Elimination => self.members[part].len(),
            _ => self.members[part].len() * SEARCH_PENALTY,
        };
        let effort = parts.iter().map(effort).sum::<usize>().min(BUDGET / LEAST_OPINIONS);
        let Some(left) = self.budget.get().checked_sub(effort) else {
            return SecondOpinion::OverBudget;
        };
        self.budget.set(left);

        let members: Vec<_> = parts.iter().flat_map(|&part| &self.members[part]).copied().collect();
        let local: FxHashMap<_, _> = members.iter().copied().zip(0..).collect();
        let mut offered: Vec<Vec<_>> = members.iter().map(|&c| self.choices(c).collect()).collect();
        for &class in classes {
            match local.get(&class) {
                Some(&index) => offered[index].retain(|&choice| allow(class, choice)),
                None if self.choices(class).any(|choice| allow(class, choice)) => {}
                None => return SecondOpinion::Impossible,
            }
        }
        let renumber = |all: &[usize]| all.iter().filter_map(|c| local.get(c).copied()).collect();
        let restate = |(&class, offered): (&usize, &Vec<usize>)| {
            let choices = offered.iter().map(|&choice| &self.problem.classes[class][choice]);
            let restate = |Choice { cost, needs, carried }: &Choice| Choice {
                cost: *cost,
                needs: renumber(needs),
                carried: renumber(carried),
            };
            choices.map(restate).collect()
        };
        let problem = Problem {
            classes: members.iter().zip(&offered).map(restate).collect(),
            roots: (0..members.len()).filter(|&index| self.is_root[members[index]]).collect(),
        };
        let Some(found) = extract::cheapest(&problem) else { return SecondOpinion::Impossible };
        let mut picks = self.selection.picks.clone();
        let mut extra = i128::from(found.cost);
        for (index, &class) in members.iter().enumerate() {
            extra -= picks[class].map_or(0, |pick| self.problem.classes[class][pick].cost.into());
            picks[class] = found.picks[index].map(|pick| offered[index][pick]);
        }
        // The new picks may need free classes that the plan did not.
        let mut pending: Vec<_> = members.into_iter().filter(|&c| picks[c].is_some()).collect();
        while let Some(class) = pending.pop() {
            let choice = picks[class].map(|pick| &self.problem.classes[class][pick]);
            for child in choice.into_iter().flat_map(Choice::children) {
                if picks[child].is_none() {
                    picks[child] = self.choices(child).next();
                    pending.push(child);
                }
            }
        }
        SecondOpinion::Plan { picks, extra: weight(extra) }
    }
}
