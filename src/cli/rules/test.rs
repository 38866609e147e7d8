//! `ptxsat rules test`.

use super::suite::{SuiteArgs, count};
use crate::base::Error;
use crate::cli::{Status, print};

pub(super) fn run(args: &SuiteArgs) -> Result<Status, Error> {
    let suite = args.load()?;
    let (tests, rules) = (suite.rules.tests.len(), suite.subjects.len());
    if tests + rules == 0 {
        return Err(args.lacks("rule or test"));
    }
    let failures = [suite.refused_opcodes(), suite.test()].concat();
    for failure in &failures {
        print(&format!("FAILED: {failure}\n\n"))?;
    }
    let verdict =
        if failures.is_empty() { "all passed".into() } else { count(failures.len(), "failure") };
    print(&format!("{}, {}: {verdict}\n", count(rules, "rule"), count(tests, "test")))?;
    Ok(if failures.is_empty() { Status::Done } else { Status::Failed })
}
