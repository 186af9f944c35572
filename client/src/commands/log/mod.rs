mod fetcher;
mod holding;
mod interleaving;
mod pager;
mod printer;

use std::io::{self, IsTerminal};

use anyhow::Result;
use medulla_link::Link;
use medulla_model::transcript::{Rev, Stream};

use crate::output::{self, say};
use crate::session::{Patience, Session};
use fetcher::Fetcher;
use printer::{Format, Options, Printer};

/// Print a transcript
///
/// A transcript has every line that a task printed, with soft wraps rejoined and redrawn lines in
/// their last state. For the time that an agent ran, its conversation is shown instead. Each change
/// takes a new rev, from one counter for all tasks. On a terminal, colours are kept and the last
/// line gives the rev to continue from.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  medulla run -n count -- seq 5
  medulla log count -f
  medulla log count --since 3 --json")]
pub struct Log {
    /// The task: a name, an id, REMOTE:NAME or a link; REMOTE: for all of a remote's [default: every task here]
    task: Option<String>,

    /// Print only what changed after this rev
    #[arg(long, value_name = "REV", allow_negative_numbers = true)]
    since: Option<Rev>,

    /// Keep printing, until the task ends
    #[arg(short, long)]
    follow: bool,

    /// Start with the last N lines or messages
    #[arg(short = 'n', long, value_name = "N", allow_negative_numbers = true)]
    lines: Option<u64>,

    /// Print only the terminal's lines
    #[arg(long, conflicts_with = "conversation")]
    output: bool,

    /// Print only agents' messages
    #[arg(long)]
    conversation: bool,

    /// Do not fold long tool calls and results
    #[arg(long)]
    full: bool,

    /// Print one JSON object for each part; with --since, in rev order and with retractions
    #[arg(long)]
    json: bool,
}

impl Log {
    pub async fn execute(self) -> Result<()> {
        let patience = if self.follow { Patience::Lasting } else { Patience::Usual };
        let (session, task) = Session::to_tasks(self.task.as_deref(), patience).await?;
        let task = task.map(|task| task.id);
        let stream =
            self.output.then_some(Stream::Output).or(self.conversation.then_some(Stream::Conversation));
        let on_terminal = io::stdout().is_terminal();
        let format = match self.json {
            true => Format::Json,
            false if on_terminal && output::wants_colour() => Format::Colour,
            false => Format::Plain,
        };
        let printer = Printer::new(Options {
            machine: session.target().clone(),
            format,
            on_terminal,
            labelled: task.is_none(),
            following: self.follow,
            folded: !self.full,
            prefers_conversation: stream.is_none() && !self.json,
        });
        let mut fetcher = Fetcher::new(session, task, stream, self.since.unwrap_or(0), printer);
        match task {
            Some(task) if !(self.json && self.since.is_some()) => fetcher.snapshot(task, self.lines).await?,
            _ => fetcher.catch_up(self.lines, self.since.is_some()).await?,
        }
        if self.since > Some(fetcher.head) {
            say!("medulla: nothing can be after that rev yet; the newest is {}", fetcher.head);
        }
        if self.follow {
            output::exit_when_unread();
            tokio::select! {
                followed = fetcher.follow() => followed?,
                _ = tokio::signal::ctrl_c(), if on_terminal => fetcher.printer.interrupted(),
            }
        }
        fetcher.printer.finish()?;
        if on_terminal && !self.json {
            let rev = fetcher.cursor.min(fetcher.head);
            say!("-- rev {rev}; to continue: medulla log {}--since {rev}", self.task_argument());
        }
        Ok(())
    }

    /// The task as it would be typed, but for a link, whose secret is better not shown again.
    fn task_argument(&self) -> String {
        match &self.task {
            Some(link) if Link::resembles(link) => "LINK ".into(),
            Some(task) => format!("{} ", shlex::try_quote(task).unwrap_or_default()),
            None => String::new(),
        }
    }
}
