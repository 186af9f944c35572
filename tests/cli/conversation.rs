//! Agents' conversations: imported, and followed as stand-ins for the agents write them.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::state::reach;
use crate::support::*;

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/sessions").join(name)
}

pub fn import(sandbox: &Sandbox, file: &Path) -> Vec<Value> {
    sandbox.parts(&[sandbox.ok(&["import", file.to_str().unwrap()]).trim()])
}

pub fn texts(parts: &[Value]) -> Vec<&str> {
    parts.iter().map(|part| part["text"].as_str().unwrap()).collect()
}

/// `MEDULLA_SESSIONS` names another directory of sessions, each with its `NAME.expected.json`.
#[test]
fn session_files_give_their_expected_messages() {
    let (sandbox, directory) =
        (Sandbox::new(), std::env::var_os("MEDULLA_SESSIONS").map_or(fixture(""), PathBuf::from));
    for file in [".jsonl", ".db"].iter().flat_map(|kind| some_paths(&directory, kind)) {
        let expected: Vec<Value> =
            serde_json::from_slice(&fs::read(file.with_extension("expected.json")).unwrap()).unwrap();
        let is_required = |part: &&Value| {
            !["notice", "summary", "command", "interrupt", "compaction"]
                .contains(&part["kind"].as_str().unwrap())
        };
        let parts = import(&sandbox, &file);
        let is_kept = |wanted: &&Value| {
            wanted["optional"] != true || parts.iter().any(|part| part["text"] == wanted["text"])
        };
        let ours: Vec<_> = parts.iter().filter(is_required).collect();
        let theirs: Vec<_> = expected.iter().filter(is_required).filter(is_kept).collect();
        assert!(!theirs.is_empty(), "nothing is expected of {file:?}");
        assert_eq!(ours.len(), theirs.len(), "{file:?}");
        for (part, wanted) in ours.iter().zip(theirs) {
            assert_eq!(
                [&part["stream"], &part["role"], &part["kind"]],
                [&json!("conversation"), &wanted["role"], &wanted["kind"]]
            );
            assert_eq!(part["created_at"], wanted["timestamp"], "{file:?}: {part}");
            for field in ["call_id", "is_error"].iter().filter(|field| !wanted[field].is_null()) {
                assert_eq!(part[field], wanted[field], "{file:?}: {part}");
            }
            match wanted["tool"].as_str() {
                Some(tool) => assert!(part["text"].as_str().unwrap().starts_with(tool)),
                None => assert_eq!(part["text"], wanted["text"]),
            }
        }
    }
}

#[test]
fn a_conversation_reads_well_and_long_tool_output_is_folded() {
    let sandbox = Sandbox::new();
    let text = fs::read_to_string(fixture("codex-approve.jsonl")).unwrap();
    fs::write(
        sandbox.path().join("s.jsonl"),
        text.replace(r#"\"output\":\"built\\n"#, &format!(r#"\"output\":\"{}"#, r"built\\n".repeat(50))),
    )
    .unwrap();
    sandbox.ok(&["import", "s.jsonl"]);
    let log = sandbox.ok(&["log", "s"]);
    for expected in [
        "12:23:01 assistant (call)\n  exec: touch made.txt && echo made\n",
        " user\n  make an edit\n",
        "  Output:\n  made\n",
        "41 more lines",
    ] {
        assert!(log.contains(expected), "{expected:?} in {log}");
    }
    assert_eq!(sandbox.ok(&["log", "s", "--full"]).matches("built").count(), 52);
    assert!(sandbox.ok(&["log", "s", "-n", "1"]).ends_with(" assistant\n  The build step is over.\n"));
    assert_eq!(sandbox.ok(&["log", "s", "--output"]), "");
    assert_eq!(sandbox.ok(&["search", "build step is"]), "s:assistant:The build step is over.\n");
    assert_eq!(sandbox.ok(&["wait", "s", "--text", "edit is"]), "The edit is over.\n");
}

#[test]
fn importing_again_adds_only_what_is_new_however_the_file_was_saved() {
    let (sandbox, text) =
        (Sandbox::new(), fs::read_to_string(fixture("claude-resume-compact.jsonl")).unwrap());
    let (file, cut) = (sandbox.path().join("s.jsonl"), text.rfind("hi after resuming\"}").unwrap());
    fs::write(&file, &text[..cut]).unwrap();
    let early = import(&sandbox, &file);
    let odd = r#"{"type":"from-the-future"}"#;
    fs::write(&file, format!("\u{feff}\r\n{odd}\n{}", text.trim_end().replace('\n', "\r\n\r\n"))).unwrap();
    let whole = import(&sandbox, &file);
    assert_eq!((&whole[..early.len()], &import(&sandbox, &file)), (&early[..], &whole));
    assert_eq!(texts(&whole), texts(&import(&sandbox, &fixture("claude-resume-compact.jsonl"))));
    assert_eq!(sandbox.json(&["ls"]).as_array().unwrap().len(), 2);
}

#[test]
fn a_subagents_file_is_taken_with_its_text_made_safe_and_other_files_are_refused() {
    let sandbox = Sandbox::new();
    let record = r#"{"type":"user","isSidechain":true,"agentId":"a","sessionId":"s","uuid":"u","timestamp":"2027-01-02T14:00:00+02:00",
                     "message":{"content":"a\u001b[2J\u001b]52;c;x\u0007b\ud83d \\ud83d \ud83d\ude00"}}"#;
    fs::write(sandbox.path().join("agent-a.jsonl"), record.replace('\n', "")).unwrap();
    let parts = import(&sandbox, "agent-a.jsonl".as_ref());
    assert_eq!(
        [&parts[0]["text"], &parts[0]["created_at"]],
        ["ab\u{fffd} \\ud83d 😀", "2027-01-02T12:00:00.000Z"]
    );
    for (name, content) in [("empty", ""), ("notes.txt", "hello\n"), ("other.jsonl", "{\"type\":\"user\"}\n")]
    {
        fs::write(sandbox.path().join(name), content).unwrap();
        assert!(sandbox.error(1, &["import", name]).contains(&format!("{name}: it is not a session file")));
    }
    assert!(sandbox.error(1, &["import", "gate"]).contains("not a regular file"));
    assert_eq!(sandbox.json(&["ls"]).as_array().unwrap().len(), 1);
}

/// Writes what Claude Code would: `/clear` starts a new session, and `/exit` leaves.
pub const CLAUDE: &str = r#"
    mkdir -p ~/.claude/{sessions,projects/p}; stty -icanon -echo; printf "\e]7501;state=idle\adrawn\n"
    begin() { id=$1; echo "{\"sessionId\":\"$id\"}" >~/.claude/sessions/$$.json; }; begin "$1"
    while read -r text && [ "$text" != /exit ]; do
        [ "$text" = /clear ] && begin "$id-cleared"
        printf "\e]7501;state=working\a"; sleep .2
        printf '{"type":"user","sessionId":"%s","uuid":"%s","message":{"content":"%s"}}\n' $id $id$((++n))$$ "$text" >>~/.claude/projects/p/$id.jsonl
        printf "\e]7501;state=done\a"
    done; stty sane"#;

#[test]
fn each_task_follows_its_own_agent_through_clear_resume_and_a_crash() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path().join("agent"), CLAUDE).unwrap();
    sandbox.ok(&["run", "-n", "direct", "bash", "agent", "one"]);
    sandbox.ok(&["run", "-n", "shell", "-e", "PS1=$ ", "--", "bash", "--norc"]);
    let say = |task, text| sandbox.ok(&["send", task, text, "--wait"]);
    ["direct", "shell"].iter().for_each(|name| _ = reach(&sandbox, name, "idle"));
    say("shell", "bash agent two");
    assert!(sandbox.ok(&["explain", "direct"]).contains("until the first prompt"));
    for (task, text) in [("direct", "same"), ("shell", "mine"), ("direct", "same"), ("direct", "/clear")] {
        say(task, text);
    }
    let before = sandbox.parts(&["direct", "--conversation"]);
    sandbox.crash_server();
    say("direct", "after");
    let after = sandbox.parts(&["direct", "--conversation"]);
    assert_eq!((texts(&after), &after[..3]), (vec!["same", "same", "/clear", "after"], &before[..]));

    ["/exit", "bash agent two", "resumed", "/exit"].iter().for_each(|text| _ = say("shell", text));
    let log = sandbox.ok(&["log", "shell"]);
    let lines: Vec<_> = log.lines().filter(|line| !line.ends_with(" user")).collect();
    assert_eq!(lines, ["$ bash agent two", "  mine", "$ bash agent two", "  resumed", "$"]);
    assert!(sandbox.ok(&["log", "shell", "--output"]).contains("drawn"));
}

/// Does what Codex does with its daemon: it shows the prompt, and holds no file open.
const CODEX: &str = r#"#!/bin/bash
    mkdir -p ~/.codex/sessions/2027/01/02; file=~/.codex/sessions/2027/01/02/rollout-$1.jsonl
    stty -icanon -echo; printf "\e]7501;state=idle\a"
    echo "{\"type\":\"session_meta\",\"payload\":{\"id\":\"$1\",\"source\":\"vscode\"}}" >$file
    record() { printf '{"timestamp":"%s","type":"event_msg","payload":{"type":"item_completed","item":{"type":"UserMessage","id":"%s","content":"%s"}}}\n' $(date -u +%FT%T.%3NZ) $((++n)) "$1"; }
    while read -r text; do
        printf "\e[2J> $text\e]7501;state=working\a"; line=$(record "$text"); ((++n)); cat >>$file <<<"$line"
        [ "$text" = twin ] && cp $file $file-elsewhere.jsonl
        sleep .5; printf "\e]7501;state=done\a"
    done"#;

#[test]
fn behind_a_shared_daemon_a_file_is_bound_only_when_no_other_fits() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path().join("source"), CODEX).unwrap();
    succeed(std::process::Command::new("install").args(["source", "codex"]).current_dir(sandbox.path()));
    for name in ["a", "b"] {
        sandbox.ok(&["run", "-n", name, "./codex", name]);
        reach(&sandbox, name, "idle");
    }
    sandbox.ok(&["send", "a", "twin", "--wait"]);
    let explained = sandbox.ok(&["explain", "a"]);
    assert!(explained.contains("2 Codex sessions began a turn with the same prompt"), "{explained}");
    assert_eq!(sandbox.ok(&["log", "a"]), "> twin\n");

    ["a", "b"].iter().for_each(|name| _ = sandbox.ok(&["send", name, &format!("only for {name}")]));
    ["a", "b"].iter().for_each(|name| _ = reach(&sandbox, name, "idle"));
    assert_eq!(texts(&sandbox.parts(&["a", "--conversation"])), ["twin", "only for a"]);
    assert_eq!(texts(&sandbox.parts(&["b", "--conversation"])), ["only for b"]);
}

#[test]
fn the_last_lines_are_those_that_a_whole_log_ends_with() {
    let sandbox = Sandbox::new();
    let noisy = CLAUDE.replace("sleep .2", "sleep .2; seq 100");
    fs::write(sandbox.path().join("agent"), noisy).unwrap();
    sandbox.ok(&["run", "-n", "shell", "-e", "PS1=$ ", "--", "bash", "--norc"]);
    reach(&sandbox, "shell", "idle");
    let shown = |options: &[&str]| {
        let log = sandbox.ok(&[&["log", "shell"], options].concat());
        log.lines().filter(|line| !line.ends_with(" user")).map(String::from).collect::<Vec<_>>()
    };
    for text in ["bash agent a", "one", "two", "/exit", "echo between", "bash agent b", "three", "/exit"] {
        sandbox.ok(&["send", "shell", text, "--wait"]);
        let whole = shown(&[]);
        for count in 0..=whole.len() + 1 {
            let last = &whole[whole.len().saturating_sub(count)..];
            assert_eq!(shown(&["-n", &count.to_string()]), last, "after {text}");
            assert_eq!(sandbox.parts(&["shell", "-n", &count.to_string()]).len(), last.len());
        }
    }
    assert_eq!(shown(&["-n", "4"]), ["between", "$ bash agent b", "  three", "$"]);
}

#[test]
fn what_is_printed_as_an_agent_leaves_or_while_it_is_suspended_is_in_every_log() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path().join("agent"), CLAUDE).unwrap();
    sandbox.ok(&["run", "-n", "shell", "-e", "PS1=$ ", "--", "bash", "--norc"]);
    reach(&sandbox, "shell", "idle");
    let (follower, say) =
        (sandbox.follow(&["log", "shell", "-f"]), |text| sandbox.ok(&["send", "shell", text, "--wait"]));
    ["bash agent a", "one"].iter().for_each(|text| _ = say(text));
    sandbox.ok(&["send", "shell", "--key", "ctrl-z", "--wait"]);
    ["stty sane; echo between", "fg; seq 3; sleep .5", "two", "/exit", "exit"]
        .iter()
        .for_each(|text| _ = say(text));
    for log in [follower.rest(), sandbox.ok(&["log", "shell"])] {
        assert!(
            log.contains("\nbetween\n") && log.contains("  two\n") && log.contains("\n1\n2\n3\n"),
            "{log}"
        );
    }
}

#[test]
fn a_session_file_that_codex_only_reads_is_not_its_own() {
    let sandbox = Sandbox::new();
    let others = sandbox.path().join("rollout-others.jsonl");
    fs::copy(fixture("codex-approve.jsonl"), &others).unwrap();
    let script = r#"#!/bin/bash
        exec 3<rollout-others.jsonl; printf "\e]7501;state=idle\a"; read -r _
        exec 3>>rollout-others.jsonl; printf "resumed\e]7501;state=done\a"; read -r _"#;
    fs::write(sandbox.path().join("source"), script).unwrap();
    succeed(std::process::Command::new("install").args(["source", "codex"]).current_dir(sandbox.path()));
    sandbox.ok(&["run", "-n", "t", "./codex"]);
    reach(&sandbox, "t", "idle");
    assert_eq!(sandbox.ok(&["log", "t", "--conversation"]), "");
    sandbox.ok(&["send", "t", "resume it"]);
    until_contains("make an edit", || sandbox.ok(&["log", "t", "--conversation"]));
}
