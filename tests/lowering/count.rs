//! Static counts of the instructions that plans are about. The compiler has a scanner of its own,
//! which these must not trust.

use regex::Regex;
use std::sync::LazyLock;

pub const FIGURES: [&str; 4] = ["local", "generic", "nc", "cvta_param"];

static COMMENT: LazyLock<Regex> = LazyLock::new(|| Regex::new("//.*").unwrap());
static DOTTED_WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[0-9A-Za-z_$%]*(\.[0-9A-Za-z_]+(::[0-9A-Za-z_]+)*)+").unwrap());

pub fn without_comments(ptx: &str) -> String {
    COMMENT.replace_all(ptx, "").into()
}

/// How many instructions, those in inline asm included, belong to one of the [`FIGURES`].
pub fn count(ptx: &str, figure: &str) -> usize {
    assert!(FIGURES.contains(&figure), "unknown figure `{figure}`");
    DOTTED_WORD.find_iter(&without_comments(ptx)).filter(|word| is(word.as_str(), figure)).count()
}

fn is(opcode: &str, figure: &str) -> bool {
    // Modifiers come in many orders, and a space can have a qualifier, as in `shared::cta`.
    let parts: Vec<_> = opcode.split('.').map(|part| part.split(':').next().unwrap()).collect();
    let has = |modifier| parts[1..].contains(&modifier);
    let accesses = ["ld", "ldu", "st", "atom", "red"].contains(&parts[0]);
    match figure {
        "generic" => {
            accesses && !["global", "shared", "const", "local", "param"].into_iter().any(has)
        }
        "cvta_param" => parts.starts_with(&["cvta", "param"]),
        modifier => accesses && has(modifier),
    }
}
