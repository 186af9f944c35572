//! What a program says to its terminal that is not for the screen: status reports and notifications.

use std::collections::BTreeMap;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use medulla_model::text::one_line;
use medulla_model::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::clock::apart;
use super::terminal::Terminal;

/// The most status records that a program may have.
const MAX_RECORDS: usize = 64;

/// A task may raise this many notifications in one window; more are dropped.
const NOTIFICATIONS_PER_WINDOW: u32 = 100;
const NOTIFICATION_WINDOW: Duration = Duration::from_secs(60);

/// Bells this close together are one.
const BELL_GAP: Duration = Duration::from_secs(1);

/// A record of the Program Status Protocol (OSC 7501). Of several, the greatest counts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum StatusReport {
    /// `idle`, `done` or `error`.
    AtRest,
    Working,
    /// With what is wanted, if it says.
    Blocked(Option<String>),
}

impl std::fmt::Display for StatusReport {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::AtRest => "at rest",
            Self::Working => "working",
            Self::Blocked(_) => "blocked",
        })
    }
}

/// Part of the checkpoint format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Signals {
    /// By id; the program's own record has the empty one.
    records: BTreeMap<String, StatusReport>,
    /// Counts the reports, so that a new one can be told from an old one that says the same.
    reports_made: u64,
    window: (Timestamp, u32),
    last_bell: Timestamp,
    #[serde(skip)]
    pub notifications: Vec<(Timestamp, Option<String>)>,
}

impl Signals {
    pub fn report(&self) -> Option<(u64, StatusReport)> {
        self.records.values().max().map(|report| (self.reports_made, report.clone()))
    }

    pub fn forget_reports(&mut self) {
        self.records.clear();
    }

    fn take_report(&mut self, fields: &str) {
        let field = |name| {
            fields.split(':').filter_map(|field| field.split_once('=')).rfind(|f| f.0 == name).map(|f| f.1)
        };
        let id = field("id").unwrap_or_default();
        let message = || {
            let bytes = STANDARD_NO_PAD.decode(field("msg")?.trim_end_matches('=')).ok()?;
            Some(one_line(&String::from_utf8_lossy(&bytes))).filter(|text| !text.is_empty())
        };
        let report = match field("state") {
            Some("idle" | "done" | "error") => StatusReport::AtRest,
            Some("working") => StatusReport::Working,
            Some("blocked") => StatusReport::Blocked(message()),
            Some("clear") => {
                let is_below = |other: &str| {
                    other.strip_prefix(id).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
                };
                return self.records.retain(|other, _| !id.is_empty() && !is_below(other));
            }
            _ => return,
        };
        if self.records.len() >= MAX_RECORDS {
            self.records.retain(|other, report| other.is_empty() || *report != StatusReport::AtRest);
        }
        if self.records.len() < MAX_RECORDS || id.is_empty() || self.records.contains_key(id) {
            self.records.insert(id.into(), report);
            self.reports_made += 1;
        }
    }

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
            ("7501", fields) => self.signals.take_report(fields),
            // A shell's prompt: whatever reported has ended.
            ("133", mark) if mark.starts_with('A') => self.signals.forget_reports(),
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
