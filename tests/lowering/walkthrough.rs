//! The kernel that docs/architecture.md follows through the stages.

use crate::{compile, sample};
use regex::Regex;

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
fn the_page_shows_real_input_and_output() {
    let page = sample("docs/architecture.md");
    assert!(sample("examples/two-selects.ll").contains(blocks(&page, "llvm")[0]));
    assert!(sample("rules/gep.rules").contains(blocks(&page, "lisp")[0]));

    // The numbers of registers and labels are LLVM's business.
    let numbered = Regex::new(r"(%r|%rd|%p|BB0_)\d+").unwrap();
    let squeeze =
        |text: &str| Vec::from_iter(numbered.replace_all(text, "$1").split_whitespace()).join(" ");
    let sessions = blocks(&page, "console");
    assert_eq!(sessions.len(), 4);
    for session in sessions {
        let (command, shown) = session.strip_prefix("$ ptxsat ").unwrap().split_once('\n').unwrap();
        let printed = squeeze(&compile("", &Vec::from_iter(command.split(' '))));
        for part in shown.lines().flat_map(|line| line.split("...")) {
            assert!(printed.contains(&squeeze(part)), "`ptxsat {command}` prints no `{part}`");
        }
    }
}
