//! Knowing which task needs you, and being told.

use std::fs;

use serde_json::{Value, json};

use crate::support::*;

/// Waits for a state, and gives the question that goes with it.
#[track_caller]
pub fn reach(sandbox: &Sandbox, name: &str, state: &str) -> Value {
    assert_eq!(sandbox.ok(&["wait", name, "--for", state, "--timeout", "120s"]), format!("{state}\n"));
    sandbox.task(name)["question"].clone()
}

pub fn events(sandbox: &Sandbox) -> Vec<Value> {
    let lines = sandbox.ok(&["events", "--json", "--since", "0", "--no-follow"]);
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_blocked_program_is_waiting_with_its_question() {
    let sandbox = Sandbox::new();
    for (script, question) in [
        (r#"printf "Pick one\n❯ 1. Keep\n  2. Drop\n"; read -rsn1"#, "Pick one"),
        (r#"read -rsp "Password: " x"#, "Password:"),
        ("touch old.log; LC_ALL=C rm -i old.log", "rm: remove regular empty file 'old.log'?"),
        (r#"echo "Name, please"; sleep .5; head -1"#, "Name, please"),
        (r#"read -t 600 -p "Go on? [y/N] " x"#, "Go on? [y/N]"),
        (r#"printf "\e]7501;state=blocked:msg=%s\a" "$(printf 'approve it' | base64)"; gate"#, "approve it"),
    ] {
        sandbox.run("t", script);
        assert_eq!(reach(&sandbox, "t", "waiting"), question);
        assert!(sandbox.ok(&["ls"]).lines().nth(1).unwrap().ends_with(question));
        sandbox.ok(&["kill", "t"]);
        assert_eq!(sandbox.task("t")["question"], json!(null));
    }
}

#[test]
fn a_question_that_nothing_reads_the_answer_to_is_only_text() {
    let sandbox = Sandbox::new();
    for script in
        [r#"echo "Would you like to see the diff?""#, r#"printf "Go on?\n❯ 1. Yes\n  2. No\nSure? [y/N] ""#]
    {
        sandbox.run("t", &format!("{script}; sleep 600"));
        sandbox.until_shown("t", "?");
        let explained = sandbox.json(&["explain", "t"]);
        assert_eq!(
            [&explained["state"], &explained["because"]],
            ["working", "nothing is reading the terminal"]
        );
        sandbox.ok(&["kill", "t"]);
    }
    let kinds: Vec<_> = events(&sandbox).iter().map(|event| event["kind"].clone()).collect();
    assert_eq!(kinds, ["exit", "exit"]);
}

#[test]
fn a_shell_is_idle_at_any_prompt_and_forgets_the_report_of_a_dead_program() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["run", "-n", "dash", "-e", "PS1=$ ", "sh"]);
    sandbox.ok(&["run", "-n", "t", "-e", "PS1=ready? ", "--", "bash", "--norc"]);
    ["dash", "t"].iter().for_each(|name| _ = reach(&sandbox, name, "idle"));
    sandbox.ok(&["send", "t", r#"sh -c 'printf "\033]7501;state=blocked\a"; exec sleep 600'"#]);
    reach(&sandbox, "t", "waiting");
    sandbox.ok(&["send", "t", "--key", "ctrl-c"]);
    reach(&sandbox, "t", "idle");
}

#[test]
fn the_neediest_task_is_listed_first_and_watchers_see_its_question() {
    let sandbox = Sandbox::new();
    sandbox.run("busy", "gate");
    sandbox.run("asks", r#"gate; read -rp "Which colour? ""#);
    let viewer = Viewer::attach(&sandbox, "asks");
    (0..2).for_each(|_| sandbox.open_gate());
    reach(&sandbox, "asks", "waiting");
    sandbox.run("later", "gate");
    assert_eq!(sandbox.json(&["ls"])[0]["name"], "asks");
    assert!(viewer.until_shown("waiting 1s").lines().last().unwrap().contains("Which colour?"));
}

#[test]
fn a_users_rules_come_first_and_a_broken_file_is_named() {
    let sandbox = Sandbox::new();
    sandbox.run("t", r#"echo "STUCK on review"; gate; echo; gate"#);
    let rules = sandbox.home.join("rules.toml");
    fs::write(&rules, "[[rule]]\nname = 'x'\nstate = 'waiting'\nscreen = '('").unwrap();
    assert!(
        sandbox.json(&["explain", "t"])["rules"].as_str().unwrap().contains("rules.toml is ignored: line 4")
    );
    fs::write(&rules, "\u{feff}[[rule]]\r\nname = 'stuck'\r\nstate = 'waiting'\r\nscreen = 'STUCK'\r\nquestion = 'STUCK (.*)'\r\n").unwrap();
    assert_eq!(reach(&sandbox, "t", "waiting"), "on review");
    assert!(sandbox.ok(&["explain", "t"]).contains("the rule 'stuck'"));
}

#[test]
fn only_real_notifications_are_events() {
    let sandbox = Sandbox::new();
    sandbox.log_of("t", r#"printf "\e]9;needs you\a"; printf "\e]9;4;1;50\a\e]0;title\a\e]777;notify;Done;all; good\e\\\\\a\a""#);
    let told: Vec<_> = events(&sandbox).iter().map(|event| json!([event["kind"], event["text"]])).collect();
    let expected = json!([
        ["notification", "needs you"],
        ["notification", "Done: all; good"],
        ["notification", null],
        ["exit", null]
    ]);
    assert_eq!(json!(told), expected);
}

#[test]
fn the_notify_command_runs_once_for_each_event_even_across_a_crash() {
    let sandbox = Sandbox::new();
    fs::create_dir(&sandbox.home).unwrap();
    let notify = r#"notify = ["sh", "-c", 'echo "$MEDULLA_EVENT|$MEDULLA_NAME|$MEDULLA_STATE|$MEDULLA_STATUS|$MEDULLA_TEXT" >>~/told']"#;
    fs::write(sandbox.home.join("config.toml"), notify).unwrap();
    let mut follower = sandbox.follow(&["events"]);
    sandbox.run("t", r#"printf '\e]9;$(touch ~/run)\a'; read -rp "Sure? "; exit 3"#);
    let told = || fs::read_to_string(sandbox.path().join("told")).unwrap_or_default();
    until_contains("Sure?", told);
    sandbox.crash_server();
    sandbox.ok(&["send", "t", "y"]);
    let expected = "notification|t|||$(touch ~/run)\nstate|t|waiting||Sure?\nexit|t|exited|3|\n";
    assert_eq!(until_contains("exit", told), expected);
    for ending in [" t says: $(touch ~/run)\n", " t waiting: Sure?\n", " t exited 3: Sure? y\n"] {
        assert!(follower.line().ends_with(ending));
    }
}

#[test]
fn waiting_for_text_since_a_rev_has_no_race() {
    let sandbox = Sandbox::new();
    sandbox.run("t", "echo DONE 1; gate; echo DONE 2; gate");
    assert_eq!(sandbox.ok(&["wait", "t", "--text", "^DONE"]), "DONE 1\n");
    let rev = sandbox.task("t")["rev"].to_string();
    let again = ["wait", "t", "--text", "DONE", "--since", &rev];
    sandbox.error(124, &[&again[..], &["--timeout", "100ms"]].concat());
    let (early, never) = (sandbox.follow(&again), &mut sandbox.follow(&["wait", "t", "--text", "NEVER"]));
    sandbox.open_gate();
    assert_eq!([early.rest(), sandbox.ok(&again)], ["DONE 2\n"; 2]);
    sandbox.open_gate();
    assert_eq!(never.child.wait().unwrap().code(), Some(1));
    assert!(sandbox.error(1, &["wait", "t", "--for", "idle,waiting"]).contains("ended first: exited 0"));
    assert_eq!(sandbox.ok(&["wait", "t", "--for", "Idle,exited"]), "exited\n");
    assert!(sandbox.error(2, &["wait", "t", "--text", "("]).contains("unclosed group"));
}
