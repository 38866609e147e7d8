//! Names from a module, made fit for a line of text.

/// Control characters are spelled out, so that a name cannot steer a terminal or break a line.
pub(crate) fn printable(text: &str) -> String {
    let spell = |letter: char| match letter.is_control() {
        true => letter.escape_default().to_string(),
        false => letter.to_string(),
    };
    text.chars().map(spell).collect()
}

pub(crate) fn clipped(text: &str, width: usize) -> String {
    match text.char_indices().nth(width) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// A name that fits a line: a long one loses template arguments and outer namespaces.
pub(crate) fn short_name(name: &str) -> String {
    const WIDTH: usize = 56;
    let fits = |name: &str| name.chars().count() <= WIDTH;
    if fits(name) {
        return name.into();
    }
    let outline = to_depth(name, 1);
    let bare: String = (outline.split_inclusive(['<', ' ']))
        .map(|path| {
            path.rsplit_once("::")
                .filter(|(scope, _)| !scope.contains('>'))
                .map_or(path, |parts| parts.1)
        })
        .collect();
    if name.ends_with('>') && fits(&bare) {
        return bare;
    }
    let outline = to_depth(name, 0);
    let mut rest = outline.as_str();
    while let Some((_, inner)) = rest.split_once("::").filter(|_| !fits(rest)) {
        rest = inner;
    }
    clipped(rest, WIDTH)
}

/// Puts `…` for the template arguments that are nested deeper than `most`.
fn to_depth(name: &str, most: usize) -> String {
    let (mut depth, mut kept) = (0_usize, String::new());
    for letter in name.chars() {
        depth = depth.saturating_sub((letter == '>').into());
        kept.extend((depth <= most).then_some(letter));
        kept.extend((letter == '<' && depth == most).then_some('…'));
        depth += usize::from(letter == '<');
    }
    kept.replace(" >", ">")
}

/// `a, b and c`. Past six items, the rest are counted.
pub(crate) fn listed(items: &[impl AsRef<str>]) -> String {
    const MOST: usize = 6;
    let items: Vec<_> = items.iter().map(AsRef::as_ref).collect();
    match items[..] {
        [] => String::new(),
        [only] => only.into(),
        _ if items.len() > MOST => {
            format!("{} and {} more", items[..MOST - 1].join(", "), items.len() - MOST + 1)
        }
        [ref others @ .., last] => format!("{} and {last}", others.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_names_lose_templates_and_then_namespaces() {
        assert_eq!(short_name("sim::step<float, 3>"), "sim::step<float, 3>");
        let arguments = "pair<int, float>, ".repeat(5);
        assert_eq!(short_name(&format!("a::B<{arguments}>::run<int>")), "a::B<…>::run<…>");
        assert_eq!(short_name(&format!("{}::inner::run", "n".repeat(60))), "inner::run");
        assert_eq!(short_name(&format!("a::Run<a::b::Gemm<{arguments}> >")), "Run<Gemm<…>>");
    }
}
