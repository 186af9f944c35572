//! Tasks and times in words.

use std::time::Duration;

use medulla_model::task::{Exit, Outcome, State, TaskInfo};
use medulla_model::time::Timestamp;
use nix::sys::signal::Signal;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// `working`, `exited 3` or `exited SIGHUP`.
pub fn state(state: State) -> String {
    match state {
        State::Exited(Exit::Code(code)) => format!("exited {code}"),
        State::Exited(Exit::Signal(number)) => match Signal::try_from(i32::from(number)) {
            Ok(signal) => format!("exited {signal}"),
            Err(_) => format!("exited signal {number}"),
        },
        other => other.name().into(),
    }
}

/// The same with any outcome that it does not imply: `idle, failed`, `exited 0, failed`, or just `killed`.
pub fn result(state: State, outcome: Option<Outcome>) -> String {
    let implied = match state {
        State::Exited(Exit::Code(0)) => Some(Outcome::Done),
        State::Exited(_) => Some(Outcome::Failed),
        _ => None,
    };
    match outcome.filter(|_| outcome != implied) {
        Some(Outcome::Killed) => Outcome::Killed.name().into(),
        Some(outcome) => format!("{}, {}", self::state(state), outcome.name()),
        None => self::state(state),
    }
}

/// The same for a task, and `lost, 2 running` for one whose processes have outlived its keeper.
pub fn standing(task: &TaskInfo) -> String {
    match task.survivors.len() {
        0 => result(task.state, task.outcome),
        count => format!("{}, {count} running", state(task.state)),
    }
}

/// A duration in its largest unit: `5s`, `12m`, `3h`, `9d`.
pub fn age(duration: Duration) -> String {
    let seconds = duration.as_secs();
    let (length, unit) = [(86_400, 'd'), (3600, 'h'), (60, 'm')]
        .into_iter()
        .find(|&(length, _)| seconds >= length)
        .unwrap_or((1, 's'));
    format!("{}{unit}", seconds / length)
}

/// `in 3h`, or `never`.
pub fn expiry(at: Option<Timestamp>) -> String {
    at.map_or("never".into(), |at| format!("in {}", age(at.since(medulla_local::now()))))
}

/// `12 KB` or `3.4 MB`.
pub fn size(bytes: u64) -> String {
    match bytes {
        ..1_000_000 => format!("{} KB", bytes.div_ceil(1000)),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

/// A time on this machine's clock, with its date unless that is today.
pub fn local_time(time: Timestamp) -> String {
    let zoned = jiff::Timestamp::from_millisecond(time.0 as i64)
        .unwrap_or_default()
        .to_zoned_datetime(jiff::tz::TimeZone::system());
    zoned.strftime(if zoned.date() == jiff::ZonedDateTime::now().date() { "%T" } else { "%F %T" }).to_string()
}

/// `text`, cut with an ellipsis if it takes more than `width` cells.
pub fn clip(text: &str, width: usize) -> String {
    if text.len() <= width || text.width() <= width {
        return text.into();
    }
    let mut used = 1;
    let fits = |glyph: &&str| {
        used += glyph.width();
        used <= width
    };
    text.graphemes(true).take_while(fits).chain((width > 0).then_some("…")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ages_use_their_largest_unit() {
        let ages = [0, 59, 60, 7199, 200_000].map(|seconds| age(Duration::from_secs(seconds)));
        assert_eq!(ages, ["0s", "59s", "1m", "1h", "2d"]);
    }

    #[test]
    fn clipping_counts_cells() {
        assert_eq!([6, 5, 4, 0].map(|width| clip("日本語", width)), ["日本語", "日本…", "日…", ""]);
    }
}
