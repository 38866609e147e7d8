//! What a check found.

use serde::{Deserialize, Serialize};
use std::fmt;

const AGAINST_STOCK: &str = "the reference is stock PTX at -O0, as the IR cannot run on the CPU";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Verdict {
    Passed(Counts),
    Failed(Failure),
    /// With the reason. It is never a pass.
    NotChecked(String),
}

#[derive(Clone, Copy, Default, Debug, Serialize, Deserialize)]
pub(crate) struct Counts {
    /// Plans with different PTX.
    pub plans: usize,
    /// Launches on which the original is defined. Each plan ran on each.
    pub launches: usize,
    /// Those of them with two pointers into one buffer.
    pub overlapping: usize,
    pub discarded: usize,
    /// The original's loads, stores, atomics and memory intrinsics, and how many of them ran.
    pub accesses: usize,
    pub accesses_reached: usize,
    /// Whether the reference was stock LLVM's PTX, as the IR cannot run on this machine.
    pub against_stock: bool,
}

#[derive(Clone, Default, Debug, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub problem: String,
    /// The PTX instruction and its function, if one is to blame.
    pub access: Option<String>,
    /// The rules that produced it; for a wrong result, those of every access that ran.
    pub rules: Vec<String>,
    pub launch: Option<String>,
    /// 0 for the cheapest plan, and from 1 for the random ones.
    pub plan: usize,
    pub seed: u64,
    pub against_stock: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct KernelVerdict {
    pub kernel: String,
    pub verdict: Verdict,
}

impl Verdict {
    /// One verdict for a module: its first failure, or else its first kernel that was not checked.
    pub fn overall(kernels: Vec<KernelVerdict>) -> Self {
        let combined =
            kernels.into_iter().map(|kernel| kernel.verdict).reduce(|all, next| {
                match (all, next) {
                    (failed @ Self::Failed(_), _) | (_, failed @ Self::Failed(_)) => failed,
                    (open @ Self::NotChecked(_), _) | (_, open @ Self::NotChecked(_)) => open,
                    (Self::Passed(all), Self::Passed(next)) => Self::Passed(Counts {
                        plans: all.plans.max(next.plans),
                        launches: all.launches + next.launches,
                        overlapping: all.overlapping + next.overlapping,
                        discarded: all.discarded + next.discarded,
                        accesses: all.accesses + next.accesses,
                        accesses_reached: all.accesses_reached + next.accesses_reached,
                        against_stock: all.against_stock || next.against_stock,
                    }),
                }
            });
        combined.unwrap_or(Self::NotChecked("the module has no kernel".into()))
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Passed(counts) => write!(
                out,
                "passed: plans {}, launches {} (overlapping {}, discarded {}), accesses run {} of {}{}",
                counts.plans,
                counts.launches,
                counts.overlapping,
                counts.discarded,
                counts.accesses_reached,
                counts.accesses,
                if counts.against_stock { format!("; {AGAINST_STOCK}") } else { String::new() }
            ),
            Self::Failed(failure) => write!(out, "FAILED: {failure}"),
            Self::NotChecked(reason) => write!(out, "not checked: {reason}"),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.problem)?;
        if let Some(access) = &self.access {
            write!(out, "\n  access: {access}")?;
        }
        if !self.rules.is_empty() {
            write!(out, "\n  rules:  {}", self.rules.join(", "))?;
        }
        if let Some(launch) = &self.launch {
            write!(out, "\n  launch: {launch}")?;
        }
        if self.against_stock {
            write!(out, "\n  note:   {AGAINST_STOCK}")?;
        }
        write!(out, "\n  repeat: --seed {} --plans {}", self.seed, self.plan)
    }
}
