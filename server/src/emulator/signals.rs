//! What a program says to its terminal that is not for the screen: status reports and notifications.

use std::time::Duration;

use medulla_model::text::one_line;
use medulla_model::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::clock::apart;
use super::reports::Reports;
use super::terminal::Terminal;

/// A task may raise this many notifications in one window; more are dropped.
const NOTIFICATIONS_PER_WINDOW: u32 = 100;
const NOTIFICATION_WINDOW: Duration = Duration::from_secs(60);

/// Bells this close together are one.
const BELL_GAP: Duration = Duration::from_secs(1);

/// Part of the checkpoint format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Signals {
    #[serde(flatten)]
    pub reports: Reports,
    window: (Timestamp, u32),
    last_bell: Timestamp,
    #[serde(skip)]
    pub notifications: Vec<(Timestamp, Option<String>)>,
}

impl Signals {
    fn notify(&mut self, now: Timestamp, text: Option<String>) {
        if apart(now, self.window.0) >= NOTIFICATION_WINDOW {
            self.window = (now, 0);
        }
        if self.window.1 < NOTIFICATIONS_PER_WINDOW {
            self.window.1 += 1;
            self.notifications.push((now, text));
        }
    }
}

impl Terminal {
    pub fn ring_bell(&mut self) {
        let now = self.lines.now;
        if apart(now, std::mem::replace(&mut self.signals.last_bell, now)) >= BELL_GAP {
            self.signals.notify(now, None);
        }
    }

    /// Acts on an OSC string that is a signal, and says whether it was one.
    pub fn take_signal(&mut self, string: &[u8]) -> bool {
        let body = String::from_utf8_lossy(&string[2..]);
        let now = self.lines.now;
        match body.trim_end_matches('\x07').split_once(';').unwrap_or_default() {
            ("7501", "?") => self.answers.add(format_args!("\x1b]7501;?\x1b\\")),
            ("7501", fields) => self.signals.reports.take(fields),
            ("133", mark) if mark.starts_with('A') => self.signals.reports.outlive_program(),
            // A number first makes it one of ConEmu's commands, such as a progress report.
            ("9", text)
                if text.split(';').next().is_some_and(|first| matches!(first.parse(), Ok(1..=12u8))) => {}
            ("9", text) => self.signals.notify(now, Some(one_line(text))),
            ("777", command) => {
                if let Some(text) = command.strip_prefix("notify;") {
                    self.signals.notify(now, Some(one_line(&text.replacen(';', ": ", 1))));
                }
            }
            _ => return false,
        }
        true
    }
}
