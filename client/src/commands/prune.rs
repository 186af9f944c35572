use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use medulla_local::now;
use medulla_model::protocol::calls;

use crate::session::Session;
use crate::{describe, output};

/// Delete the tasks that ended long ago
///
/// Does what `rm` does to each, and lists them with the space that they took.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  medulla prune --older-than 30d --dry-run")]
pub struct Prune {
    /// Delete those that ended more than this long ago, such as 12h or 30d
    #[arg(long, value_name = "DURATION", value_parser = age)]
    older_than: Duration,

    /// Only list them
    #[arg(long)]
    dry_run: bool,
}

impl Prune {
    pub async fn execute(self) -> Result<()> {
        let session = Session::local();
        let mut tasks = session.call(calls::List { all: true }).await?.tasks;
        tasks.retain(|task| task.state.has_ended() && now().since(task.state_since) >= self.older_than);
        let ids: Vec<_> = tasks.iter().map(|task| task.id).collect();
        let sizes = session.call(calls::SizesQuery { tasks: ids.clone() }).await?.bytes;
        if !self.dry_run {
            session.call(calls::Remove { tasks: ids }).await?;
        }
        let (mut out, verb) = (output::stdout(), if self.dry_run { "would remove" } else { "removed" });
        for (task, size) in tasks.iter().zip(sizes) {
            writeln!(out, "{verb} {} ({}, {})", task.name, task.id, describe::size(size))?;
        }
        Ok(out.flush()?)
    }
}

/// Elsewhere a bare number is seconds, and `m` minutes. Here either guess could delete nearly everything.
fn age(text: &str) -> Result<Duration, String> {
    let lowercase = text.to_lowercase();
    let units: Vec<_> =
        lowercase.split(|c: char| !c.is_alphabetic()).filter(|unit| !unit.is_empty()).collect();
    // After hours, it can only be minutes.
    let may_be_months = units.iter().take_while(|unit| !unit.starts_with('h')).any(|&unit| unit == "m");
    if text.trim().parse::<f64>().is_ok_and(|number| number != 0.0) {
        return Err("give its unit, as in 12h or 30d".into());
    } else if may_be_months {
        return Err("write min for minutes, or months".into());
    }
    crate::duration::parse(text).map_err(|_| "write it like 12h, 30d or 6months".into())
}
