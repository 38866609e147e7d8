//! The statements and operands of an inline PTX template.

/// For each argument, its number in the template and that of the output that it is tied to.
pub(super) fn argument_numbers(constraints: &str, count: usize) -> Option<Vec<[usize; 2]>> {
    if constraints.contains('*')
        || constraints.split(',').any(|constraint| constraint.trim_start_matches('=') == "m")
    {
        return None;
    }
    let inputs = constraints
        .split(',')
        .enumerate()
        .filter(|(_, constraint)| !constraint.is_empty() && !constraint.starts_with(['=', '~']));
    let numbers: Vec<_> =
        inputs.map(|(number, constraint)| [number, constraint.parse().unwrap_or(number)]).collect();
    (numbers.len() == count).then_some(numbers)
}

/// With no comments, and no space in front of a modifier.
pub(super) fn plain_text(template: &str) -> String {
    without_comments(template).split('.').map(str::trim_end).collect::<Vec<_>>().join(".")
}

fn without_comments(mut text: &str) -> String {
    let mut kept = String::new();
    while let Some(start) = [text.find("//"), text.find("/*")].into_iter().flatten().min() {
        kept.push_str(&text[..start]);
        kept.push(' ');
        let end = if text[start..].starts_with("//") { "\n" } else { "*/" };
        text = text[start + 2..].split_once(end).map_or("", |(_, rest)| rest);
    }
    kept + text
}

/// A statement's mnemonic and operands, past any braces, labels and guard.
pub(super) fn instruction(mut statement: &str) -> Option<(&str, &str)> {
    loop {
        statement = statement.trim_start_matches(|c: char| c.is_whitespace() || "{}".contains(c));
        statement = statement
            .strip_prefix("$(")
            .or(statement.strip_prefix("$)"))
            .unwrap_or(statement)
            .trim_start();
        let end =
            statement.find(|c: char| c.is_whitespace() || c == '[').unwrap_or(statement.len());
        let (word, rest) = statement.split_at(end);
        let label = word.replace("::", "..").replace("${:", "${.").find(':');
        match label {
            Some(colon) => statement = &statement[colon + 1..],
            None if word.starts_with('@') || rest.trim_start().starts_with(':') => statement = rest,
            None if word.starts_with(['{', '}'])
                || word.starts_with("$(")
                || word.starts_with("$)") => {}
            None if word.is_empty() || word.starts_with(".reg") || word.starts_with(".pragma") => {
                return None;
            }
            None => return Some((word, rest)),
        }
    }
}

/// The N of each `$N` and `${N...}`.
pub(super) fn operand_numbers(text: &str) -> impl Iterator<Item = usize> {
    text.split('$').skip(1).filter_map(|piece| {
        piece.trim_start_matches('{').split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    })
}

/// Whether it declares a name, or leaves a scope open, so that a second copy in the same function
/// would not assemble.
pub(super) fn is_unrepeatable(template: &str) -> bool {
    let text = plain_text(template).replace("$(", "{").replace("$)", "}").replace("::", "_");
    let (mut depth, mut outside) = (0_u32, String::new());
    for character in text.chars() {
        match character {
            '{' => depth += 1,
            '}' if depth == 0 => return true,
            '}' => depth -= 1,
            _ if depth == 0 => outside.push(character),
            _ => {}
        }
    }
    let declares =
        |statement: &str| statement.starts_with('.') && !statement.starts_with(".pragma");
    depth > 0 || outside.contains(':') || outside.split(';').map(str::trim_start).any(declares)
}

#[cfg(test)]
mod tests {
    use super::is_unrepeatable;

    #[test]
    fn names_outside_braces_cannot_be_repeated() {
        for text in [".reg .u32 t; mov.u32 t, 1;", "nop; again: bra again;", "{", "} // {"] {
            assert!(is_unrepeatable(text), "{text}");
        }
        for text in ["{ .reg .u32 t; L: bra L; }", "ld.L1::evict_last.v2.b32 {$0, ${1:x}}, [$2];"] {
            assert!(!is_unrepeatable(text), "{text}");
        }
    }
}
