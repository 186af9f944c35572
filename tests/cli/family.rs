//! Parents and children: waiting, waking and stalls.

use std::fs;

use crate::state::reach;
use crate::support::*;

/// A stand-in for an agent, which reports its state and writes down each message.
const AGENT: &str = r#"state() { printf "\e]7501;state=%s\a" "$1"; }
    state working; gate; while state idle; read -r line; do state working; echo "$line" >>heard; sleep .3; done"#;

fn child(sandbox: &Sandbox, parent: &str, name: &str, options: &[&str], script: &str) {
    sandbox.ok(&[&["run", "--parent", parent, "-n", name], options, &["--", "bash", "-c", script]].concat());
}

#[test]
fn waiting_for_children_ends_with_the_last_exit_or_turn() {
    let sandbox = Sandbox::new();
    sandbox.run("lead", "sleep 600");
    assert_eq!(sandbox.ok(&["wait", "lead", "--children"]), "");
    child(&sandbox, "lead", "build", &[], "exit 3");
    child(&sandbox, "lead", "helper", &[], &format!("gate() {{ read -r _ <gate; }}; {AGENT}"));
    sandbox.error(124, &["wait", "lead", "--children", "--timeout", "500ms"]);
    sandbox.open_gate();
    assert_eq!(sandbox.ok(&["wait", "lead", "--children"]), "build exited 3\nhelper idle\n");
}

#[test]
fn an_idle_agent_is_told_once_and_a_shell_never() {
    let sandbox = Sandbox::new();
    sandbox.run("lead", AGENT);
    sandbox.run("shell", "exec bash --norc");
    reach(&sandbox, "shell", "idle");
    for (parent, name) in [("shell", "other"), ("lead", "a"), ("lead", "b")] {
        child(&sandbox, parent, name, &["--wake"], "echo secret; exit 2");
        assert_eq!(sandbox.wait(name), 2);
    }
    child(&sandbox, "lead", "unreported", &[], "sleep 600");
    sandbox.crash_server();
    sandbox.open_gate();
    let heard = || fs::read_to_string(sandbox.path().join("heard")).unwrap_or_default();
    let summary = until_contains("\n", heard);
    assert!(summary.contains(": a exited 2 (failed), b exited 2 (failed).") && !summary.contains("secret"));

    sandbox.crash_server();
    reach(&sandbox, "lead", "idle");
    sandbox.ok(&["send", "lead", "more", "--wait"]);
    assert_eq!(heard(), summary + "more\n");
    assert!(!sandbox.ok(&["screen", "shell"]).contains("medulla"));
}

#[test]
fn a_summary_that_finds_no_room_is_sent_when_there_is() {
    let sandbox = Sandbox::new();
    sandbox.run("lead", r#"stty raw -echo; printf "\e]7501;state=idle\a"; gate; exec cat >heard"#);
    reach(&sandbox, "lead", "idle");
    for size in (6..=22).rev().map(|power| 1 << power) {
        fs::write(sandbox.path().join("filler"), "x".repeat(size)).unwrap();
        let filler = || fs::File::open(sandbox.path().join("filler")).unwrap();
        while sandbox.command(&["send", "lead", "-"]).stdin(filler()).output().unwrap().status.success() {}
    }
    reach(&sandbox, "lead", "idle");
    child(&sandbox, "lead", "helper", &["--wake"], "true");
    until_contains("refused its summary", || fs::read_to_string(sandbox.home.join("server.log")).unwrap());
    sandbox.open_gate();
    let heard = || fs::read_to_string(sandbox.path().join("heard")).unwrap_or_default();
    until_contains("helper exited 0", || heard().trim_start_matches(['x', '\r']).into());
}

#[test]
fn a_stall_is_one_event_and_a_childs_output_puts_it_off() {
    let sandbox = Sandbox::new();
    let stalls = || {
        let events = sandbox.ok(&["events", "--json", "--since", "0", "--no-follow"]);
        events.lines().filter(|event| event.contains(r#""stall""#)).map(String::from).collect::<String>()
    };
    sandbox.ok(&["run", "-n", "lead", "--stall-after", "3s", "--", "sleep", "600"]);
    child(&sandbox, "lead", "busy", &[], "while sleep .1; do date; done");
    sandbox.ok(&["run", "-n", "silent", "--stall-after", "4s", "--", "sleep", "600"]);
    assert!(!until_contains("silent for 4s", stalls).contains("lead"));
    sandbox.ok(&["kill", "busy"]);
    assert_eq!(until_contains("silent for 3s", stalls).matches("silent for").count(), 2);
}

#[test]
fn a_summary_waits_for_a_person_to_finish_typing() {
    let sandbox = Sandbox::new();
    sandbox.run("lead", AGENT);
    sandbox.open_gate();
    reach(&sandbox, "lead", "idle");
    let mut viewer = Viewer::start(&sandbox, &["attach", "-i", "lead"], 80, 25);
    viewer.until_shown("detaches");
    viewer.press("half a");
    viewer.until_shown("half a");
    child(&sandbox, "lead", "helper", &["--wake"], "true");
    sandbox.error(124, &["wait", "lead", "--text", "helper", "--timeout", "1s"]);
    viewer.press(" sentence\r");
    let heard =
        until_contains("helper", || fs::read_to_string(sandbox.path().join("heard")).unwrap_or_default());
    assert!(heard.starts_with("half a sentence\n[medulla]"), "{heard}");
}

#[test]
fn a_notify_command_outlives_the_task_that_it_kills() {
    let sandbox = Sandbox::new();
    let kill = format!("{} kill $MEDULLA_TASK && touch $HOME/told", sandbox.program.display());
    fs::create_dir(&sandbox.home).unwrap();
    fs::write(
        sandbox.home.join("config.toml"),
        format!("notify = '[ $MEDULLA_EVENT != stall ] || {{ {kill}; }}'"),
    )
    .unwrap();
    sandbox.ok(&["run", "-n", "silent", "--stall-after", "1s", "--", "sleep", "600"]);
    until(|| fs::metadata(sandbox.path().join("told")));
    assert_eq!(sandbox.task("silent")["state"], "exited");
}
