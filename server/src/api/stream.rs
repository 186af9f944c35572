//! Sends one viewer the frames of one task. It pulls the screen only when a frame may go out, so a
//! slow viewer skips states and costs the task nothing.

use std::sync::LazyLock;

use anyhow::Result;
use medulla_model::protocol::{Closed, Reply};
use medulla_model::screen::Sender;
use medulla_model::task::TaskId;
use tokio::sync::watch;
use tokio::time::Instant;

use super::asker::Asker;
use super::outbox::{Outbox, refusal};
use crate::deadline;
use crate::task::Updates;

/// All streams count their time from this, and so keep to one beat.
static BEAT: LazyLock<Instant> = LazyLock::new(Instant::now);

/// All that the viewer has said about the stream.
#[derive(Clone, Copy)]
pub struct Wishes {
    pub epoch: u32,
    pub max_fps: u16,
    pub acked: u64,
}

pub async fn serve(asker: Asker, task: TaskId, wishes: watch::Receiver<Wishes>, outbox: Outbox) {
    if let Err(error) = stream(&asker, task, wishes, &outbox).await {
        outbox.send(Reply::Closed(Closed { task, refusal: refusal(error) })).await.ok();
    }
}

async fn stream(
    asker: &Asker,
    task: TaskId,
    mut wishes: watch::Receiver<Wishes>,
    outbox: &Outbox,
) -> Result<()> {
    let (mut live, _seat) = asker.watch(task).await?;
    let mut changes = live.as_deref().map(Updates::of);
    let mut known = *wishes.borrow_and_update();
    let mut sender = Sender::new(known.epoch, known.max_fps);
    let start = *BEAT;
    // Since when the viewer may have been behind.
    let (mut stale, mut reported) = (Some(Instant::now()), None);
    loop {
        let due = stale.zip(sender.ready_at()).map(|(stale, ready)| stale.max(start + ready));
        if let Some(due) = due.filter(|&due| due <= Instant::now()) {
            changes.iter_mut().for_each(Updates::mark_seen);
            // The status is read first, so that an end is never reported ahead of the last screen.
            let status = live.as_ref().map(|live| live.status().standing);
            let is_over = status.as_ref().is_none_or(|standing| standing.state.has_ended());
            let (frame, is_newest) = match &live {
                Some(live) => {
                    live.display.replayed().await;
                    live.display.frame(
                        &mut sender,
                        if is_over { Instant::now() } else { due },
                        start.elapsed(),
                    )
                }
                None => (sender.frame(&mut asker.screen(task).await?.into(), start.elapsed()), true),
            };
            stale = (!is_newest).then(Instant::now);
            if let Some(frame) = frame {
                outbox.send(Reply::Frame(task, frame)).await?;
            }
            if reported.as_ref() != Some(&status) {
                let info = asker.info(task)?;
                if status.is_none() || is_over == info.state.has_ended() {
                    outbox.send(Reply::Status(info.into())).await?;
                    reported = Some(status);
                }
            }
        }
        tokio::select! {
            resumed = asker.resumption(task), if live.as_ref().is_none_or(|live| live.has_ended()) => {
                changes = Some(Updates::of(&resumed));
                stale = Some(Instant::now());
                live = Some(resumed);
            }
            Some(()) = Updates::next(changes.as_mut()), if stale.is_none() => stale = Some(Instant::now()),
            () = deadline::at(sender.ready_at().map(|ready| start + ready)), if stale.is_some() => {}
            () = deadline::at(sender.probe_at().map(|probe| start + probe)) => {
                if let Some(frame) = sender.probe(start.elapsed()) {
                    outbox.send(Reply::Frame(task, frame)).await?;
                }
            }
            wished = wishes.changed() => {
                if wished.is_err() {
                    return Ok(());
                }
                let wished = *wishes.borrow_and_update();
                if wished.epoch != known.epoch {
                    sender.resync(wished.epoch);
                    (stale, reported) = (Some(Instant::now()), None);
                }
                sender.set_max_fps(wished.max_fps);
                sender.ack(wished.acked);
                known = wished;
            }
        }
    }
}
