//! Gemini CLI. It appends to `tmp/PROJECT/chats/session-TIME-ID.jsonl`, and nothing ties that to its process.
//!
//! A message is appended again whenever it changes. The records that drop messages from the model's context are passed
//! over, so the transcript keeps what was said.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use medulla_model::input::Key;
use medulla_model::time::Timestamp;
use medulla_model::transcript::MessageKind::*;
use medulla_model::transcript::Role::*;
use serde_json::Value;

use super::binding::{by_prompt, children, written_during};
use super::reading::jsonl::{self, Record};
use super::reading::wording::{describe_call, items, text_of};
use super::reading::{Said, time_of};
use super::*;

static PROFILE: Profile = Profile {
    name: "gemini",
    title: "Gemini CLI",
    package: "@google/gemini-cli",
    rules: include_str!("rules/gemini.toml"),
    submitting: Submitting::OnceShown,
    interrupt: &[Key::ESCAPE],
    session_variable: None,
    syntax: Syntax {
        switches: "-d --debug -s --sandbox -y --yolo --skip-trust --screen-reader",
        valued: "-m --model --approval-mode",
        lists: "-e --extensions --allowed-mcp-server-names --allowed-tools --include-directories --policy \
            --admin-policy",
        spent: "-i --prompt-interactive -r --resume --session-id --session-file -w --worktree",
        prompting: "-i --prompt-interactive",
        batch: "-p --prompt",
    },
};

/// What it makes the model say after a summary.
const CANNED_REPLY: &str = "Got it. Thanks for the additional context!";

pub struct Gemini;

impl Agent for Gemini {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn bind(&self, running: &Running, clues: &Clues) -> Result<Binding> {
        by_prompt(self, clues, |turn| {
            let home = running.directory_named("GEMINI_CLI_HOME", "").context("Gemini CLI has no home")?;
            let directory = running.directory();
            let is_here = |project: &PathBuf| root_of(project).is_none_or(|root| Some(root) == directory);
            let projects = children(&home.join(".gemini/tmp")).filter(is_here);
            Ok(written_during(
                turn,
                self,
                projects.flat_map(|project| children(&project.join("chats"))),
                |_| true,
            ))
        })
    }

    fn sessions_in(&self, file: &Path) -> Result<Vec<Opening>> {
        let opening = jsonl::opening(file, |record| {
            let id = record["sessionId"].as_str().filter(|_| record["startTime"].is_string())?;
            let directory = file.ancestors().nth(2).and_then(root_of);
            Some(Opening {
                directory,
                is_subagents: record["kind"] == "subagent",
                ..Opening::new(file, id, None)
            })
        })?;
        Ok(opening.into_iter().collect())
    }

    fn read(&self, session: &Session, from: &Bookmark) -> Result<Batches> {
        jsonl::read(&session.file, from, entries)
    }

    fn restore(&self, arguments: &mut Arguments, past: &Past) -> Result<Option<PathBuf>> {
        let mode = match past.mode.as_deref() {
            Some("YOLO") => "yolo",
            Some("auto-accept edits") => "auto_edit",
            Some("plan") => "plan",
            None if arguments.value("--approval-mode").as_deref() == Some("plan") => "plan",
            _ => "default",
        };
        arguments.set("--approval-mode -y --yolo", Some(mode));
        Ok(past.directory.clone())
    }

    fn resuming(&self, session: &Session) -> Vec<String> {
        vec!["--resume".into(), session.id.clone()]
    }
}

/// The directory that a project's sessions are of.
fn root_of(project: &Path) -> Option<PathBuf> {
    Some(fs::read_to_string(project.join(".project_root")).ok()?.trim_end_matches('\n').into())
}

/// A record is a message, or has a whole list of them, as the one document of older versions does.
fn entries(Record { value: record, at, .. }: &Record) -> Option<Vec<Entry>> {
    let messages =
        [record].into_iter().chain(items(&record["messages"])).chain(items(&record["$set"]["messages"]));
    Some(messages.filter_map(|message| entries_of(message, *at)).flatten().collect())
}

fn entries_of(message: &Value, at: Timestamp) -> Option<Vec<Entry>> {
    let (id, at) = (message["id"].as_str()?, time_of(&message["timestamp"]).unwrap_or(at));
    let text = words(message.get("displayContent").unwrap_or(&message["content"]));
    let said = match message["type"].as_str()? {
        "user" if text.starts_with("<session_context>") => return None,
        "user" if text.starts_with("<state_snapshot>") || text.starts_with("<summary>") => {
            Said::new(System, Summary, text)
        }
        "user" => Said::new(User, Text, text),
        "gemini" if text == CANNED_REPLY => return None,
        "gemini" => Said::new(Assistant, Text, text),
        "error" => Said::new(System, Error, text),
        "info" | "warning" => Said::new(System, Notice, text),
        _ => return None,
    };
    let thoughts = items(&message["thoughts"]).enumerate().map(|(index, thought)| {
        let text =
            thought["description"].as_str().filter(|text| !text.is_empty()).or(thought["subject"].as_str());
        Said::new(Assistant, Thinking, text?).into_entry(format!("{id}:thought:{index}"), at)
    });
    let calls = items(&message["toolCalls"]).enumerate().map(|(index, call)| {
        let text = describe_call(call["name"].as_str()?, &call["args"]);
        Said::call(&call["id"], text).into_entry(format!("{id}:call:{index}"), at)
    });
    let results = items(&message["toolCalls"]).enumerate().map(|(index, call)| {
        result(call)?.into_entry(format!("{id}:result:{index}"), time_of(&call["timestamp"]).unwrap_or(at))
    });
    Some(thoughts.chain([said.into_entry(id.into(), at)]).chain(calls).chain(results).flatten().collect())
}

/// The text of a message, without the copies of its thoughts, calls and results.
fn words(content: &Value) -> String {
    let Value::Array(parts) = content else { return text_of(content, "") };
    let is_copy = |part: &&Value| {
        ["thought", "functionCall", "functionResponse"].iter().any(|key| part.get(key).is_some())
    };
    text_of(&parts.iter().filter(|part| !is_copy(part)).cloned().collect(), "")
}

fn result(call: &Value) -> Option<Said> {
    let status =
        call["status"].as_str().filter(|status| ["success", "error", "cancelled"].contains(status))?;
    let response = &call["result"][0]["functionResponse"]["response"];
    let text = text_of(response.get("error").or(response.get("output")).unwrap_or(response), "\n");
    // A command's status is among the last lines of its result, unless it is 0.
    let is_bad_status = |line: &str| line.strip_prefix("Exit Code: ").is_some_and(|code| code != "0");
    let is_error = status != "success" || text.lines().rev().take(5).any(is_bad_status);
    Some(Said::result(&call["id"], text, is_error))
}
