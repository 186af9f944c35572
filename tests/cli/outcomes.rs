//! How turns and tasks end, who has seen that, and where a task is.

use std::fs;

use serde_json::{Value, json};

use crate::conversation::CLAUDE;
use crate::state::{events, reach};
use crate::support::*;

fn result(sandbox: &Sandbox, name: &str) -> Value {
    let task = sandbox.task(name);
    json!([task["outcome"], task["summary"], task["unseen"]])
}

/// A stand-in for Claude Code that gives each message back: as its answer, or if it starts with a digit, as an error.
fn install_agent(sandbox: &Sandbox) {
    let reply = r#"[[ $text = [0-9]* ]] && failed=true || failed=false
        printf '{"type":"assistant","isApiErrorMessage":%s,"uuid":"r%s","message":{"content":"%s"}}\n' $failed $n$$ "$text" >>~/.claude/projects/p/$id.jsonl
        printf "\e]7501;state=idle\a""#;
    let script = CLAUDE.replace(r#"printf "\e]7501;state=done\a""#, reply);
    // Like some real ones, it is at rest for a while before it takes up a first prompt.
    let script = script.replace(
        "while read -r text",
        r#"while { [ -n "$first" ] && sleep 1 && text=$first first= || read -r text; }"#,
    );
    fs::write(sandbox.path().join("claude"), format!("first=$1; set $$; {script}")).unwrap();
}

#[test]
fn a_turn_is_done_or_failed_or_limited_and_send_says_which() {
    let sandbox = Sandbox::new();
    install_agent(&sandbox);
    sandbox.ok(&["run", "-n", "a", "--", "bash", "claude"]);
    reach(&sandbox, "a", "idle");
    assert_eq!(result(&sandbox, "a"), json!([null, null, false]));
    assert!(
        sandbox
            .error(1, &["send", "a", "400 bad request", "--wait"])
            .ends_with("'a' failed: 400 bad request\n")
    );
    assert!(sandbox.error(1, &["send", "a", "429 until 10:28", "--wait"]).contains("limit: 429 until 10:28"));
    sandbox.crash_server();
    assert_eq!(result(&sandbox, "a"), json!(["limited", "429 until 10:28", true]));
    sandbox.ok(&["send", "a", "all well", "--wait"]);
    assert_eq!(result(&sandbox, "a"), json!(["done", "all well", true]));

    let viewer = Viewer::attach(&sandbox, "a");
    until_contains("false", || result(&sandbox, "a").to_string());
    drop(viewer);
    sandbox.ok(&["kill", "a"]);
    assert_eq!(result(&sandbox, "a"), json!(["killed", null, false]));
    assert!(sandbox.ok(&["ls"]).contains(" killed "));
    let outcomes: Vec<_> =
        events(&sandbox).iter().filter_map(|event| event["outcome"].as_str().map(String::from)).collect();
    assert_eq!(outcomes, ["failed", "limited", "done", "killed"]);
}

#[test]
fn a_parent_is_told_once_after_each_round_and_when_a_child_is_blocked() {
    let sandbox = Sandbox::new();
    install_agent(&sandbox);
    sandbox.run("lead", r#"while printf "\e]7501;state=idle\a"; read -r line; do printf "\e]7501;state=working\a"; echo "$line" >>heard; sleep .3; done"#);
    let heard = || fs::read_to_string(sandbox.path().join("heard")).unwrap_or_default();
    let child = |name, command: &[&str]| {
        sandbox.ok(&[&["run", "--wake", "--parent", "lead", "-n", name, "--"], command].concat())
    };
    child("given", &["bash", "claude", "first job"]);
    reach(&sandbox, "given", "idle");
    assert_eq!(result(&sandbox, "given"), json!(["done", "first job", true]));
    until_contains("given idle (done)", heard);

    child("bare", &["bash", "claude"]);
    reach(&sandbox, "bare", "idle");
    sandbox.ok(&["send", "bare", "500 oops"]);
    until_contains("bare idle (failed)", heard);
    sandbox.ok(&["send", "given", "second job"]);
    until(|| if heard().lines().count() == 3 { Ok(()) } else { Err(heard()) });
    child("asks", &["bash", "-c", "read -p 'Secret words? '"]);
    let all = until_contains("waiting for an answer: asks", heard);
    assert!(all.lines().count() == 4 && !all.contains("Secret") && !all.contains("oops"), "{all}");
}

#[test]
fn what_waits_comes_first_then_unseen_failures_then_unseen_results_and_a_link_sees_for_nobody() {
    let (sandbox, visitor) = (Sandbox::new(), Sandbox::new());
    sandbox.run("busy", "gate");
    sandbox.run("failed", "echo it broke; exit 3");
    sandbox.run("reported", r#"printf "\e]7501;state=error:msg=bm8gZGlzaw\a""#);
    ["failed", "reported"].iter().for_each(|name| _ = sandbox.wait(name));
    sandbox.log_of("done", "true");
    sandbox.run("asks", "read -p 'Well? '");
    reach(&sandbox, "asks", "waiting");
    let order = || {
        sandbox
            .json(&["ls"])
            .as_array()
            .unwrap()
            .iter()
            .map(|task| task["outcome"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(json!(order()), json!([null, "failed", "failed", "done", null]));
    assert_eq!(result(&sandbox, "reported"), json!(["failed", "no disk", true]));

    let link = sandbox.ok(&["share", "failed"]);
    Viewer::attach(&visitor, link.trim()).until_shown("it broke");
    assert_eq!(visitor.json(&["ls", link.trim()])[0]["summary"], "it broke");
    assert_eq!(result(&sandbox, "failed"), json!(["failed", "it broke", true]));

    let mut dashboard = Viewer::start(&sandbox, &[], 100, 30);
    dashboard.until_text("no disk");
    dashboard.press("jjj");
    until_contains("false", || result(&sandbox, "done").to_string());
    assert_eq!(sandbox.task("failed")["unseen"], true);
}

#[test]
fn an_agent_that_is_blocked_at_its_input_box_takes_a_message() {
    let sandbox = Sandbox::new();
    sandbox.run("t", r#"stty -icanon -echo; printf "────────\n❯ \n────────\e]7501;state=blocked:kind=auth:msg=NDAz\a"; read -r line; echo "got $line""#);
    assert_eq!(reach(&sandbox, "t", "waiting"), "403");
    sandbox.ok(&["send", "t", "try again"]);
    sandbox.until_shown("t", "got try again");
}

#[test]
fn the_directory_and_the_branch_follow_a_shell() {
    let sandbox = Sandbox::new();
    for (file, text) in [
        ("repo/.git/HEAD", "ref: refs/heads/fix/it\n"),
        ("tree/.git", "gitdir: ../repo/.git/worktrees/t\n"),
        ("repo/.git/worktrees/t/HEAD", "ref: refs/heads/other\n"),
        ("repo/src/a", ""),
    ] {
        let path = sandbox.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
    }
    sandbox.ok(&["run", "-n", "t", "--", "bash", "--norc"]);
    for (command, directory, branch) in [
        ("cd repo/src", "repo/src", json!("fix/it")),
        ("echo 0123abc >../.git/HEAD", "repo/src", json!(null)),
        ("cd ../../tree", "tree", json!("other")),
    ] {
        reach(&sandbox, "t", "idle");
        sandbox.ok(&["send", "t", command, "--wait"]);
        let task = sandbox.task("t");
        assert_eq!(
            json!([task["cwd"], task["directory"], task["branch"]]),
            json!([sandbox.path(), sandbox.path().join(directory), branch])
        );
    }
}
