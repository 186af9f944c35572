//! What a program says of its own state, by the Program Status Protocol (OSC 7501, revision 0.4).

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use medulla_model::text::disarmed;
use serde::{Deserialize, Serialize};

/// The most records that a program may have.
const MAX_RECORDS: usize = 64;

const MAX_ID_BYTES: usize = 128;
const MAX_ID_SEGMENTS: usize = 8;
const MAX_SEGMENT_BYTES: usize = 32;

/// The id of the program's own record.
const OWN: &str = "";

/// A record's state, with its message. Of several, the greatest counts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ReportedState {
    /// `idle`. In version 1 of the checkpoint, also `done` and `error`.
    AtRest,
    Done(Option<String>),
    Error(Option<String>),
    Working,
    Blocked(Option<String>),
}

/// What a blocked program wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Wanted {
    Permission,
    /// An answer is to be typed.
    Question,
    Auth,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StatusReport {
    pub state: ReportedState,
    pub wanted: Option<Wanted>,
    progress: Option<u8>,
}

/// A program's word that it has finished, or failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReportedEnd {
    /// Tells it from an earlier one that said the same.
    pub number: u64,
    pub is_error: bool,
    pub message: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Particulars {
    /// The number of the report that last set the record.
    number: u64,
    wanted: Option<Wanted>,
    progress: Option<u8>,
    /// A shell's prompt has come since, so it says how the program ended, and nothing of the present.
    is_past: bool,
}

/// Part of the checkpoint format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reports {
    /// By id.
    records: BTreeMap<String, ReportedState>,
    #[serde(default)]
    particulars: BTreeMap<String, Particulars>,
    reports_made: u64,
}

impl ReportedState {
    fn is_end(&self) -> bool {
        matches!(self, Self::Done(_) | Self::Error(_))
    }
}

impl fmt::Display for StatusReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.state {
            ReportedState::AtRest => "at rest",
            ReportedState::Done(_) => "done",
            ReportedState::Error(_) => "error",
            ReportedState::Working => "working",
            ReportedState::Blocked(_) => "blocked",
        })?;
        self.progress.map_or(Ok(()), |progress| write!(f, ", {progress}%"))
    }
}

impl Reports {
    /// The gravest record, and a number that changes with each report. The end of a part says nothing of the whole.
    pub fn gravest(&self) -> Option<(u64, StatusReport)> {
        let counts = |(id, state): &(&String, &ReportedState)| {
            !self.particulars_of(id).is_past && (*id == OWN || !state.is_end())
        };
        let (id, state) = self.records.iter().filter(counts).max_by_key(|(_, state)| *state)?;
        let Particulars { wanted, progress, .. } = self.particulars_of(id);
        Some((self.reports_made, StatusReport { state: state.clone(), wanted, progress }))
    }

    pub fn end(&self) -> Option<ReportedEnd> {
        let (is_error, message) = match self.records.get(OWN)? {
            ReportedState::Done(message) => (false, message.clone()),
            ReportedState::Error(message) => (true, message.clone()),
            _ => return None,
        };
        Some(ReportedEnd { number: self.particulars_of(OWN).number, is_error, message })
    }

    /// The terminal has been reset.
    pub fn forget(&mut self) {
        self.retain(|_, _| false);
    }

    /// A shell has drawn its prompt, so whatever reported has gone.
    pub fn outlive_program(&mut self) {
        self.retain(|_, state| state.is_end());
        self.particulars.values_mut().for_each(|particulars| particulars.is_past = true);
    }

    pub fn take(&mut self, report: &str) {
        let pairs = report.split(':').filter_map(|pair| pair.split_once('='));
        let fields: HashMap<_, _> = pairs.map(|(key, value)| (key.trim(), value.trim())).collect();
        let field = |key| fields.get(key).copied();
        let id = match field("id") {
            Some(id) if !is_id(id) => return,
            id => id.unwrap_or(OWN),
        };
        let message = || {
            let bytes = STANDARD_NO_PAD.decode(field("msg")?.trim_end_matches('=')).ok()?;
            Some(disarmed(String::from_utf8_lossy(&bytes).trim())).filter(|text| !text.is_empty())
        };
        let state = match field("state") {
            Some("idle") => ReportedState::AtRest,
            Some("done") => ReportedState::Done(message()),
            Some("error") => ReportedState::Error(message()),
            Some("working") => ReportedState::Working,
            Some("blocked") => ReportedState::Blocked(message()),
            Some("clear") => {
                let is_below = |other: &str| {
                    other.strip_prefix(id).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
                };
                return self.retain(|other, _| id != OWN && !is_below(other));
            }
            _ => return,
        };
        let wanted = match field("kind") {
            Some("permission") => Some(Wanted::Permission),
            Some("question") => Some(Wanted::Question),
            Some("auth") => Some(Wanted::Auth),
            _ => None,
        };
        let progress = field("progress").and_then(|text| text.parse().ok()).filter(|&percent| percent <= 100);
        self.reports_made += 1;
        self.records.insert(id.into(), state);
        self.particulars
            .insert(id.into(), Particulars { number: self.reports_made, wanted, progress, is_past: false });
        if self.records.len() > MAX_RECORDS {
            let oldest = self.records.keys().min_by_key(|id| self.particulars_of(id).number).cloned();
            self.retain(|id, _| Some(id) != oldest.as_deref());
        }
    }

    fn particulars_of(&self, id: &str) -> Particulars {
        self.particulars.get(id).copied().unwrap_or_default()
    }

    fn retain(&mut self, is_kept: impl Fn(&str, &ReportedState) -> bool) {
        self.records.retain(|id, state| is_kept(id, state));
        self.particulars.retain(|id, _| self.records.contains_key(id));
    }
}

fn is_id(id: &str) -> bool {
    let is_segment = |segment: &str| {
        (1..=MAX_SEGMENT_BYTES).contains(&segment.len())
            && segment.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.+-".contains(&byte))
    };
    id.len() <= MAX_ID_BYTES && id.split('/').count() <= MAX_ID_SEGMENTS && id.split('/').all(is_segment)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(reports: &[&str]) -> Reports {
        let mut all = Reports::default();
        reports.iter().for_each(|report| all.take(report));
        all
    }

    fn shown(reports: &Reports) -> String {
        reports.gravest().map(|(_, report)| report.to_string()).unwrap_or_default()
    }

    #[test]
    fn reports_are_read_as_the_protocol_says() {
        for (reports, expected) in [
            (&[" state = working : progress = 40 "][..], "working, 40%"),
            (&["state=working:progress=101"], "working"),
            (&["state=done:id=a", "state=error:id=b"], ""),
            (
                &["state=idle", "state=blocked:id=", "state=blocked:id=a//b", "state=blocked:id=a b"],
                "at rest",
            ),
            (&["state=working", "state=clear:id="], "working"),
        ] {
            assert_eq!(shown(&after(reports)), expected, "{reports:?}");
        }
    }

    #[test]
    fn an_end_outlasts_a_shells_prompt_with_its_message_disarmed() {
        let mut reports = after(&["state=working:id=a", "state=error:msg=YeKArmI"]);
        reports.outlive_program();
        let end = ReportedEnd { number: 2, is_error: true, message: Some(r"a\u{202e}b".into()) };
        assert_eq!((shown(&reports), reports.end()), (String::new(), Some(end)));
    }

    #[test]
    fn at_the_cap_the_record_that_was_updated_longest_ago_gives_way() {
        let mut reports = after(&["state=working:id=kept", "state=blocked:id=old", "state=working:id=kept"]);
        (2..MAX_RECORDS).for_each(|n| reports.take(&format!("state=idle:id=n{n}")));
        assert_eq!(shown(&reports), "blocked");
        reports.take("state=idle:id=last");
        assert_eq!(shown(&reports), "working");
    }
}
