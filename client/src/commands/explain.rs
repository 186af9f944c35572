use std::io::Write;

use anyhow::Result;
use medulla_model::protocol::calls;
use medulla_model::text::printable;

use crate::session::{Patience, Session};
use crate::{json, output};

/// Say which evidence decided a task's state, and where its conversation comes from
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  medulla run -n ask -- sh -c 'printf \"Name? \"; read name'
  medulla wait ask --for waiting
  medulla explain ask")]
pub struct Explain {
    /// The task: a name, an id, REMOTE:NAME or a link
    task: String,

    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Explain {
    pub async fn execute(self) -> Result<()> {
        let (session, task) = Session::to_task(&self.task, Patience::Usual).await?;
        let lines = session.call(calls::Explain { task: task.id }).await?.lines;
        let mut out = output::stdout();
        if self.json {
            json::write_line(&mut out, &serde_json::Value::from_iter(lines))?;
        } else {
            lines.iter().try_for_each(|(label, value)| {
                writeln!(out, "{:14}{}", printable(label), printable(value))
            })?;
        }
        Ok(out.flush()?)
    }
}
