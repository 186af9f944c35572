//! The JSON that `--json` prints. Its fields are a contract: add to them, but change none.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};

use medulla_model::event::Event;
use medulla_model::prompt::{Prompt, PromptOption};
use medulla_model::screen::{Color, Run, Screen, Underline};
use medulla_model::share::{Scope, ShareInfo};
use medulla_model::task::{Outcome, State, TaskId, TaskInfo};
use medulla_model::time::Timestamp;
use medulla_model::transcript::{Block, Kind, MessageKind, Part, Rev, Seq, styled};
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use crate::session::Target;

/// Writes `value` and a line end. DEL and the C1 controls are escaped too, which JSON does not ask for.
pub fn write_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, EscapeControls))?;
    out.write_all(b"\n")
}

struct EscapeControls;

impl serde_json::ser::Formatter for EscapeControls {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, text: &str) -> io::Result<()> {
        if !text.bytes().fold(false, |found, byte| found | (byte == 0x7f) | (byte == 0xc2)) {
            return out.write_all(text.as_bytes());
        }
        text.chars().try_for_each(|c| {
            if c.is_control() { write!(out, "\\u{:04x}", c as u32) } else { write!(out, "{c}") }
        })
    }
}

/// A value that is written as a string.
struct AsString<T>(T);

impl<T: Display> Serialize for AsString<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

fn with_remote(mut object: Value, machine: &Target) -> Value {
    machine.remote().inspect(|remote| object["remote"] = remote.name.as_str().into());
    object
}

pub fn event(machine: &Target, event: &Event) -> Value {
    let (exit_code, signal) = event.state.map(State::code_and_signal).unwrap_or_default();
    let object = json!({
        "id": event.id,
        "at": AsString(event.at),
        "kind": event.kind(),
        "task": AsString(event.task),
        "name": machine.qualify(&event.name),
        "state": event.state.map(State::name),
        "text": event.text,
        "exit_code": exit_code,
        "signal": signal,
        "prompt": event.prompt.as_ref().map(prompt),
        "chosen": event.chosen,
        "outcome": event.outcome.map(Outcome::name),
        "summary": event.summary,
    });
    with_remote(object, machine)
}

fn prompt(prompt: &Prompt) -> Value {
    let option = |option: &PromptOption| {
        let mut object = json!({ "label": option.label });
        option.detail.as_deref().inspect(|&detail| object["detail"] = detail.into());
        object
    };
    json!({
        "id": AsString(prompt.id),
        "kind": prompt.kind.name(),
        "text": prompt.text,
        "is_whole": prompt.is_whole,
        "options": prompt.options.iter().map(option).collect::<Vec<_>>(),
        "is_multiple": prompt.is_multiple,
    })
}

pub fn task(machine: &Target, info: &TaskInfo) -> Value {
    let (exit_code, signal) = info.state.code_and_signal();
    let mut object = json!({
        "id": AsString(info.id),
        "name": machine.qualify(&info.name),
        "state": info.state.name(),
        "state_since": AsString(info.state_since),
        "question": info.question,
        "prompt": info.prompt.as_ref().map(prompt),
        "outcome": info.outcome.map(Outcome::name),
        "summary": info.summary,
        "unseen": info.unseen,
        "turns": info.turns,
        "agent": info.agent,
        "directory": info.directory,
        "branch": info.branch,
        "pid": info.pid,
        "exit_code": exit_code,
        "signal": signal,
        "command": info.command,
        "cwd": info.cwd,
        "cols": info.size.cols(),
        "rows": info.size.rows(),
        "parent": info.parent.map(AsString),
        "created_at": AsString(info.created_at),
        "rev": info.rev,
        "shared": info.watchers.is_some(),
        "viewers": info.watchers.unwrap_or(0),
    });
    if info.state == State::Lost && machine.is_local() {
        object["survivors"] = json!(info.survivors);
    }
    with_remote(object, machine)
}

pub fn share(share: &ShareInfo) -> Value {
    let tasks = match &share.grant.scope {
        Scope::All => None,
        Scope::Only(tasks) => Some(tasks.iter().map(AsString).collect::<Vec<_>>()),
    };
    json!({
        "id": AsString(share.id),
        "all": tasks.is_none(),
        "tasks": tasks.unwrap_or_default(),
        "names": share.names,
        "expires_at": share.grant.expires_at.map(AsString),
        "viewers": share.viewers,
        "relay": share.relay,
        "trouble": share.trouble,
    })
}

#[derive(Serialize)]
struct JsonPart<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    remote: Option<&'a str>,
    task: AsString<TaskId>,
    id: Option<Cow<'a, str>>,
    stream: &'static str,
    seq: Seq,
    rev: Rev,
    role: Option<&'static str>,
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    call_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    is_error: Option<bool>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    continues: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    deleted: bool,
    created_at: AsString<Timestamp>,
    updated_at: AsString<Timestamp>,
}

pub fn part<'a>(machine: &'a Target, block: &'a Block, part: Part<'a>) -> impl Serialize + use<'a> {
    let (is_task, deleted) =
        (block.kind == Kind::Removed, matches!(block.kind, Kind::Removed | Kind::Retracted));
    let message = block.message.as_ref();
    JsonPart {
        remote: machine.remote().map(|remote| remote.name.as_str()),
        task: AsString(block.task),
        id: (!is_task).then(|| {
            message.map_or_else(|| part.id.to_string().into(), |message| message.id.as_str().into())
        }),
        stream: if message.is_some() { "conversation" } else { "output" },
        seq: part.seq,
        rev: part.rev,
        role: message.map(|message| message.role.name()),
        kind: match (block.kind, message) {
            (Kind::Unknown, _) => "unknown",
            (Kind::Removed, _) => "task",
            (_, Some(message)) => message.kind.name(),
            (_, None) => "output",
        },
        text: block.kind.has_text().then(|| styled::plain(part.text)),
        call_id: message.and_then(|message| message.call_id.as_deref()),
        // Of a result that the first release stored, neither is known.
        is_error: message
            .filter(|message| message.kind == MessageKind::ToolResult)
            .filter(|result| result.call_id.is_some() || result.is_error)
            .map(|result| result.is_error),
        continues: part.continues,
        deleted,
        created_at: AsString(part.created_at),
        updated_at: AsString(part.updated_at),
    }
}

pub fn screen(task: TaskId, screen: &Screen) -> Value {
    let lines = screen
        .rows
        .iter()
        .map(|row| json!({"text": row.text(), "runs": Value::from_iter(row.runs().iter().map(run))}));
    json!({
        "task": AsString(task),
        "cols": screen.size.cols(),
        "rows": screen.size.rows(),
        "title": screen.title,
        "cursor": screen.cursor,
        "modes": screen.modes,
        "lines": Value::from_iter(lines),
    })
}

/// A run has only the style fields that differ from plain text.
fn run(run: &Run) -> Value {
    let style = &run.style;
    let mut fields = Map::from_iter([("text".into(), json!(run.text)), ("width".into(), json!(run.width()))]);
    for (name, color) in [("fg", style.fg), ("bg", style.bg), ("underline_color", style.underline_color)] {
        let value = match color {
            Color::Default => continue,
            Color::Ansi(index) | Color::Indexed(index) => json!(index),
            Color::Rgb(red, green, blue) => json!(format!("#{red:02x}{green:02x}{blue:02x}")),
        };
        fields.insert(name.into(), value);
    }
    fields.extend(style.attributes.iter_names().map(|(name, _)| (name.to_lowercase(), json!(true))));
    fields.extend((style.underline != Underline::None).then(|| ("underline".into(), json!(style.underline))));
    fields.extend(style.link.as_ref().map(|link| ("link".into(), json!(link.uri()))));
    fields.into()
}
