//! Splits text into parentheses and words, as the grammar does, but without judging the words.

/// A parenthesis or a word, and the offset of its first byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    /// The offset after the last byte.
    pub fn end(self) -> usize {
        self.start + self.text.len()
    }

    /// The bytes covered.
    pub fn range(self) -> std::ops::Range<usize> {
        self.start..self.end()
    }

    /// Whether this is `word`, in any letter case.
    pub fn is(self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    /// Whether this is one of `words`, in any letter case.
    pub fn is_any(self, words: &[&str]) -> bool {
        words.iter().any(|word| self.is(word))
    }

    /// Whether this is anything but a parenthesis.
    pub fn is_word(self) -> bool {
        !matches!(self.text, "(" | ")")
    }
}

/// The tokens of `text` from byte `start` on, without comments.
pub fn tokens(text: &str, start: usize) -> Tokens<'_> {
    Tokens { text, at: start }
}

/// See [`tokens`].
#[derive(Clone)]
pub struct Tokens<'a> {
    text: &'a str,
    at: usize,
}

/// The bytes that certainly continue a word.
const IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = b'!';
    while byte <= b'~' {
        table[byte as usize] = !matches!(byte, b'(' | b')' | b';');
        byte += 1;
    }
    table
};

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Token<'a>> {
        let bytes = self.text.as_bytes();
        loop {
            let start = self.at;
            match *bytes.get(start)? {
                b' ' | b'\t'..=b'\r' => self.at += 1,
                b';' => {
                    let rest = &bytes[start..];
                    self.at += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
                }
                b'(' | b')' => {
                    self.at += 1;
                    return Some(Token { text: &self.text[start..self.at], start });
                }
                _ => {
                    let rest = &bytes[start..];
                    let plain = rest.iter().position(|&byte| !IN_WORD[usize::from(byte)]);
                    self.at += plain.unwrap_or(rest.len());
                    if !matches!(bytes.get(self.at), Some(b' ' | b'\n' | b'(' | b')')) {
                        self.at += word_length(&self.text[self.at..]);
                    }
                    if self.at > start {
                        return Some(Token { text: &self.text[start..self.at], start });
                    }
                    self.at = self.text.ceil_char_boundary(start + 1);
                }
            }
        }
    }
}

fn word_length(text: &str) -> usize {
    let ends = |c: char| {
        c.is_whitespace() || matches!(c, '(' | ')' | ';' | '\u{200b}' | '\u{feff}' | '\u{1a}')
    };
    text.find(ends).unwrap_or(text.len())
}
