use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anyhow::{Context, Error, Result};
use medulla_link::Link;
use medulla_local::{Home, now};
use medulla_model::protocol::calls;
use medulla_model::task::TaskInfo;
use medulla_model::text::printable;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout};

use crate::output::{self, say};
use crate::remotes::Remote;
use crate::session::{Patience, Session, Target, Unreachable};
use crate::table::Table;
use crate::{describe, fleet, json};

/// Remotes that take longer than this are listed below the others, as they answer.
const PROMPT: Duration = Duration::from_millis(700);

/// List tasks, here and on every remote
///
/// Shows the tasks that are waiting for you, with their questions; then failures and other results that
/// you have not seen, marked `new`; then the idle and the working ones; then each machine's last 100
/// that ended within a day. AGE is how long a task has been in
/// its state. A remote that is down is listed as unreachable, or with --json, named on stderr.
#[derive(Debug, Default, clap::Args)]
#[command(after_help = "Example:\n  medulla ls --all")]
pub struct Ls {
    /// List only this remote's tasks, or those that this link shares
    #[arg(value_name = "REMOTE|LINK")]
    machine: Option<String>,

    /// Show every ended task
    #[arg(short, long)]
    all: bool,

    /// Leave the remotes out
    #[arg(long, conflicts_with = "machine")]
    local: bool,

    /// Show what each of this machine's takes on disk
    #[arg(short, long, conflicts_with = "machine")]
    size: bool,

    /// Print one JSON array
    #[arg(long)]
    json: bool,
}

/// What has come in and is yet to be printed.
#[derive(Default)]
struct Listing {
    /// Each with any size on disk.
    tasks: Vec<(Target, TaskInfo, Option<u64>)>,
    failures: Vec<(Target, Error)>,
}

impl Ls {
    pub async fn execute(self) -> Result<()> {
        let (prompt, all, mut others) = (Instant::now() + PROMPT, self.all, JoinSet::new());
        for machine in fleet::remotes(self.machine.is_none() && !self.local)? {
            let asking = fleet::ask(machine.clone(), Patience::Brief, calls::List { all });
            others.spawn_on(async { (asking.await.map(|list| list.tasks), machine) }, fleet::background());
        }
        let (mut out, mut listing) = (output::stdout(), self.list_first().await?);
        let patience = || if self.json { Duration::MAX } else { prompt - Instant::now() };
        while let Ok(Some(answer)) = timeout(patience(), others.join_next()).await {
            listing.add(answer?);
        }
        listing.tasks.sort_by(|a, b| a.1.by_need(&b.1).then_with(|| a.0.remote().cmp(&b.0.remote())));
        if self.json {
            for (machine, error) in &listing.failures {
                fleet::warn(machine, &Unreachable::reason(error));
            }
            json::write_line(&mut out, &listing.objects())?;
            return Ok(out.flush()?);
        }
        let asks = listing.tasks.iter().any(|(_, task, _)| task.question.is_some());
        let tells = listing.tasks.iter().any(|(_, task, _)| task.summary.is_some());
        let last = match (asks, tells) {
            (true, true) => "QUESTION, SUMMARY OR COMMAND",
            (true, false) => "QUESTION OR COMMAND",
            (false, true) => "SUMMARY OR COMMAND",
            (false, false) => "COMMAND",
        };
        let mut table = Table::new(["NAME", "STATE", "AGE", "AGENT", "BRANCH", "ID", "SIZE", "SHARED", last]);
        loop {
            table.write(&mut out, &std::mem::take(&mut listing).rows())?;
            out.flush()?;
            let Some(answer) = others.join_next().await else { break };
            listing.add(answer?);
        }
        if table.is_empty() && io::stdout().is_terminal() {
            say!("No tasks. Start one with `medulla run -- COMMAND`.");
        }
        Ok(())
    }

    /// The tasks of the machine that was named, or else of this one.
    async fn list_first(&self) -> Result<Listing> {
        let machine = match self.machine.as_deref() {
            None => Target::Local,
            Some(link) if Link::resembles(link) => Target::parse(link)?.0,
            Some(name) => {
                Target::Remote(Remote::find(name).context("ls takes a remote, a link or nothing")?.into())
            }
        };
        let session = Session::open(machine.clone(), Patience::Usual);
        let calls::TaskList { tasks, trouble } = session.call(calls::List { all: self.all }).await?;
        if let Some(trouble) = trouble {
            say!("medulla: {}", printable(&trouble));
        }
        let mut sizes = Vec::new().into_iter();
        if self.size {
            let ids = tasks.iter().map(|task| task.id).collect();
            sizes = session.call(calls::SizesQuery { tasks: ids }).await?.bytes.into_iter();
        }
        if machine.is_local() && Home::locate()?.is_nearly_full() {
            say!(
                "The disk is nearly full, so tasks that print are held. `medulla rm` and `prune` make room."
            );
        }
        let tasks = tasks.into_iter().map(|task| (machine.clone(), task, sizes.next())).collect();
        Ok(Listing { tasks, failures: Vec::new() })
    }
}

impl Listing {
    fn add(&mut self, (tasks, machine): (Result<Vec<TaskInfo>>, Target)) {
        match tasks {
            Ok(tasks) => self.tasks.extend(tasks.into_iter().map(|task| (machine.clone(), task, None))),
            Err(error) => self.failures.push((machine, error)),
        }
    }

    fn objects(&self) -> Vec<serde_json::Value> {
        let object = |(machine, task, size): &(_, _, Option<u64>)| {
            let mut object = json::task(machine, task);
            size.inspect(|&size| object["bytes"] = size.into());
            object
        };
        self.tasks.iter().map(object).collect()
    }

    fn rows(self) -> Vec<[String; 9]> {
        let task = |(machine, task, size): (Target, TaskInfo, Option<u64>)| {
            [
                machine.qualify(&task.name),
                describe::standing(&task) + if task.unseen { ", new" } else { "" },
                describe::age(now().since(task.state_since)),
                task.agent.unwrap_or_default(),
                task.branch.unwrap_or_default(),
                task.id.to_string(),
                size.map(describe::size).unwrap_or_default(),
                task.watchers.map(|count| format!("{count} watching")).unwrap_or_default(),
                task.question.or(task.summary).unwrap_or_else(|| command_line(&task.command)),
            ]
        };
        let failure = |(machine, error): (Target, Error)| {
            let (mut row, sighting) = (<[String; 9]>::default(), machine.remote().map(Remote::sighting));
            (row[0], row[1]) = (machine.qualify(""), "unreachable".into());
            row[8] = format!("{}: {}", sighting.unwrap_or_default(), Unreachable::reason(&error));
            row
        };
        self.tasks.into_iter().map(task).chain(self.failures.into_iter().map(failure)).collect()
    }
}

fn command_line(command: &[String]) -> String {
    let quoted = shlex::Quoter::new().allow_nul(true).join(command.iter().map(String::as_str));
    quoted.unwrap_or_default()
}
