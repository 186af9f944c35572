use anyhow::Result;
use medulla_model::time::Timestamp;

use crate::session::{Patience, Session};
use crate::watch::{self, FASTEST, SLOWEST};

/// Play a task's recording
///
/// Space pauses, and . then steps. The left and right arrows seek by 5 seconds, PageUp and PageDown
/// by a minute, g and G to either end. + and - change the speed, i whether idle time is skipped,
/// and q leaves.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  medulla run -n slow -- sh -c 'for n in 1 2 3; do echo $n; sleep 1; done'
  medulla wait slow
  medulla replay slow --speed 4")]
pub struct Replay {
    /// The task: a name, an id, REMOTE:NAME or a link
    task: String,

    /// Start at this time: RFC 3339, a local time such as 14:05, or a time ago such as 10m
    #[arg(long, value_name = "TIME", value_parser = crate::moment::parse, allow_hyphen_values = true)]
    at: Option<Timestamp>,

    /// Play this many times as fast
    #[arg(long, value_name = "N", default_value = "1", value_parser = speed)]
    speed: f64,

    /// Do not cut pauses to two seconds
    #[arg(long)]
    keep_idle: bool,
}

impl Replay {
    pub async fn execute(self) -> Result<()> {
        let (session, task) = Session::to_task(&self.task, Patience::Usual).await?;
        watch::require_terminal()?;
        watch::Replayer { session, task, speed: self.speed, skips_idle: !self.keep_idle }.run(self.at).await
    }
}

fn speed(text: &str) -> Result<f64, String> {
    let speed = text.trim().trim_end_matches(['x', 'X']).parse().ok();
    speed
        .filter(|speed| (SLOWEST..=FASTEST).contains(speed))
        .ok_or(format!("a speed is from {SLOWEST} to {FASTEST}"))
}
