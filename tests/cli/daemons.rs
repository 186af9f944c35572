//! The two daemons stay, and stay the only ones, whatever is done to them by accident.

use std::fs::{self, File};
use std::process::Command;

use nix::sys::signal::Signal;

use crate::support::*;

fn delete(sandbox: &Sandbox, extensions: &[&str]) {
    for file in fs::read_dir(&sandbox.home).unwrap().map(|entry| entry.unwrap().path()) {
        if file.extension().is_some_and(|extension| extensions.iter().any(|&wanted| extension == wanted)) {
            fs::remove_file(file).unwrap();
        }
    }
}

#[test]
fn no_stray_signal_ends_a_daemon_but_sigterm_stops_the_server() {
    let sandbox = Sandbox::new();
    sandbox.run("t", "gate; exit 4");
    let (server, keeper) = sandbox.pids();
    let script = format!(
        "set -e; for n in {{1..64}}; do case $(kill -l $n) in
             KILL | STOP) ;; TERM) kill -$n $PPID ;; *) kill -$n $PPID {server} ;;
         esac; done; echo sent"
    );
    assert_eq!(sandbox.log_of("stray", &script), "sent\n");
    assert_eq!(sandbox.pids(), (server, keeper));

    signal(server, Signal::SIGTERM);
    until_gone(server);
    sandbox.open_gate();
    assert_eq!((sandbox.wait("t"), sandbox.pids().1), (4, keeper));
}

#[test]
fn a_task_starts_with_no_signal_ignored_or_blocked() {
    let sandbox = Sandbox::new();
    let script =
        r#"trap '' HUP INT PIPE TERM 40; "$0" run -n t -- grep -E '^Sig(Blk|Ign)' /proc/self/status"#;
    succeed(Command::new("bash").args(["-c", script]).arg(&sandbox.program).env_clear().envs(sandbox.env()));
    assert_eq!(sandbox.wait("t"), 0);
    assert_eq!(sandbox.ok(&["log", "t"]).matches(&"0".repeat(16)).count(), 2);
}

#[test]
fn deleted_sockets_and_locks_make_no_second_daemon_and_lose_no_task() {
    let sandbox = Sandbox::new();
    sandbox.run("t", "gate; exit 6");
    let (server, keeper) = sandbox.pids();
    delete(&sandbox, &["sock", "lock", "start"]);
    assert_eq!((sandbox.pids(), sandbox.processes("daemon server")), ((server, keeper), vec![server]));
    assert!(sandbox.home.join("server.lock").exists());

    delete(&sandbox, &["sock", "lock"]);
    for role in ["server", "keeper"] {
        let launch = sandbox.command(&["daemon", role]).output().unwrap();
        assert!(String::from_utf8(launch.stderr).unwrap().contains(&format!("another {role} is running")));
    }
    delete(&sandbox, &["sock", "lock"]);
    sandbox.ok(&["server", "restart"]);
    until_gone(server);
    assert_eq!(sandbox.processes("daemon keeper"), [keeper]);
    sandbox.open_gate();
    assert_eq!(sandbox.wait("t"), 6);
}

#[test]
fn a_stopped_daemon_that_cannot_be_reached_is_named() {
    let sandbox = Sandbox::new();
    sandbox.run("t", "gate");
    let (server, _) = sandbox.pids();
    signal(server, Signal::SIGSTOP);
    delete(&sandbox, &["sock"]);
    let error = sandbox.error(1, &["ls"]);
    assert!(error.contains(&format!("server (pid {server})")) && error.contains("stopped"), "{error}");
}

#[test]
fn a_command_that_is_stuck_starting_the_server_does_not_hold_the_others_for_good() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ls"]);
    sandbox.ok(&["server", "stop"]);
    let turn = File::create(sandbox.home.join("server.start")).unwrap();
    turn.lock().unwrap();
    assert_eq!(sandbox.log_of("t", "echo hello"), "hello\n");
}

#[test]
fn each_of_many_sends_at_once_arrives_once_through_a_crash() {
    const SENDERS: u32 = 100;
    let sandbox = Sandbox::new();
    sandbox.run("t", "stty -echo; echo ready; cat >got");
    sandbox.until_shown("t", "ready");
    let got = || fs::read_to_string(sandbox.path().join("got")).unwrap_or_default();
    let (server, _) = sandbox.pids();
    let senders: Vec<_> = (1..=SENDERS).map(|n| sandbox.follow(&["send", "t", &n.to_string()])).collect();
    until(|| if got().is_empty() { Err("for the first message") } else { Ok(()) });
    signal(server, Signal::SIGKILL);
    for sender in senders {
        sender.rest();
    }

    sandbox.ok(&["send", "t", "--key", "ctrl-d"]);
    assert_eq!(sandbox.wait("t"), 0);
    let mut arrived: Vec<u32> = got().lines().map(|line| line.parse().unwrap()).collect();
    arrived.sort_unstable();
    assert_eq!(arrived, Vec::from_iter(1..=SENDERS));
}

#[test]
fn signals_that_piled_up_while_it_was_stopped_do_not_end_the_keeper() {
    let sandbox = Sandbox::new();
    sandbox.run("t", "gate; exit 4");
    let (_, keeper) = sandbox.pids();
    for stray in [Signal::SIGSTOP, Signal::SIGHUP, Signal::SIGINT, Signal::SIGTERM, Signal::SIGCONT] {
        signal(keeper, stray);
    }
    sandbox.open_gate();
    assert_eq!((sandbox.wait("t"), sandbox.pids().1), (4, keeper));
}

#[test]
fn the_documented_unit_outlasts_an_out_of_memory_kill() {
    let manual = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/durability.md")).unwrap();
    let service = manual.split_once("[Service]").unwrap().1.split("[Install]").next().unwrap();
    assert!(service.lines().any(|line| line.trim() == "OOMPolicy=continue"), "{service}");
}
