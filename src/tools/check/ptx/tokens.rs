//! Splits PTX into words and marks.

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    start: usize,
    starts_line: bool,
}

/// At the end of the text, every token is empty.
pub(super) struct Tokens<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    pub position: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let (mut tokens, mut start, mut starts_line) = (Vec::new(), 0, true);
        while let Some(first) = text[start..].chars().next() {
            let rest = &text[start..];
            let through =
                |end: &str| rest[1..].find(end).map_or(rest.len(), |at| 1 + at + end.len());
            let (length, is_token) = match first {
                _ if first.is_whitespace() => (first.len_utf8(), false),
                '/' if rest.starts_with("//") => (rest.find('\n').unwrap_or(rest.len()), false),
                '/' if rest.starts_with("/*") => (through("*/"), false),
                '"' => (through("\""), true),
                _ => (word_length(rest).max(first.len_utf8()), true),
            };
            if is_token {
                tokens.push(Token { text: &rest[..length], start, starts_line });
            }
            starts_line = first == '\n' || (starts_line && !is_token);
            start += length;
        }
        Self { text, tokens, position: 0 }
    }

    pub fn peek(&self) -> &'a str {
        self.ahead(0)
    }

    pub fn ahead(&self, skipped: usize) -> &'a str {
        self.tokens.get(self.position + skipped).map_or("", |token| token.text)
    }

    pub fn next(&mut self) -> &'a str {
        let text = self.peek();
        self.position = self.tokens.len().min(self.position + 1);
        text
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.peek() == text && !self.next().is_empty()
    }

    pub fn expect(&mut self, text: &str) -> Option<()> {
        self.eat(text).then_some(())
    }

    pub fn skip_past(&mut self, end: &str) {
        while ![end, ""].contains(&self.next()) {}
    }

    pub fn skip_line(&mut self) {
        self.next();
        while self.tokens.get(self.position).is_some_and(|token| !token.starts_line) {
            self.next();
        }
    }

    /// The text from the token at `first` to the last one that was taken.
    pub fn since(&self, first: usize) -> &'a str {
        match &self.tokens[first..self.position] {
            [] => "",
            taken @ [.., last] => &self.text[taken[0].start..last.start + last.text.len()],
        }
    }
}

/// A mnemonic is one word, with its dots and double colons. A directive ends at the next dot.
fn word_length(text: &str) -> usize {
    let (bytes, mut length) = (text.as_bytes(), 0);
    loop {
        length += match bytes[length..] {
            [b'.', ..] if length == 0 || bytes[0] != b'.' => 1,
            [b':', b':', ..] => 2,
            [byte, ..] if byte.is_ascii_alphanumeric() || b"_$%".contains(&byte) => 1,
            _ => return length,
        }
    }
}
