//! A complete terminal with nobody attached: output goes in; a screen, answers to queries and
//! changes to the transcript come out. This is the only module that knows alacritty.

mod capture;
mod checkpoint;
mod clock;
mod drawing;
mod handler;
mod jump;
mod lines;
mod print;
mod queries;
mod reflow;
mod reports;
mod signals;
mod terminal;
#[cfg(test)]
pub mod tests;
mod tokens;

use std::cell::Cell;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use alacritty_terminal::vte::ansi::{Processor, Timeout};
use medulla_model::screen::{Screen, Size};
use medulla_model::task::TaskId;
use medulla_model::time::Timestamp;

use clock::apart;
pub use drawing::only_drawing;
pub use lines::{BLOCK_BYTES, Edits, Unsaved};
pub use reports::{ReportedEnd, ReportedState, StatusReport, Wanted};
use terminal::{Terminal, Touched};
use tokens::{Token, Tokens};

/// How long a synchronized update may hold the screen still.
const SYNC_TIMEOUT: Duration = Duration::from_secs(1);

/// How long a control string may stay open. Binary output can open one by chance, and it would swallow all text.
const STRING_TIMEOUT: Duration = Duration::from_secs(5);

/// A few bytes can touch every cell, so a slice of output has at most this many bytes times cells.
const SLICE_COST: usize = 16 << 20;
const SLICE_BYTES: usize = 4096;

const RESET_NOTICE: &[u8] = b"[medulla: the terminal emulator failed and was reset]\r\n";

thread_local! {
    /// A parser reserves 2 MB, and holds no state between sequences, so terminals share one.
    static PARSER: Cell<Option<Box<Processor<Unbuffered>>>> = const { Cell::new(None) };
}

/// Stops the parser from buffering synchronized updates: [`Emulator`] holds the screen back instead.
#[derive(Default)]
struct Unbuffered;

impl Timeout for Unbuffered {
    fn set_timeout(&mut self, _: Duration) {}

    fn clear_timeout(&mut self) {}

    fn pending_timeout(&self) -> bool {
        false
    }
}

/// How text has come to lie on the primary screen, which its cells do not show.
#[derive(Clone, Debug, Default)]
pub struct Flow {
    /// For each row, whether its line goes on in the next.
    pub wrapped: Vec<bool>,
    /// Whether rows have left by the top since it was last cleared.
    pub has_scrolled: bool,
}

pub struct Emulator {
    terminal: Terminal,
    /// The start of a character or sequence whose end has not come, and when it began.
    unfinished: (Vec<u8>, Timestamp),
    /// The last screen captured, and whether the terminal may have changed since.
    shown: Arc<Screen>,
    stale: bool,
}

impl Emulator {
    pub fn new(task: TaskId, size: Size) -> Self {
        Self::around(Terminal::new(size, lines::Lines::new(task, size.rows().into())))
    }

    fn around(terminal: Terminal) -> Self {
        let shown = Arc::new(Screen::blank(terminal.size));
        Self { terminal, unfinished: Default::default(), shown, stale: true }
    }

    pub fn size(&self) -> Size {
        self.terminal.size
    }

    /// Takes in output that was printed at time `at`.
    pub fn feed(&mut self, mut bytes: &[u8], at: Timestamp) {
        while !bytes.is_empty() {
            bytes = self.feed_some(bytes, at);
        }
    }

    /// How much of any output is sure to be taken in quickly.
    pub fn slice(&self) -> usize {
        (SLICE_COST / (self.terminal.cols() * self.terminal.rows())).min(SLICE_BYTES)
    }

    /// Takes in as much as is quickly done, and gives the rest.
    pub fn feed_some<'a>(&mut self, mut bytes: &'a [u8], at: Timestamp) -> &'a [u8] {
        self.terminal.begin(at);
        self.stale = true;
        if self.unfinished.0.is_empty() {
            match catch_unwind(AssertUnwindSafe(|| self.terminal.print_plain_lines(bytes))) {
                Ok(length) => bytes = &bytes[length..],
                Err(_) => self.reset_after_panic(),
            }
        }
        let (slice, rest) = bytes.split_at(bytes.len().min(self.slice()));
        self.parse(slice, at);
        rest
    }

    fn parse(&mut self, bytes: &[u8], at: Timestamp) {
        let (mut joined, since) = mem::take(&mut self.unfinished);
        let is_abandoned = tokens::opens_string(&joined) && apart(at, since) >= STRING_TIMEOUT;
        let resumes = !joined.is_empty() && !is_abandoned;
        if resumes {
            joined.extend_from_slice(bytes);
        }
        let input = if resumes { &joined[..] } else { bytes };
        let mut tokens = Tokens::new(input);
        while catch_unwind(AssertUnwindSafe(|| self.interpret(&mut tokens))).is_err() {
            self.reset_after_panic();
        }
        let still_open = resumes && tokens.rest().len() == input.len();
        self.unfinished = (tokens.unfinished().to_vec(), if still_open { since } else { at });
    }

    fn interpret(&mut self, tokens: &mut Tokens<'_>) {
        let mut parser = PARSER.take().unwrap_or_default();
        while let Some(token) = tokens.next() {
            let terminal = &mut self.terminal;
            if let Token::Sequence(_) = token {
                terminal.touched = Touched::AnyRow;
            }
            match token {
                Token::Ascii(text) => terminal.print_ascii(text),
                Token::Text(text) => text.chars().for_each(|c| terminal.print(c)),
                Token::Control(byte) => terminal.control(byte),
                Token::Sequence(sequence) if terminal.intercept(sequence) => {}
                Token::Sequence(sequence) => {
                    let was_synchronizing = terminal.synchronizing.is_some();
                    parser.advance(terminal, sequence);
                    // Nobody can look before this call returns, so an update that ends within it is whole.
                    if !was_synchronizing && terminal.synchronizing.is_some() && !ends_update(tokens.rest()) {
                        self.shown = Arc::new(terminal.capture(&self.shown));
                    }
                }
                Token::Osc(string) if terminal.take_signal(string) => {}
                Token::Osc(string) => {
                    parser.advance(terminal, string);
                    parser.advance(terminal, b"\x1b\\");
                }
                Token::Ignored => {}
            }
        }
        PARSER.set(Some(parser));
    }

    fn reset_after_panic(&mut self) {
        self.start_over();
        self.interpret(&mut Tokens::new(RESET_NOTICE));
    }

    /// Starts over with a fresh terminal, keeping as much of the old screen's text as can be read.
    pub fn start_over(&mut self) {
        catch_unwind(AssertUnwindSafe(|| self.terminal.seal_screen())).ok();
        let size = self.size();
        self.terminal = Terminal::new(size, self.terminal.lines.start_over(size.rows().into()));
        (self.unfinished, self.stale) = (Default::default(), true);
    }

    pub fn resize(&mut self, size: Size, at: Timestamp) {
        self.terminal.begin(at);
        self.stale = true;
        if catch_unwind(AssertUnwindSafe(|| self.terminal.resize(size))).is_err() {
            self.reset_after_panic();
        }
    }

    /// What a viewer should see: during a synchronized update, the screen from before it.
    pub fn screen(&mut self) -> Arc<Screen> {
        if self.terminal.synchronizing.is_none() && mem::take(&mut self.stale) {
            self.shown = Arc::new(self.terminal.capture(&self.shown));
        }
        self.shown.clone()
    }

    pub fn flow(&self) -> Flow {
        let (grid, is_primary) = (self.terminal.term.grid(), self.terminal.hidden_primary.is_none());
        let is_wrapped = |row| is_primary && lines::is_wrapped(&grid[terminal::line(row)][..]);
        Flow {
            wrapped: (0..self.terminal.rows()).map(is_wrapped).collect(),
            has_scrolled: is_primary && self.terminal.lines.has_scrolled,
        }
    }

    /// Whether [`Self::screen`] would give this one again.
    pub fn shows(&self, screen: &Arc<Screen>) -> bool {
        Arc::ptr_eq(&self.shown, screen) && (!self.stale || self.terminal.synchronizing.is_some())
    }

    /// How much longer an open synchronized update may last before [`Self::end_sync`] is due.
    pub fn sync_time_left(&self, now: Timestamp) -> Option<Duration> {
        self.terminal.synchronizing.map(|since| SYNC_TIMEOUT.saturating_sub(apart(now, since)))
    }

    pub fn end_sync(&mut self) {
        self.terminal.synchronizing = None;
    }

    /// What the terminal has to say to the program.
    pub fn take_answers(&mut self) -> Vec<u8> {
        self.terminal.answers.take()
    }

    /// The program's gravest status report, and a number that changes whenever it makes one.
    pub fn report(&self) -> Option<(u64, StatusReport)> {
        self.terminal.signals.reports.gravest()
    }

    /// How the program has said that it ended, or that its turn did.
    pub fn reported_end(&self) -> Option<ReportedEnd> {
        self.terminal.signals.reports.end()
    }

    pub fn has_notifications(&self) -> bool {
        !self.terminal.signals.notifications.is_empty()
    }

    /// The notifications since this was last asked, with their times. A bell has no text.
    pub fn take_notifications(&mut self) -> Vec<(Timestamp, Option<String>)> {
        mem::take(&mut self.terminal.signals.notifications)
    }

    /// What has happened since the last [`Self::take_edits`].
    pub fn unsaved(&self) -> Unsaved {
        self.terminal.lines.unsaved
    }

    /// The text of the finished lines that [`Self::take_edits`] would give, in bytes.
    pub fn unsaved_bytes(&self) -> usize {
        self.terminal.lines.unsaved_bytes()
    }

    /// The changes that bring the stored transcript up to date. They must be stored.
    pub fn take_edits(&mut self) -> Edits {
        let (lines, grid) = self.terminal.primary();
        lines.take_edits(grid)
    }

    /// Makes the lines on screen final, for a task that can print nothing more.
    pub fn finish(&mut self) {
        self.end_sync();
        let (lines, grid) = self.terminal.primary();
        lines.seal_screen(grid, grid.cursor.point.line.0 as usize);
    }
}

fn ends_update(output: &[u8]) -> bool {
    memchr::memmem::find(output, b"\x1b[?2026l").is_some()
}
