//! What the page is told. A vector's value is null where the bytes must be refused.

use medulla_model::codec::{self, named};
use medulla_model::protocol::calls::*;
use medulla_model::protocol::{Closed, Refusal, RefusalKind, Reply};
use medulla_model::screen::Frame;
use medulla_model::share::Scope;
use medulla_model::task::State;
use medulla_model::time::Timestamp;
use medulla_model::transcript::{AgentSpan, Block, Kind, Message, MessageKind, Part, Progress, Role, Stamp};
use serde_json::{Value, json};

use crate::requests::sealed_query;
use crate::screens::{LINK, styled_screen};
use crate::tasks::{task, tasks, with_field};
use crate::{NOW, TASK, hex};

pub fn envelopes() -> Vec<Value> {
    use RefusalKind::*;
    let refusal = |kind| Refusal::new(kind, "no");
    let frame = Reply::Frame(TASK, Frame::single(&styled_screen())).encode();
    let goodbye = Reply::Goodbye(refusal(Failed)).encode();
    let mut replies = vec![
        frame.clone(),
        Reply::Status(task(State::Idle).into()).encode(),
        Reply::Closed(Closed { task: TASK, refusal: refusal(Failed) }).encode(),
        Reply::Answer(300, named::encode(&Done {})).encode(),
        goodbye.clone(),
        replace(&goodbye, b"failed", b"fallen"),
        replace(&goodbye, b"\xa2no", b"\xa3no"),
        replace(&goodbye, b"\xa2no", b"\xa2n\xff"),
        vec![],
        vec![99],
        vec![255, 1, 2],
    ];
    let kinds = [Failed, Unsupported, Forbidden, Unreadable, TooLarge, Busy];
    replies.extend(kinds.map(|kind| Reply::Refused(300, refusal(kind)).encode()));
    let links = ["javascript:x", "https://a b", "https://é", "MAILTO:a", "http"];
    replies.extend(links.map(|link| replace(&frame, &codec::encode(&LINK), &codec::encode(&link))));
    let vector = |bytes: &Vec<u8>| match Reply::decode(bytes) {
        Ok(None) => json!({ "ignored": hex(bytes) }),
        reply => json!({ "reply": hex(bytes), "value": reply.ok() }),
    };
    replies.iter().map(vector).collect()
}

pub fn answers() -> Vec<Value> {
    let agent_spans = vec![AgentSpan { from: Timestamp(1), until: Some(NOW), first_message: 2 }];
    let progress = Progress { task: TASK, name: task(State::Idle).name, writing: Some(3), agent_spans };
    let on_screen = vec![lines("a\nb\nc\n")];
    let mut vectors = [
        now_and_later::<GrantQuery>(Grant { scope: Scope::All, expires_at: None }),
        now_and_later::<GrantQuery>(Grant { scope: Scope::Only(vec![TASK]), expires_at: Some(NOW) }),
        now_and_later::<RosterQuery>(Roster { version: 3, tasks: vec![task(State::Waiting)] }),
        now_and_later::<SnapshotQuery>(Snapshot {
            on_screen,
            sealed: sealed_query(),
            progress: progress.clone(),
        }),
        now_and_later::<ChangesQuery>(Changes { blocks: vec![], through: 1, head: 2, tasks: vec![progress] }),
    ]
    .concat();
    vectors.extend(tasks().iter().map(|task| answer::<Find>(task)));
    vectors.extend(pages().iter().map(|page| page_with_parts(page)));
    vectors
}

fn answer<C: Call>(bytes: &[u8]) -> Value {
    json!({ "call": C::NAME, "answer": hex(bytes), "value": named::decode::<C::Answer>(bytes).ok() })
}

/// An answer as it is, and with a field of a later release.
fn now_and_later<C: Call>(value: C::Answer) -> [Value; 2] {
    let bytes = named::encode(&value);
    [answer::<C>(&bytes), answer::<C>(&with_field(&bytes, "later", &named::encode(&["x"])))]
}

fn page_with_parts(bytes: &[u8]) -> Value {
    let mut vector = answer::<SealedQuery>(bytes);
    if let Ok(SealedPage { blocks, .. }) = named::decode(bytes) {
        let part = |part: Part| json!([part.seq, part.rev, part.created_at, part.text, part.continues]);
        vector["parts"] = blocks.iter().flat_map(Block::parts).map(part).collect();
    }
    vector
}

fn pages() -> Vec<Vec<u8>> {
    let page = |block| named::encode(&SealedPage { blocks: vec![block], next: Some(9) });
    let mut pages: Vec<_> = blocks().into_iter().map(page).collect();
    let said = page(message(Role::User, MessageKind::Text));
    let kind = |index: u8| [codec::encode(&TASK), vec![index]].concat();
    pages.push(replace(&said, b"user", b"muse"));
    pages.push(replace(&said, b"text", b"song"));
    pages.push(replace(&said, &kind(3), &kind(99)));
    pages.push(replace(&page(lines("a\nb\nc\n")), &kind(0), &kind(99)));
    pages.push(replace(&page(lines("a\nb\n\r\n")), &kind(0), &kind(99)));
    pages
}

/// For what the types here cannot express.
fn replace(bytes: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let at = bytes.windows(old.len()).position(|window| window == old).unwrap();
    [&bytes[..at], new, &bytes[at + old.len()..]].concat()
}

fn lines(text: &str) -> Block {
    let stamp = |count, at| Stamp { count, created_at: Timestamp(at), updated_at: NOW };
    let (stamps, kind) = (vec![stamp(2, 1), stamp(1, 2)], Kind::Output);
    Block {
        task: TASK,
        kind,
        id: 10,
        seq: 20,
        rev: 30,
        stamps,
        text: text.into(),
        continues: true,
        message: None,
    }
}

fn message(role: Role, kind: MessageKind) -> Block {
    let (message, stamps) = (
        Some(Message {
            id: "m:1".into(),
            role,
            kind,
            call_id: Some("c".into()),
            call: Some("Bash: ls".into()),
            is_error: true,
        }),
        lines("").stamps.split_off(1),
    );
    Block { kind: Kind::Message, id: 0, stamps, continues: false, message, ..lines("one\n\ntwo\n") }
}

/// Sound blocks, then unsound ones.
fn blocks() -> Vec<Block> {
    use MessageKind::*;
    let roles = [Role::User, Role::Assistant, Role::Tool, Role::System].into_iter().cycle();
    let kinds = [Text, Thinking, ToolCall, ToolResult, Command, Error, Plan, Summary, Notice];
    let mut blocks: Vec<_> = roles.zip(kinds).map(|(role, kind)| message(role, kind)).collect();
    blocks.extend(
        [Kind::Retracted, Kind::Removed, Kind::Message].map(|kind| Block { kind, ..lines("\n\n\n") }),
    );
    let texts =
        ["\x1b[0;4:3m£\t\x1b[0m", "\x1b[2J", "\x1b]52;c;aGk=\x07", "\r", "\u{9b}", "\x1b[", "\x7f", "\n"];
    blocks.extend(texts.map(|text| lines(&format!("a\n\n{text}\n"))));
    blocks.extend([lines("a\nb\nc\nd"), Block { kind: Kind::Output, ..message(Role::User, Text) }]);
    blocks
}
