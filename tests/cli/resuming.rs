//! Tasks that start again: after a reboot, and after being parked.

use std::fs;

use nix::sys::signal::Signal;

use crate::conversation::{CLAUDE, texts};
use crate::state::reach;
use crate::support::*;

/// Starts a stand-in for Claude Code that notes its arguments, and fails while a file `broken` exists.
pub fn start_agent(sandbox: &Sandbox, options: &[&str]) {
    let script = format!(
        r#"[ -e broken ] && exit 1; echo "$* $SECRET" >>starts; (setsid sleep 601 &); set one; {CLAUDE}"#
    );
    fs::write(sandbox.path().join("claude"), script).unwrap();
    let command = ["-n", "a", "-e", "SECRET=first", "--", "bash", "claude", "--model", "big", "a prompt"];
    sandbox.ok(&[&["run"], options, &command].concat());
    reach(sandbox, "a", "idle");
}

pub fn starts(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.path().join("starts")).unwrap()
}

fn reboot(sandbox: &Sandbox) {
    let (server, keeper) = sandbox.pids();
    signal(keeper, Signal::SIGSTOP);
    for pid in [server, keeper] {
        signal(pid, Signal::SIGKILL);
        until_gone(pid);
    }
    sandbox.end_processes();
}

#[test]
fn a_task_carries_on_after_a_reboot_that_tore_its_journal() {
    let mut sandbox = Sandbox::new();
    sandbox.run("t", r#"printf "\e[31mrun $TRY in ${PWD##*/}"; gate; exit $TRY"#);
    let (first, task) = (sandbox.until_shown("t", "run").trim().to_owned(), sandbox.task("t"));
    assert!(sandbox.error(1, &["resume", "t"]).contains("has not ended"));
    reboot(&sandbox);
    let journal = fs::read_dir(sandbox.home.join("journal").join(task["id"].as_str().unwrap()));
    let segment = journal.unwrap().next().unwrap().unwrap().path();
    fs::write(&segment, [fs::read(&segment).unwrap(), b"torn".into()].concat()).unwrap();
    assert!(sandbox.error(1, &["wait", "t"]).contains("lost"));
    let before = sandbox.ok(&["log", "t"]);
    assert!(before.starts_with(&format!("{first}\n[medulla: the journal is damaged")), "{before}");

    let (mut expected, viewer) = (before, Viewer::attach(&sandbox, "t"));
    for status in ["3", "4"] {
        sandbox.set("TRY", status);
        sandbox.ok(&["resume", "t"]);
        assert!(viewer.until_shown(&format!("run {status}")).contains("read-only"));
        sandbox.crash_server();
        sandbox.open_gate();
        assert_eq!(sandbox.wait("t").to_string(), status);
        expected += &format!("{}\n", first.replace("run ", &format!("run {status}")));
    }
    assert_eq!((sandbox.ok(&["log", "t"]), &sandbox.task("t")["id"]), (expected, &task["id"]));
    assert_eq!(sandbox.ok(&["screen", "t", "--at", "now"]), sandbox.ok(&["screen", "t"]));
    let events = sandbox.ok(&["events", "--since", "0", "--no-follow"]);
    assert!(["lost", "exited 3", "exited 4"].iter().all(|end| events.contains(end)), "{events}");
}

#[test]
fn a_resume_that_cannot_start_loses_nothing() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path().join("gone")).unwrap();
    sandbox.ok(&["run", "-n", "t", "-C", "gone", "--", "sh", "-c", "echo kept; exit 5"]);
    assert_eq!(sandbox.wait("t"), 5);
    fs::remove_dir(sandbox.path().join("gone")).unwrap();
    assert!(sandbox.error(1, &["resume", "t"]).contains("cannot run in"));
    assert_eq!((sandbox.wait("t"), &*sandbox.ok(&["log", "t"])), (5, "kept\n"));
    sandbox.run("t", "gate");
    let old = sandbox.json(&["ls"])[1]["id"].as_str().unwrap().to_owned();
    assert!(sandbox.error(1, &["resume", &old]).contains("in use"));
}

#[test]
fn an_agent_resumes_its_conversation_with_the_callers_environment() {
    let mut sandbox = Sandbox::new();
    start_agent(&sandbox, &[]);
    sandbox.ok(&["send", "a", "before", "--wait"]);
    reboot(&sandbox);
    assert!(sandbox.error(1, &["wait", "a"]).contains("lost"));
    sandbox.set("SECRET", "second");
    sandbox.ok(&["resume", "a"]);
    reach(&sandbox, "a", "idle");
    sandbox.ok(&["send", "a", "after", "--wait"]);
    assert_eq!(starts(&sandbox), "--model big a prompt first\n--resume one --model big second\n");
    assert_eq!(texts(&sandbox.parts(&["a", "--conversation"])), ["before", "after"]);

    sandbox.ok(&["kill", "a"]);
    fs::remove_file(sandbox.path().join(".claude/projects/p/one.jsonl")).unwrap();
    assert!(sandbox.error(1, &["resume", "a"]).contains("one.jsonl is gone"));
}

#[test]
fn a_draft_keeps_an_agent_awake_and_a_dialog_on_waking_can_be_answered() {
    let sandbox = Sandbox::new();
    start_agent(&sandbox, &["--park-after", "1s"]);
    sandbox.ok(&["run", "-n", "child", "--parent", "a", "--", "sleep", "600"]);
    sandbox.ok(&["send", "a", "one", "--wait"]);
    sandbox.ok(&["send", "a", "two", "--no-enter"]);
    sandbox.ok(&["kill", "child"]);
    sandbox.crash_server();
    sandbox.error(124, &["wait", "a", "--for", "parked", "--timeout", "2500ms"]);
    sandbox.ok(&["send", "a", "--key", "enter", "--wait"]);
    reach(&sandbox, "a", "parked");

    let dialog = r#"printf "\e]7501;state=blocked:msg=VHJ1c3Q/\a"; read -rsn1; set one;"#;
    fs::write(sandbox.path().join("claude"), [dialog, CLAUDE].concat()).unwrap();
    assert!(sandbox.error(1, &["send", "a", "three"]).contains("(Trust?)"));
    sandbox.ok(&["send", "a", "--key", "y"]);
    reach(&sandbox, "a", "parked");
    assert_eq!(texts(&sandbox.parts(&["a", "--conversation"])), ["one", "two", "three"]);
}

#[test]
fn a_parked_agent_wakes_once_and_keeps_every_message() {
    let sandbox = Sandbox::new();
    start_agent(&sandbox, &["--park-after", "1s"]);
    let stays_awake = || sandbox.error(124, &["wait", "a", "--for", "parked", "--timeout", "2500ms"]);
    stays_awake(); // It has no conversation yet.
    sandbox.ok(&["run", "-n", "child", "--parent", "a", "--", "sleep", "600"]);
    sandbox.ok(&["send", "a", "one", "--wait"]);
    stays_awake();
    sandbox.ok(&["kill", "child"]);
    reach(&sandbox, "a", "parked");
    assert_eq!(sandbox.processes("a prompt"), [0u32; 0]);
    sandbox.crash_server();
    assert_eq!(sandbox.task("a")["state"], "parked");

    fs::write(sandbox.path().join("broken"), "").unwrap();
    assert!(sandbox.error(1, &["send", "a", "two"]).contains("is kept"));
    reach(&sandbox, "a", "parked");
    sandbox.ok(&["server", "restart"]);
    fs::remove_file(sandbox.path().join("broken")).unwrap();
    sandbox.ok(&["send", "a", "three"]);
    reach(&sandbox, "a", "parked");
    assert_eq!(texts(&sandbox.parts(&["a", "--conversation"])), ["one", "two", "three"]);
    assert_eq!(starts(&sandbox), "--model big a prompt first\n--resume one --model big first\n");

    let viewer = Viewer::start(&sandbox, &["attach", "-i", "a"], 80, 25);
    viewer.until_shown(" idle");
    stays_awake();
    drop(viewer);
    reach(&sandbox, "a", "parked");
    assert_eq!(sandbox.processes("sleep 601").len(), 3);
    sandbox.ok(&["kill", "a"]);
    assert_eq!((&sandbox.task("a")["state"], sandbox.processes("sleep 601").len()), (&"exited".into(), 0));
}

#[test]
fn a_shell_starts_again_where_it_was_or_as_near_as_is_left() {
    let sandbox = Sandbox::new();
    let outer = sandbox.path().canonicalize().unwrap().join("outer");
    let inner = outer.join("inner");
    fs::create_dir_all(&inner).unwrap();
    sandbox.ok(&["run", "-n", "t", "--", "bash", "--norc"]);
    sandbox.ok(&["send", "t", "cd outer/inner"]);
    until_contains("outer/inner", || sandbox.task("t")["directory"].to_string());
    for directory in [&inner, &outer] {
        sandbox.ok(&["kill", "t"]);
        if *directory == outer {
            fs::remove_dir(&inner).unwrap();
        }
        sandbox.ok(&["resume", "t"]);
        sandbox.ok(&["send", "t", r#"echo "[$(basename "$(pwd -P)")]""#]);
        sandbox.until_shown("t", &format!("[{}]", directory.file_name().unwrap().display()));
    }
}
