//! pi. It appends to `sessions/--DIRECTORY--/TIME_ID.jsonl`, and nothing ties that to its process.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use medulla_model::input::Key;
use medulla_model::transcript::MessageKind::*;
use medulla_model::transcript::Role::*;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::binding::{by_prompt, children, written_during};
use super::reading::jsonl::{self, Record};
use super::reading::wording::{describe_call, items, text_of};
use super::reading::{Said, numbered};
use super::*;

static PROFILE: Profile = Profile {
    name: "pi",
    title: "pi",
    package: "@earendil-works/pi-coding-agent",
    rules: include_str!("rules/pi.toml"),
    submitting: Submitting::AtOnce,
    interrupt: &[Key::ESCAPE],
    session_variable: None,
    syntax: Syntax {
        switches: "-a --approve -na --no-approve -nt --no-tools -nbt --no-builtin-tools -ne --no-extensions --no-mcp \
            -ns --no-skills -np --no-prompt-templates -nc --no-context-files --no-themes --offline --verbose",
        valued: "--agent-dir --api-key --append-system-prompt -e --extension --mode --model --models -n --name \
            --prompt-template --provider --session-dir --skill --system-prompt --theme --thinking -t --tools \
            --tui-mode --use-theme -xt --exclude-tools",
        lists: "",
        spent: "-c --continue -r --resume --session --session-id --fork",
        prompting: "",
        batch: "-p --print",
    },
};

pub struct Pi;

impl Agent for Pi {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn bind(&self, running: &Running, clues: &Clues) -> Result<Binding> {
        by_prompt(self, clues, |turn| {
            let directory = running.directory().context("pi's directory is not known")?;
            let project = format!(
                "--{}--",
                directory.to_string_lossy().trim_start_matches('/').replace(['/', '\\', ':'], "-")
            );
            let usual = running
                .directory_named("PI_CODING_AGENT_DIR", ".pi/agent")
                .map(|home| home.join("sessions").join(project));
            let [named] = running.process.variables(["PI_CODING_AGENT_SESSION_DIR"]).unwrap_or_default();
            let files = usual.iter().chain(&named).flat_map(|place| children(place));
            Ok(written_during(turn, self, files, |opening| opening.directory.as_ref() == Some(&directory)))
        })
    }

    fn sessions_in(&self, file: &Path) -> Result<Vec<Opening>> {
        let opening = jsonl::opening(file, |record| {
            let id = record["id"].as_str().filter(|_| record["type"] == "session")?;
            Some(Opening::new(file, id, record["cwd"].as_str()))
        })?;
        Ok(opening.into_iter().collect())
    }

    fn read(&self, session: &Session, from: &Bookmark) -> Result<Batches> {
        jsonl::read(&session.file, from, entries)
    }

    /// It has no modes: what it may do is set by its flags alone.
    fn restore(&self, _: &mut Arguments, past: &Past) -> Result<Option<PathBuf>> {
        Ok(past.directory.clone())
    }

    fn resuming(&self, session: &Session) -> Vec<String> {
        vec!["--session".into(), session.id.clone()]
    }
}

fn entries(Record { value: record, at, .. }: &Record) -> Option<Vec<Entry>> {
    let message = &record["message"];
    let text = |value: &Value| text_of(value, "\n");
    let said = match (record["type"].as_str()?, message["role"].as_str()) {
        ("message", Some("user")) => vec![Said::new(User, Text, text(&message["content"]))],
        ("message", Some("assistant")) => {
            let kind = if message["stopReason"] == "aborted" { Notice } else { Error };
            let ending = Said::new(System, kind, text(&message["errorMessage"]));
            items(&message["content"]).filter_map(assistant).chain([ending]).collect()
        }
        ("message", Some("toolResult")) => {
            vec![Said::result(
                &message["toolCallId"],
                text(&message["content"]).trim_end(),
                message["isError"] == true,
            )]
        }
        ("message", Some("bashExecution")) => vec![
            Said::new(User, Command, text(&message["command"])),
            Said::result(&Value::Null, text(&message["output"]).trim_end(), message["exitCode"] != 0),
        ],
        ("compaction" | "branch_summary", _) => vec![Said::new(System, Summary, text(&record["summary"]))],
        ("custom_message", _) if record["display"] == true => {
            vec![Said::new(System, Notice, text(&record["content"]))]
        }
        _ => return None,
    };
    // The first version of the format had no ids.
    let id = record["id"]
        .as_str()
        .map_or_else(|| format!("{}-{:x}", at.0, xxh3_64(record.to_string().as_bytes())), String::from);
    Some(numbered(&id, *at, said))
}

fn assistant(block: &Value) -> Option<Said> {
    Some(match block["type"].as_str()? {
        "text" => Said::new(Assistant, Text, block["text"].as_str()?),
        "thinking" => Said::new(Assistant, Thinking, block["thinking"].as_str()?),
        "toolCall" => Said::call(&block["id"], describe_call(block["name"].as_str()?, &block["arguments"])),
        _ => return None,
    })
}
