//! Cuts output into whole characters and whole escape sequences.
//!
//! The parser behind it is then always between sequences, which is what lets a terminal be saved
//! at any moment, makes the result independent of how reads fell, and bounds what a sequence costs.

use memchr::memchr3;

const BEL: u8 = 0x07;
const CAN: u8 = 0x18;
const SUB: u8 = 0x1a;
const ESC: u8 = 0x1b;

/// A longer escape sequence is read to its end and ignored.
const MAX_SEQUENCE: usize = 8192;

/// Bounds the rescanning after each invalid byte in binary output.
const MAX_TEXT_RUN: usize = 64;

#[derive(Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// Printable ASCII.
    Ascii(&'a [u8]),
    /// Other characters.
    Text(&'a str),
    /// A C0 control or DEL.
    Control(u8),
    /// An escape sequence or a CSI sequence.
    Sequence(&'a [u8]),
    /// An OSC string. It ends in BEL, or else has no terminator.
    Osc(&'a [u8]),
    /// A cancelled or oversized sequence, or a DCS, APC, PM or SOS string.
    Ignored,
}

/// The tokens of some output, up to any unfinished one at its end.
pub struct Tokens<'a> {
    rest: &'a [u8],
}

impl<'a> Tokens<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    /// What has not been cut yet.
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// What to put before the next output. An oversized sequence stays just oversized.
    pub fn unfinished(&self) -> &'a [u8] {
        &self.rest[..self.rest.len().min(MAX_SEQUENCE + 1)]
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    #[inline]
    fn next(&mut self) -> Option<Token<'a>> {
        let bytes = self.rest;
        let (token, length) = match *bytes.first()? {
            b' '..=b'~' => {
                let length = printable_length(bytes);
                (Token::Ascii(&bytes[..length]), length)
            }
            ESC => match sequence(bytes)? {
                (_, length) if length > MAX_SEQUENCE => (Token::Ignored, length),
                cut => cut,
            },
            0x80.. => text(bytes)?,
            control => (Token::Control(control), 1),
        };
        self.rest = &bytes[length..];
        Some(token)
    }
}

/// Whether `bytes` start an OSC, DCS, SOS, PM or APC string, which no printable character ends.
pub fn opens_string(bytes: &[u8]) -> bool {
    matches!(bytes, [ESC, b']' | b'P' | b'X' | b'^' | b'_', ..])
}

/// Whole chunks are checked without a branch, which the compiler does in one step each.
#[inline]
pub fn printable_length(bytes: &[u8]) -> usize {
    let is_printable = |byte: &u8| matches!(byte, b' '..=b'~');
    let is_whole = |chunk: &&[u8; 16]| chunk.iter().fold(true, |all, byte| all & is_printable(byte));
    let start = 16 * bytes.as_chunks().0.iter().take_while(is_whole).count();
    start + bytes[start..].iter().take_while(|byte| is_printable(byte)).count()
}

fn text(bytes: &[u8]) -> Option<(Token<'_>, usize)> {
    let run = bytes.iter().take(MAX_TEXT_RUN).take_while(|byte| !byte.is_ascii()).count();
    let chunk = bytes[..run].utf8_chunks().next()?;
    if !chunk.valid().is_empty() {
        return Some((Token::Text(chunk.valid()), chunk.valid().len()));
    }
    let invalid = chunk.invalid().len();
    let may_continue =
        invalid == bytes.len() && str::from_utf8(bytes).is_err_and(|e| e.error_len().is_none());
    (!may_continue).then_some((Token::Text("\u{fffd}"), invalid))
}

fn sequence(bytes: &[u8]) -> Option<(Token<'_>, usize)> {
    let ends_at = |start: usize, first_final: u8| {
        let end = start + bytes[start..].iter().position(|&byte| byte >= first_final || breaks_off(byte))?;
        Some(if breaks_off(bytes[end]) {
            (Token::Ignored, end)
        } else {
            (Token::Sequence(&bytes[..=end]), end + 1)
        })
    };
    match *bytes.get(1)? {
        b'[' => ends_at(2, b'@'),
        b']' => {
            let end = 2 + bytes[2..].iter().position(|byte| matches!(*byte, BEL | CAN | SUB | ESC))?;
            Some(match bytes[end] {
                BEL => (Token::Osc(&bytes[..=end]), end + 1),
                ESC => (Token::Osc(&bytes[..end]), end),
                _ => (Token::Ignored, end),
            })
        }
        _ if opens_string(bytes) => Some((Token::Ignored, 2 + memchr3(CAN, SUB, ESC, &bytes[2..])?)),
        ..b' ' => Some((Token::Ignored, 1)),
        _ => ends_at(1, b'0'),
    }
}

fn breaks_off(byte: u8) -> bool {
    matches!(byte, CAN | SUB | ESC | 0x7f..)
}

#[cfg(test)]
mod tests {
    use super::Token::*;
    use super::*;

    #[test]
    fn output_is_cut_between_sequences() {
        let mut tokens = Tokens::new(b"a\r\x1b[1;2H\xc3\xa9\xff\x1b]0;t\x07\x1b_G\x1b\\\x1b[1\x1b(0\xe6\x97");
        let expected = [
            Ascii(b"a"),
            Control(b'\r'),
            Sequence(b"\x1b[1;2H"),
            Text("é"),
            Text("\u{fffd}"),
            Osc(b"\x1b]0;t\x07"),
            Ignored,
            Sequence(b"\x1b\\"),
            Ignored,
            Sequence(b"\x1b(0"),
        ];
        assert_eq!(tokens.by_ref().collect::<Vec<_>>(), expected);
        assert_eq!(tokens.unfinished(), b"\xe6\x97");
    }
}
