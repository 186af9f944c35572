use std::io::{self, Write};
use std::time::Duration;

use anyhow::Result;
use medulla_model::protocol::calls;
use medulla_model::recording::{Exported, PlaybackQuery};
use medulla_model::screen::{Screen, Size};
use medulla_model::task::TaskInfo;
use medulla_model::time::Timestamp;
use serde_json::json;

use crate::session::{Patience, Session};
use crate::watch::{self, Painter};
use crate::{json, output};

/// Write a task's recording as asciicast v2
///
/// It has what the task printed, without the sequences that do more than draw, such as queries and
/// writes to the clipboard. It has nothing that was typed, unless the task echoed it. Through a
/// link it has the screens that this output drew, up to 30 a second.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  medulla run -n hello -- echo hello
  medulla wait hello
  medulla export hello >hello.cast")]
pub struct Export {
    /// The task: a name, an id, REMOTE:NAME or a link
    task: String,
}

impl Export {
    pub async fn execute(self) -> Result<()> {
        let (session, task) = Session::to_task(&self.task, Patience::Usual).await?;
        let mut cast = Cast { out: output::stdout(), task, previous: None, elapsed: Duration::ZERO };
        match session.target().is_local() {
            true => copy_output(&session, &mut cast).await?,
            false => paint_screens(&session, &mut cast).await?,
        }
        Ok(cast.out.flush()?)
    }
}

async fn copy_output(session: &Session, cast: &mut Cast<impl Write>) -> Result<()> {
    let mut cursor = None;
    loop {
        let page = session.call(calls::ExportQuery { task: cast.task.id, from: cursor }).await?;
        for (at, event) in page.events {
            match event {
                Exported::Screen(patch) => cast.write(at, patch.size, &watch::paint(&patch.apply(None)?))?,
                Exported::Output(text) => cast.write(at, None, &text)?,
                Exported::Resized(size) => cast.write(at, Some(size), "")?,
                Exported::Unknown => {}
            }
        }
        cursor = page.next;
        if cursor.is_none() {
            return Ok(());
        }
    }
}

/// A link's host is not trusted with a terminal, so it sends screens, and they are painted here.
async fn paint_screens(session: &Session, cast: &mut Cast<impl Write>) -> Result<()> {
    let (mut painter, mut shown, mut end) = (Painter::default(), None::<Screen>, None);
    let mut query = PlaybackQuery { task: cast.task.id, from: None, steps: u16::MAX };
    loop {
        let playback = session.call(query.clone()).await?;
        let end = *end.get_or_insert(playback.extent.1);
        for (at, patch) in playback.steps {
            let screen = patch.apply(shown.as_ref())?;
            let resized = patch.size.filter(|&size| shown.as_ref().is_none_or(|shown| shown.size != size));
            cast.write(at, resized, &painter.paint((&screen).into()))?;
            (shown, query.from) = (Some(screen), Some(at));
        }
        if !playback.has_more || query.from.is_none_or(|at| at >= end) {
            return Ok(());
        }
    }
}

struct Cast<W> {
    out: W,
    task: TaskInfo,
    /// The time of the latest event, and how far into the cast that is.
    previous: Option<Timestamp>,
    elapsed: Duration,
}

impl<W: Write> Cast<W> {
    fn write(&mut self, at: Timestamp, resized: Option<Size>, output: &str) -> io::Result<()> {
        let is_first = self.previous.is_none();
        // Counted step by step, so that the cast keeps its pace where the clock was set back.
        self.elapsed += at.since(self.previous.unwrap_or(at));
        self.previous = Some(at);
        let seconds = self.elapsed.as_secs_f64();
        if is_first {
            let size = resized.unwrap_or(self.task.size);
            let header = json!({
                "version": 2,
                "width": size.cols(),
                "height": size.rows(),
                "timestamp": at.0 / 1000,
                "title": self.task.name,
                "env": {"TERM": "xterm-256color"},
            });
            json::write_line(&mut self.out, &header)?;
        } else if let Some(size) = resized {
            json::write_line(&mut self.out, &(seconds, "r", size.to_string()))?;
        }
        if output.is_empty() { Ok(()) } else { json::write_line(&mut self.out, &(seconds, "o", output)) }
    }
}
