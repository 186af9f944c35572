//! Gives a recording's output as it was printed, a page at a time.

use anyhow::Result;
use medulla_model::recording::{ExportCursor, ExportPage, Exported};
use medulla_model::screen::diff;
use medulla_model::task::TaskId;
use tokio::task::spawn_blocking;

use super::Recordings;
use super::playback::PAGE_BYTES;
use crate::emulator::only_drawing;
use crate::journal::Event;
use crate::store::Lane;

impl Recordings {
    pub async fn export(&self, task: TaskId, cursor: Option<ExportCursor>) -> Result<ExportPage> {
        let mut events = Vec::new();
        let mut cursor = match cursor {
            Some(cursor) => cursor,
            None => {
                let (at, (mut emulator, offset)) =
                    self.rerun_from(Lane::Owner, &self.store.peek(|db| db.task(task))?, None).await?;
                events.extend((offset > 0).then(|| (at, Exported::Screen(diff(None, &emulator.screen())))));
                ExportCursor { offset, unfinished: Vec::new() }
            }
        };
        let mut player = self.journal(task).play_from(cursor.offset);
        spawn_blocking(move || {
            while player.offset() < cursor.offset + PAGE_BYTES {
                match player.next()? {
                    Some((at, Event::Output(bytes))) => {
                        events.push((at, Exported::Output(only_drawing(&mut cursor.unfinished, &bytes))));
                    }
                    Some((at, Event::Resized(size))) => events.push((at, Exported::Resized(size))),
                    Some((at, Event::Started { .. })) if cursor.offset > 0 || !events.is_empty() => {
                        events.push((at, Exported::Output("\x1bc".into())));
                    }
                    Some(_) => {}
                    None => return Ok(ExportPage { events, next: None }),
                }
            }
            Ok(ExportPage { events, next: Some(ExportCursor { offset: player.offset(), ..cursor }) })
        })
        .await?
    }
}
