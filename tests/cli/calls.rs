//! Who may make which call, and how calls end.

use medulla_model::control::Keyboard;
use medulla_model::protocol::{MAX_OPEN, RefusalKind, Reply, Request, Right, Subscribe, calls};
use medulla_model::screen::Size;
use medulla_model::task::TaskId;
use serde_json::json;

use crate::support::*;

/// MessagePack never uses this byte, so whoever decodes it finds it unreadable.
const UNREADABLE: u8 = 0xc1;

fn id_of(sandbox: &Sandbox, name: &str) -> TaskId {
    TaskId::parse(sandbox.task(name)["id"].as_str().unwrap()).unwrap()
}

#[test]
fn a_link_is_refused_each_of_the_owners_calls_before_it_is_decoded() {
    let sandbox = Sandbox::new();
    let mut guest = Peer::guest(&sandbox.ok(&["share", "--all"]));
    let mut owner = Peer::owner(&sandbox);
    for &(name, right) in calls::ALL {
        let refusal = |peer: &mut Peer| peer.call_with_bytes(name, vec![UNREADABLE]).unwrap_err().kind;
        let expected = if right == Right::Watch { RefusalKind::Unreadable } else { RefusalKind::Forbidden };
        assert_eq!((refusal(&mut guest), refusal(&mut owner)), (expected, RefusalKind::Unreadable), "{name}");
    }
}

#[test]
fn the_docs_give_each_call_its_right() {
    let page = include_str!("../../docs/protocol.md");
    for (name, right) in calls::ALL {
        let row = page.lines().find(|line| line.starts_with(&format!("| `{right:?}` |"))).unwrap();
        assert!(row.contains(&format!("`{name}`")), "{name}");
    }
}

#[test]
fn a_links_keyboard_is_neither_decoded_nor_typed() {
    let sandbox = Sandbox::new();
    sandbox.run("t", "read -r line; echo got $line; gate");
    let mut guest = Peer::guest(&sandbox.ok(&["share", "t"]));
    guest.send(Request::Keyboard(vec![0xff]).encode());
    guest.send(Request::keyboard(&Keyboard::Attach(id_of(&sandbox, "t"), Size::DEFAULT)).encode());
    guest.send(Request::keyboard(&Keyboard::Input { bytes: "guest\r".into(), is_typing: true }).encode());
    guest.call("ping", json!({})).unwrap();
    sandbox.ok(&["send", "t", "owner"]);
    assert!(sandbox.until_shown("t", "got ").contains("got owner"));
    assert_eq!(sandbox.task("t")["cols"], 80);
}

#[test]
fn one_call_too_many_is_refused_alone_and_a_cancelled_one_makes_room() {
    let sandbox = Sandbox::new();
    sandbox.run("t", "gate");
    let task = id_of(&sandbox, "t");
    let mut peer = Peer::owner(&sandbox);
    for id in 0..MAX_OPEN as u32 {
        peer.begin(id, "wait", &json!({"task": task}));
    }
    assert_eq!(peer.call("ping", json!({})).unwrap_err().kind, RefusalKind::Busy);
    peer.send(Request::Subscribe(Subscribe { task, max_fps: 1, resync: false }).encode());
    assert!(matches!(peer.recv(), Reply::Closed(closed) if closed.refusal.kind == RefusalKind::Busy));

    peer.send(Request::Cancel(0).encode());
    peer.call("ping", json!({})).unwrap();
    sandbox.open_gate();
    let mut answered: Vec<_> = (1..MAX_OPEN)
        .map(|_| match peer.recv() {
            Reply::Answer(id, _) => id,
            other => panic!("{other:?}"),
        })
        .collect();
    answered.sort();
    assert_eq!(answered, Vec::from_iter(1..MAX_OPEN as u32));
    // An answer to the cancelled call would come before this one.
    peer.call("ping", json!({})).unwrap();
}
