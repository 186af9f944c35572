//! Claude Code. It names its session in `sessions/PID.json`, and appends to `projects/DIRECTORY/ID.jsonl`.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use medulla_model::input::Key;
use medulla_model::time::Timestamp;
use medulla_model::transcript::MessageKind::{self, *};
use medulla_model::transcript::Role::{self, *};
use medulla_os::Process;
use serde_json::Value;

use super::binding::children;
use super::reading::jsonl::{self, Record};
use super::reading::wording::{describe_call, items, text_of};
use super::reading::{Said, numbered};
use super::*;
use crate::static_regex::static_regex;

static PROFILE: Profile = Profile {
    name: "claude",
    title: "Claude Code",
    package: "@anthropic-ai/claude-code",
    rules: include_str!("rules/claude.toml"),
    submitting: Submitting::AtOnce,
    interrupt: &[Key::ESCAPE],
    session_variable: None,
    syntax: Syntax {
        switches: "--allow-dangerously-skip-permissions --bare --brief --chrome --no-chrome --ide --restricted \
            --dangerously-skip-permissions --safe-mode --strict-mcp-config --verbose",
        valued: "--agent --agents --append-system-prompt --effort --fallback-model --model -n --name \
            --permission-mode --plugin-dir --setting-sources --settings --system-prompt",
        lists: "--add-dir --allowedTools --allowed-tools --betas --disallowedTools --disallowed-tools \
            --mcp-config --tools",
        spent: "-c --continue -r --resume --fork-session --session-id --from-pr --teleport --file -w --worktree \
            --tmux",
        prompting: "",
        batch: "-p --print",
    },
};

/// What its footer calls each permission mode, and what its flag does.
const MODES: [(&str, &str); 7] = [
    ("plan mode", "plan"),
    ("accept edits", "acceptEdits"),
    ("auto mode", "auto"),
    ("don't ask", "dontAsk"),
    ("bypass permissions", "bypassPermissions"),
    ("manual mode", "default"),
    ("? for shortcuts", "default"),
];

static_regex!(
    /// What it puts around a paste.
    PASTE_MARK,
    r#"(?m)^</?pasted_content(?: id="\w+")?>\n?"#
);

/// A scheduled prompt may fire this much after its time.
const SCHEDULE_SLACK: Duration = Duration::from_mins(2);

pub struct Claude;

impl Agent for Claude {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn bind(&self, running: &Running, clues: &Clues) -> Result<Binding> {
        let (home, id) = running
            .processes
            .iter()
            .find_map(registration)
            .context("Claude Code has not named its session")?;
        let session = find(&home.join("projects"), &id, clues.bound.as_ref());
        let session = session.context("Claude Code has no session file until the first prompt")?;
        Ok(Binding { session, evidence: "Claude Code names it for this process" })
    }

    fn sessions_in(&self, file: &Path) -> Result<Vec<Opening>> {
        let opening = jsonl::opening(file, |record| {
            record["type"].as_str()?;
            let (id, subagent) = (record["sessionId"].as_str()?, record["agentId"].as_str());
            let identity = format!("{id} {}", subagent.unwrap_or_default());
            Some(Opening { identity, is_subagents: subagent.is_some(), ..Opening::new(file, id, None) })
        })?;
        let Some(opening) = opening else { return Ok(Vec::new()) };
        let directory = jsonl::opening(file, |record| record["cwd"].as_str().map(PathBuf::from))?;
        Ok(vec![Opening { directory, ..opening }])
    }

    fn read(&self, session: &Session, from: &Bookmark) -> Result<Batches> {
        jsonl::read(&session.file, from, entries)
    }

    fn locate(&self, session: &Session) -> Option<Session> {
        find(session.file.parent()?.parent()?, &session.id, Some(session))
    }

    fn restore(&self, arguments: &mut Arguments, past: &Past) -> Result<Option<PathBuf>> {
        // Its file has a change of mode only from the next prompt on.
        let shown = MODES.into_iter().find(|(shown, _)| past.mode.as_deref() == Some(shown));
        let mut mode = shown.map(|(_, mode)| mode.to_owned());
        if let (None, Some(session)) = (&mode, &past.session) {
            jsonl::scan(&session.file, &["permissionMode"], |record| {
                mode = record["permissionMode"].as_str().map(String::from).or(mode.take());
            })?;
        }
        if let Some(mode) = mode {
            if mode != "bypassPermissions" && arguments.has("--dangerously-skip-permissions") {
                arguments.set("--allow-dangerously-skip-permissions --dangerously-skip-permissions", None);
            }
            arguments.set("--permission-mode", Some(&mode));
        }
        // When it resumes, it goes back into a worktree of its own by itself, from the checkout that it made it in.
        let checkout = past.directory.as_ref().and_then(|directory| {
            let worktrees = directory.ancestors().find(|above| above.ends_with(".claude/worktrees"))?;
            let is_its_own = past.session.is_some() && !past.origin.starts_with(worktrees);
            Some(worktrees.parent()?.parent()?.to_owned()).filter(|_| is_its_own)
        });
        Ok(checkout.or(past.directory.clone()))
    }

    fn resuming(&self, session: &Session) -> Vec<String> {
        vec!["--resume".into(), session.id.clone()]
    }

    fn has_schedule(&self, session: &Session) -> Result<bool> {
        // By its id, the time until which each job may fire.
        let mut jobs = HashMap::new();
        jsonl::scan(&session.file, &["\"recurring\"", "\"scheduledFor\"", "Cron"], |record| {
            let result = &record["toolUseResult"];
            let time = |field: &str| result[field].as_u64().map(Timestamp);
            if let (Some(id), Some(is_recurring)) = (result["id"].as_str(), result["recurring"].as_bool()) {
                jobs.insert(id.to_owned(), time("nextFireAt").filter(|_| !is_recurring));
            }
            jobs.extend(time("scheduledFor").map(|time| ("wake-up".into(), Some(time))));
            for call in items(&record["message"]["content"]).filter(|call| call["name"] == "CronDelete") {
                jobs.remove(call["input"]["id"].as_str().unwrap_or_default());
            }
        })?;
        let now = medulla_local::now();
        Ok(jobs.values().any(|until| until.is_none_or(|until| now.since(until) < SCHEDULE_SLACK)))
    }
}

/// Whether a process has said that it is Claude Code, whatever its program is called.
pub fn is_registered(process: &Process) -> bool {
    registration(process).is_some()
}

/// The directory of a process's settings, and the session that it has named there.
fn registration(process: &Process) -> Option<(PathBuf, String)> {
    let [named, home] = process.variables(["CLAUDE_CONFIG_DIR", "HOME"]).ok()?;
    let home = named.or_else(|| Some(home?.join(".claude")))?;
    let record: Value =
        serde_json::from_slice(&fs::read(home.join(format!("sessions/{}.json", process.pid))).ok()?).ok()?;
    // The record of a process that was killed outlives it, and its pid may come round again.
    let start = record["procStart"].as_u64().or_else(|| record["procStart"].as_str()?.parse().ok());
    let id = record["sessionId"].as_str().filter(|id| !id.contains('/'))?;
    start.is_none_or(|start| start == process.start_ticks).then(|| (home, id.into()))
}

/// It moves a session's file when it changes directory. There may be hundreds of projects, so `known`'s is tried first.
fn find(projects: &Path, id: &str, known: Option<&Session>) -> Option<Session> {
    let likeliest = known.and_then(|known| Some(known.file.parent()?.to_owned()));
    let others = std::iter::once_with(|| children(projects)).flatten();
    let mut files = likeliest.into_iter().chain(others).map(|project| project.join(format!("{id}.jsonl")));
    Some(Session { file: files.find(|file| file.is_file())?, id: id.into() })
}

/// Every kind of record that is not named here is bookkeeping, or a copy.
fn entries(Record { value: record, at, .. }: &Record) -> Option<Vec<Entry>> {
    let content = &record["message"]["content"];
    let one = |role, kind, content| vec![Said::new(role, kind, text_of(content, "\n"))];
    let said = match record["type"].as_str()? {
        _ if record["isMeta"] == true => return None,
        "user" if record["isCompactSummary"] == true => one(System, Summary, content),
        "user" => user(content),
        "assistant" if record["isApiErrorMessage"] == true => one(System, Error, content),
        // What is written in the model's name to mend a conversation that was cut off.
        "assistant" if record["message"]["model"] == "<synthetic>" => return None,
        "assistant" if content.is_string() => one(Assistant, Text, content),
        "assistant" => items(content).filter_map(assistant).collect(),
        "attachment" if record["attachment"]["type"] == "queued_command" => {
            user(&record["attachment"]["prompt"])
        }
        "system" => match record["subtype"].as_str()? {
            "local_command" => user(&record["content"]),
            "compact_boundary" | "model_fallback" | "informational" => {
                one(System, Notice, &record["content"])
            }
            _ => return None,
        },
        _ => return None,
    };
    Some(numbered(record["uuid"].as_str()?, *at, said))
}

fn assistant(block: &Value) -> Option<Said> {
    Some(match block["type"].as_str()? {
        "text" => Said::new(Assistant, Text, block["text"].as_str()?),
        "thinking" => Said::new(Assistant, Thinking, block["thinking"].as_str()?),
        "tool_use" | "server_tool_use" => {
            Said::call(&block["id"], describe_call(block["name"].as_str()?, &block["input"]))
        }
        _ => return None,
    })
}

/// A `user` record holds what a person said, but also tools' results and the program's own notes.
fn user(content: &Value) -> Vec<Said> {
    let Value::Array(blocks) = content else { return vec![classify(&text_of(content, ""))] };
    let is_reminder =
        |block: &&Value| block["text"].as_str().is_some_and(|text| text.starts_with("<system-reminder>"));
    let (results, said): (Vec<_>, Vec<_>) = blocks
        .iter()
        .filter(|block| !is_reminder(block))
        .cloned()
        .partition(|block| block["type"] == "tool_result");
    let result = |block: &Value| {
        Said::result(&block["tool_use_id"], text_of(&block["content"], "\n"), block["is_error"] == true)
    };
    results.iter().map(result).chain([classify(&text_of(&said.into(), "\n"))]).collect()
}

fn classify(text: &str) -> Said {
    const WRAPPED: [(&str, Role, MessageKind); 5] = [
        ("local-command-stdout", System, Notice),
        ("local-command-stderr", System, Error),
        ("task-notification", System, Notice),
        ("bash-input", User, Command),
        ("bash-stdout", Tool, ToolResult),
    ];
    let inside =
        |tag: &str| Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0.trim());
    if text.starts_with("<command-")
        && let Some(name) = inside("command-name")
    {
        return Said::new(
            User,
            Command,
            format!("{name} {}", inside("command-args").unwrap_or_default()).trim_end(),
        );
    }
    let wrapped = WRAPPED
        .into_iter()
        .find(|(tag, ..)| text.strip_prefix('<').is_some_and(|rest| rest.starts_with(tag)));
    match wrapped
        .and_then(|(tag, role, kind)| Some(Said::new(role, kind, inside("summary").or(inside(tag))?)))
    {
        Some(said) => said,
        None if text.starts_with("[Request interrupted by user") => Said::new(System, Notice, text),
        None if PASTE_MARK.is_match(text) => Said::new(User, Text, PASTE_MARK.replace_all(text, "").trim()),
        None => Said::new(User, Text, text),
    }
}
