//! What the solver is given, and what it answers.

use smallvec::SmallVec;

/// Classes of equal terms. Roots and children are indices into `classes`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Problem {
    /// The choices of each class, the preferred one first. A class with none is unextractable.
    pub classes: Vec<Vec<Choice>>,
    pub roots: Vec<usize>,
}

/// One way to compute a class. Picking it makes all its children live. Children may repeat.
#[derive(Clone, Debug, Default)]
pub(crate) struct Choice {
    pub cost: u64,
    /// Children that are computed first. A cycle of these edges alone is invalid.
    pub needs: SmallVec<[usize; 2]>,
    /// Children that may close a cycle, such as the back edge of a loop phi.
    pub carried: SmallVec<[usize; 2]>,
}

impl Choice {
    pub fn children(&self) -> impl Iterator<Item = usize> + Clone {
        self.needs.iter().chain(&self.carried).copied()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Selection {
    /// The choice of each class that the roots reach, and `None` for every other class.
    pub picks: Vec<Option<usize>>,
    /// The saturating sum of the picks, each paid once.
    pub cost: u64,
    /// Whether it is certain that no valid selection is cheaper.
    pub proved: bool,
    /// Each live class is in exactly one. Empty for a [`random`] selection.
    pub components: Vec<Component>,
}

/// Classes that were decided together, with those that lost and are not live.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Component {
    pub classes: Vec<usize>,
    pub method: Method,
    pub proved: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    /// Simplification left nothing to decide. One component holds all such live classes.
    Forced,
    Elimination,
    IntegerProgram,
    LocalSearch,
}

pub(super) type Picks = Vec<Option<usize>>;
