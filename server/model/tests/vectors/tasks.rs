//! Tasks, as this release writes them, as a later one might, and as no release would.

use medulla_model::codec::named;
use medulla_model::prompt::{Prompt, PromptId, PromptKind, PromptOption};
use medulla_model::screen::Size;
use medulla_model::task::{Exit, Outcome, State, TaskId, TaskInfo};
use medulla_model::time::Timestamp;
use serde_json::{Value, json};

use crate::{NOW, TASK};

pub fn task(state: State) -> TaskInfo {
    TaskInfo {
        agent: Some("claude".into()),
        id: TASK,
        name: "build".parse().unwrap(),
        state,
        state_since: NOW,
        question: (state == State::Waiting).then(|| "\u{feff}Go on?".into()),
        prompt: (state == State::Waiting).then(|| Prompt {
            id: PromptId(0xff_0000_0001),
            kind: PromptKind::Permission,
            text: "rm x\nGo on?".into(),
            is_whole: false,
            options: vec![PromptOption { label: "Yes".into(), detail: Some("now".into()) }],
            is_multiple: false,
        }),
        outcome: (state == State::Idle).then_some(Outcome::Limited),
        summary: Some("429".into()),
        unseen: true,
        turns: 2,
        directory: Some("/src/sub".into()),
        branch: None,
        pid: Some(70_000),
        command: vec!["make".into(), "日本".into()],
        cwd: "/src".into(),
        size: Size::new(300, 24).unwrap(),
        parent: Some(TaskId(1)),
        created_at: Timestamp(5),
        rev: 6,
        watchers: None,
        survivors: Vec::new(),
    }
}

/// The named fields of tasks, some of which must be refused.
pub fn tasks() -> Vec<Vec<u8>> {
    use State::*;
    let states =
        [Starting, Working, Waiting, Idle, Exited(Exit::Code(255)), Exited(Exit::Signal(9)), Lost, Parked];
    let mut tasks: Vec<_> = states.iter().map(|&state| named::encode(&task(state))).collect();
    tasks.extend(other_values().into_iter().map(|(field, value)| edited(|task| task[field] = value)));
    tasks.extend(
        ["question", "cwd"].map(|field| edited(|task| _ = task.as_object_mut().unwrap().remove(field))),
    );
    let idle = named::encode(&task(Idle));
    tasks.extend(VALUES_OF_EVERY_TYPE.map(|value| with_field(&idle, "later", value)));
    tasks.push(with_field(&idle, "__proto__", b"\x80"));
    tasks.push(with_field(&idle, "rev", b"\x01"));
    tasks.push(with_field(&idle, "later", b"\xc1"));
    tasks.push(with_field(&idle, "later", b"\xdd\xff\xff\xff\xff"));
    tasks
}

fn edited(edit: impl FnOnce(&mut Value)) -> Vec<u8> {
    let mut fields = json!(task(State::Waiting));
    edit(&mut fields);
    named::encode(&fields)
}

/// Fields, each with a value that is at or past some limit, or is of a later release.
fn other_values() -> Vec<(&'static str, Value)> {
    let names = json!([
        "",
        "-a",
        " a",
        "a\u{3000}",
        "a:b",
        "a/b",
        "a\n",
        "a\u{202e}",
        "日".repeat(65),
        "🙂".repeat(64)
    ]);
    let states = json!(["dreaming", "toString", "exited", { "dreaming": { "of": [1] } }, { "exited": { "core": 1 } }, 99, null]);
    let by_field = [
        ("name", names),
        ("state", states),
        ("size", json!([[1, 24], [1001, 24], [80, 0], [80, 501], [1000, 500], [80], [80, 24, 1]])),
        ("outcome", json!(["abandoned", { "partly": 1 }])),
        ("pid", json!([u32::MAX, 1u64 << 32, -1, 1.5, "1", true])),
        ("command", json!([[], "make", [1], null])),
    ];
    let each = |(field, values): (_, Value)| {
        values.as_array().unwrap().clone().into_iter().map(move |value| (field, value))
    };
    by_field.into_iter().flat_map(each).collect()
}

/// One for each marker that MessagePack has, or range of them.
#[rustfmt::skip]
const VALUES_OF_EVERY_TYPE: [&[u8]; 36] = [
    b"\x7f", b"\xe0", b"\xc0", b"\xc2", b"\xc3",
    b"\xcc1", b"\xcd12", b"\xce1234", b"\xcf12345678",
    b"\xd01", b"\xd112", b"\xd21234", b"\xd312345678",
    b"\xca1234", b"\xcb12345678",
    b"\xa1x", b"\xd9\x01x", b"\xda\0\x01x", b"\xdb\0\0\0\x01x",
    b"\xc4\x01x", b"\xc5\0\x01x", b"\xc6\0\0\0\x01x",
    b"\x92\x91\x01\x90", b"\xdc\0\x01\x01", b"\xdd\0\0\0\x01\x01",
    b"\x81\x01\x81\xa1x\x02", b"\xde\0\x01\x01\x02", b"\xdf\0\0\0\x01\x01\x02",
    b"\xd4t1", b"\xd5t12", b"\xd6t1234", b"\xd7t12345678", b"\xd8t1234567812345678",
    b"\xc7\x01t1", b"\xc8\0\x01t1", b"\xc9\0\0\0\x01t1",
];

/// A map with one more entry before its own, so that passing over that wrongly spoils the rest.
pub fn with_field(map: &[u8], name: &str, value: &[u8]) -> Vec<u8> {
    const MAP_16: u8 = 0xde;
    let (count, entries) = match map {
        [MAP_16, high, low, entries @ ..] => (u16::from_be_bytes([*high, *low]), entries),
        [marker @ 0x80..=0x8f, entries @ ..] => (u16::from(marker & 0xf), entries),
        _ => panic!("it is no map"),
    };
    [&[MAP_16][..], &(count + 1).to_be_bytes(), &named::encode(&name), value, entries].concat()
}
