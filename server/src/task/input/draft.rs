//! What has been typed into a task and not submitted, going by the keys. It does no I/O and reads no clock.

const PASTE: &[u8] = b"\x1b[200~";

#[derive(Clone, Copy, Default)]
pub struct Draft {
    /// About how many characters it has.
    length: usize,
    /// Where its last word starts.
    last_word: usize,
    is_personal: bool,
}

impl Draft {
    /// That of an earlier server, which may be anyone's.
    pub fn taken_over(exists: bool) -> Self {
        Self { length: if exists { usize::MAX / 2 } else { 0 }, last_word: 0, is_personal: exists }
    }

    pub fn exists(self) -> bool {
        self.length > 0
    }

    /// Whether a person has typed some of it.
    pub fn is_personal(self) -> bool {
        self.exists() && self.is_personal
    }

    /// An agent's input box has been seen.
    pub fn saw(&mut self, exists: bool) {
        self.length = if exists { self.length.max(1) } else { 0 };
        self.is_personal &= exists;
    }

    /// Keys such as Esc and the arrows neither make a draft nor end one.
    pub fn note(&mut self, bytes: &[u8], is_persons: bool) {
        let before = self.length;
        match bytes {
            _ if bytes.starts_with(PASTE) => {
                self.length = if bytes.ends_with(b"\r") { 0 } else { self.length + bytes.len() }
            }
            b"\x1b[13u" | b"\x1b[99;5u" | b"\x1b[117;5u" => self.length = 0,
            b"\x1b[127u" => self.length = self.length.saturating_sub(1),
            [b'\x1b', b'[', .., b'u'] => {
                self.length += usize::from(!bytes.starts_with(b"\x1b[27") && !bytes.contains(&b';'))
            }
            [b'\x1b', ..] => self.length *= usize::from(!bytes.ends_with(b"\r")),
            _ => String::from_utf8_lossy(bytes).chars().for_each(|c| self.press(c)),
        }
        self.is_personal = self.exists() && (self.is_personal || is_persons && self.length != before);
    }

    fn press(&mut self, c: char) {
        self.length = match c {
            // Enter, Ctrl-C and Ctrl-U.
            '\r' | '\n' | '\x03' | '\x15' => 0,
            '\x7f' | '\x08' => self.length.saturating_sub(1),
            // Ctrl-W. Only the start of the last word is known, so a second one counts as clearing all.
            '\x17' => std::mem::take(&mut self.last_word).min(self.length),
            _ => self.length + usize::from(!c.is_control()),
        };
        self.last_word = if c == ' ' { self.length } else { self.last_word.min(self.length) };
    }
}
