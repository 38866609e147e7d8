//! Small pieces of English.

use super::model::{Argument, ArgumentKind, Match, MatchOutcome, NextBest, Source, Tally, WhyNot};
use crate::compiler::ir::ENTRY_FREQUENCY;
use std::fmt;

/// `1 load`, `2 loads`.
pub(super) fn counted(count: usize, noun: &str) -> String {
    let ending = match noun {
        _ if count == 1 => "",
        _ if noun.ends_with("ss") || noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}

/// A cost, with as many decimals as matter.
pub(super) fn number(cost: f64) -> String {
    let scale = match cost.abs() {
        100.0.. => 1.0,
        1.0.. => 10.0,
        _ => 1000.0,
    };
    // Adding zero turns the -0 of an empty sum into 0.
    ((cost * scale).round() / scale + 0.0).to_string()
}

pub(super) fn tallies(access: &[Tally]) -> String {
    let tally = |Tally { how, count }: &Tally| match count {
        1 => how.clone(),
        _ => format!("{how} ×{count}"),
    };
    match access {
        [] => "not accessed".into(),
        _ => access.iter().map(tally).collect::<Vec<_>>().join(", "),
    }
}

impl Argument {
    pub(super) fn passing(&self) -> String {
        let bytes = self.bytes.unwrap_or(0);
        match self.kind {
            ArgumentKind::Scalar => "scalar".into(),
            ArgumentKind::Pointer => "pointer".into(),
            ArgumentKind::Restrict => "restrict pointer".into(),
            ArgumentKind::ByValue => format!("{bytes} bytes"),
            ArgumentKind::GridConstant => format!("{bytes} bytes, grid constant"),
        }
    }
}

/// By [`MatchOutcome::rank`]: a few words for a count, and a heading.
const OUTCOMES: [(&str, &str); 6] = [
    ("chosen", "It fired, and the plan uses it"),
    ("lost on cost", "It fired, and lost on cost"),
    ("unusable", "It fired, but no plan can use the result"),
    ("did not fit", "Its right side has another space or site than its left"),
    ("refused by :when", "A :when guard refused, so the rewrite is not known to be sound"),
    ("pruned by :try", "A :try guard pruned the search, so :when was not asked"),
];

impl WhyNot {
    fn ranked(&self, rank: usize) -> Vec<&Match> {
        self.matches.iter().filter(|found| found.outcome.rank() == rank).collect()
    }

    pub(super) fn verdict(&self) -> String {
        let count = |(rank, (label, _)): (usize, &(&str, &str))| {
            Some(format!("{} {label}", Some(self.ranked(rank).len()).filter(|&n| n > 0)?))
        };
        let counts: Vec<_> = OUTCOMES.iter().enumerate().filter_map(count).collect();
        match (self.matches.len(), self.near_misses.len()) {
            (0, 0) => "The pattern never matched: no term starts with its operator.".into(),
            (0, _) => "The pattern never matched. These terms start with its operator:".into(),
            (total, _) => format!("{}: {}.", counted(total, "match"), counts.join(", ")),
        }
    }

    /// The matches under their headings. Those that were chosen answer no "why not", and come last.
    pub(super) fn by_outcome(&self) -> impl Iterator<Item = (&'static str, Vec<&Match>)> {
        let ranks = (1..OUTCOMES.len()).chain([0]);
        ranks.map(|rank| (OUTCOMES[rank].1, self.ranked(rank))).filter(|group| !group.1.is_empty())
    }
}

impl MatchOutcome {
    pub(super) fn describe(&self, term: &str) -> String {
        match self {
            Self::Chosen { result } => format!("{term} => {result}"),
            Self::Lost { result, to, by, exact } => {
                let margin = match by {
                    Some(0.0) => "lost a tie".into(),
                    Some(by) if *exact => format!("lost by {}", number(*by)),
                    Some(by) => format!("lost by at most {}", number(*by)),
                    None => "lost, by a margin that was not priced,".into(),
                };
                format!("{result} {margin} to {}", to.as_deref().unwrap_or("a plan without it"))
            }
            Self::Unusable { result, because } => format!("{term} => {result}, but {because}"),
            Self::Refused { guard, .. } => format!("{guard} fails for {term}"),
            Self::Misfit => term.into(),
        }
    }
}

impl fmt::Display for NextBest {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Found { access, extra } => {
                let sign = if *extra < 0.0 { "" } else { "+" };
                write!(out, "{sign}{}: {}", number(*extra), tallies(access))
            }
            Self::None => out.write_str("none"),
            Self::NotPriced => out.write_str("not priced"),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.line)?;
        if self.column > 0 { write!(out, ":{}", self.column) } else { Ok(()) }
    }
}

/// From the planner's fixed point to the cost model's weights.
pub(super) fn weight(cost: i128) -> f64 {
    cost as f64 / ENTRY_FREQUENCY as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_the_decimals_that_matter() {
        let shown = [1234.56, 12.34, 4.0, 0.0039, -0.0].map(number);
        assert_eq!(shown, ["1235", "12.3", "4", "0.004", "0"]);
    }
}
