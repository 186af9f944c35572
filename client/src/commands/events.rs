use std::collections::BTreeMap;
use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use medulla_model::event::{Event, EventId, EventsQuery};
use medulla_model::text::printable;
use medulla_model::time::Timestamp;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use crate::fleet::Roll;
use crate::output::{self, say};
use crate::session::{Health, Patience, Session, Target, Unreachable};
use crate::{describe, fleet, json};

/// How many past events are shown when no option says.
const RECENT: u64 = 10;

/// Past events that come within this long are put in one order, whichever machines they are from.
const GATHER: Duration = Duration::from_millis(400);

/// Follow changes of state, exits and tasks' own notifications
///
/// Prints the last ten events of this machine and of each remote, then each new one as it happens.
/// To be told without watching, set notify in config.toml.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  medulla run -n quick -- true
  medulla wait quick
  medulla events --no-follow")]
pub struct Events {
    /// The task: a name, an id, REMOTE:NAME or a link; REMOTE: for all of a remote's [default: every task]
    task: Option<String>,

    /// Leave the remotes out
    #[arg(long, conflicts_with = "task")]
    local: bool,

    /// Start after the event with this id. Each machine counts its own, so this reads only one
    #[arg(long, value_name = "ID", allow_negative_numbers = true)]
    since: Option<EventId>,

    /// Start with the last N events of each machine
    #[arg(short = 'n', long = "lines", value_name = "N")]
    last: Option<u64>,

    /// Stop after the events that are stored
    #[arg(long)]
    no_follow: bool,

    /// Print one JSON object for each event
    #[arg(long)]
    json: bool,
}

impl Events {
    pub async fn execute(self) -> Result<()> {
        let patience = if self.no_follow { Patience::Usual } else { Patience::Lasting };
        let (session, task) = Session::to_tasks(self.task.as_deref(), patience).await?;
        let last = self.last.or(self.since.is_none().then_some(RECENT));
        let query = EventsQuery {
            task: task.map(|task| task.id),
            since: self.since.unwrap_or(0),
            last,
            follow: false,
        };
        if !self.no_follow {
            output::exit_when_unread();
        }
        let (pages, inbox) = mpsc::channel(1);
        let covers_remotes = self.task.is_none() && self.since.is_none() && !self.local;
        let (mut feed, mut roll) = (Feed { query, follows: !self.no_follow, pages }, Roll::new());
        let unread = feed.clone();
        let update = move |roll: &mut Roll<JoinHandle<()>>| {
            let gone = roll.update(|machine| fleet::background().spawn(unread.clone().read_remote(machine)));
            gone.map(|gone| gone.iter().for_each(JoinHandle::abort))
        };
        covers_remotes.then(|| update(&mut roll)).transpose()?;
        let printing = self.print(inbox, !roll.is_empty());
        let reading = async move {
            let updating = async {
                loop {
                    sleep(fleet::ROLL_CALL).await;
                    update(&mut roll)?;
                }
            };
            tokio::select! {
                outcome = feed.read(&session) => outcome,
                failed = updating, if covers_remotes => failed,
            }
        };
        tokio::try_join!(reading, printing).map(drop)
    }

    async fn print(&self, mut inbox: mpsc::Receiver<EventPage>, has_remotes: bool) -> Result<()> {
        let (mut out, mut pages) = (output::stdout(), Vec::new());
        if has_remotes {
            let gathering = async {
                while let Some(page) = inbox.recv().await {
                    pages.push(page);
                }
            };
            timeout(GATHER, gathering).await.ok();
        }
        loop {
            for (machine, event) in in_order_of_time(&pages) {
                match self.json {
                    true => json::write_line(&mut out, &json::event(machine, event))?,
                    false => writeln!(out, "{}", line(machine, event))?,
                }
            }
            out.flush()?;
            let Some(page) = inbox.recv().await else { return Ok(()) };
            pages = vec![page];
        }
    }
}

/// A clock may go back, and a machine's events must still come in the order of their ids.
fn in_order_of_time(pages: &[EventPage]) -> impl Iterator<Item = (&Target, &Event)> {
    let (mut latest, mut events) = (BTreeMap::new(), Vec::new());
    for EventPage { machine, events: page } in pages {
        let latest: &mut Timestamp = latest.entry(machine.remote()).or_default();
        for event in page {
            *latest = event.at.max(*latest);
            events.push((*latest, machine, event));
        }
    }
    events.sort_by_key(|(at, ..)| *at);
    events.into_iter().map(|(_, machine, event)| (machine, event))
}

struct EventPage {
    machine: Target,
    events: Vec<Event>,
}

/// One machine's events, and how far they have been read.
#[derive(Clone)]
struct Feed {
    query: EventsQuery,
    follows: bool,
    pages: mpsc::Sender<EventPage>,
}

impl Feed {
    async fn read(&mut self, session: &Session) -> Result<()> {
        loop {
            let page = session.call(self.query.clone()).await?;
            if page.events.is_empty() && !self.follows {
                return Ok(());
            }
            self.query = EventsQuery { since: page.through, last: None, follow: self.follows, ..self.query };
            self.pages.send(EventPage { machine: session.target().clone(), events: page.events }).await.ok();
        }
    }

    /// Says so when the remote goes away and when it is back, and reads on from the same event.
    async fn read_remote(mut self, machine: Target) {
        let patience = if self.follows { Patience::Persistent } else { Patience::Brief };
        let session = Session::open(machine, patience);
        tokio::select! {
            outcome = self.read(&session) => {
                if let Err(error) = outcome {
                    fleet::warn(session.target(), &Unreachable::reason(&error));
                }
            }
            () = tell_of_absences(&session) => {}
        }
    }
}

/// It never returns.
async fn tell_of_absences(session: &Session) {
    let (mut health, mut was_away) = (session.health(), false);
    while health.changed().await.is_ok() {
        match &*health.borrow_and_update() {
            Health::Away(reason) => {
                was_away = true;
                fleet::warn(session.target(), reason);
            }
            Health::Connected if was_away => {
                was_away = false;
                session
                    .target()
                    .remote()
                    .inspect(|remote| say!("medulla: {} is reachable again", remote.name));
            }
            _ => {}
        }
    }
    std::future::pending().await
}

fn line(machine: &Target, event: &Event) -> String {
    let what = event.state.map_or_else(
        || if event.text.is_some() { "says" } else { "rang the bell" }.into(),
        |state| describe::result(state, event.outcome),
    );
    let text = event
        .text
        .as_ref()
        .or(event.summary.as_ref())
        .map(|text| format!(": {}", printable(text)))
        .unwrap_or_default();
    format!("{} {} {what}{text}", describe::local_time(event.at), machine.qualify(&event.name))
}
