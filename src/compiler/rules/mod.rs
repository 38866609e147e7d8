//! Rule files, and the saturation that applies them.

mod declaration;
mod file;
mod given;
pub(crate) mod guard;
mod parse;
pub(crate) mod pattern;
mod rule;
mod rule_test;
mod run_test;
mod saturate;
mod set;
mod syntax;
mod trace;

pub(crate) use rule::{BUILTIN_FILES, Rewrite, Rule};
pub(crate) use rule_test::RuleTest;
pub(crate) use saturate::{Attempt, Log, Refusal, Saturation, saturate};
pub(crate) use set::RuleSet;
pub(crate) use trace::{Match, Outcome, Trace, canonical};
