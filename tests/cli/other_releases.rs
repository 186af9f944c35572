//! A peer of a later release says things that this one has never heard of, and nothing is lost by it.

use medulla_model::codec::named;
use medulla_model::protocol::{CallId, Refusal, RefusalKind, Reply};
use serde_json::{Value, json};

use crate::support::*;

const UNKNOWN_MESSAGE: [u8; 4] = [200, 1, 2, 3];

fn answer(id: CallId, fields: &Value) -> Vec<u8> {
    Reply::Answer(id, named::encode(fields)).encode()
}

fn task(name: &str, state: Value) -> Value {
    json!({
        "id": 1, "name": name, "state": state, "state_since": 0, "command": ["make"], "cwd": "/",
        "size": [80, 24], "created_at": 0, "rev": 0, "mood": {"is": ["good", 1.5]},
    })
}

#[test]
fn the_server_passes_over_what_a_later_client_adds() {
    let sandbox = Sandbox::new();
    sandbox.log_of("t", "true");
    let link = sandbox.ok(&["share", "t"]);
    for mut peer in [Peer::owner(&sandbox), Peer::guest(&link)] {
        peer.send(UNKNOWN_MESSAGE.into());
        assert_eq!(peer.call("teleport", json!({})).unwrap_err().kind, RefusalKind::Unsupported);
        assert_eq!(peer.call("list", json!({"all": "yes"})).unwrap_err().kind, RefusalKind::Unreadable);

        let listed = peer.call("list", json!({"order": {"by": ["mood"]}, "all": true})).unwrap();
        let states = json!(["pondering", {"limited": {"until": 5}}, "idle"]);
        let ended = peer.call("until", json!({"task": listed["tasks"][0]["id"], "states": states})).unwrap();
        assert_eq!((&ended["name"], &ended["state"]), (&json!("t"), &json!({"exited": {"code": 0}})));
    }
}

#[test]
fn the_client_passes_over_what_a_later_server_adds() {
    let sandbox = Sandbox::new();
    let server = StandIn::new(&sandbox);
    let tasks = [
        task("bare", json!("pondering")),
        task("laden", json!({"limited": {"until": 5}})),
        task("known", json!({"exited": {"code": 3}})),
    ];
    let list = json!({"count": 3, "tasks": tasks});
    let respond = |id, _: &str| vec![UNKNOWN_MESSAGE.into(), answer(id + 100, &json!(0)), answer(id, &list)];

    let table = server.serve(respond, || sandbox.ok(&["ls"]));
    let rows: Vec<_> =
        table.lines().skip(1).map(|row| Vec::from_iter(row.split_whitespace().take(2))).collect();
    assert_eq!(rows, [["bare", "unknown"], ["laden", "unknown"], ["known", "exited"]]);
    assert_eq!(server.serve(respond, || sandbox.task("laden"))["state"], "unknown");
}

#[test]
fn a_server_that_lacks_a_call_is_named_as_the_older() {
    let sandbox = Sandbox::new();
    let server = StandIn::new(&sandbox);
    let refusing =
        |kind| move |id, _: &str| vec![Reply::Refused(id, Refusal::new(kind, "not today")).encode()];
    let error = server.serve(refusing(RefusalKind::Unsupported), || sandbox.error(1, &["shares"]));
    assert!(error.contains("the server is older") && error.contains("medulla server restart"), "{error}");
    let error = server.serve(refusing(RefusalKind::Unknown), || sandbox.error(1, &["shares"]));
    assert_eq!(error, "medulla: not today\n");
}
