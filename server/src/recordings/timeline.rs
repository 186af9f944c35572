//! A recording's times, made to run forwards although the clock may have been set back.
//!
//! All that came before a setback is moved back by as much. So the recording keeps its pace, and its
//! newest times agree with today's clock.

use std::io;
use std::time::Duration;

use medulla_model::time::Timestamp;

use crate::journal::{Journal, Offset};
use crate::store::{Moment, Pace};

/// A smaller step back is not worth moving all earlier times for.
const LEAST_SETBACK: Duration = Duration::from_secs(1);

/// A time this near to the clock's was meant as "now".
const PRESENT: Duration = Duration::from_secs(2);

/// Two neighbouring records, of which the later has the earlier time.
struct Setback {
    before: Timestamp,
    after: Moment,
}

pub struct Timeline {
    first: Moment,
    setbacks: Vec<Setback>,
    /// The time of the newest record.
    last: Timestamp,
}

impl Timeline {
    /// Reads the journal after the last of `starts`, and between any two that are out of order.
    pub async fn read(journal: &Journal, starts: &[Moment], pace: &mut Pace) -> io::Result<Self> {
        let mut timeline = Self { first: starts[0], setbacks: Vec::new(), last: starts[0].at };
        for (index, &start) in starts.iter().enumerate() {
            match starts.get(index + 1) {
                Some(next) if start.at.since(next.at) < LEAST_SETBACK => {}
                Some(next) => timeline.scan(journal, start, next.offset, pace).await?,
                None => timeline.scan(journal, start, Offset::MAX, pace).await?,
            }
        }
        Ok(timeline)
    }

    async fn scan(&mut self, journal: &Journal, from: Moment, to: Offset, pace: &mut Pace) -> io::Result<()> {
        let mut player = journal.play_from(from.offset);
        self.last = from.at;
        while player.offset() < to
            && let Some((at, _)) = player.next()?
        {
            if self.last.since(at) >= LEAST_SETBACK {
                self.setbacks
                    .push(Setback { before: self.last, after: Moment { offset: player.offset(), at } });
            }
            self.last = at;
            pace.step().await;
        }
        Ok(())
    }

    pub fn earliest(&self) -> Timestamp {
        self.time_of(self.first)
    }

    pub fn last(&self) -> Timestamp {
        self.last
    }

    /// Where a moment of the journal is on this timeline.
    pub fn time_of(&self, moment: Moment) -> Timestamp {
        let later = self.setbacks.iter().filter(|setback| setback.after.offset > moment.offset);
        moment.at - later.map(|setback| setback.before.since(setback.after.at)).sum()
    }

    /// Where the clock last showed `time`, if that was before it was set back. Transcripts have such times.
    pub fn as_once_shown(&self, time: Timestamp, now: Timestamp) -> Option<Timestamp> {
        let newest = self.setbacks.last()?;
        if (newest.after.at..=now + PRESENT).contains(&time) {
            return None;
        }
        let starts = std::iter::once(self.first).chain(self.setbacks.iter().map(|setback| setback.after));
        let eras = starts.zip(&self.setbacks);
        let (start, _) = eras.filter(|(start, end)| (start.at..=end.before).contains(&time)).last()?;
        Some(self.time_of(Moment { at: time, ..start }))
    }

    /// What `time` stands for if the clock has been set back since the newest record: as long before that
    /// record as it is before `now`. A time that the recording has is left alone, unless it means "now".
    pub fn as_time_ago(&self, time: Timestamp, now: Timestamp) -> Option<Timestamp> {
        if self.last <= now {
            None
        } else if (now - PRESENT..=now + PRESENT).contains(&time) {
            Some(self.last)
        } else if time < now.min(self.earliest()) {
            Some(self.last - now.since(time))
        } else {
            None
        }
    }
}
