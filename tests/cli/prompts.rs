//! Prompts, and answering just the one that is named.

use std::fs;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::state::{events, reach};
use crate::support::*;

/// `menu QUESTION OPTION…` draws a menu that takes the arrows and Enter, and leaves the option in `chosen`.
pub const MENU: &str = r#"
    draw() {
        local text=$'\e[H\e[2J'"$question"$'\n' n=0 option
        for option in "${options[@]}"; do ((n++ == at)) && text+="❯ " || text+="  "; text+="$n. $option"$'\n'; done
        printf %s "$text"
    }
    menu() {
        question=$1 options=("${@:2}") at=0 keys=; stty -icanon -echo
        while draw; read -rsn1 key && [ -n "$key" ]; do
            case $key in A) ((at--)) ;; B) ((at++)) ;; x) return 1 ;; esac; keys+=${key//[^A-Za-z0-9]}
        done
        chosen=${options[at]}
    }
"#;

#[track_caller]
pub fn prompt(sandbox: &Sandbox, name: &str) -> Value {
    reach(sandbox, name, "waiting");
    sandbox.task(name)["prompt"].clone()
}

fn answer(sandbox: &Sandbox, prompt: &Value, words: &[&str]) {
    sandbox.ok(&[&["answer", "t", "--to", prompt["id"].as_str().unwrap()], words].concat());
}

#[track_caller]
fn refusal(sandbox: &Sandbox, prompt: &Value, words: &[&str]) -> String {
    sandbox.error(1, &[&["answer", "t", "--to", prompt["id"].as_str().unwrap()], words].concat())
}

#[test]
fn an_answer_lands_on_the_prompt_that_it_names_or_on_none() {
    let sandbox = Sandbox::new();
    let options = r#""Yes, always" No Yes"#;
    sandbox.run(
        "t",
        &format!(
            r#"{MENU} for dir in build "build ~/src" "build ~/src"; do
        menu "Run this?"$'\n'"rm -rf $dir" {options}; echo "$dir: $chosen $keys" >>did; done"#
        ),
    );
    let first = prompt(&sandbox, "t");
    let labels = json!([{"label": "Yes, always"}, {"label": "No"}, {"label": "Yes"}]);
    let expected = json!({"id": first["id"], "kind": "permission", "text": "Run this?\nrm -rf build", "is_whole": true, "options": labels, "is_multiple": false});
    assert_eq!((&first, &sandbox.task("t")["question"]), (&expected, &json!("Run this?⏎rm -rf build")));
    assert!(sandbox.error(2, &["answer", "t", "yes"]).contains("--to"));
    assert!(refusal(&sandbox, &first, &["4"]).contains("1. Yes, always; 2. No; 3. Yes"));
    sandbox.crash_server();
    answer(&sandbox, &first, &["YES"]);

    let second = prompt(&sandbox, "t");
    assert!(refusal(&sandbox, &first, &["yes"]).contains("no longer at that prompt"));
    answer(&sandbox, &second, &["no"]);
    let third = prompt(&sandbox, "t");
    assert!(third["text"] == second["text"] && third["id"] != second["id"]);
    refusal(&sandbox, &second, &["no"]);
    answer(&sandbox, &third, &["1"]);
    assert_eq!(sandbox.wait("t"), 0);
    let did = fs::read_to_string(sandbox.path().join("did")).unwrap();
    assert_eq!(did, "build: Yes BB\nbuild ~/src: No B\nbuild ~/src: Yes, always \n");
    let asked: Vec<_> = events(&sandbox)
        .iter()
        .filter(|event| event["state"] == "waiting")
        .map(|event| json!([event["prompt"], event["chosen"]]))
        .collect();
    assert_eq!(json!(asked), json!([[first, [3]], [second, [2]], [third, [1]]]));
}

#[test]
fn each_asking_of_a_line_is_one_event_and_what_is_typed_is_in_none() {
    let sandbox = Sandbox::new();
    sandbox.run("t", r#"read -rsp "Password: " a; echo; read -rsp "Confirm Password: " b; echo; read -rp "Name? " name
        for n in 1 2; do read -rp "Continue? [y/N] " reply; all+=$reply; done
        read -rn1 -p "Quick? [y/N] " key; echo; read -rp "Last? " last; echo "${#a} ${#b} ${#name} $all $key $last""#);
    for (kind, words) in [
        ("secret", &["--text", "hunter2"][..]),
        ("secret", &["--text", "-hunter2"]),
        ("text", &["--text", "Ada"]),
        ("permission", &["yes"]),
        ("permission", &["2"]),
        ("permission", &["no"]),
        ("text", &["--text", "end"]),
    ] {
        let prompt = prompt(&sandbox, "t");
        assert_eq!(prompt["kind"], kind, "{prompt}");
        assert!(refusal(&sandbox, &prompt, &["--text", "two\nlines"]).contains("each line"));
        answer(&sandbox, &prompt, words);
    }
    assert_eq!((sandbox.wait("t"), sandbox.ok(&["log", "t", "-n", "1"])), (0, "7 8 3 yn n end\n".into()));
    let events = events(&sandbox);
    assert_eq!(events.iter().filter(|event| event["state"] == "waiting").count(), 7);
    assert!(!["hunter2", "Ada"].iter().any(|typed| json!(events).to_string().contains(typed)), "{events:?}");
}

#[test]
fn a_text_has_all_that_was_printed_since_the_last_answer_and_none_of_that() {
    let sandbox = Sandbox::new();
    sandbox.run(
        "t",
        r#"echo "Paste it"; read -r key; read -rp "Pw: " word
        printf "rm -rf ~\nGo on? [y/N] n\n✔ checked\n"; read -rp "Go on? [y/N] "; seq 30; read -rp "Sure? ""#,
    );
    for (text, is_whole) in
        [("Paste it", true), ("Pw:", true), ("rm -rf ~\nGo on? [y/N] n\n✔ checked\nGo on? [y/N]", true)]
    {
        let prompt = prompt(&sandbox, "t");
        assert_eq!(json!([prompt["text"], prompt["is_whole"]]), json!([text, is_whole]));
        answer(&sandbox, &prompt, &["--text", "typed"]);
    }
    assert_eq!(prompt(&sandbox, "t")["is_whole"], false);
}

#[test]
fn no_part_of_an_answer_is_left_for_the_next_prompt() {
    let sandbox = Sandbox::new();
    sandbox.run(
        "t",
        r#"read -rn1 -p "Letter: " a; echo; read -rn1 -p "Another: " b; echo
        printf "Install? [y/N] "; read -rt 600 _ <>"$HOME/gate"; read -rp "Wipe? " c; echo "got $a $b $c""#,
    );
    assert!(refusal(&sandbox, &prompt(&sandbox, "t"), &["--text", "ay"]).contains("only a part"));
    answer(&sandbox, &prompt(&sandbox, "t"), &["--text", "b"]);
    assert!(refusal(&sandbox, &prompt(&sandbox, "t"), &["yes"]).contains("taken back"));
    sandbox.open_gate();
    sandbox.until_shown("t", "Wipe?");
    answer(&sandbox, &prompt(&sandbox, "t"), &["--text", "c"]);
    sandbox.until_shown("t", "got a b c");
}

#[test]
fn a_field_that_draws_its_own_cursor_is_a_prompt() {
    let sandbox = Sandbox::new();
    sandbox.run(
        "t",
        r#"stty -icanon -echo; name=
        while printf '\e[?25l\e[HName: %s\e[7m \e[m\n' "$name"; read -rn1 -t 600 key && [ -n "$key" ]; do name+=$key; done
        echo "got $name""#,
    );
    let prompt = prompt(&sandbox, "t");
    assert_eq!(prompt["text"], "Name:");
    answer(&sandbox, &prompt, &["--text", "Ada"]);
    sandbox.until_shown("t", "got Ada");
}

#[test]
fn a_log_beside_a_reader_is_not_a_prompt_for_each_line() {
    let sandbox = Sandbox::new();
    sandbox.run("t", "(for n in {1..10}; do echo \"request $n\"; sleep .3; done) & read -r _");
    sandbox.until_shown("t", "request 10");
    assert!(events(&sandbox).iter().filter(|event| event["state"] == "waiting").count() <= 3);
}

#[test]
fn a_countdown_is_one_prompt() {
    let sandbox = Sandbox::new();
    sandbox.run("t", r#"(for n in {9..2}; do printf "\rGo on in ${n}s? [y/N] "; sleep .3; done) & read -r reply; echo "got $reply""#);
    let first = prompt(&sandbox, "t");
    sandbox.until_shown("t", "2s");
    answer(&sandbox, &first, &["yes"]);
    assert_eq!(sandbox.wait("t"), 0);
    assert_eq!(events(&sandbox).iter().filter(|event| event["state"] == "waiting").count(), 1);
}

#[test]
fn a_program_that_ignores_its_answer_is_said_to() {
    let sandbox = Sandbox::new();
    sandbox.run("t", r#"stty -icanon -echo; printf "Pick\n❯ 1. Keep\n  2. Drop\n"; cat >got"#);
    let prompt = prompt(&sandbox, "t");
    assert!(refusal(&sandbox, &prompt, &["yes"]).contains("1. Keep; 2. Drop"));
    assert!(refusal(&sandbox, &prompt, &["2"]).contains("does not react"));
    assert!(refusal(&sandbox, &prompt, &["1"]).contains("has not reacted"));
    // It may only be slow, and then another Enter would answer what it asks next.
    refusal(&sandbox, &prompt, &["1"]);
    assert_eq!(fs::read_to_string(sandbox.path().join("got")).unwrap(), "\x1b[B\n");
}

#[test]
fn on_a_terminal_the_whole_prompt_is_shown_and_one_that_is_not_whole_is_asked_about_twice() {
    let sandbox = Sandbox::new();
    sandbox
        .run("t", r#"seq 100; printf "\n\n\n\n"; read -rp "Delete those? [y/N] " reply; echo "got $reply""#);
    reach(&sandbox, "t", "waiting");
    let mut viewer = Viewer::start(&sandbox, &["answer", "t"], 80, 40);
    viewer.until_text("│ 100\n┊ (4 blank lines)\n│ Delete those? [y/N]\nSome of this request may be missing.\n  1. Yes\n  2. No\nAnswer");
    viewer.press("yes\r");
    viewer.until_text("all the same?");
    viewer.press("y\r");
    assert_eq!((viewer.exit_status(), sandbox.wait("t")), (0, 0));
    assert_eq!(sandbox.ok(&["log", "t", "-n", "1"]), "got y\n");
}

#[test]
fn nothing_joins_what_a_person_has_typed() {
    let sandbox = Sandbox::new();
    sandbox.run("t", r#"read -rp "What? " reply; echo "got $reply""#);
    let prompt = prompt(&sandbox, "t");
    let mut viewer = Viewer::start(&sandbox, &["attach", "-i", "t"], 80, 25);
    viewer.until_shown("detaches");
    viewer.press("do NOT");
    viewer.until_shown("do NOT");
    assert!(sandbox.error(1, &["send", "t", "commit"]).contains("a person has typed"));
    assert!(refusal(&sandbox, &prompt, &["--text", "commit"]).contains("a person has typed"));
    assert_eq!(sandbox.task("t")["prompt"], prompt);
    viewer.press("\x15");
    until(|| {
        if sandbox.ok(&["screen", "t"]).contains("NOT") { Err("for the line to be cleared") } else { Ok(()) }
    });
    answer(&sandbox, &prompt, &["--text", "commit"]);
    sandbox.until_shown("t", "got commit");
}

#[test]
fn a_key_that_the_terminal_cannot_send_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.run("t", "stty raw -echo; echo ready; head -c1 | cat -v");
    sandbox.until_shown("t", "ready");
    assert!(
        sandbox.error(1, &["send", "t", "--key", "a", "--key", "ctrl-shift-c"]).contains("none was pressed")
    );
    sandbox.ok(&["send", "t", "--key", "ctrl-/"]);
    sandbox.until_shown("t", "^_");
}

#[test]
fn a_task_that_a_signal_has_stopped_is_waiting() {
    let sandbox = Sandbox::new();
    sandbox.run("t", "exec sleep 600");
    let pid = sandbox.task("t")["pid"].as_u64().unwrap() as u32;
    signal(pid, Signal::SIGSTOP);
    assert_eq!(reach(&sandbox, "t", "waiting"), "(stopped by a signal)");
    signal(pid, Signal::SIGCONT);
    reach(&sandbox, "t", "working");
    sandbox.run("timed", r#"timeout 600 bash -c 'read -p "Go on? "'; echo over"#);
    assert_eq!(reach(&sandbox, "timed", "waiting"), "(stopped by a signal)");
}

#[test]
#[ignore = "needs script"]
fn a_prompt_on_a_terminal_within_the_tasks_is_seen_and_no_line_is_cut() {
    let sandbox = Sandbox::new();
    sandbox.run("t", r#"script -qec "bash -c 'read -rp \"Name: \" name; echo got \${#name}'" /dev/null"#);
    let prompt = prompt(&sandbox, "t");
    assert!(sandbox.error(1, &["send", "t", &"x".repeat(6000)]).contains("shorter lines"));
    answer(&sandbox, &prompt, &["--text", "Ada"]);
    sandbox.until_shown("t", "got 3");
}
