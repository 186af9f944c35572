//! A home that the first release is running carries on after the upgrade that the changelog describes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::conversation::texts;
use crate::resuming::start_agent;
use crate::state::reach;
use crate::support::*;

fn first_release() -> PathBuf {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/build-release");
    succeed(Command::new(script).arg("d5c9bc4")).trim_end().into()
}

fn install(sandbox: &mut Sandbox, program: &Path) {
    sandbox.program = sandbox.path().join("medulla");
    succeed(Command::new("cp").arg("--remove-destination").args([program, &sandbox.program]));
}

fn upgrade(sandbox: &mut Sandbox) {
    install(sandbox, Path::new(env!("CARGO_BIN_EXE_medulla")));
    sandbox.ok(&["server", "restart"]);
}

#[test]
#[ignore = "builds the first release from git's history"]
fn live_and_parked_tasks_a_share_and_a_remote_carry_on() {
    let mut sandbox = Sandbox::new();
    install(&mut sandbox, &first_release());
    sandbox.run("live", r#"seq 50000; read -rp "Name? " name; seq 50001 200000; exit ${#name}"#);
    start_agent(&sandbox, &["--park-after", "1s"]);
    sandbox.ok(&["send", "a", "one", "--wait"]);
    reach(&sandbox, "a", "parked");
    fs::write(sandbox.path().join("broken"), "").unwrap();
    assert!(sandbox.error(1, &["send", "a", "two"]).contains("is kept"));
    fs::remove_file(sandbox.path().join("broken")).unwrap();
    reach(&sandbox, "a", "parked");
    reach(&sandbox, "live", "waiting");
    let link = sandbox.ok(&["share", "--all", "--expires", "never"]);
    sandbox.ok(&["remote", "add", "desk", link.trim()]);
    let (before, (_, keeper)) = (sandbox.json(&["ls", "--local"]), sandbox.pids());

    upgrade(&mut sandbox);
    let after = sandbox.json(&["ls", "--local"]);
    for (before, after) in before.as_array().unwrap().iter().zip(after.as_array().unwrap()) {
        assert!(
            before
                .as_object()
                .unwrap()
                .iter()
                .all(|(field, value)| after[field] == *value
                    || field == "question" && after[field] == "Name? …"),
            "{before} {after}"
        );
    }
    assert_eq!((sandbox.pids().1, after.as_array().unwrap().len()), (keeper, 2));
    assert!(sandbox.ok(&["server", "status"]).contains("the keeper is upgraded once it has no tasks"));
    for task in [format!("{}/live", link.trim()), "desk:live".into()] {
        assert!(sandbox.ok(&["screen", &task]).contains("50000\nName?"));
    }

    assert_eq!(sandbox.log_of("new", "echo hello"), "hello\n");
    sandbox.ok(&["send", "a", "three", "--wait"]);
    assert_eq!(texts(&sandbox.parts(&["a", "--conversation"])), ["one", "two", "three"]);
    sandbox.ok(&["send", "live", "Ada"]);
    assert_eq!(sandbox.wait("live"), 3);
    let expected = format!("{}Name? Ada\n{}", numbers(1..=50_000), numbers(50_001..=200_000));
    assert!(sandbox.ok(&["log", "live"]) == expected);

    sandbox.ok(&["kill", "a"]);
    until_gone(keeper);
    assert_eq!(sandbox.log_of("newer", "echo hello"), "hello\n");
    assert!(sandbox.json(&["server", "status"])["keeper_note"].is_null());
}

#[test]
#[ignore = "builds the first release from git's history"]
fn a_fresh_database_takes_over_from_a_keeper_of_the_first_release() {
    let mut sandbox = Sandbox::new();
    install(&mut sandbox, &first_release());
    sandbox.ok(&["run", "-n", "t", "--", "sh", "-c", "echo early; exec cat"]);
    reach(&sandbox, "t", "waiting");
    let before = sandbox.task("t");
    fs::remove_file(sandbox.home.join("medulla.db")).unwrap();

    upgrade(&mut sandbox);
    let after = sandbox.task("cat");
    assert_eq!((&after["id"], &after["pid"]), (&before["id"], &before["pid"]));
    sandbox.ok(&["send", "cat", "late", "--key", "ctrl-d"]);
    assert_eq!((sandbox.wait("cat"), &*sandbox.ok(&["log", "cat"])), (0, "early\nlate\nlate\n"));
}
