//! What a release has stored opens, whole, in every later one.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Map, from_str};

use crate::support::*;

fn releases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/homes")
}

/// A sandbox with a copy of the `home` in `release`. Its links name a relay that does not exist, and
/// reach `relay` all the same, as the HTTP proxy through which they poll.
fn open(release: &Path, relay: &Relay) -> Sandbox {
    let mut sandbox = Sandbox::new();
    succeed(Command::new("cp").arg("-r").args([&release.join("home"), &sandbox.home]));
    reach_through(&mut sandbox, relay);
    sandbox
}

fn reach_through(sandbox: &mut Sandbox, relay: &Relay) {
    sandbox.set("HTTP_PROXY", &relay.url());
    sandbox.set("MEDULLA_INBOX_WS", "0");
}

/// Some output, without any JSON fields that have been added since it was `expected`.
fn as_then(output: &str, expected: &str) -> String {
    let older = |(line, then): (&str, &str)| match (from_str::<Map<_, _>>(line), from_str::<Map<_, _>>(then))
    {
        (Ok(now), Ok(fields)) if fields.iter().all(|(name, value)| now.get(name) == Some(value)) => {
            then.to_owned()
        }
        _ => line.to_owned(),
    };
    output
        .split_inclusive('\n')
        .zip(expected.split_inclusive('\n').chain(std::iter::repeat("")))
        .map(older)
        .collect()
}

/// Each directory has a `home` as a release left it, and in `expected.txt`, commands with what they printed.
#[test]
fn the_homes_of_earlier_releases_open_whole() {
    for release in some_paths(&releases(), "") {
        let relay = Relay::start(&[]);
        let sandbox = open(&release, &relay);
        let expected = fs::read_to_string(release.join("expected.txt")).unwrap();
        let cases = expected.strip_prefix("$ medulla ").expect("it starts with a command");
        for case in cases.split("$ medulla ") {
            let (command, expected) = case.split_once('\n').unwrap();
            let arguments: Vec<_> = command.split(' ').collect();
            assert_eq!(as_then(&sandbox.ok(&arguments), expected), expected, "{release:?}: {command}");
        }
    }
}

#[test]
fn a_stored_share_and_a_stored_remote_still_work() {
    let release = releases().join("1-linked");
    let mut visitor = Sandbox::new();
    // The share is taken only if it has kept the relay's token.
    let token = visitor.path().join("token");
    fs::write(&token, "stored-token").unwrap();
    let relay = Relay::start(&["--token-file", token.to_str().unwrap()]);
    let host = open(&release, &relay);
    reach_through(&mut visitor, &relay);
    host.ok(&["ls"]);
    until_contains("medulla_relay_hosts 1\n", || {
        relay.get("/metrics", "authorization: Bearer stored-token\r\n")
    });

    let link = fs::read_to_string(release.join("home/remotes/desk/link")).unwrap();
    let link = link.trim();
    assert_eq!(visitor.ok(&["log", link]), "shared 日本語\n");
    assert_eq!(host.ok(&["log", "desk:shared"]), "shared 日本語\n");
    assert_eq!(host.json(&["remote", "ls"])[0]["state"], "reachable");
    assert!(visitor.error(1, &["log", &format!("{link}/private")]).contains("private"));

    let shares = host.json(&["shares"]);
    host.ok(&["unshare", shares[0]["id"].as_str().unwrap()]);
    assert!(visitor.error(1, &["log", link]).contains("revoked"));
}
