//! The answers that programs wait for from their terminal.

use std::fmt::Arguments;
use std::io::Write;
use std::sync::Arc;

use alacritty_terminal::event::{Event, EventListener};
use alacritty_terminal::term::TermMode;
use alacritty_terminal::vte::ansi::{Handler, NamedColor, PrivateMode, Rgb};
use parking_lot::Mutex;

use super::terminal::Terminal;

/// There are no pixels, but programs divide by these.
const CELL_HEIGHT_PIXELS: usize = 16;
const CELL_WIDTH_PIXELS: usize = 8;

/// Bytes for the program's input, from both `Term` and its wrapper.
#[derive(Clone, Default)]
pub struct Answers(Arc<Mutex<Vec<u8>>>);

impl Answers {
    pub fn add(&self, answer: Arguments<'_>) {
        self.0.lock().write_fmt(answer).expect("a Vec takes any write");
    }

    pub fn take(&self) -> Vec<u8> {
        std::mem::take(&mut self.0.lock())
    }
}

impl EventListener for Answers {
    fn send_event(&self, event: Event) {
        if let Event::PtyWrite(answer) = event {
            self.add(format_args!("{answer}"));
        }
    }
}

impl Terminal {
    pub fn answer_identity(&mut self, intermediate: Option<char>) {
        match intermediate {
            None => self.answers.add(format_args!("\x1b[?62;22c")), // A VT220 with colour.
            Some('>') => self.answers.add(format_args!("\x1b[>1;10;0c")),
            Some(_) => {}
        }
    }

    pub fn answer_version(&mut self) {
        self.answers.add(format_args!("\x1bP>|medulla {}\x1b\\", env!("CARGO_PKG_VERSION")));
    }

    pub fn answer_status(&mut self, query: usize) {
        if query == 6 && self.has(TermMode::ORIGIN) {
            let row = self.row().saturating_sub(self.shadow.region.start);
            self.answers.add(format_args!("\x1b[{};{}R", row + 1, self.col() + 1));
        } else {
            self.term.device_status(query);
        }
    }

    pub fn answer_private_mode(&mut self, mode: PrivateMode) {
        let is_set = match mode.raw() {
            47 | 1047 | 1049 => self.hidden_primary.is_some(),
            2026 => self.synchronizing.is_some(),
            _ => return self.term.report_private_mode(mode),
        };
        self.answers.add(format_args!("\x1b[?{};{}$y", mode.raw(), if is_set { 1 } else { 2 }));
    }

    pub fn answer_pixels(&mut self, report: u8, rows: usize, cols: usize) {
        self.answers.add(format_args!(
            "\x1b[{report};{};{}t",
            rows * CELL_HEIGHT_PIXELS,
            cols * CELL_WIDTH_PIXELS
        ));
    }

    pub fn answer_color(&mut self, prefix: &str, index: usize, terminator: &str) {
        let Rgb { r, g, b } = self.term.colors()[index].unwrap_or_else(|| default_color(index));
        self.answers
            .add(format_args!("\x1b]{prefix};rgb:{r:02x}{r:02x}/{g:02x}{g:02x}/{b:02x}{b:02x}{terminator}"));
    }
}

/// The usual 256-colour palette, and light text on black.
fn default_color(index: usize) -> Rgb {
    let grey = |level: usize| [level; 3];
    let [r, g, b] = match index {
        7 => grey(229),
        8 => grey(127),
        0..16 => [1, 2, 4].map(|bit| if index & bit == 0 { 0 } else { 205 + 50 * (index / 8) }),
        16..232 => {
            [36, 6, 1].map(|place| (index - 16) / place % 6).map(|step| (55 + 40 * step) * step.min(1))
        }
        232..256 => grey(8 + 10 * (index - 232)),
        _ if index == NamedColor::Background as usize => grey(0),
        _ => grey(229),
    };
    Rgb { r: r as u8, g: g as u8, b: b as u8 }
}
