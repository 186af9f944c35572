//! Gives a recording's output as it was printed, a page at a time.

use anyhow::Result;
use medulla_model::recording::{ExportCursor, ExportPage, Exported};
use medulla_model::screen::diff;
use medulla_model::task::TaskId;

use super::starts::terminal_at;
use super::{PAGE_BYTES, Recordings};
use crate::emulator::only_drawing;
use crate::journal::Event;
use crate::store::{Lane, Pace};

impl Recordings {
    pub async fn export(&self, task: TaskId, cursor: Option<ExportCursor>) -> Result<ExportPage> {
        let mut events = Vec::new();
        let mut cursor = match cursor {
            Some(cursor) => cursor,
            None => {
                let info = self.store.peek(|db| db.task(task))?;
                let start = self.starts(Lane::Owner, &info).await?[0];
                if start.offset > 0 {
                    let screen = terminal_at(&self.store, Lane::Owner, task, start).await?.screen();
                    events.push((start.at, Exported::Screen(diff(None, &screen))));
                }
                ExportCursor { offset: start.offset, unfinished: Vec::new() }
            }
        };
        let mut player = self.journal(task).play_from(cursor.offset);
        Lane::Owner
            .scan(async move {
                let mut pace = Pace::start();
                while player.offset() < cursor.offset.saturating_add(PAGE_BYTES) {
                    pace.step().await;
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
            .await
    }
}
