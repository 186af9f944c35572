//! Keeps one task's conversation up with the session files of the agents that run in it.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use medulla_local::now;
use medulla_model::task::TaskId;
use medulla_model::time::Timestamp;
use medulla_os::Process;
use tokio::task::spawn_blocking;

use super::binding::{Agent, Turn};
use super::file;
use crate::store::{OpenSpan, Store};

/// For how long after a turn begins its screens are searched for its prompt.
const PROMPT_SHOWN: Duration = Duration::from_secs(1);

pub struct Follower {
    task: TaskId,
    agent: Option<Agent>,
    /// When the agent was last seen in the foreground.
    seen_at: Timestamp,
    /// The last agent to leave the foreground, and when it was last seen to be away. It may only be suspended.
    absence: Option<((u32, u64), Timestamp)>,
    span: Option<OpenSpan>,
    /// The newest turn, until it has been matched to a file or found to have none.
    turn: Option<Turn>,
    has_had_turn: bool,
    was_working: bool,
    /// How the file was bound, or why none is.
    account: String,
}

impl Follower {
    pub fn new(task: TaskId, span: Option<OpenSpan>) -> Self {
        let account =
            if span.is_some() { "it was bound before the server restarted" } else { "no agent runs here" };
        Self {
            task,
            agent: None,
            seen_at: now(),
            absence: None,
            span,
            turn: None,
            has_had_turn: false,
            was_working: false,
            account: account.into(),
        }
    }

    pub fn has_agent(&self) -> bool {
        self.agent.is_some()
    }

    pub fn has_conversation(&self) -> bool {
        self.agent.is_some() || self.span.is_some()
    }

    pub fn explanation(&self) -> String {
        match &self.span {
            Some(span) => format!("{} ({})", span.file.display(), self.account),
            None => format!("none, so the log has the terminal's lines: {}", self.account),
        }
    }

    /// Notes what was in the foreground at some time, whether it is working, and what it shows.
    pub async fn observe(
        &mut self,
        store: &Store,
        job: &[Process],
        at: Timestamp,
        is_working: bool,
        shown: impl FnOnce() -> String,
    ) {
        let identity = |process: &Process| (process.pid, process.start_ticks);
        let has_left = |agent| !job.iter().any(|process| identity(process) == agent);
        let followed =
            self.span.as_ref().map(|span| span.agent).or(self.agent.as_ref().map(|a| identity(&a.process)));
        if followed.is_some_and(has_left) {
            self.finish(store).await;
        }
        if let Some(agent) =
            followed.or(self.absence.map(|(agent, _)| agent)).filter(|&agent| has_left(agent))
        {
            self.absence = Some((agent, at));
        }
        self.agent = Agent::find(job).or(self.agent.take());
        if self.agent.is_none() {
            return;
        }
        self.seen_at = at;
        if is_working && !self.was_working {
            self.turn = Some(Turn { began: self.seen_at, shown: String::new(), has_paused: false });
        }
        self.was_working = is_working;
        if let Some(turn) = &mut self.turn {
            turn.has_paused = !is_working;
            if self.seen_at.since(turn.began) < PROMPT_SHOWN {
                turn.shown.extend(shown().chars().filter(|c| !c.is_whitespace()));
            }
        }
        self.catch_up(store).await;
    }

    /// Binds the file that the agent is writing now, and stores what is new in it.
    pub async fn catch_up(&mut self, store: &Store) {
        let outcome = async {
            self.read(store).await?;
            self.bind(store).await?;
            self.read(store).await
        };
        if let Err(error) = outcome.await {
            self.account = format!("{error:#}");
        }
    }

    /// Stores the rest of the conversation of an agent that has gone.
    pub async fn finish(&mut self, store: &Store) {
        self.turn.iter_mut().for_each(|turn| turn.has_paused = true);
        self.catch_up(store).await;
        if self.span.is_some() {
            let (task, until) = (self.task, self.seen_at);
            store.persist(move |db| db.end_span(task, until)).await;
            // If the store was failing, it works by now, and no later look will try again.
            self.read(store).await.ok();
        }
        *self = Self { account: "the agent has left".into(), ..Self::new(self.task, None) };
    }

    async fn bind(&mut self, store: &Store) -> Result<()> {
        let Some(agent) = self.agent.clone() else { return Ok(()) };
        let (task, is_bound, turn) =
            (self.task, self.span.is_some(), self.turn.clone().filter(|turn| turn.is_ripe(now())));
        let taken: Vec<PathBuf> = match turn {
            Some(_) => store.read(move |db| db.files_bound_elsewhere(task)).await?,
            None => Vec::new(),
        };
        let (process, had_turn) = (agent.process.clone(), turn.is_some());
        let bound = self.span.as_ref().map(|span| span.file.clone());
        let search = move || {
            let resumed = || (!is_bound).then(|| agent.resumed_rollout()).flatten();
            agent.session_file(bound, turn.as_ref(), &taken).or_else(|why| resumed().ok_or(why))
        };
        let found = spawn_blocking(search).await?;
        self.turn.take_if(|_| had_turn);
        match found {
            Ok((file, how)) => {
                if self.span.as_ref().is_none_or(|span| span.file != file) {
                    let span = OpenSpan { agent: (process.pid, process.start_ticks), file, offset: 0 };
                    let returned = self.absence.filter(|(agent, _)| *agent == span.agent).map(|(_, at)| at);
                    let (stored, from) = (span.clone(), returned.unwrap_or(process.started_at()));
                    store.write(move |db| db.begin_span(task, &stored, from)).await?;
                    self.span = Some(span);
                }
                self.account = how.into();
            }
            // What a turn has shown stands until the next one.
            Err(why) if !is_bound && (had_turn || !self.has_had_turn) => self.account = why.to_string(),
            Err(_) => {}
        }
        self.has_had_turn |= had_turn;
        Ok(())
    }

    async fn read(&mut self, store: &Store) -> Result<()> {
        let (task, Some(span)) = (self.task, &mut self.span) else { return Ok(()) };
        loop {
            let length = span.file.metadata()?.len();
            if length == span.offset {
                return Ok(());
            }
            // A file that has shrunk was written anew. What is stored already is known by its ids.
            let (path, offset) = (span.file.clone(), if length < span.offset { 0 } else { span.offset });
            let batch = spawn_blocking(move || file::read_batch(&path, offset)).await??;
            store.write(move |db| db.add_messages(task, &batch.entries, Some(batch.offset))).await?;
            span.offset = batch.offset;
            store.news.transcripts.announce();
            if batch.is_last {
                return Ok(());
            }
        }
    }
}
