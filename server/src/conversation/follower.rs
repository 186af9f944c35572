//! Keeps one task's conversation up with the sessions of the agents that run in it.

use anyhow::Result;
use medulla_local::now;
use medulla_model::task::TaskId;
use medulla_model::time::Timestamp;
use medulla_os::Process;
use tokio::task::spawn_blocking;

use super::{Tail, store_messages};
use crate::agents::{Agent, Ambiguity, Binding, Bookmark, Clues, Running, Turn};
use crate::store::{Circumstances, Span, Store};

/// What one look at a task has seen of its foreground.
pub struct Glimpse<'a> {
    pub at: Timestamp,
    pub job: &'a [Process],
    pub running: Option<Running>,
    pub is_in_turn: bool,
    pub circumstances: Circumstances,
}

pub struct Follower {
    task: TaskId,
    running: Option<Running>,
    /// The agent that the store names for the task.
    listed: Option<&'static dyn Agent>,
    /// When the agent was last seen in the foreground, and when it was last seen between turns.
    seen_at: Timestamp,
    rested_at: Timestamp,
    /// The last agent to leave the foreground, and when it was last seen to be away. It may only be suspended.
    absence: Option<((u32, u64), Timestamp)>,
    span: Option<Span>,
    circumstances: Circumstances,
    /// The newest turn, until it has been matched to a session or found to have none.
    turn: Option<Turn>,
    /// When the prompt of the last turn could first have been recorded, if no session has been found for it.
    unmatched_since: Option<Timestamp>,
    replied_at: Option<Timestamp>,
    /// Until the next message.
    tail: Option<Tail>,
    has_had_turn: bool,
    was_in_turn: bool,
    /// What the store says of whether the last turn's session is unknown, if this has told it.
    is_astray: Option<bool>,
    /// How the session was bound, or why none is.
    account: String,
}

fn identity(process: &Process) -> (u32, u64) {
    (process.pid, process.start_ticks)
}

impl Follower {
    pub fn new(task: TaskId, listed: Option<&'static dyn Agent>, span: Option<Span>) -> Self {
        let account =
            if span.is_some() { "it was bound before the server restarted" } else { "no agent runs here" };
        Self {
            task,
            running: None,
            listed,
            seen_at: now(),
            rested_at: now(),
            absence: None,
            circumstances: span.as_ref().map(|span| span.circumstances.clone()).unwrap_or_default(),
            span,
            turn: None,
            unmatched_since: None,
            replied_at: None,
            tail: None,
            has_had_turn: false,
            was_in_turn: false,
            is_astray: None,
            account: account.into(),
        }
    }

    pub fn has_agent(&self) -> bool {
        self.running.is_some()
    }

    pub fn has_conversation(&self) -> bool {
        self.running.is_some() || self.span.is_some()
    }

    /// When its agent last replied.
    pub fn replied_at(&self) -> Option<Timestamp> {
        self.replied_at
    }

    /// What the end of its agent's conversation says, if it has one.
    pub fn tail(&mut self, store: &Store) -> Option<&Tail> {
        let started = self.span.as_ref().and(self.running.as_ref())?.process.started_at();
        if self.tail.is_none() {
            self.tail = store.peek(|db| db.last_turn(self.task)).ok().map(|turn| Tail::of(&turn, started));
        }
        self.tail.as_ref()
    }

    /// Whether a turn has begun that may yet lead to a session.
    pub fn is_binding(&self) -> bool {
        self.turn.as_ref().is_some_and(|turn| !turn.is_closed())
    }

    pub fn explanation(&self) -> String {
        match &self.span {
            Some(span) => format!("{} ({})", span.session.file.display(), self.account),
            None => format!("none, so the log has the terminal's lines: {}", self.account),
        }
    }

    pub async fn observe(&mut self, store: &Store, glimpse: Glimpse<'_>, screen: impl FnOnce() -> String) {
        let Glimpse { at, job, running, is_in_turn, circumstances } = glimpse;
        let has_left = |agent| !job.iter().any(|process| identity(process) == agent);
        let followed = self
            .span
            .as_ref()
            .map(|span| span.process)
            .or(self.running.as_ref().map(|running| identity(&running.process)));
        if followed.is_some_and(has_left) {
            self.finish(store).await;
        }
        if let Some(agent) =
            followed.or(self.absence.map(|(agent, _)| agent)).filter(|&agent| has_left(agent))
        {
            self.absence = Some((agent, at));
        }
        if running.is_some() {
            // A dialog hides the mode, and a process that is leaving has no directory.
            let known = std::mem::take(&mut self.circumstances);
            self.circumstances = Circumstances {
                directory: circumstances.directory.or(known.directory),
                mode: circumstances.mode.or(known.mode),
                is_main: circumstances.is_main || known.is_main,
                is_cleared: circumstances.is_cleared || known.is_cleared,
            };
        }
        self.running = running.or(self.running.take());
        if self.running.is_some() {
            self.note_turn(at, is_in_turn, screen);
            self.catch_up(store).await;
        }
        // With no job, the task has ended or is parked, and keeps its agent.
        if !job.is_empty() {
            self.list_agent(store).await;
        }
    }

    /// Binds the session that the agent is writing now, and stores what is new in it.
    pub async fn catch_up(&mut self, store: &Store) {
        let outcome = async {
            self.bind(store).await?;
            self.keep_circumstances(store).await?;
            self.read(store).await
        };
        if let Err(error) = outcome.await {
            self.account = format!("{error:#}");
        }
    }

    /// Stores the rest of the conversation of an agent that has gone.
    pub async fn finish(&mut self, store: &Store) {
        self.turn.iter_mut().for_each(|turn| turn.observe(now(), false, String::new));
        self.catch_up(store).await;
        if self.span.is_some() {
            let (task, until) = (self.task, self.seen_at);
            store.persist(move |db| db.end_span(task, until)).await;
            // If the store was failing, it works by now, and no later look will try again.
            self.read(store).await.ok();
        }
        *self = Self { account: "the agent has left".into(), ..Self::new(self.task, self.listed, None) };
    }

    fn note_turn(&mut self, at: Timestamp, is_in_turn: bool, screen: impl FnOnce() -> String) {
        self.seen_at = at;
        if is_in_turn && !self.was_in_turn {
            // An agent may seem to rest just after it has taken a prompt, and before it shows that.
            self.turn = Some(Turn::new(at, self.unmatched_since.take().unwrap_or(self.rested_at)));
        }
        if let Some(turn) = &mut self.turn {
            turn.observe(at, is_in_turn, screen);
        }
        self.rested_at = if is_in_turn { self.rested_at } else { at };
        self.was_in_turn = is_in_turn;
    }

    async fn list_agent(&mut self, store: &Store) {
        let is_known = |running: &&Running| {
            running.is_certain || self.span.is_some() || self.listed == Some(running.agent)
        };
        let (task, agent) = (self.task, self.running.as_ref().filter(is_known).map(|running| running.agent));
        if agent != self.listed && store.write(move |db| db.set_agent(task, agent)).await.is_ok() {
            self.listed = agent;
            store.news.roster.announce();
        }
    }

    async fn bind(&mut self, store: &Store) -> Result<()> {
        let Some(running) = self.running.clone() else { return Ok(()) };
        let (task, turn) = (self.task, self.turn.clone().filter(|turn| turn.is_ripe(now())));
        let (had_turn, is_last_chance) = (turn.is_some(), turn.as_ref().is_some_and(Turn::is_closed));
        let taken =
            if had_turn { store.read(move |db| db.sessions_elsewhere(task)).await? } else { Vec::new() };
        let clues = Clues { bound: self.span.as_ref().map(|span| span.session.clone()), turn, taken };
        let searched = running.clone();
        let mut found = spawn_blocking(move || searched.agent.bind(&searched, &clues)).await?;
        let is_ambiguous = found.as_ref().is_err_and(|why| why.is::<Ambiguity>());
        if had_turn {
            self.unmatched_since =
                self.turn.as_ref().map(Turn::earliest).filter(|_| found.is_err() && !is_ambiguous);
        }
        // One that is ambiguous is kept, as the other sessions may yet turn out to be other tasks'.
        self.turn.take_if(|_| had_turn && found.is_ok() || is_last_chance && !is_ambiguous);
        if (is_ambiguous || found.is_ok()) && self.is_astray != Some(is_ambiguous) {
            store.write(move |db| db.set_astray(task, is_ambiguous)).await?;
            self.is_astray = Some(is_ambiguous);
        }

        let last = if self.span.is_none() { store.peek(|db| db.last_span(task))? } else { None };
        let last = last.filter(|last| last.agent == running.agent);
        if let (Err(_), Some(Span { is_resumed: true, session, .. })) = (&found, &last) {
            let session = running.agent.locate(session);
            found = session
                .map_or(found, |session| Ok(Binding { session, evidence: "it was told to resume it" }));
        }
        // Until its screen says otherwise, it is in the mode that it was resumed in.
        if let Some(last) = last.filter(|last| last.is_resumed && self.circumstances.mode.is_none()) {
            self.circumstances.mode = last.circumstances.mode;
        }
        match found {
            Ok(Binding { session, evidence }) => {
                if self.span.as_ref().is_none_or(|span| span.session != session) {
                    // Its file may have been moved, and is then read again from the new place.
                    self.read(store).await.ok();
                    self.circumstances.is_cleared = false;
                    let (process, circumstances) = (identity(&running.process), self.circumstances.clone());
                    let bookmark = Bookmark::default();
                    let span = Span {
                        agent: running.agent,
                        process,
                        session,
                        bookmark,
                        circumstances,
                        is_resumed: false,
                    };
                    let returned = self.absence.filter(|(agent, _)| *agent == process).map(|(_, at)| at);
                    self.keep(store, span, returned.unwrap_or(running.process.started_at())).await?;
                }
                self.account = evidence.into();
            }
            // What a turn has shown stands until the next one.
            Err(why) if (self.span.is_none() || is_ambiguous) && (had_turn || !self.has_had_turn) => {
                self.account = why.to_string()
            }
            Err(_) => {}
        }
        self.has_had_turn |= had_turn;
        Ok(())
    }

    async fn keep_circumstances(&mut self, store: &Store) -> Result<()> {
        match self.span.clone().filter(|span| span.circumstances != self.circumstances) {
            Some(span) => {
                self.keep(store, Span { circumstances: self.circumstances.clone(), ..span }, self.seen_at)
                    .await
            }
            None => Ok(()),
        }
    }

    async fn keep(&mut self, store: &Store, span: Span, from: Timestamp) -> Result<()> {
        let task = self.task;
        self.span = Some(store.write(move |db| db.keep_span(task, &span, from).map(|()| span)).await?);
        Ok(())
    }

    async fn read(&mut self, store: &Store) -> Result<()> {
        let Some(Span { agent, session, bookmark, .. }) = &mut self.span else { return Ok(()) };
        let intake = store_messages(store, self.task, *agent, session, bookmark).await?;
        self.replied_at = intake.replied_at.or(self.replied_at);
        self.circumstances.is_cleared &= intake.replied_at.is_none();
        self.tail.take_if(|_| intake.has_messages);
        Ok(())
    }
}
