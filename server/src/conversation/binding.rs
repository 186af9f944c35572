//! Finds the session file of an agent's process, without touching the agent's settings.
//!
//! A file is bound only on evidence that no other conversation can share. Each failure says why.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use medulla_model::time::Timestamp;
use medulla_model::transcript::{MessageKind, Role};
use medulla_os::Process;
use serde_json::Value;

use super::{codex, file};

/// How long before and after a turn shows on screen its prompt may be recorded.
const PROMPT_BEFORE_TURN: Duration = Duration::from_secs(1);
const PROMPT_AFTER_TURN: Duration = Duration::from_secs(2);

/// How much of the end of a rollout is searched for a prompt.
const TAIL_BYTES: u64 = 3 << 20;

/// How much of the end of a prompt must have been on screen.
const PROMPT_END_CHARS: usize = 40;

#[derive(Clone, Debug)]
pub struct Agent {
    pub process: Process,
    kind: Kind,
    /// The directory of its settings and sessions.
    home: PathBuf,
    /// It and the other processes of its job.
    job: Vec<Process>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Claude,
    Codex,
}

/// The start of a turn, as the terminal saw it.
#[derive(Clone, Debug)]
pub struct Turn {
    pub began: Timestamp,
    /// The screens of that time, without white space.
    pub shown: String,
    pub has_paused: bool,
}

impl Turn {
    /// Whether every prompt that could be this turn's has been recorded by now.
    pub fn is_ripe(&self, now: Timestamp) -> bool {
        self.has_paused || now.since(self.began) >= PROMPT_AFTER_TURN
    }
}

impl Agent {
    /// The agent among a terminal's foreground processes.
    pub fn find(job: &[Process]) -> Option<Self> {
        job.iter().find_map(|process| {
            let [home, claude, codex] =
                process.variables(["HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"]).ok()?;
            let agent = |kind, home| Self { process: process.clone(), kind, home, job: job.to_vec() };
            let claude =
                claude.or_else(|| Some(home.as_ref()?.join(".claude"))).map(|home| agent(Kind::Claude, home));
            let runs_codex = || {
                let is_codex =
                    |word: &String| Path::new(word).file_stem().is_some_and(|name| name == "codex");
                process.name == "codex"
                    || process.name == "node"
                        && process.arguments().unwrap_or_default().get(1).is_some_and(is_codex)
            };
            let codex = || codex.or_else(|| Some(home?.join(".codex"))).filter(|_| runs_codex());
            claude
                .filter(|claude| claude.claude_session().is_some())
                .or_else(|| Some(agent(Kind::Codex, codex()?)))
        })
    }

    /// The file that it is writing, and how that is known. `bound` is the one that it was last found to write.
    pub fn session_file(
        &self,
        bound: Option<PathBuf>,
        turn: Option<&Turn>,
        taken: &[PathBuf],
    ) -> Result<(PathBuf, &'static str)> {
        match self.kind {
            Kind::Claude => {
                self.claude_file(bound).map(|file| (file, "Claude Code names it for this process"))
            }
            Kind::Codex => match (self.open_rollout(), turn) {
                (Some(file), _) => Ok((file, "this Codex process has it open")),
                (None, Some(turn)) => self
                    .rollout_of(turn, taken)
                    .map(|file| (file, "it alone has this terminal's prompt, at that moment")),
                (None, None) => bail!("Codex has no session file of its own until a turn begins"),
            },
        }
    }

    /// The session that its command line says to resume.
    pub fn resumed_rollout(&self) -> Option<(PathBuf, &'static str)> {
        let arguments = (self.kind == Kind::Codex).then(|| self.process.arguments().ok())??;
        let id = arguments.iter().skip_while(|word| *word != "resume").find(|word| word.len() == 36)?;
        let file = self.rollouts().find(|file| file.to_string_lossy().ends_with(&format!("-{id}.jsonl")))?;
        Some((file, "Codex was told to resume it"))
    }

    fn claude_session(&self) -> Option<String> {
        let text = fs::read(self.home.join(format!("sessions/{}.json", self.process.pid))).ok()?;
        let record: Value = serde_json::from_slice(&text).ok()?;
        // The record of a process that was killed outlives it, and its pid may come round again.
        let start = record["procStart"].as_u64().or_else(|| record["procStart"].as_str()?.parse().ok());
        let id = record["sessionId"].as_str().filter(|id| !id.contains('/'))?;
        start.is_none_or(|start| start == self.process.start_ticks).then(|| id.into())
    }

    fn claude_file(&self, bound: Option<PathBuf>) -> Result<PathBuf> {
        let id = self.claude_session().context("Claude Code has not named its session")?;
        // There may be hundreds of projects, and the file is nearly always where it was.
        let likeliest = bound.and_then(|file| Some(file.parent()?.to_owned()));
        let others = std::iter::once_with(|| children(&self.home.join("projects"))).flatten();
        let mut files =
            likeliest.into_iter().chain(others).map(|project| project.join(format!("{id}.jsonl")));
        files.find(|file| file.is_file()).context("Claude Code has no session file until the first prompt")
    }

    /// Without its daemon, Codex holds open every rollout that it has written since it started. It also
    /// reads other sessions' as it starts.
    fn open_rollout(&self) -> Option<PathBuf> {
        let open = self
            .job
            .iter()
            .filter(|process| process.name == "codex")
            .flat_map(|process| process.writable_files().unwrap_or_default())
            .filter(|file| is_rollout(file));
        open.filter(|file| is_persons(file)).max_by_key(|file| modified(file))
    }

    /// The daemon holds every terminal's rollout, and nothing names the terminal. But this one's turn
    /// must have put its prompt in one of them, so if only one has such a prompt, that is the one.
    fn rollout_of(&self, turn: &Turn, taken: &[PathBuf]) -> Result<PathBuf> {
        let window = turn.began - PROMPT_BEFORE_TURN..turn.began + PROMPT_AFTER_TURN;
        let has_prompt = |file: &PathBuf| {
            let tail = file.metadata().map_or(0, |file| file.len().saturating_sub(TAIL_BYTES));
            file::read_batch(file, tail).unwrap_or_default().entries.iter().any(|entry| {
                let ending: Vec<_> =
                    entry.text.chars().rev().filter(|c| !c.is_whitespace()).take(PROMPT_END_CHARS).collect();
                (entry.message.role, entry.message.kind) == (Role::User, MessageKind::Text)
                    && window.contains(&entry.at)
                    && turn.shown.contains(&ending.iter().rev().collect::<String>())
            })
        };
        let recent = self.rollouts().filter(|file| modified(file) >= window.start && !taken.contains(file));
        let mut fitting: Vec<_> = recent.filter(|file| is_persons(file) && has_prompt(file)).collect();
        ensure!(
            fitting.len() <= 1,
            "{} Codex sessions began a turn with the same prompt at the same time",
            fitting.len()
        );
        fitting.pop().context("no session of Codex's daemon has the prompt that this terminal showed")
    }

    /// The files under `sessions/YEAR/MONTH/DAY`.
    fn rollouts(&self) -> impl Iterator<Item = PathBuf> {
        let days = children(&self.home.join("sessions"))
            .flat_map(|year| children(&year))
            .flat_map(|month| children(&month));
        days.flat_map(|day| children(&day)).filter(|file| is_rollout(file))
    }
}

fn children(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(directory).into_iter().flatten().filter_map(|entry| Some(entry.ok()?.path()))
}

fn is_rollout(file: &Path) -> bool {
    file.file_name()
        .and_then(|name| name.to_str())
        .is_some_and(|name| name.starts_with("rollout-") && name.ends_with(".jsonl"))
}

fn is_persons(file: &Path) -> bool {
    file::opening(file).is_ok_and(|(_, record)| codex::is_persons(&record))
}

fn modified(file: &Path) -> Timestamp {
    file.metadata().and_then(|file| file.modified()).map(Timestamp::from).unwrap_or_default()
}
