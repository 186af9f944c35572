//! No one request or record costs more than itself.

use std::fs::{self, File};

use nix::sys::signal::Signal;

use crate::conversation::texts;
use crate::resuming::start_agent;
use crate::state::reach;
use crate::support::*;

#[test]
fn a_few_bytes_that_make_many_lines_are_stored_as_they_come_and_once_through_a_crash() {
    let (sandbox, screens) = (Sandbox::new(), 400);
    // Each pair of sequences fills the screen with Es, and then clears it into the transcript.
    fs::write(sandbox.path().join("burst"), "\x1b#8\x1b[2J".repeat(screens)).unwrap();
    sandbox.ok(&[
        "run",
        "-n",
        "t",
        "--size",
        "1000x500",
        "--",
        "sh",
        "-c",
        "cat burst; echo done; read _ <gate",
    ]);
    until_contains("EEE", || sandbox.ok(&["log", "t", "-n", "1"]));
    sandbox.crash_server();
    sandbox.until_shown("t", "done");
    // The lines come to 200 MB.
    assert!(process_figure(sandbox.pids().0, "status", "VmHWM") < 150_000);

    sandbox.open_gate();
    assert_eq!(sandbox.wait("t"), 0);
    let mut log = sandbox.follow(&["log", "t"]);
    let lines = std::iter::from_fn(|| Some(log.line()).filter(|line| !line.is_empty()));
    assert_eq!(lines.filter(|line| line.len() == 1001).count(), screens * 500);
}

#[test]
fn the_largest_messages_can_all_be_held_through_a_restart() {
    let sandbox = Sandbox::new();
    sandbox.run("bystander", "gate; exit 3");
    start_agent(&sandbox, &["--park-after", "1s"]);
    sandbox.ok(&["send", "a", "one", "--wait"]);
    reach(&sandbox, "a", "parked");
    fs::write(sandbox.path().join("broken"), "").unwrap();
    fs::write(sandbox.path().join("message"), "x".repeat(4 << 20)).unwrap();
    let send = || {
        let message = File::open(sandbox.path().join("message")).unwrap();
        String::from_utf8(sandbox.command(&["send", "a", "-"]).stdin(message).output().unwrap().stderr)
            .unwrap()
    };
    for _ in 0..16 {
        assert!(send().contains("is kept"));
    }
    sandbox.ok(&["server", "restart"]);
    assert!(send().contains("too many messages"));
    sandbox.open_gate();
    assert_eq!(sandbox.wait("bystander"), 3);
}

#[test]
fn a_resume_that_is_too_large_for_the_keeper_fails_alone() {
    let sandbox = Sandbox::new();
    sandbox.run("bystander", "gate; exit 3");
    assert_eq!(sandbox.log_of("t", "echo kept"), "kept\n");
    // No shell could pass so much, but a command and an environment that each fit can add up to it.
    let grow = "UPDATE tasks SET command = CAST(printf('%.*c', 9000000, 'x') AS BLOB) WHERE name = 't'";
    rusqlite::Connection::open(sandbox.home.join("medulla.db")).unwrap().execute(grow, []).unwrap();

    assert!(sandbox.error(1, &["resume", "t"]).contains("such large arguments and environment"));
    assert_eq!((sandbox.wait("t"), &*sandbox.ok(&["log", "t"])), (0, "kept\n"));
    sandbox.open_gate();
    assert_eq!(sandbox.wait("bystander"), 3);
}

#[test]
fn a_message_that_still_waits_ends_with_its_sender() {
    let sandbox = Sandbox::new();
    start_agent(&sandbox, &["--park-after", "1s"]);
    sandbox.ok(&["send", "a", "one", "--wait"]);
    reach(&sandbox, "a", "parked");
    let agent = fs::read_to_string(sandbox.path().join("claude")).unwrap();
    fs::write(sandbox.path().join("claude"), format!("read -r _ <gate; {agent}")).unwrap();

    let mut sender = sandbox.follow(&["send", "a", "on second thoughts"]);
    until_contains("starting", || sandbox.task("a")["state"].to_string());
    signal(sender.child.id(), Signal::SIGINT);
    sender.child.wait().unwrap();
    sandbox.open_gate();
    sandbox.ok(&["send", "a", "two", "--wait"]);
    assert_eq!(texts(&sandbox.parts(&["a", "--conversation"])), ["one", "two"]);
}
