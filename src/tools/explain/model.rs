//! What a report says. Every format is made from this, and the JSON is this.

use serde::Serialize;

/// The version of the JSON.
pub(super) const VERSION: u32 = 1;

/// Costs are the cost model's weights, for one thread and one call of the function.
#[derive(Serialize)]
pub(crate) struct Report {
    pub version: u32,
    pub file: String,
    pub arch: String,
    pub ptx: String,
    /// The most avoidable cost first.
    pub kernels: Vec<KernelReport>,
    pub functions: Vec<Function>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub why_not: Vec<WhyNot>,
}

/// A kernel with all that it calls. A module that has none is reported by its functions.
#[derive(Serialize)]
pub(crate) struct KernelReport {
    /// Its place among the module's kernels, from 1.
    pub number: usize,
    pub symbol: String,
    pub name: String,
    pub cost: f64,
    pub avoidable: f64,
    pub proved: bool,
    /// The section of the profile that gives it costs of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<String>,
    /// The kernel itself comes first.
    pub runs: Vec<Run>,
}

#[derive(Serialize)]
pub(crate) struct Run {
    /// An index into [`Report::functions`].
    pub function: usize,
    /// The estimated number of calls by one thread.
    pub times: f64,
}

/// One version of a function.
#[derive(Serialize)]
pub(crate) struct Function {
    pub symbol: String,
    pub name: String,
    /// Whether it is made for some callers, by what they know.
    pub specialised: bool,
    pub cost: f64,
    /// Whether it is certain that the rules allow no cheaper plan.
    pub proved: bool,
    pub arguments: Vec<Argument>,
    pub decided_together: Vec<Group>,
    /// The most avoidable cost first.
    pub findings: Vec<Finding>,
    pub stack_arrays: Vec<StackArray>,
    /// What each limit that was reached means for the plan.
    pub limits: Vec<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rewrites: Vec<Rewrite>,
}

#[derive(Serialize)]
pub(crate) struct Argument {
    pub index: usize,
    pub name: String,
    pub kind: ArgumentKind,
    /// Of one that is passed by value.
    pub bytes: Option<u64>,
    pub access: Vec<Tally>,
    /// What it shares with another argument counts for both.
    pub cost: f64,
    pub next_best: NextBest,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ArgumentKind {
    Scalar,
    Pointer,
    Restrict,
    ByValue,
    GridConstant,
}

#[derive(PartialEq, Eq, Serialize)]
pub(crate) struct Tally {
    pub how: String,
    pub count: usize,
}

#[derive(Serialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub(crate) enum NextBest {
    /// `extra` is what the whole plan would cost more.
    Found {
        access: Vec<Tally>,
        extra: f64,
    },
    None,
    /// The budget for second opinions ran out.
    NotPriced,
}

/// Arguments whose choices depend on each other.
#[derive(Serialize)]
pub(crate) struct Group {
    pub arguments: Vec<String>,
    pub method: &'static str,
    pub proved: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FindingKind {
    Copy,
    Generic,
    MissedNc,
}

/// Something that the plan pays for, with one cause.
#[derive(Serialize)]
pub(crate) struct Finding {
    pub kind: FindingKind,
    pub summary: String,
    /// An estimate of what would be saved without the cause.
    pub avoidable: f64,
    /// The accesses that pay, the dearest first.
    pub sites: Vec<Place>,
    #[serde(flatten)]
    pub reason: Reason,
}

impl Finding {
    /// A load from memory that the kernel writes has missed nothing.
    pub fn is_notable(&self) -> bool {
        self.kind != FindingKind::MissedNc || self.avoidable > 0.0
    }
}

#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Reason {
    pub because: String,
    pub forced_by: Option<Place>,
    pub advice: Option<String>,
}

/// An instruction.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Place {
    /// The symbol of its function.
    pub function: String,
    pub instruction: String,
    pub source: Option<Source>,
    /// Its line in the function's listing, from 0.
    #[serde(skip)]
    pub row: usize,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Source {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

/// How rules led from one site as written to its chosen term.
#[derive(Serialize)]
pub(crate) struct Rewrite {
    pub site: Place,
    pub original: String,
    pub chosen: String,
    pub steps: Vec<Step>,
}

#[derive(Serialize)]
pub(crate) struct Step {
    pub rule: String,
    pub from: String,
    pub to: String,
}

#[derive(Serialize)]
pub(crate) struct WhyNot {
    pub rule: String,
    /// As it stands in its file.
    pub text: String,
    /// Empty if the pattern never matched.
    pub matches: Vec<Match>,
    /// If so, some terms that start as the pattern does.
    pub near_misses: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Match {
    pub site: Place,
    pub term: String,
    #[serde(flatten)]
    pub outcome: MatchOutcome,
}

#[derive(Serialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub(crate) enum MatchOutcome {
    Chosen {
        result: String,
    },
    /// `by` is `None` where the budget ran out, and an upper bound unless `exact`.
    Lost {
        result: String,
        to: Option<String>,
        by: Option<f64>,
        exact: bool,
    },
    /// It fired, but no plan can hold the result.
    Unusable {
        result: String,
        because: String,
    },
    /// `clause` is `:when`, which keeps the rule sound, or `:try`, which prunes the search.
    Refused {
        clause: &'static str,
        guard: String,
        #[serde(flatten)]
        reason: Reason,
    },
    /// The right side has another space or site than the left.
    Misfit,
}

impl MatchOutcome {
    /// Lower for a match that got further.
    pub fn rank(&self) -> usize {
        match self {
            Self::Chosen { .. } => 0,
            Self::Lost { .. } => 1,
            Self::Unusable { .. } => 2,
            Self::Misfit => 3,
            Self::Refused { clause: ":when", .. } => 4,
            Self::Refused { .. } => 5,
        }
    }
}

/// A stack slot that stays in local memory.
#[derive(Serialize)]
pub(crate) struct StackArray {
    pub name: String,
    /// `None` where that is known only at run time.
    pub bytes: Option<u64>,
    /// Of the accesses to it.
    pub cost: f64,
    pub because: &'static str,
}
