//! Reads a file into s-expressions that know where they stand.
//!
//! `symbolic_expr` builds the trees. It reads one form, with no comments and no positions, so a
//! scan in front of it splits the forms, checks their brackets and notes where each token is.

use crate::base::diagnostic;
use std::ops::Range;
use symbolic_expr::Sexp;

const LARGEST_FILE: usize = 4 << 20;
const DEEPEST_FORM: usize = 64;

pub(crate) struct SourceFile {
    pub name: String,
    pub text: String,
}

pub(crate) struct Error {
    pub span: Range<usize>,
    pub message: String,
    pub help: Option<String>,
}

impl Error {
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), help: None }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn suggest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            help: diagnostic::suggest(name, candidates)
                .map(|close| format!("did you mean `{close}`?"))
                .or(self.help),
            ..self
        }
    }

    pub fn render(&self, file: &SourceFile) -> String {
        diagnostic::render(
            &file.name,
            &file.text,
            self.span.clone(),
            &self.message,
            self.help.as_deref(),
        )
    }
}

#[derive(Clone)]
pub(crate) struct Form {
    pub span: Range<usize>,
    pub body: Body,
}

#[derive(Clone)]
pub(crate) enum Body {
    Atom(String),
    List(Vec<Form>),
}

impl Form {
    pub fn atom(&self) -> Option<&str> {
        match &self.body {
            Body::Atom(text) => Some(text),
            Body::List(_) => None,
        }
    }

    /// The first word of a list, its form, and the rest.
    pub fn call(&self) -> Option<(&str, &Form, &[Form])> {
        let Body::List(items) = &self.body else { return None };
        let (head, rest) = items.split_first()?;
        Some((head.atom()?, head, rest))
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.span.clone(), message)
    }
}

/// The top-level forms.
pub(crate) fn read(text: &str) -> Result<Vec<Form>, Error> {
    if text.len() > LARGEST_FILE {
        return Err(Error::new(
            0..0,
            format!("a rule file may hold at most {} MiB", LARGEST_FILE >> 20),
        ));
    }
    let mut forms = Vec::new();
    let (mut open, mut tokens) = (Vec::new(), Vec::new());
    for span in token_spans(text) {
        match &text[span.clone()] {
            "(" if open.len() == DEEPEST_FORM => {
                return Err(Error::new(
                    span,
                    format!("forms may nest at most {DEEPEST_FORM} deep"),
                ));
            }
            "(" => open.push(span.clone()),
            ")" => {
                _ = open.pop().ok_or_else(|| Error::new(span.clone(), "this `)` closes nothing"))?
            }
            word if word.contains(|c: char| c == '"' || c.is_control()) => {
                return Err(Error::new(
                    span,
                    "a name may hold no quotation mark or control character",
                ));
            }
            word if open.is_empty() => {
                return Err(Error::new(span, format!("`{word}` stands outside any form"))
                    .help("a comment starts with `;`"));
            }
            _ => {}
        }
        tokens.push(span);
        if open.is_empty() {
            let tokens = std::mem::take(&mut tokens);
            let words: Vec<_> = tokens.iter().map(|span| &text[span.clone()]).collect();
            let tree = symbolic_expr::parser::parse_str(&words.join(" "))
                .map_err(|error| Error::new(tokens[0].clone(), error.to_string()))?;
            forms.push(locate(tree, &mut tokens.into_iter()));
        }
    }
    open.first().map_or(Ok(forms), |span| Err(Error::new(span.clone(), "this `(` is never closed")))
}

fn token_spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            at = text.len() - text[at..].trim_start().len();
            let rest = &text[at..];
            let length = match rest.chars().next()? {
                ';' => {
                    at += rest.find(['\n', '\r']).unwrap_or(rest.len());
                    continue;
                }
                '(' | ')' => 1,
                _ => rest
                    .find(|c: char| c.is_whitespace() || "();".contains(c))
                    .unwrap_or(rest.len()),
            };
            at += length;
            return Some(at - length..at);
        }
    })
}

/// Pairs a tree with the tokens that it was read from.
fn locate(tree: Sexp, tokens: &mut impl Iterator<Item = Range<usize>>) -> Form {
    let first = tokens.next().unwrap_or_default();
    let items = match tree {
        Sexp::String(atom) => return Form { body: Body::Atom(atom), span: first },
        Sexp::List(items) => items.into_iter().map(|item| locate(item, tokens)).collect(),
        Sexp::Empty => Vec::new(),
    };
    Form { span: first.start..tokens.next().unwrap_or(first).end, body: Body::List(items) }
}

/// The comment lines that end right above `start`, as one line.
pub(crate) fn comment_above(text: &str, start: usize) -> String {
    let lines = text[..start].trim_end_matches([' ', '\t']).lines().rev().map(str::trim);
    let mut comment: Vec<_> = lines
        .take_while(|line| line.starts_with(';'))
        .map(|line| line.trim_start_matches(';').trim())
        .collect();
    comment.reverse();
    comment.join(" ")
}
