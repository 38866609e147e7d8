//! What `--kernel` selects.

use super::names::{listed, printable, short_name};
use crate::base::{demangle::demangle, diagnostic::suggest};

/// Whether the symbol `f` also selects the kernels that demangle to `f`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Overloads {
    Included,
    Excluded,
}

/// The items that `patterns` name, in order, or all of them if there is no pattern.
///
/// A pattern is a symbol, a demangled name or a number from 1, or failing that a part of a name.
pub(crate) fn select<T>(
    kernels: impl IntoIterator<Item = (T, String)>,
    patterns: &[String],
    overloads: Overloads,
) -> Result<Vec<T>, String> {
    let (items, symbols): (Vec<_>, Vec<_>) = kernels.into_iter().unzip();
    if patterns.is_empty() {
        return Ok(items);
    }
    let names: Vec<_> = symbols.iter().map(|symbol| demangle(symbol)).collect();
    let mut wanted = vec![false; items.len()];
    for pattern in patterns {
        let number = pattern.parse::<usize>().ok();
        let spellings = |at: usize| [&symbols[at], &names[at]];
        let tests: [&dyn Fn(usize) -> bool; 4] = [
            &|at| overloads == Overloads::Excluded && symbols[at] == *pattern,
            &|at| spellings(at).contains(&pattern),
            &|at| number == Some(at + 1),
            &|at| {
                number.is_none()
                    && !pattern.is_empty()
                    && (spellings(at).iter().any(|name| name.contains(pattern))
                        || short_name(&names[at]) == *pattern)
            },
        ];
        let test = tests.into_iter().find(|test| (0..items.len()).any(test));
        let test = test.ok_or_else(|| no_such_kernel(pattern, &symbols, &names))?;
        (0..items.len()).for_each(|at| wanted[at] |= test(at));
    }
    Ok(items.into_iter().zip(wanted).filter_map(|(item, wanted)| wanted.then_some(item)).collect())
}

/// For a file that names kernels, which it does by symbol alone.
pub(crate) fn require_symbols<'a>(
    wanted: impl IntoIterator<Item = &'a str>,
    symbols: &[String],
) -> Result<(), String> {
    match wanted.into_iter().find(|name| !symbols.iter().any(|symbol| symbol == name)) {
        Some(name) => Err(format!("there is no kernel @{name}; there are: {}", symbols.join(", "))),
        None => Ok(()),
    }
}

fn no_such_kernel(pattern: &str, symbols: &[String], names: &[String]) -> String {
    // Only their symbols tell overloads apart.
    let show = |(symbol, name): (&String, &String)| match names
        .iter()
        .filter(|&other| other == name)
        .count()
    {
        1 => short_name(name),
        _ => symbol.clone(),
    };
    let shown: Vec<_> = symbols.iter().zip(names).map(show).collect();
    printable(&match suggest(pattern, names.iter().map(String::as_str)) {
        Some(close) => format!("there is no kernel `{pattern}`; did you mean `{close}`?"),
        None if names.is_empty() => format!("there is no kernel `{pattern}`, nor any other"),
        None => format!("there is no kernel `{pattern}`; there are {}", listed(&shown)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exact_spelling_wins_over_a_part() {
        let selected = |pattern: &str, overloads| {
            let symbols = ["copy", "copy2", "_Z4copyPf", "_ZN3sim4stepEv"].map(String::from);
            select((0..).zip(symbols), &[pattern.into()], overloads)
        };
        assert_eq!(selected("copy", Overloads::Excluded), Ok(vec![0]));
        assert_eq!(selected("copy", Overloads::Included), Ok(vec![0, 2]));
        assert_eq!(selected("sim::step", Overloads::Excluded), Ok(vec![3]));
        assert_eq!(selected("2", Overloads::Excluded), Ok(vec![1]));
        assert_eq!(selected("cop", Overloads::Excluded), Ok(vec![0, 1, 2]));
        assert!(
            selected("5", Overloads::Excluded)
                .unwrap_err()
                .contains("there are copy, copy2, _Z4copyPf and sim::step")
        );
        assert!(selected("", Overloads::Excluded).is_err());
    }
}
