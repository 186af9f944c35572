//! GitHub's Copilot CLI. It holds `session-state/ID/inuse.PID.hold` open, and appends to `events.jsonl` beside that.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use medulla_model::input::Key;
use medulla_model::transcript::MessageKind::*;
use medulla_model::transcript::Role::*;

use super::binding::modified;
use super::reading::jsonl::{self, Record};
use super::reading::wording::{describe_call, items, text_of};
use super::reading::{Said, numbered};
use super::*;

static PROFILE: Profile = Profile {
    name: "copilot",
    title: "Copilot CLI",
    package: "@github/copilot",
    rules: include_str!("rules/copilot.toml"),
    submitting: Submitting::AtOnce,
    interrupt: &[Key::ESCAPE, Key::ESCAPE],
    session_variable: None,
    syntax: Syntax {
        switches: "--allow-all --allow-all-paths --allow-all-tools --allow-all-urls --assisted-approval --autopilot \
            --banner --experimental --plan --yolo",
        valued: "--add-dir --additional-mcp-config --agent --log-dir --log-level --mode --model --plugin-dir \
            --reasoning-effort",
        lists: "--allow-tool --allow-url --available-tools --deny-tool --deny-url --excluded-tools",
        spent: "-i --interactive --fleet -r --resume --continue --session-id -n --name -C -w --worktree",
        prompting: "-i --interactive",
        batch: "-p --prompt",
    },
};

pub struct Copilot;

impl Agent for Copilot {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn bind(&self, running: &Running, _: &Clues) -> Result<Binding> {
        let session_of = |hold: PathBuf| {
            let name = hold.file_name()?.to_str()?;
            let id = hold.parent()?.file_name()?.to_str()?.into();
            (name.starts_with("inuse.") && name.ends_with(".hold"))
                .then(|| Session { file: hold.with_file_name("events.jsonl"), id })
        };
        let held =
            running.files_being_written().filter_map(session_of).filter(|session| session.file.is_file());
        let session = held.max_by_key(|session| modified(&session.file));
        let session = session.context("Copilot CLI has no session file until the first prompt")?;
        Ok(Binding { session, evidence: "this Copilot CLI process holds it" })
    }

    fn sessions_in(&self, file: &Path) -> Result<Vec<Opening>> {
        let opening = jsonl::opening(file, |record| {
            let start = record.get("data").filter(|_| record["type"] == "session.start")?;
            Some(Opening::new(file, start["sessionId"].as_str()?, start["context"]["cwd"].as_str()))
        })?;
        Ok(opening.into_iter().collect())
    }

    fn read(&self, session: &Session, from: &Bookmark) -> Result<Batches> {
        jsonl::read(&session.file, from, entries)
    }

    fn restore(&self, arguments: &mut Arguments, past: &Past) -> Result<Option<PathBuf>> {
        // As `Plan · Manual Approval`.
        let shown = past.mode.as_deref().unwrap_or_default();
        let was_planning = arguments.has("--plan") || arguments.value("--mode").as_deref() == Some("plan");
        let mode = match shown.split(' ').next() {
            Some("Interactive") => "interactive",
            Some("Autopilot") => "autopilot",
            Some("Plan") => "plan",
            _ if was_planning => "plan",
            _ => "interactive",
        };
        arguments.set("--mode --plan --autopilot", Some(mode));
        if !shown.contains("Allow All") {
            arguments.remove("--allow-all --yolo");
            if arguments.has("--allow-all-paths") && arguments.has("--allow-all-urls") || has_revoked(past)? {
                arguments.remove("--allow-all-tools --allow-all-paths --allow-all-urls");
            }
        }
        if shown.contains("Manual") {
            arguments.remove("--assisted-approval");
        }
        Ok(past.directory.clone())
    }

    fn resuming(&self, session: &Session) -> Vec<String> {
        vec![format!("--resume={}", session.id)]
    }

    fn has_schedule(&self, session: &Session) -> Result<bool> {
        let mut jobs = HashSet::new();
        jsonl::scan(&session.file, &["session.schedule_"], |record| {
            let id = record["data"]["id"].to_string();
            match record["type"].as_str() {
                Some("session.schedule_created") => drop(jobs.insert(id)),
                Some("session.schedule_cancelled") => drop(jobs.remove(&id)),
                _ => {}
            }
        })?;
        Ok(!jobs.is_empty())
    }
}

/// Whether the last change of its permissions was to take them back.
fn has_revoked(past: &Past) -> Result<bool> {
    let mut has_revoked = false;
    if let Some(session) = &past.session {
        jsonl::scan(&session.file, &["session.permissions_changed"], |record| {
            has_revoked =
                record["data"]["allowAllPermissions"].as_bool().map_or(has_revoked, |allows| !allows);
        })?;
    }
    Ok(has_revoked)
}

fn entries(Record { value: record, at, .. }: &Record) -> Option<Vec<Entry>> {
    let data = &record["data"];
    let said = |role, kind, field: &str| Said::new(role, kind, text_of(&data[field], "\n"));
    let said = match record["type"].as_str()? {
        // A subagent's work is summed up by the result of the call that started it.
        _ if data["parentToolCallId"].is_string() || record["agentId"].is_string() => return None,
        "user.message" => vec![said(User, Text, "content")],
        "assistant.message" => {
            let calls = items(&data["toolRequests"]).filter_map(|call| {
                Some(Said::call(
                    &call["toolCallId"],
                    describe_call(call["name"].as_str()?, &call["arguments"]),
                ))
            });
            [said(Assistant, Thinking, "reasoningText"), said(Assistant, Text, "content")]
                .into_iter()
                .chain(calls)
                .collect()
        }
        "tool.execution_complete" => {
            let text = data["result"].get("content").unwrap_or(&data["error"]["message"]);
            let has_failed = data["shellExecution"]["exitCode"].as_i64().is_some_and(|code| code != 0);
            vec![Said::result(
                &data["toolCallId"],
                text_of(text, "\n"),
                has_failed || data["success"] == false,
            )]
        }
        "session.error" => vec![said(System, Error, "message")],
        "session.compaction_complete" => vec![said(System, Summary, "summaryContent")],
        "abort" => vec![Said::new(System, Notice, "Interrupted")],
        _ => return None,
    };
    Some(numbered(record["id"].as_str()?, *at, said))
}
