//! Errors that quote the line of a user's file.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// Renders `message` over the quoted `span` of `text`. The caller adds any `error:` prefix.
pub(crate) fn render(
    file_name: &str,
    text: &str,
    span: Range<usize>,
    message: &str,
    help: Option<&str>,
) -> String {
    // The renderer panics on a span that leaves the text or splits a character.
    let boundary = |at: usize| (0..=at.min(text.len())).rfind(|&at| text.is_char_boundary(at));
    let start = boundary(span.start).unwrap_or(0);
    let end = boundary(span.end).unwrap_or(0).max(start);
    let snippet =
        Snippet::source(text).path(file_name).annotation(AnnotationKind::Primary.span(start..end));
    let report = Level::ERROR
        .no_name()
        .primary_title(message)
        .element(snippet)
        .elements(help.map(|help| Level::HELP.message(help)));
    Renderer::plain().render(&[report])
}

/// The candidate that `name` most likely misspells, if any is close.
pub(crate) fn suggest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let fold = |name: &str| name.to_lowercase().replace(['-', '.', ' '], "_");
    let name = fold(name);
    let limit = (name.chars().count() / 3).max(1);
    candidates
        .into_iter()
        .map(|candidate| (strsim::damerau_levenshtein(&name, &fold(candidate)), candidate))
        .filter(|&(distance, _)| distance <= limit)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_the_line_and_marks_the_span() {
        let rendered = render("a.toml", "one\ntwo three\n", 8..13, "bad word", Some("drop it"));
        let expected =
            "bad word\n --> a.toml:2:5\n  |\n2 | two three\n  |     ^^^^^\n  |\n  = help: drop it";
        assert_eq!(rendered, expected);
    }

    #[test]
    fn any_span_renders() {
        for text in ["", "é\r\né", "x\n"] {
            for (start, end) in (0..9).flat_map(|start| (0..9).map(move |end| (start, end))) {
                assert!(render("f", text, start..end, "message", None).starts_with("message"));
            }
        }
    }

    #[test]
    fn suggests_only_what_is_close() {
        let names = ["ld_global", "ld_global_nc", "select"];
        assert_eq!(suggest("LD.GLOBAL.NC", names), Some("ld_global_nc"));
        assert_eq!(suggest("selcet", names), Some("select"));
        assert_eq!(suggest("frequency", names), None);
    }
}
