//! What agents do besides answering: moving, changing mode, scheduling, and leaving their commands to a daemon.

use std::fs;
use std::process::Command;

use crate::conversation::{CLAUDE, texts};
use crate::resuming::{start_agent, starts};
use crate::state::reach;
use crate::support::*;

fn install(sandbox: &Sandbox, name: &str, script: &str) {
    fs::write(sandbox.path().join("source"), format!("#!/bin/bash\n{script}")).unwrap();
    succeed(Command::new("install").args(["source", name]).current_dir(sandbox.path()));
}

/// A stand-in for Claude Code that notes its arguments and directory, and runs a message that starts with `!`.
fn install_claude(sandbox: &Sandbox) {
    let obeying = CLAUDE.replace("sleep .2", r#"sleep .2; [[ $text != !* ]] || eval "${text:1}""#);
    install(sandbox, "claude", &format!(r#"echo "$* in ${{PWD#$HOME}}" >>~/starts; set one; {obeying}"#));
}

fn say(sandbox: &Sandbox, text: &str) {
    reach(sandbox, "a", "idle");
    sandbox.ok(&["send", "a", text, "--wait"]);
}

fn restart(sandbox: &Sandbox) {
    sandbox.ok(&["kill", "a"]);
    sandbox.ok(&["resume", "a"]);
    reach(sandbox, "a", "idle");
}

#[test]
fn an_agent_that_moves_with_its_session_is_followed_and_resumed_there() {
    let sandbox = Sandbox::new();
    install_claude(&sandbox);
    sandbox.ok(&["run", "-n", "a", "--", "./claude", "-w"]);
    say(&sandbox, "before");
    fs::create_dir(sandbox.path().join("sub")).unwrap();
    let moving = "!cd sub; mv ~/.claude/projects/{p,q}; ln -s q ~/.claude/projects/p";
    say(&sandbox, moving);
    fs::remove_file(sandbox.path().join(".claude/projects/p")).unwrap();
    restart(&sandbox);
    assert_eq!(starts(&sandbox), "-w in \n--resume one in /sub\n");
    assert_eq!(texts(&sandbox.parts(&["a", "--conversation"])), ["before", moving]);
    assert_eq!(sandbox.task("a")["agent"], "claude");
}

#[test]
fn an_agent_resumes_in_the_mode_that_it_last_showed() {
    let sandbox = Sandbox::new();
    install_claude(&sandbox);
    fs::write(sandbox.path().join("box"), "────────\n❯ \n────────\n  ⏸ plan mode on").unwrap();
    sandbox.ok(&["run", "-n", "a", "--", "./claude", "--permission-mode", "acceptEdits"]);
    say(&sandbox, "!cat box");
    // The second time, it has not shown its mode since it was resumed.
    (0..2).for_each(|_| restart(&sandbox));
    assert!(
        starts(&sandbox).ends_with("\n--resume one --permission-mode plan in \n"),
        "{}",
        starts(&sandbox)
    );
}

#[test]
fn a_first_prompt_never_runs_again_whatever_comes_before_it() {
    for command in [
        &["./claude", "--unheard-of", "go"][..],
        &["taskset", "-c", "0", "./claude", "--unheard-of", "go"],
        &["sh", "-c", "./claude --unheard-of go"],
    ] {
        let sandbox = Sandbox::new();
        install_claude(&sandbox);
        sandbox.ok(&[&["run", "-n", "a", "--"], command].concat());
        say(&sandbox, "go");
        restart(&sandbox);
        assert_eq!(starts(&sandbox), "--unheard-of go in \n--resume one --unheard-of in \n", "{command:?}");
    }
}

#[test]
fn a_first_prompt_does_not_run_again_when_no_session_was_found() {
    let sandbox = Sandbox::new();
    install(&sandbox, "pi", r#"echo "$*" >>starts; stty -icanon; printf "\e]7501;state=done\a"; read -r _"#);
    sandbox.ok(&["run", "-n", "a", "--", "./pi", "deploy it"]);
    reach(&sandbox, "a", "idle");
    sandbox.ok(&["kill", "a"]);
    assert!(sandbox.error(1, &["resume", "a"]).contains("first prompt would run again"));
    sandbox.ok(&["resume", "--fresh", "a"]);
    reach(&sandbox, "a", "idle");
    assert_eq!(starts(&sandbox), "deploy it\n\n");
}

#[test]
fn a_conversation_that_was_cleared_does_not_come_back() {
    let sandbox = Sandbox::new();
    // Like most, it begins no session until the next prompt.
    let lazy =
        CLAUDE.replace(r#"[ "$text" = /clear ] && begin "$id-cleared""#, r#"[ "$text" = /new ] && continue"#);
    install(&sandbox, "claude", &format!(r#"echo "$*" >>starts; set one; {lazy}"#));
    sandbox.ok(&["run", "-n", "a", "--", "./claude", "--model", "big"]);
    ["old topic", "/new"].iter().for_each(|text| say(&sandbox, text));
    restart(&sandbox);
    assert_eq!(starts(&sandbox), "--model big\n--model big\n");
}

#[test]
fn an_agent_whose_session_is_gone_can_start_afresh_parked_or_ended() {
    let sandbox = Sandbox::new();
    start_agent(&sandbox, &["--park-after", "1s"]);
    say(&sandbox, "one");
    reach(&sandbox, "a", "parked");
    let session = sandbox.path().join(".claude/projects/p/one.jsonl");
    fs::remove_file(&session).unwrap();
    assert!(sandbox.error(1, &["send", "a", "two"]).contains("`medulla resume --fresh a`"));
    sandbox.ok(&["resume", "--fresh", "a"]);
    until_contains("two", || sandbox.ok(&["log", "a", "--conversation"]));

    sandbox.ok(&["kill", "a"]);
    fs::remove_file(&session).unwrap();
    assert!(sandbox.error(1, &["resume", "a"]).contains("`medulla resume --fresh a`"));
    sandbox.ok(&["resume", "--fresh", "a"]);
    reach(&sandbox, "a", "idle");
    assert_eq!(starts(&sandbox), "--model big a prompt first\n--model big first\n--model big \n");
}

#[test]
fn a_schedule_keeps_an_agent_awake_and_a_stray_key_does_not() {
    let sandbox = Sandbox::new();
    install_claude(&sandbox);
    fs::write(sandbox.path().join("job"), "{\"toolUseResult\":{\"id\":\"j\",\"recurring\":true}}\n").unwrap();
    let cancel = r#"{"message":{"content":[{"name":"CronDelete","input":{"id":"j"}}]}}"#;
    fs::write(sandbox.path().join("cancel"), format!("{cancel}\n")).unwrap();
    sandbox.ok(&["run", "-n", "a", "--park-after", "1s", "--", "./claude"]);
    say(&sandbox, "!cat job >>.claude/projects/p/one.jsonl");
    sandbox.error(124, &["wait", "a", "--for", "parked", "--timeout", "2500ms"]);
    sandbox.ok(&["send", "a", "--key", "esc"]);
    succeed(
        Command::new("sh")
            .args(["-c", "cat cancel >>.claude/projects/p/one.jsonl"])
            .current_dir(sandbox.path()),
    );
    reach(&sandbox, "a", "parked");
}

#[test]
fn a_directory_named_like_an_agent_makes_no_agent() {
    let sandbox = Sandbox::new();
    fs::create_dir_all(sandbox.path().join("src/codex")).unwrap();
    sandbox.ok(&["run", "-n", "t", "--", "sh", "-c", "cd src/codex; sleep 600"]);
    sandbox.ok(&["send", "t", "hello"]);
    assert!(sandbox.ok(&["explain", "t"]).contains("no agent runs here"));
    assert!(sandbox.task("t")["agent"].is_null());
}

#[test]
fn an_agent_that_suspends_itself_with_no_shell_above_it_is_continued() {
    let sandbox = Sandbox::new();
    install_claude(&sandbox);
    sandbox.ok(&["run", "-n", "a", "--", "./claude"]);
    say(&sandbox, "!stty sane; kill -STOP 0; stty -icanon -echo");
    say(&sandbox, "after");
    assert_eq!(texts(&sandbox.parts(&["a", "--conversation"])).last(), Some(&"after"));
}

const THREAD: &str = "019b7e5c-0000-7000-8000-0123456789ab";

/// Starts a stand-in for Codex that has been rewound, and so writes a second file of its thread.
fn start_codex(sandbox: &Sandbox) {
    let script = format!(
        r#"echo "$*" >>starts; mkdir -p .codex/sessions/2027/01/02; stty -icanon -echo
        exec 3>>.codex/sessions/2027/01/02/rollout-2027-01-02T12-00-00-{THREAD}_rewound.jsonl
        echo '{{"type":"session_meta","payload":{{"id":"{THREAD}","source":"cli"}}}}' >&3
        printf "\e]7501;state=idle\a"; read -r _"#
    );
    install(sandbox, "codex", &script);
    sandbox.ok(&["run", "-n", "a", "--", "./codex"]);
    until_contains(THREAD, || sandbox.ok(&["explain", "a"]));
}

#[test]
fn a_rewound_thread_is_resumed_by_its_own_id() {
    let sandbox = Sandbox::new();
    start_codex(&sandbox);
    restart(&sandbox);
    assert_eq!(starts(&sandbox), format!("\nresume {THREAD}\n"));
}

#[test]
fn what_a_daemon_runs_for_an_agent_is_its_child_and_ends_with_it() {
    let sandbox = Sandbox::new();
    start_codex(&sandbox);
    sandbox.run("first", "gate");
    let mut command = Command::new("sleep");
    let mut command = command.arg("613").envs(sandbox.env()).env("CODEX_THREAD_ID", THREAD).spawn().unwrap();
    let first = sandbox.task("first");
    let inherited = [("MEDULLA_TASK", first["id"].as_str().unwrap()), ("CODEX_THREAD_ID", THREAD)];
    succeed(sandbox.command(&["run", "-n", "child", "--", "sleep", "600"]).envs(inherited));
    assert_eq!(sandbox.task("child")["parent"], sandbox.task("a")["id"]);

    sandbox.ok(&["kill", "a"]);
    assert_eq!(command.wait().unwrap().code(), None);
    assert_eq!(sandbox.task("child")["exit_code"], serde_json::Value::Null);
}
