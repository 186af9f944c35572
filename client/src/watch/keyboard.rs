//! Hands this terminal's keyboard and mouse to the task.

use std::fmt::Write;
use std::io::Read;

use anyhow::{Context, Result};
use medulla_local::Config;
use medulla_model::input::Key;
use medulla_model::screen::Modes;
use tokio::sync::mpsc;

const DEFAULT_DETACH: &str = "ctrl-\\";

const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";

/// Undoes all that [`switch_modes`] may have done.
pub const RESET_MODES: &str = "\x1b[<u\x1b[>4;0m\x1b>\x1b[?1l\x1b[?2004l\x1b[?1004l\x1b[?1000l\x1b[?1002l\x1b[?1003l\
                               \x1b[?1005l\x1b[?1006l\x1b[?1007h";

/// What the terminal sent, up to any press of the detach key.
pub struct Typed {
    pub bytes: Vec<u8>,
    pub detaches: bool,
}

impl Typed {
    /// Whether it is more than a report of focus or of the mouse.
    pub fn is_typing(&self) -> bool {
        let is_report = |sequence: &[u8]| {
            matches!(sequence, b"" | b"[I" | b"[O" | [b'[', b'<', .., b'm' | b'M'] | [b'[', b'M', _, _, _])
        };
        self.bytes == b"\x1b" || !self.bytes.split(|&byte| byte == 0x1b).all(is_report)
    }
}

pub struct KeyReader {
    pub detach_name: String,
    typed: mpsc::Receiver<Typed>,
}

impl KeyReader {
    /// The detach key and its name.
    pub fn detach_key() -> Result<(Key, String)> {
        let name = Config::load()?.detach_key.unwrap_or(DEFAULT_DETACH.into());
        let key = name.parse::<Key>().ok().filter(|key| key.is_control_character());
        Ok((
            key.with_context(|| format!("detach_key in config.toml is '{name}'; write it like ctrl-]"))?,
            name,
        ))
    }

    /// Starts reading standard input. Bytes go on as they came, so nothing is lost in translation.
    pub fn new((detach, detach_name): (Key, String)) -> Self {
        let (sender, typed) = mpsc::channel(4);
        std::thread::spawn(move || {
            let (mut buffer, mut scanner) =
                (vec![0; 64 << 10], Scanner { detach, in_paste: false, tail: Vec::new() });
            while let Ok(length @ 1..) = std::io::stdin().read(&mut buffer) {
                let typed = scanner.scan(&buffer[..length]);
                let detaches = typed.detaches;
                if sender.blocking_send(typed).is_err() || detaches {
                    return;
                }
            }
        });
        Self { detach_name, typed }
    }

    /// Cancel safe.
    pub async fn next(&mut self) -> Typed {
        self.typed.recv().await.unwrap_or(Typed { bytes: Vec::new(), detaches: true })
    }
}

/// Finds the detach key, which inside a paste is only text.
struct Scanner {
    detach: Key,
    in_paste: bool,
    /// The last few bytes, as a paste's end may be split between reads.
    tail: Vec<u8>,
}

impl Scanner {
    fn scan(&mut self, bytes: &[u8]) -> Typed {
        for (at, &byte) in bytes.iter().enumerate() {
            if !self.in_paste && byte < b' ' && self.detach.is_pressed_in(&bytes[at..]) {
                return Typed { bytes: bytes[..at].into(), detaches: true };
            }
            self.tail.drain(..self.tail.len().saturating_sub(PASTE_END.len() - 1));
            self.tail.push(byte);
            self.in_paste = self.tail == PASTE_START || (self.in_paste && self.tail != PASTE_END);
        }
        Typed { bytes: bytes.into(), detaches: false }
    }
}

/// The output that makes this terminal send input as one in modes `to` would. `from` is how it is
/// set, unless that is how a shell leaves it.
pub fn switch_modes(from: Option<&Modes>, to: &Modes) -> String {
    let mut out = String::new();
    let usual = Modes { alternate_screen: true, alternate_scroll: true, ..Modes::default() };
    let from = from.unwrap_or(&usual);
    // This terminal is always on its alternate screen, where its wheel may send cursor keys.
    let private = |modes: &Modes| {
        let flags =
            [(1, modes.application_cursor), (1004, modes.focus_events), (2004, modes.bracketed_paste)];
        let flags = flags.into_iter().chain([(1007, modes.alternate_screen && modes.alternate_scroll)]);
        let set = flags
            .filter(|flag| flag.1)
            .map(|flag| flag.0)
            .chain([modes.mouse_tracking, modes.mouse_encoding]);
        set.filter(|&mode| mode != 0).collect::<Vec<_>>()
    };
    let (old, new) = (private(from), private(to));
    old.iter().filter(|mode| !new.contains(mode)).for_each(|mode| _ = write!(out, "\x1b[?{mode}l"));
    new.iter().filter(|mode| !old.contains(mode)).for_each(|mode| _ = write!(out, "\x1b[?{mode}h"));
    if from.application_keypad != to.application_keypad {
        out += if to.application_keypad { "\x1b=" } else { "\x1b>" };
    }
    if from.modify_other_keys != to.modify_other_keys {
        _ = write!(out, "\x1b[>4;{}m", to.modify_other_keys);
    }
    if from.kitty_keyboard != to.kitty_keyboard {
        out += if from.kitty_keyboard == 0 { "" } else { "\x1b[<u" };
        (to.kitty_keyboard != 0).then(|| write!(out, "\x1b[>{}u", to.kitty_keyboard));
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_detach_key_counts_only_outside_a_paste() {
        let mut scanner =
            Scanner { detach: DEFAULT_DETACH.parse().unwrap(), in_paste: false, tail: Vec::new() };
        assert!(!scanner.scan(b"\x1b[200~a\x1c\x1b[2").detaches);
        let typed = scanner.scan(b"01~b\x1b[92;5uc");
        assert_eq!((&typed.bytes[..], typed.detaches), (&b"01~b"[..], true));
    }
}
