//! opencode. All its sessions are in one SQLite file, whose rows it updates in place, and nothing ties one to its
//! process. That file holds credentials too, so it is opened read-only, and only three of its tables can be read.

use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use medulla_model::input::Key;
use medulla_model::time::Timestamp;
use medulla_model::transcript::MessageKind::*;
use medulla_model::transcript::Role::*;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::{Connection, OpenFlags, Row, params};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::binding::by_prompt;
use super::reading::wording::{describe_call, text_of};
use super::reading::{BATCH_BYTES, Batch, Said};
use super::*;

static PROFILE: Profile = Profile {
    name: "opencode",
    title: "opencode",
    package: "opencode-ai",
    rules: include_str!("rules/opencode.toml"),
    submitting: Submitting::OnceShown,
    interrupt: &[Key::ESCAPE, Key::ESCAPE],
    session_variable: None,
    syntax: Syntax {
        switches: "--auto --mdns --mini --no-replay --print-logs --pure",
        valued: "--agent --hostname --log-level -m --model --port",
        lists: "--cors",
        spent: "-c --continue -s --session --fork --prompt",
        prompting: "--prompt",
        batch: "run serve web acp attach pr",
    },
};

const TABLES: [&str; 3] = ["session", "message", "part"];

const SQLITE_HEADER: &[u8] = b"SQLite format 3\0";

pub struct Opencode;

/// Its bookmark.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Place {
    /// When the first message that may still change was made, and its id.
    created: u64,
    id: String,
    /// Of all that was read from there on, so that it is not stored again until it changes.
    digest: u64,
}

impl Agent for Opencode {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn bind(&self, running: &Running, clues: &Clues) -> Result<Binding> {
        by_prompt(self, clues, |turn| {
            let file = running.files_being_written().find(|file| is_database(file));
            let file = file.context("opencode has no database open")?;
            let directory = running.directory().context("opencode's directory is not known")?;
            let db = open(&file)?;
            let mut select = db.prepare(
                "SELECT id FROM session WHERE parent_id IS NULL AND directory = ?
                 AND EXISTS (SELECT 1 FROM message WHERE session_id = session.id AND time_created >= ?)",
            )?;
            let from = Place { created: turn.earliest().0, ..Place::default() };
            let candidate =
                |row: &Row<'_>| Ok((Session { file: file.clone(), id: row.get(0)? }, from.bookmark()));
            let candidates =
                select.query_map(params![directory.to_string_lossy(), from.created], candidate)?;
            Ok(candidates.collect::<Result<_, _>>()?)
        })
    }

    fn sessions_in(&self, file: &Path) -> Result<Vec<Opening>> {
        let mut header = Vec::new();
        File::open(file)?.take(SQLITE_HEADER.len() as u64).read_to_end(&mut header)?;
        if header != SQLITE_HEADER {
            return Ok(Vec::new());
        }
        let db = open(file)?;
        let mut select = db
            .prepare("SELECT id, directory, parent_id IS NOT NULL FROM session ORDER BY time_updated DESC")
            .context("it is a database, but opencode's sessions cannot be read from it")?;
        let opening = |row: &Row<'_>| {
            let (id, directory): (String, String) = (row.get(0)?, row.get(1)?);
            Ok(Opening { is_subagents: row.get(2)?, ..Opening::new(file, &id, Some(&directory)) })
        };
        Ok(select.query_map([], opening)?.collect::<Result<_, _>>()?)
    }

    fn read(&self, session: &Session, from: &Bookmark) -> Result<Batches> {
        let place: Place = serde_json::from_str(&from.0).unwrap_or_default();
        let mut rows = Rows {
            db: open(&session.file)?,
            session: session.id.clone(),
            next: Some(place.clone()),
            place,
            is_held: false,
        };
        Ok(Box::new(std::iter::from_fn(move || rows.next_batch().transpose())))
    }

    fn locate(&self, session: &Session) -> Option<Session> {
        let db = open(&session.file).ok()?;
        let exists = db.prepare("SELECT 1 FROM session WHERE id = ?").ok()?.exists([&session.id]).ok()?;
        exists.then(|| session.clone())
    }

    fn restore(&self, arguments: &mut Arguments, past: &Past) -> Result<Option<PathBuf>> {
        // As `Plan auto`: the name of the agent that has the turn, in capitals, and whether all is approved.
        let shown = past.mode.as_deref().unwrap_or_default();
        let agent = shown.strip_suffix(" auto").unwrap_or(shown);
        if agent == shown {
            arguments.remove("--auto");
        }
        if !agent.is_empty()
            && arguments.value("--agent").is_none_or(|given| !given.eq_ignore_ascii_case(agent))
        {
            arguments.set("--agent", Some(&agent.to_lowercase()));
        }
        Ok(past.directory.clone())
    }

    fn resuming(&self, session: &Session) -> Vec<String> {
        vec!["--session".into(), session.id.clone()]
    }
}

impl Place {
    fn bookmark(&self) -> Bookmark {
        Bookmark(serde_json::json!(self).to_string())
    }
}

fn is_database(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("opencode") && name.ends_with(".db")
}

fn open(file: &Path) -> Result<Connection> {
    // With no write-ahead log, nothing has it open, and SQLite would make one beside it.
    let is_at_rest = !Path::new(&[file.as_os_str(), "-wal".as_ref()].join("".as_ref())).exists();
    let path = percent_encode(file.as_os_str().as_bytes(), NON_ALPHANUMERIC);
    let uri = format!("file:{path}?immutable={}", u8::from(is_at_rest));
    let mut db =
        Connection::open_with_flags(uri, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?;
    db.authorizer(Some(|context: AuthContext<'_>| match context.action {
        AuthAction::Read { table_name, .. } if !TABLES.contains(&table_name) => Authorization::Deny,
        _ => Authorization::Allow,
    }))?;
    Ok(db)
}

/// A session's messages, being read.
struct Rows {
    db: Connection,
    session: String,
    /// Where the next batch starts, unless there is none.
    next: Option<Place>,
    /// Where the next reading must start.
    place: Place,
    /// Whether that stays at a reply which is still being written.
    is_held: bool,
}

impl Rows {
    fn next_batch(&mut self) -> Result<Option<Batch>> {
        let Some(from) = self.next.take() else { return Ok(None) };
        let mut select = self.db.prepare_cached(
            "SELECT id, time_created, data FROM message WHERE session_id = ? AND (time_created, id) >= (?, ?)
             ORDER BY time_created, id",
        )?;
        let mut rows = select.query(params![self.session, from.created, from.id])?;
        let (mut batch, mut bytes, known) = (Batch::default(), 0, self.place.clone());
        while let Some(row) = rows.next()? {
            let here = Place { id: row.get(0)?, created: row.get(1)?, digest: 0 };
            if bytes >= BATCH_BYTES {
                self.next = Some(here);
                break;
            }
            let Ok(message) = serde_json::from_slice::<Value>(row.get_ref(2)?.as_bytes()?) else {
                batch.unreadable += 1;
                continue;
            };
            // A reply that was cut off by a crash is never completed, but a later one follows it.
            let is_reply = message["role"] == "assistant";
            if is_reply || !self.is_held {
                self.is_held = is_reply && message["time"]["completed"].is_null();
                self.place = here.clone();
            }
            let entries = entries(&self.db, &here, &message)?;
            for entry in &entries {
                bytes += entry.text.len();
                self.place.digest =
                    xxhash_rust::xxh3::xxh3_64_with_seed(entry.text.as_bytes(), self.place.digest);
            }
            batch.entries.extend(entries);
        }
        batch.bookmark = self.place.bookmark();
        Ok((self.place != known || self.next.is_some()).then_some(batch))
    }
}

fn entries(db: &Connection, place: &Place, message: &Value) -> Result<Vec<Entry>> {
    let mut select =
        db.prepare_cached("SELECT id, time_created, data FROM part WHERE message_id = ? ORDER BY id")?;
    let (mut rows, mut entries) = (select.query([&place.id])?, Vec::new());
    while let Some(row) = rows.next()? {
        let (id, at): (String, _) = (row.get(0)?, Timestamp(row.get(1)?));
        let part: Value = serde_json::from_slice(row.get_ref(2)?.as_bytes()?).unwrap_or_default();
        let ended = part["state"]["time"]["end"].as_u64().map_or(at, Timestamp);
        entries.extend(said(message, &part).and_then(|said| said.into_entry(id.clone(), at)));
        entries.extend(result(&part).and_then(|said| said.into_entry(format!("{id}:1"), ended)));
    }
    let error = &message["error"];
    let kind = if error["name"] == "MessageAbortedError" { Notice } else { Error };
    let text = text_of(error["data"].get("message").unwrap_or(&error["name"]), "\n");
    entries.extend(Said::new(System, kind, text).into_entry(place.id.clone(), Timestamp(place.created)));
    Ok(entries)
}

fn said(message: &Value, part: &Value) -> Option<Said> {
    let is_streaming =
        part["time"].is_object() && part["time"]["end"].is_null() && message["time"]["completed"].is_null();
    let (role, kind) = match (part["type"].as_str()?, message["role"].as_str()?) {
        ("tool", _) if part["state"]["status"] != "pending" => {
            return Some(Said::call(
                &part["callID"],
                describe_call(part["tool"].as_str()?, &part["state"]["input"]),
            ));
        }
        _ if part["synthetic"] == true => return None,
        ("text", "user") => (User, Text),
        _ if is_streaming => return None,
        ("text", _) if message["summary"] == true => (System, Summary),
        ("text", _) => (Assistant, Text),
        ("reasoning", _) => (Assistant, Thinking),
        _ => return None,
    };
    Some(Said::new(role, kind, part["text"].as_str()?))
}

/// A tool's part has its result too.
fn result(part: &Value) -> Option<Said> {
    let state = &part["state"];
    let (text, is_error) = match state["status"].as_str()? {
        "completed" => (&state["output"], state["metadata"]["exit"].as_i64().is_some_and(|code| code != 0)),
        "error" => (&state["error"], true),
        _ => return None,
    };
    Some(Said::result(&part["callID"], text_of(text, "\n").trim_end(), is_error))
}
