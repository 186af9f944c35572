//! Codex. It appends to a rollout, `sessions/YEAR/MONTH/DAY/rollout-TIME-THREAD.jsonl`, and begins another for the
//! same thread when that is rewound. By default a daemon that all terminals share does this, and runs the commands.
//!
//! Each message is there twice. The event has it without injected context, so that is the one read; tool calls are
//! read from the response items, as only those are written before a call is approved.

use std::path::{Path, PathBuf};

use anyhow::Result;
use medulla_model::input::Key;
use medulla_model::time::Timestamp;
use medulla_model::transcript::MessageKind::*;
use medulla_model::transcript::Role::*;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::binding::{by_prompt, children, modified, written_during};
use super::reading::jsonl::{self, Record};
use super::reading::wording::{describe_call, items, text_of};
use super::reading::{Said, numbered, time_of};
use super::*;
use crate::static_regex::static_regex;

static PROFILE: Profile = Profile {
    name: "codex",
    title: "Codex",
    package: "@openai/codex",
    rules: include_str!("rules/codex.toml"),
    submitting: Submitting::AtOnce,
    interrupt: &[Key::ESCAPE],
    session_variable: Some("CODEX_THREAD_ID"),
    syntax: Syntax {
        switches: "--strict-config --oss --approve-for-me --full-auto --yolo --search --no-alt-screen --no-daemon \
            --dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust",
        valued: "-a --ask-for-approval -c --config -C --cd -m --model -p --profile -s --sandbox --add-dir --enable \
            --disable --local-provider",
        lists: "",
        spent: "--last --all --include-non-interactive -i --image --worktree",
        prompting: "",
        batch: "exec e review",
    },
};

/// Each of these sets both the sandbox and who approves.
const PRESETS: &str = "--full-auto --yolo --approve-for-me --dangerously-bypass-approvals-and-sandbox";

/// The length of a thread's id.
const ID_BYTES: usize = 36;

static_regex!(
    /// A command or a patch, as a string in the JavaScript that the `exec` tool runs.
    SCRIPTED,
    r#"(?:cmd"?\s*:|apply_patch\()\s*("(?:[^"\\]|\\.)*")\s*[,)}]"#
);

static_regex!(
    /// No field says that a call failed. These are its words for that, before any of the command's own output.
    FAILURE,
    &{
        let refused = r"aborted|Script (?:failed|terminated)|failed |unsupported call|execution error|[a-z_ ]{1,30} (?:rejected|failed)";
        let status = r"(?:Exit code:|Process exited with code) -?[1-9]";
        let reported = r#"\{"chunk_id":[^\n]{0,80}"exit_code":-?[1-9]"#;
        format!(
            r"\A(?:{refused}|(?:(?:Chunk ID|Wall time).*\n)*{status}|Script .*\n.*\nOutput:\n{reported})"
        )
    }
);

pub struct Codex;

impl Agent for Codex {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn bind(&self, running: &Running, clues: &Clues) -> Result<Binding> {
        // Without its daemon, it holds open every rollout that it has written. It also reads others as it starts.
        let open = running.files_being_written().filter(|file| is_rollout(file));
        if let Some(session) = newest_of_a_person(open) {
            return Ok(Binding { session, evidence: "this Codex process has it open" });
        }
        let rollouts = || {
            rollouts_in(&running.directory_named("CODEX_HOME", ".codex").unwrap_or_default().join("sessions"))
        };
        by_prompt(self, clues, |turn| Ok(written_during(turn, self, rollouts(), |_| true))).or_else(|why| {
            let arguments =
                running.process.arguments().ok().filter(|_| clues.bound.is_none()).unwrap_or_default();
            let id =
                arguments.iter().skip_while(|word| *word != "resume").find(|word| word.len() == ID_BYTES);
            let session =
                id.and_then(|id| newest_of_a_person(rollouts().filter(|file| is_of_thread(file, id))));
            session.map(|session| Binding { session, evidence: "Codex was told to resume it" }).ok_or(why)
        })
    }

    fn sessions_in(&self, file: &Path) -> Result<Vec<Opening>> {
        let opening = jsonl::opening(file, |record| {
            // Before there were envelopes, the first record was bare, and before that the file was one document.
            let bare =
                [record, &record["session"]].into_iter().find(|meta| meta.get("instructions").is_some());
            let meta = if record["type"] == "session_meta" { &record["payload"] } else { bare? };
            let is_persons =
                meta["source"].is_string() && meta["thread_source"].as_str().is_none_or(|of| of == "user");
            Some(Opening {
                is_subagents: !is_persons,
                ..Opening::new(file, meta["id"].as_str()?, meta["cwd"].as_str())
            })
        })?;
        Ok(opening.into_iter().collect())
    }

    fn read(&self, session: &Session, from: &Bookmark) -> Result<Batches> {
        jsonl::read(&session.file, from, entries)
    }

    fn locate(&self, session: &Session) -> Option<Session> {
        let sessions = session.file.ancestors().nth(4).unwrap_or(&session.file);
        let files = rollouts_in(sessions).filter(|file| is_of_thread(file, &session.id));
        let file = files
            .chain(session.file.is_file().then(|| session.file.clone()))
            .max_by_key(|file| modified(file))?;
        Some(Session { file, id: session.id.clone() })
    }

    fn restore(&self, arguments: &mut Arguments, past: &Past) -> Result<Option<PathBuf>> {
        let Some(session) = &past.session else { return Ok(None) };
        // It records each change of its settings at once, and yet resumes with the sandbox of its flags or its config.
        let mut settings = Value::Null;
        jsonl::scan(&session.file, &["thread_settings", "turn_context"], |mut record| {
            if record["payload"]["type"] == "thread_settings_applied" {
                settings = record["payload"]["thread_settings"].take();
            } else if record["type"] == "turn_context" {
                settings = record["payload"].take();
            }
        })?;
        let sandbox = sandbox_of(&settings);
        let is_reviewed = settings["approvals_reviewer"].as_str().is_some_and(|reviewer| reviewer != "user");
        // A profile of the user's own has no flag, and is in the config.
        let is_confined = sandbox.is_some()
            || items(&settings["permission_profile"]["file_system"]["entries"]).next().is_some();
        if is_confined && !(is_reviewed && arguments.has("--approve-for-me")) {
            arguments.remove(PRESETS);
            match sandbox {
                Some(_) => arguments.set("--sandbox -s", sandbox),
                None => arguments.remove("--sandbox -s"),
            }
            match settings["approval_policy"].as_str() {
                Some(policy @ ("on-request" | "never" | "untrusted")) => {
                    arguments.set("--ask-for-approval -a", Some(policy))
                }
                _ => arguments.remove("--ask-for-approval -a"),
            }
        }
        // Without this it asks which directory to use.
        if let Some(directory) =
            settings["cwd"].as_str().filter(|directory| past.origin != Path::new(directory))
        {
            arguments.set("--cd -C", Some(directory));
        } else if settings["cwd"].is_string() {
            arguments.remove("--cd -C");
        }
        Ok(None)
    }

    fn resuming(&self, session: &Session) -> Vec<String> {
        vec!["resume".into(), session.id.clone()]
    }
}

/// The built-in sandbox that settings describe. There is none for full access, or for a profile of the user's own.
fn sandbox_of(settings: &Value) -> Option<&'static str> {
    let grants: Vec<_> = items(&settings["permission_profile"]["file_system"]["entries"]).collect();
    let allows = |access: &str, is_place: &dyn Fn(&Value) -> bool| {
        grants.iter().any(|grant| grant["access"] == access && is_place(&grant["path"]))
    };
    if grants.is_empty() {
        return ["read-only", "workspace-write"]
            .into_iter()
            .find(|name| settings["sandbox_policy"]["type"] == *name);
    }
    let hides_nothing = allows("read", &|place| place["value"]["kind"] == "root")
        && grants.iter().all(|grant| grant["access"] == "read" || grant["access"] == "write");
    let is_workspace =
        |place: &Value| place["path"] == settings["cwd"] || place["value"]["kind"] == "project_roots";
    match (allows("write", &|_| true), allows("write", &is_workspace)) {
        (false, _) if hides_nothing => Some("read-only"),
        (true, true) if hides_nothing => Some("workspace-write"),
        _ => None,
    }
}

/// The files under `YEAR/MONTH/DAY`.
fn rollouts_in(sessions: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let days = children(sessions).flat_map(|year| children(&year)).flat_map(|month| children(&month));
    days.flat_map(|day| children(&day)).filter(|file| is_rollout(file))
}

fn is_rollout(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("rollout-") && name.trim_end_matches(".zst").ends_with(".jsonl")
}

fn is_of_thread(file: &Path, id: &str) -> bool {
    file.file_name().unwrap_or_default().to_string_lossy().contains(&format!("-{id}"))
}

fn newest_of_a_person(files: impl Iterator<Item = PathBuf>) -> Option<Session> {
    let openings = files.flat_map(|file| Codex.sessions_in(&file).unwrap_or_default());
    let sessions = openings.filter(|opening| !opening.is_subagents).map(|opening| opening.session);
    sessions.max_by_key(|session| modified(&session.file))
}

fn entries(Record { value: record, at, index }: &Record) -> Option<Vec<Entry>> {
    // A record has its time and its ordinal, so no other is like it. Bare items have only their place.
    let hash = |record: &Value| format!("{:016x}", xxh3_64(record.to_string().as_bytes()));
    let bare = |item: &Value, place: u64, at: Timestamp| {
        numbered(&format!("{}-{place}", hash(item)), at, bare_item(item))
    };
    let payload = &record["payload"];
    let (id, said) = match record["type"].as_str() {
        Some("event_msg") => (&payload["item"]["id"], event(payload)?),
        Some("response_item") => (&payload["id"], tool_item(payload)?),
        Some(_) => return Some(bare(record, *index, *at)),
        None => {
            let at = time_of(&record["session"]["timestamp"]).unwrap_or(*at);
            return Some(
                items(&record["items"]).zip(0..).flat_map(|(item, place)| bare(item, place, at)).collect(),
            );
        }
    };
    Some(numbered(&id.as_str().map_or_else(|| hash(record), String::from), *at, [said]))
}

fn event(payload: &Value) -> Option<Said> {
    let said = |role, kind, content| Said::new(role, kind, text_of(content, "\n"));
    let item = &payload["item"];
    Some(match payload["type"].as_str()? {
        "item_completed" => match item["type"].as_str()? {
            "UserMessage" => said(User, Text, &item["content"]),
            "AgentMessage" => Said::new(Assistant, Text, text_of(&item["content"], "")),
            "Reasoning" => said(Assistant, Thinking, &item["summary_text"]),
            "Plan" => said(Assistant, Plan, &item["text"]),
            "ContextCompaction" => Said::new(System, Notice, "Conversation compacted"),
            _ => return None,
        },
        // Files from before there were items have these in their place.
        "user_message" => said(User, Text, &payload["message"]),
        "agent_message" => said(Assistant, Text, &payload["message"]),
        "agent_reasoning" => said(Assistant, Thinking, &payload["text"]),
        "task_complete" => said(System, Error, &payload["error"]["message"]),
        "turn_aborted" => said(System, Notice, &payload["reason"]),
        _ => return None,
    })
}

/// Files from before there were events have only the model's own items.
fn bare_item(item: &Value) -> Option<Said> {
    let text = text_of(&item["content"], "\n");
    let is_injected =
        ["<environment_context>", "<user_instructions>"].iter().any(|tag| text.starts_with(tag));
    match (item["type"].as_str()?, item["role"].as_str()) {
        ("message", Some("user")) if !is_injected => Some(Said::new(User, Text, text)),
        ("message", Some("assistant")) => Some(Said::new(Assistant, Text, text)),
        ("reasoning", _) => Some(Said::new(Assistant, Thinking, text_of(&item["summary"], "\n"))),
        _ => tool_item(item),
    }
}

fn tool_item(item: &Value) -> Option<Said> {
    let call = match item["type"].as_str()? {
        "custom_tool_call" => script(item["name"].as_str()?, &item["input"]),
        "function_call" => describe_call(item["name"].as_str()?, &decoded(&item["arguments"])),
        "local_shell_call" => {
            describe_call("shell", &serde_json::json!({"command": item["action"]["command"]}))
        }
        "web_search_call" => describe_call("web_search", &item["action"]),
        "custom_tool_call_output" | "function_call_output" | "local_shell_call_output" => {
            return Some(result(item));
        }
        _ => return None,
    };
    Some(Said::call(&item["call_id"], call))
}

/// The value that a string holds as JSON, or else the value itself.
fn decoded(value: &Value) -> Value {
    value.as_str().and_then(|json| serde_json::from_str(json).ok()).unwrap_or_else(|| value.clone())
}

/// Up to 0.47, a command's output came inside JSON, which at first came inside another object.
fn result(item: &Value) -> Said {
    let output = item["output"].get("content").unwrap_or(&item["output"]);
    let wrapped = Some(decoded(output)).filter(|wrapped| wrapped["metadata"].is_object());
    let (text, is_error) = match wrapped
        .as_ref()
        .and_then(|wrapped| Some((wrapped["output"].as_str()?, &wrapped["metadata"])))
    {
        Some((text, metadata)) => (text.into(), metadata["exit_code"].as_i64().is_some_and(|code| code != 0)),
        None => {
            let text = text_of(output, "");
            let is_error = FAILURE.is_match(&text);
            (text, is_error)
        }
    };
    Said::result(&item["call_id"], text, is_error || item["output"]["success"] == false)
}

/// A script as the commands that it runs, if those are all that it does with tools.
fn script(tool: &str, input: &Value) -> String {
    let source = input.as_str().unwrap_or_default();
    let literals = SCRIPTED.captures_iter(source).filter_map(|found| serde_json::from_str(&found[1]).ok());
    let commands: Vec<String> = literals.collect();
    let is_all = !commands.is_empty() && commands.len() == source.matches("tools.").count();
    format!("{tool}: {}", if is_all { commands.join("\n") } else { text_of(input, "\n") })
}
