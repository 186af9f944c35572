//! Typing into tasks, with `send` and with `attach -i`.

use std::fs;

use nix::sys::signal::Signal;

use crate::state::reach;
use crate::support::*;

fn sit_at(sandbox: &Sandbox, task: &str, cols: u16, rows: u16) -> Viewer {
    let viewer = Viewer::start(sandbox, &["attach", "-i", task], cols, rows);
    viewer.until_shown("detaches");
    viewer
}

#[test]
fn a_long_message_is_one_whole_paste_or_is_refused() {
    let (sandbox, message) = (Sandbox::new(), "0123456789".repeat(10_000));
    sandbox.run("raw", r#"stty raw -echo; printf "\e[?2004hready"; gate; cat >got"#);
    sandbox.until_shown("raw", "ready");
    fs::write(sandbox.path().join("message"), format!("\u{feff}{message}\r\n")).unwrap();
    succeed(
        sandbox.command(&["send", "raw", "-"]).stdin(fs::File::open(sandbox.path().join("message")).unwrap()),
    );
    sandbox.open_gate();
    let got = until_contains("\r", || fs::read_to_string(sandbox.path().join("got")).unwrap_or_default());
    assert!(got == format!("\x1b[200~{message}\x1b[201~\r"));

    sandbox.run("cooked", "stty -echo; echo ready; head -1 | wc -c");
    sandbox.until_shown("cooked", "ready");
    assert!(sandbox.error(1, &["send", "cooked", &message[..4096]]).contains("shorter lines"));
    assert!(sandbox.error(1, &["send", "cooked", "a\x1b[201~"]).contains("control character"));
    sandbox.ok(&["send", "cooked", &message[..4095], "--wait"]);
    assert_eq!(sandbox.ok(&["log", "cooked"]), "ready\n4096\n");
    assert!(sandbox.error(1, &["send", "cooked", "more"]).contains("has ended"));
}

#[test]
fn a_dialog_takes_keys_and_a_line_prompt_takes_text_that_is_not_recorded() {
    let sandbox = Sandbox::new();
    sandbox.run("t", r#"printf "Allow?\n❯ 1. Yes\n  2. No\n"; read -rsn1 key; read -rsp "Password: " word; echo "$key ${#word}""#);
    reach(&sandbox, "t", "waiting");
    assert!(sandbox.error(1, &["send", "t", "hello"]).contains("--key"));
    sandbox.ok(&["send", "t", "--key", "2"]);
    assert_eq!(reach(&sandbox, "t", "waiting"), "Password:");
    sandbox.ok(&["send", "t", "hunter2", "--no-enter", "--key", "x", "--key", "enter"]);
    assert_eq!(sandbox.wait("t"), 0);
    assert!(sandbox.ok(&["log", "t"]).ends_with("Password: 2 8\n"));
    let search =
        std::process::Command::new("grep").args(["-r", "-D", "skip", "hunter2"]).arg(&sandbox.home).status();
    assert_eq!(search.unwrap().code(), Some(1));
}

#[test]
fn the_idle_from_before_a_send_never_counts() {
    let sandbox = Sandbox::new();
    let agent = r#"stty -icanon -echo; report() { printf "\e]7501;state=$1\a"; }; report idle
                   while read -r prompt; do sleep .5; report working; sleep .3; echo "answer to $prompt"; report done; done"#;
    sandbox.run("agent", agent);
    sandbox.ok(&["run", "-n", "shell", "--", "bash", "--norc"]);
    for (name, message, answer) in
        [("agent", "N", "answer to N\n"), ("shell", "sleep .3; echo $((1 + 1))N", "2N\n")]
    {
        reach(&sandbox, name, "idle");
        sandbox.ok(&["send", name, &message.replace('N', "a")]);
        reach(&sandbox, name, "idle");
        assert!(sandbox.ok(&["log", name]).contains(&answer.replace('N', "a")));
        sandbox.ok(&["send", name, &message.replace('N', "b"), "--wait"]);
        assert!(sandbox.ok(&["log", name]).contains(&answer.replace('N', "b")));
    }
    sandbox.ok(&["send", "shell", "true", "--wait"]);
    sandbox.error(124, &["send", "shell", "sleep 600", "--wait", "--timeout", "300ms"]);
}

#[test]
fn an_attached_terminal_takes_the_tasks_modes_and_gives_them_back() {
    let sandbox = Sandbox::new();
    sandbox.run("t", r#"stty raw -echo; printf "\e[>1u\e[?1h\e[?2004h\e[?1002;1006h\e[>4;2mready"; cat -v"#);
    sandbox.until_shown("t", "ready");
    for (round, way_out) in [Some("\x1b[92;5u"), Some("\x1c"), None].into_iter().enumerate() {
        let mut viewer = sit_at(&sandbox, "t", 100, 25);
        let screen = viewer.screen();
        assert!(screen.application_cursor() && screen.bracketed_paste());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::ButtonMotion);
        assert!(viewer.output().contains("\x1b[>1u") && viewer.output().contains("\x1b[>4;2m"));
        viewer.press(&format!("{round}\x1b[13;2uq\x03"));
        viewer.until_shown(&format!("{round}^[[13;2uq^C"));
        match way_out {
            Some(key) => viewer.press(key),
            None => signal(viewer.pid(), Signal::SIGTERM),
        }
        assert_eq!(viewer.exit_status(), if way_out.is_some() { 0 } else { 143 });
        let screen = viewer.screen();
        assert!(viewer.is_restored() && !screen.application_cursor() && !screen.bracketed_paste());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        assert!(viewer.output().contains("\x1b[<u\x1b[>4;0m"));
    }
    assert!(!sandbox.ok(&["screen", "t"]).contains("92;5u"));
}

#[test]
fn the_terminal_that_typed_last_sets_the_size() {
    let sandbox = Sandbox::new();
    sandbox.run("t", "while read -r word; do echo $word $(stty size); done");
    let mut first = sit_at(&sandbox, "t", 100, 31);
    let mut second = sit_at(&sandbox, "t", 60, 21);
    assert_eq!(sandbox.json(&["screen", "t"])["cols"], 100);
    second.press("b\r");
    second.until_shown("b 20 60");
    first.press("a\r");
    first.until_shown("a 30 100");
    first.resize(90, 11);
    until(|| (sandbox.task("t")["cols"] == 90).then_some(()).ok_or("for the resize"));
    sandbox.crash_server();
    until_contains("typed", || {
        second.press("typed\r");
        second.text()
    });
    second.until_shown("typed 20 60");
    assert!(sandbox.ok(&["log", "t"]).starts_with("b\nb 20 60\na\na 30 100\n"));
}

#[test]
fn run_can_hand_over_the_keyboard_and_ends_with_its_task() {
    let sandbox = Sandbox::new();
    fs::create_dir(&sandbox.home).unwrap();
    fs::write(sandbox.home.join("config.toml"), "detach_key = 'Ctrl-]'").unwrap();
    let mut viewer =
        Viewer::start(&sandbox, &["run", "-i", "-n", "t", "sh", "-c", "stty size; read n; exit $n"], 70, 20);
    viewer.until_shown("19 70");
    viewer.press("\x1d");
    assert_eq!(viewer.exit_status(), 0);
    assert!(sandbox.error(1, &["attach", "-i", &sandbox.ok(&["share", "t"])]).contains("read-only"));
    let mut viewer = sit_at(&sandbox, "t", 70, 20);
    viewer.press("5\r");
    assert_eq!(viewer.exit_status(), 5);
    assert!(viewer.text().contains("19 70\n5\n[t exited 5]"));
}

#[test]
fn an_agent_gets_no_message_until_it_is_up_and_has_taken_in_the_last() {
    let sandbox = Sandbox::new();
    // Like the real ones, it drops what was typed before it was up, and what comes right after a message.
    let agent = r#"drop() { while read -rt "$1" _; do :; done; }; sleep .5; stty -icanon -echo; drop .01
        while printf "\e]7501;state=idle\a"; read -r text; do drop .1; echo "$text" >>heard; printf "\e]7501;state=working\a"; sleep .2; done"#;
    fs::write(sandbox.path().join("claude"), agent).unwrap();
    sandbox.ok(&["run", "-n", "a", "--", "bash", "claude"]);
    ["one", "two", "three"].iter().for_each(|text| _ = sandbox.ok(&["send", "a", text]));
    let heard = || fs::read_to_string(sandbox.path().join("heard")).unwrap_or_default();
    assert_eq!(until_contains("three\n", heard), "one\ntwo\nthree\n");
}
