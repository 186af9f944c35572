//! What is too large for a message fails its own call, and nothing else.

use std::fs;

use medulla_model::protocol::RefusalKind;
use serde_json::json;

use crate::support::*;

#[test]
fn a_record_that_outgrows_a_message_is_cut_and_the_rest_is_read() {
    let sandbox = Sandbox::new();
    let record = |id: &[u8], text: &[u8]| {
        [br#"{"type":"user","sessionId":"s","uuid":""#, id, br#"","message":{"content":""#, text, b"\"}}\n"]
            .concat()
    };
    let not_utf8 = vec![0xff; 23_000_000];
    let records = [
        record(b"1", b"before"),
        record(b"2", &not_utf8),
        record(&not_utf8, b"long id"),
        record(b"4", b"after"),
    ];
    fs::write(sandbox.path().join("s.jsonl"), records.concat()).unwrap();
    sandbox.ok(&["import", "s.jsonl"]);

    for arguments in [&["log", "s"][..], &["log", "--since", "0"]] {
        let log = sandbox.ok(arguments);
        let places =
            ["before", "more bytes are not shown]", "long id", "after"].map(|text| log.find(text).unwrap());
        assert!(places.is_sorted(), "{arguments:?}");
    }
    assert!(sandbox.ok(&["search", "after", "-C", "2"]).ends_with("s:user:after\n"));
    assert_eq!(sandbox.ok(&["wait", "s", "--text", "after"]), "after\n");
}

#[test]
fn an_answer_over_the_limit_is_refused_and_the_connection_goes_on() {
    let sandbox = Sandbox::new();
    sandbox.log_of("t", "true");
    // No program takes so long a command, but a list must cope with whatever is stored.
    let database = rusqlite::Connection::open(sandbox.home.join("medulla.db")).unwrap();
    database.execute("UPDATE tasks SET cwd = ?", [vec![b'x'; 65 << 20]]).unwrap();

    let mut peer = Peer::owner(&sandbox);
    assert_eq!(peer.call("list", json!({"all": true})).unwrap_err().kind, RefusalKind::TooLarge);
    peer.call("ping", json!({})).unwrap();
    assert!(sandbox.error(1, &["ls"]).contains("over the limit"));
}

#[test]
fn a_request_that_is_too_large_for_a_link_fails_at_once() {
    let (host, here) = (Sandbox::new(), Sandbox::new());
    host.log_of("t", "echo hello");
    let link = host.ok(&["share", "t"]);
    let error = here.error(2, &["search", &"x".repeat(40_000), link.trim()]);
    assert!(error.contains("the request takes") && error.contains("over the limit of 32768"), "{error}");
}

#[test]
fn huge_commands_are_cut_in_a_list_that_they_would_make_too_large() {
    let sandbox = Sandbox::new();
    sandbox.log_of("huge", "true");
    sandbox.log_of("small", "true");
    let database = rusqlite::Connection::open(sandbox.home.join("medulla.db")).unwrap();
    let command = [&b"echo\0"[..], &vec![b'x'; 65 << 20]].concat();
    database.execute("UPDATE tasks SET command = ? WHERE name = 'huge'", [command]).unwrap();
    assert_eq!(sandbox.task("huge")["command"], json!(["echo", "…"]));
    assert_eq!(sandbox.task("small")["command"].as_array().unwrap().len(), 3);
}
