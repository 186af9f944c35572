use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use medulla_model::protocol::calls;
use medulla_model::task::{State, TaskInfo};
use medulla_model::transcript::{BadPattern, Block, ChangesQuery, Follow, Pattern, Rev, styled};
use regex::Regex;

use crate::describe;
use crate::session::{Patience, Session, Target, server_in_words};
use crate::time_limit::TimeLimit;

/// Wait for a task to end, reach a state, or print something
///
/// By default, waits for the task to end, and exits with its status, or with 128 plus the number of
/// the signal that ended it. With --for or --text, prints the state or the text that it found, and
/// fails as soon as the task ends without it. A state from before a `send` never counts.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  medulla run -n serve -- sh -c 'sleep 1; echo listening; sleep 600'
  medulla wait serve --text listening --timeout 10m")]
#[command(group = clap::ArgGroup::new("condition").multiple(true))]
pub struct Wait {
    /// The task: a name, an id, REMOTE:NAME or a link
    task: String,

    /// Wait for one of these states
    #[arg(
        long = "for",
        value_name = "STATE",
        value_delimiter = ',',
        ignore_case = true,
        group = "condition"
    )]
    states: Vec<Awaited>,

    /// Wait for a line or a message that matches; with --for, before the state
    #[arg(long, value_name = "REGEX", value_parser = pattern, group = "condition")]
    text: Option<Regex>,

    /// Count only text from after this rev, and only a state that follows such text
    #[arg(long, value_name = "REV", requires = "condition", allow_negative_numbers = true)]
    since: Option<Rev>,

    /// Wait until each of its children has ended or, being an agent, finished its turn; and list them
    #[arg(long, conflicts_with = "condition")]
    children: bool,

    /// Give up after this long, with status 124; a bare number is seconds
    #[arg(long, value_name = "DURATION", value_parser = crate::duration::parse)]
    timeout: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Awaited {
    Working,
    Waiting,
    /// Also met by a parked agent
    Idle,
    Parked,
    Exited,
    Lost,
}

impl Awaited {
    fn is(self, state: State) -> bool {
        match self {
            Self::Working => state == State::Working,
            Self::Waiting => state == State::Waiting,
            Self::Idle => matches!(state, State::Idle | State::Parked),
            Self::Parked => state == State::Parked,
            Self::Exited => matches!(state, State::Exited(_)),
            Self::Lost => state == State::Lost,
        }
    }
}

impl Wait {
    pub async fn execute(self) -> Result<ExitCode> {
        let limit = TimeLimit::start(self.timeout);
        let (session, task) = self.reach(limit).await?;
        let name = session.target().qualify(&task.name);
        if self.children {
            return limit
                .on(children(&session, &task), || format!("a child of '{name}' is still busy"))
                .await;
        } else if self.states.is_empty() && self.text.is_none() {
            let limit = if task.state.has_ended() { limit.to_reach() } else { limit };
            return limit.on(end(&session, &task), || format!("'{name}' is still running")).await;
        }
        let conditions = async {
            if self.text.is_some() || self.since.is_some() {
                self.text(&session, &task).await?;
            }
            if !self.states.is_empty() {
                self.state(&session, &task).await?;
            }
            Ok(ExitCode::SUCCESS)
        };
        limit.on(conditions, || format!("still waiting for '{name}'")).await
    }

    /// With a time-out, a host that is away is waited for too.
    async fn reach(&self, limit: TimeLimit) -> Result<(Session, TaskInfo)> {
        let patience = if self.timeout.is_some() { Patience::Endless } else { Patience::Lasting };
        let (machine, _) = Target::parse(&self.task)?;
        let absence = || match machine {
            Target::Local => format!("{} has not answered", server_in_words()),
            Target::Link(_) => "the link's host is still unreachable".into(),
            Target::Remote(remote) => format!("{} is still unreachable", remote.name),
        };
        limit.to_reach().on(Session::to_task(&self.task, patience), absence).await
    }

    async fn text(&self, session: &Session, task: &TaskInfo) -> Result<()> {
        let mut query = ChangesQuery {
            task: Some(task.id),
            since: self.since.unwrap_or(0),
            stream: None,
            last: None,
            follow: None,
        };
        let matching = |block: &Block| {
            let mut texts = block.parts().map(|part| styled::plain(part.text));
            texts
                .find(|text| self.text.as_ref().is_none_or(|pattern| pattern.is_match(text)))
                .map(String::from)
        };
        loop {
            let changes = session.call(query.clone()).await?;
            let mut present = changes.blocks.iter().filter(|block| block.kind.has_text());
            if let Some(text) = present.find_map(matching) {
                return self.text.iter().try_for_each(|_| Ok(writeln!(io::stdout(), "{text}")?));
            }
            let is_over =
                changes.through >= changes.head && changes.tasks.iter().all(|known| known.writing.is_none());
            if is_over && self.text.is_none() {
                return Ok(());
            }
            ensure!(!is_over, "'{}' ended without printing that; `medulla log` has what it did", task.name);
            (query.since, query.follow) = (changes.through, Some(Follow::default()));
        }
    }

    async fn state(&self, session: &Session, task: &TaskInfo) -> Result<()> {
        let is_awaited = |state: State| self.states.iter().any(|awaited| awaited.is(state));
        let live = [State::Working, State::Waiting, State::Idle, State::Parked]
            .into_iter()
            .filter(|&state| is_awaited(state));
        let task = session.call(calls::Until { task: task.id, states: live.collect() }).await?;
        ensure!(is_awaited(task.state), "'{}' ended first: {}", task.name, describe::state(task.state));
        Ok(writeln!(io::stdout(), "{}", task.state.name())?)
    }
}

async fn end(session: &Session, task: &TaskInfo) -> Result<ExitCode> {
    let State::Exited(exit) = session.call(calls::Wait { task: task.id }).await?.state else {
        bail!("'{}' was lost, so it has no exit status; `medulla log` has what it printed", task.name)
    };
    Ok(exit.shell_status().into())
}

async fn children(session: &Session, task: &TaskInfo) -> Result<ExitCode> {
    for child in session.call(calls::ChildrenDone { task: task.id }).await?.tasks {
        writeln!(io::stdout(), "{} {}", session.target().qualify(&child.name), describe::state(child.state))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn pattern(text: &str) -> Result<Regex, BadPattern> {
    Pattern { text: text.into(), is_regex: true, ignores_case: false }.compile()
}
