use std::io::Write;

use anyhow::{Context, Result};
use medulla_model::protocol::calls;
use medulla_model::recording::PlaybackQuery;
use medulla_model::screen::{Row, Style};
use medulla_model::task::TaskInfo;
use medulla_model::time::Timestamp;

use crate::session::{Patience, Session};
use crate::{json, output};

/// Print a task's screen
///
/// Prints one line for each row of the screen as it is now, or as it was when the task ended.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  medulla run -n files -- ls --color /
  medulla wait files
  medulla screen files --ansi")]
pub struct Screen {
    /// The task: a name, an id, REMOTE:NAME or a link
    task: String,

    /// Print it as it was: at an RFC 3339 time, a local time such as 14:05, or a time ago such as 10m
    #[arg(long, value_name = "TIME", value_parser = crate::moment::parse, allow_hyphen_values = true)]
    at: Option<Timestamp>,

    /// Keep colours and styles
    #[arg(long, conflicts_with = "json")]
    ansi: bool,

    /// Print one JSON object, with styles, cursor, title and modes
    #[arg(long)]
    json: bool,
}

impl Screen {
    pub async fn execute(self) -> Result<()> {
        let (session, TaskInfo { id: task, .. }) = Session::to_task(&self.task, Patience::Usual).await?;
        let patch = match self.at {
            None => session.call(calls::ScreenQuery { task }).await?.frame.patch,
            from => {
                let query = PlaybackQuery { task, from, steps: 0 };
                session.call(query).await?.steps.pop().context("the recording is empty")?.1
            }
        };
        let screen = patch.apply(None)?;
        let mut out = output::stdout();
        if self.json {
            json::write_line(&mut out, &json::screen(task, &screen))?;
        } else {
            for row in &screen.rows {
                writeln!(out, "{}", if self.ansi { styled(row) } else { row.text() })?;
            }
        }
        Ok(out.flush()?)
    }
}

fn styled(row: &Row) -> String {
    let (mut line, mut current) = (String::new(), &Style::PLAIN);
    let runs = row.runs().iter().map(|run| (&run.style, run.text.as_str()));
    for (style, text) in runs.chain([(&Style::PLAIN, "")]) {
        if std::mem::replace(&mut current, style) != style {
            style.write_sgr(&mut line);
        }
        line.push_str(text);
    }
    line
}
