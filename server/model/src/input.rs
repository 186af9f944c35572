//! Keys and messages, as the bytes that a terminal in given modes would send for them.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::screen::Modes;

/// The longest message, in bytes.
pub const MAX_MESSAGE_BYTES: usize = 4 << 20;

const SHIFT: u8 = 1;
const ALT: u8 = 2;
const CONTROL: u8 = 4;

/// Kitty keyboard flags: to tell all keys apart, and to send every key as a sequence.
const DISAMBIGUATE: u8 = 1;
const ALL_KEYS: u8 = 8;

/// Text to submit: printable characters, tabs and line feeds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Text(String);

/// Text that cannot be submitted.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadText {
    /// It could end the paste, and have the rest taken for keys.
    #[error("the message has the control character {0:?}; press keys with --key")]
    Control(char),
    /// It is over [`MAX_MESSAGE_BYTES`].
    #[error("the message is over the limit of {MAX_MESSAGE_BYTES} bytes; name a file in it instead")]
    TooLong,
}

impl TryFrom<String> for Text {
    type Error = BadText;

    fn try_from(text: String) -> Result<Self, BadText> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        match text.chars().find(|c| c.is_control() && !matches!(c, '\n' | '\t')) {
            Some(control) => Err(BadText::Control(control)),
            None if text.len() > MAX_MESSAGE_BYTES => Err(BadText::TooLong),
            None => Ok(Self(text)),
        }
    }
}

impl From<Text> for String {
    fn from(text: Text) -> Self {
        text.0
    }
}

impl Text {
    /// As it was given, but with line feeds for line ends.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// One paste where the program wants pastes marked, and otherwise as if typed.
    pub fn encode(&self, modes: &Modes) -> String {
        match modes.bracketed_paste && !self.0.is_empty() {
            true => format!("\x1b[200~{}\x1b[201~", self.0),
            false => self.0.replace('\n', "\r"),
        }
    }
}

/// A key, with the modifiers that are held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Key {
    /// The key itself.
    pub code: Code,
    /// Shift is 1, alt 2 and control 4.
    pub modifiers: u8,
}

/// A key, by how a terminal sends it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Code {
    /// Sent as itself.
    Character(char),
    /// Sent as `CSI letter` or `SS3 letter`.
    Letter(char),
    /// Sent as `CSI number ~`.
    Number(u8),
}

/// A name that is no key's.
#[derive(Debug, thiserror::Error)]
#[error(
    "a key is one character, or a name such as enter, esc, tab, up, pagedown or f5, after any ctrl-, alt- or shift-"
)]
pub struct BadKey;

impl Key {
    /// The key that submits.
    pub const ENTER: Self = Self::character('\r');
    /// Esc.
    pub const ESCAPE: Self = Self::character('\x1b');

    /// Tab.
    pub const TAB: Self = Self::character('\t');
    /// The space bar.
    pub const SPACE: Self = Self::character(' ');
    /// The arrow.
    pub const UP: Self = Self { code: Code::Letter('A'), modifiers: 0 };
    /// The arrow.
    pub const DOWN: Self = Self { code: Code::Letter('B'), modifiers: 0 };
    /// The arrow.
    pub const RIGHT: Self = Self { code: Code::Letter('C'), modifiers: 0 };
    /// The arrow.
    pub const LEFT: Self = Self { code: Code::Letter('D'), modifiers: 0 };

    /// The key that types `c`.
    pub const fn character(c: char) -> Self {
        Self { code: Code::Character(c), modifiers: 0 }
    }

    /// What a terminal in `modes` sends for it, unless it could send only another key.
    pub fn encode(self, modes: &Modes) -> Option<String> {
        let held = self.modifiers + 1;
        Some(match (self.code, self.modifiers) {
            (Code::Letter(letter), 0) if modes.application_cursor || ('P'..='S').contains(&letter) => {
                format!("\x1bO{letter}")
            }
            (Code::Letter(letter), 0) => format!("\x1b[{letter}"),
            (Code::Letter(letter), _) => format!("\x1b[1;{held}{letter}"),
            (Code::Number(number), 0) => format!("\x1b[{number}~"),
            (Code::Number(number), _) => format!("\x1b[{number};{held}~"),
            (Code::Character(c), modifiers) => {
                let is_ambiguous = modifiers != 0 || c == '\x1b';
                if modes.kitty_keyboard & ALL_KEYS != 0
                    || (modes.kitty_keyboard & DISAMBIGUATE != 0 && is_ambiguous)
                {
                    let held = if held == 1 { String::new() } else { format!(";{held}") };
                    return Some(format!("\x1b[{}{held}u", c as u32));
                }
                match self.legacy() {
                    Some(bytes) if modifiers == 0 || modes.modify_other_keys < 2 => bytes,
                    _ if modes.modify_other_keys > 0 => format!("\x1b[27;{held};{}~", c as u32),
                    _ => return None,
                }
            }
        })
    }

    /// What a plain terminal sends for a character, if it can tell that the modifiers are held.
    fn legacy(self) -> Option<String> {
        let Code::Character(c) = self.code else { return None };
        let unaltered = match (c, self.modifiers & !ALT) {
            (c, 0) => c.into(),
            ('\t', SHIFT) => "\x1b[Z".into(),
            ('/', CONTROL) => "\x1f".into(),
            ('?', CONTROL) => "\x7f".into(),
            ('\x7f', CONTROL) => "\x08".into(),
            ('a'..='z' | 'A'..='Z', SHIFT) => c.to_ascii_uppercase().into(),
            (' ' | '@'..='_' | 'a'..='z', CONTROL) => char::from(c as u8 & 0x1f).into(),
            _ => return None,
        };
        Some(if self.modifiers & ALT == 0 { unaltered } else { format!("\x1b{unaltered}") })
    }

    /// Whether `input` starts with a press of this key, in any encoding.
    pub fn is_pressed_in(self, input: &[u8]) -> bool {
        self.legacy().is_some_and(|legacy| input.starts_with(legacy.as_bytes()))
            || Self::reported(input) == Some(self)
    }

    /// The press that `input` starts with, in kitty's encoding or xterm's.
    fn reported(input: &[u8]) -> Option<Self> {
        let parameters = input.strip_prefix(b"\x1b[")?;
        let end = parameters.iter().position(|byte| !matches!(byte, b'0'..=b';'))?;
        let fields: Vec<Vec<u32>> = str::from_utf8(&parameters[..end])
            .ok()?
            .split(';')
            .map(|field| field.split(':').map(|number| number.parse().unwrap_or(0)).collect())
            .collect();
        let (code, held) = match (parameters[end], &fields[..]) {
            (b'u', [code, held, ..]) if held.get(1).is_none_or(|&event| event == 1) => (code[0], held[0]),
            (b'~', [marker, held, code]) if marker[0] == 27 => (code[0], held[0]),
            _ => return None,
        };
        // Caps Lock and Num Lock are the two top bits.
        Some(Self {
            code: Code::Character(char::from_u32(code)?),
            modifiers: held.checked_sub(1)? as u8 & 0x3f,
        })
    }

    /// Whether it is Ctrl and a key for which every terminal sends one control character.
    pub fn is_control_character(self) -> bool {
        self.modifiers == CONTROL && self.legacy().is_some_and(|bytes| bytes != "\x1b")
    }
}

impl FromStr for Key {
    type Err = BadKey;

    fn from_str(name: &str) -> Result<Self, BadKey> {
        let (mut rest, mut modifiers) = (name, 0);
        while let Some((modifier, key)) = rest.split_once(['-', '+']).filter(|(_, key)| !key.is_empty()) {
            modifiers |= match modifier.to_lowercase().as_str() {
                "ctrl" | "control" | "c" => CONTROL,
                "alt" | "meta" | "option" | "m" => ALT,
                "shift" | "s" => SHIFT,
                _ => break,
            };
            rest = key;
        }
        let code = match (rest.parse::<char>(), rest.to_lowercase().replace(['-', '_'], "").as_str()) {
            (Ok(c), _) if c.is_control() => return Err(BadKey),
            (Ok(c), _) => Code::Character(if modifiers & CONTROL == 0 { c } else { c.to_ascii_lowercase() }),
            (_, "enter" | "return") => Code::Character('\r'),
            (_, "esc" | "escape") => Code::Character('\x1b'),
            (_, "tab") => Code::Character('\t'),
            (_, "space") => Code::Character(' '),
            (_, "backspace" | "bspace") => Code::Character('\x7f'),
            (_, "up") => Code::Letter('A'),
            (_, "down") => Code::Letter('B'),
            (_, "right") => Code::Letter('C'),
            (_, "left") => Code::Letter('D'),
            (_, "end") => Code::Letter('F'),
            (_, "home") => Code::Letter('H'),
            (_, "insert") => Code::Number(2),
            (_, "delete" | "del") => Code::Number(3),
            (_, "pageup" | "pgup") => Code::Number(5),
            (_, "pagedown" | "pgdn") => Code::Number(6),
            (_, name) => match name.strip_prefix('f').and_then(|number| number.parse::<u8>().ok()) {
                Some(number @ 1..=4) => Code::Letter(char::from(b'O' + number)),
                Some(number @ 5..=12) => {
                    Code::Number([15, 17, 18, 19, 20, 21, 23, 24][usize::from(number - 5)])
                }
                _ => return Err(BadKey),
            },
        };
        Ok(Self { code, modifiers })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(name: &str) -> Key {
        name.parse().unwrap()
    }

    #[test]
    fn keys_are_encoded_for_the_programs_modes() {
        let kitty = Modes { kitty_keyboard: 1, application_cursor: true, ..Modes::default() };
        let xterm = Modes { modify_other_keys: 2, ..Modes::default() };
        for (name, expected) in [
            ("Y", ["Y", "Y", "Y"]),
            ("-", ["-", "-", "-"]),
            ("Enter", ["\r", "\r", "\r"]),
            ("ESC", ["\x1b", "\x1b[27u", "\x1b"]),
            ("Ctrl+C", ["\x03", "\x1b[99;5u", "\x1b[27;5;99~"]),
            ("ctrl-/", ["\x1f", "\x1b[47;5u", "\x1b[27;5;47~"]),
            ("ctrl-shift-c", ["", "\x1b[99;6u", "\x1b[27;6;99~"]),
            ("shift-enter", ["", "\x1b[13;2u", "\x1b[27;2;13~"]),
            ("M-x", ["\x1bx", "\x1b[120;3u", "\x1b[27;3;120~"]),
            ("up", ["\x1b[A", "\x1bOA", "\x1b[A"]),
            ("ctrl-page-up", ["\x1b[5;5~"; 3]),
            ("F1", ["\x1bOP"; 3]),
        ] {
            assert_eq!(
                [Modes::default(), kitty, xterm].map(|modes| key(name).encode(&modes).unwrap_or_default()),
                expected,
                "{name}"
            );
        }
        for name in ["", "yes", "f13", "hyper-x", "ctrl-", "\x1b"] {
            assert!(name.parse::<Key>().is_err(), "{name:?}");
        }
    }

    #[test]
    fn a_press_is_recognized_in_every_encoding_and_a_release_is_not() {
        for press in ["\x1c", "\x1b[92;5u", "\x1b[92:124;133:1u", "\x1b[27;5;92~"] {
            assert!(key("ctrl-\\").is_pressed_in(format!("{press}x").as_bytes()));
        }
        for other in ["\\", "\x1b[92;5:3u", "\x1b[92;7u", "\x1b[92u", "\x1b["] {
            assert!(!key("ctrl-\\").is_pressed_in(other.as_bytes()));
        }
    }

    #[test]
    fn a_message_cannot_end_its_own_paste() {
        let text = |text: &str| Text::try_from(text.to_owned());
        let pasting = Modes { bracketed_paste: true, ..Modes::default() };
        assert_eq!(text("a\r\n\tb").unwrap().encode(&pasting), "\x1b[200~a\n\tb\x1b[201~");
        assert_eq!(text("a\nb").unwrap().encode(&Modes::default()), "a\rb");
        assert_eq!(text("a\x1b[201~"), Err(BadText::Control('\x1b')));
        assert_eq!(text("a\u{9b}201~"), Err(BadText::Control('\u{9b}')));
    }
}
