//! Several machines in one view.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use nix::sys::signal::Signal;
use serde_json::json;

use crate::support::*;

const ASK: &str = r#"read -rp "Deploy now? " _"#;

/// Another machine, which `here` knows as `name`. Its `build` has printed where it is.
fn machine(here: &Sandbox, relay: &Relay, name: &str) -> Sandbox {
    let machine = Sandbox::new();
    machine.run("build", &format!("echo made on {name}; gate; {ASK}"));
    machine.until_shown("build", "made");
    here.ok(&["remote", "add", name, &relay.share(&machine, &["--all", "--expires", "never"])]);
    machine
}

fn names(here: &Sandbox, arguments: &[&str]) -> Vec<String> {
    let tasks = here.json(&[&["ls"], arguments].concat());
    tasks.as_array().unwrap().iter().map(|task| task["name"].as_str().unwrap().into()).collect()
}

#[test]
fn every_reading_command_takes_a_remote_and_names_never_mix() {
    let (relay, here) = (Relay::start(&[]), Sandbox::new());
    let [_desk, cloud] = ["desk", "cloud"].map(|name| machine(&here, &relay, name));
    here.log_of("build", "echo made here");
    cloud.open_gate();
    assert_eq!(here.ok(&["wait", "cloud:build", "--for", "waiting"]), "waiting\n");

    assert_eq!(names(&here, &[]), ["cloud:build", "build", "desk:build"]);
    assert_eq!(
        (names(&here, &["DESK"]), names(&here, &["--local"])),
        (vec!["desk:build".into()], vec!["build".into()])
    );
    assert_eq!(
        [&here.task("cloud:build")["remote"], &here.task("build")["remote"]],
        [&json!("cloud"), &json!(null)]
    );
    assert!(here.ok(&["ls"]).lines().nth(1).unwrap().ends_with("Deploy now?"));
    assert_eq!(
        (&*here.ok(&["log", "desk:build"]), &*here.ok(&["log"])),
        ("made on desk\n", "build | made here\n")
    );
    assert_eq!(here.ok(&["log", "desk:"]), "desk:build | made on desk\n");
    assert_eq!(here.ok(&["screen", "cloud:build"]), cloud.ok(&["screen", "build"]));
    let cast = here.ok(&["export", "desk:build"]);
    assert!(cast.starts_with(r#"{"version":2,"width":80,"height":24,"#) && cast.contains("made on desk"));
    let explained = here.json(&["explain", "cloud:build"]);
    assert_eq!((&explained["question"], &explained["foreground"]), (&json!("Deploy now?"), &json!(null)));
    assert!(Viewer::attach(&here, "desk:build").until_shown("made on desk").contains(" desk:build "));
    cloud.ok(&["run", "-n", "child", "--parent", "build", "--", "true"]);
    assert_eq!(here.ok(&["wait", "cloud:build", "--children"]), "cloud:child exited 0\n");

    let mut found: Vec<_> = here.ok(&["search", "made"]).lines().map(String::from).collect();
    found.sort();
    assert_eq!(found, ["build:1:made here", "cloud:build:1:made on cloud", "desk:build:1:made on desk"]);
    assert_eq!(here.json(&["search", "on desk"])["remote"], "desk");
    assert_eq!(here.ok(&["search", "made", "--local"]), "build:1:made here\n");
    assert!(here.ok(&["events", "--no-follow"]).contains(" cloud:build waiting: Deploy now?"));
    assert!(!here.ok(&["events", "--no-follow", "--since", "0"]).contains("cloud"));
}

#[test]
fn nothing_changes_a_remote() {
    let (relay, here) = (Relay::start(&[]), Sandbox::new());
    let _desk = machine(&here, &relay, "desk");
    for command in [
        &["kill"][..],
        &["rm"],
        &["resume"],
        &["share"],
        &["send", "-k", "y"],
        &["attach", "-i"],
        &["run", "--parent"],
    ] {
        assert!(
            here.error(1, &[command, &["desk:build"]].concat()).contains("links are read-only"),
            "{command:?}"
        );
    }
    assert!(here.error(1, &["log", "desk:nothing"]).contains("desk: no task 'nothing'"));
    assert!(here.error(1, &["log", "nowhere:build"]).contains("no remote 'nowhere'"));
    assert!(here.error(1, &["log", "desk"]).contains("desk:NAME"));
    assert!(here.error(1, &["screen", "desk:"]).contains("desk:NAME"));
}

#[test]
fn a_link_is_read_as_people_save_it_kept_private_and_never_shown() {
    let (here, desk) = (Sandbox::new(), Sandbox::new());
    let link = desk.ok(&["share", "--all"]).trim().to_owned();
    let secret = link.split_once('#').unwrap().1;
    fs::write(here.path().join("saved"), format!("\u{feff}{link}\r\n\r\n")).unwrap();
    succeed(
        here.command(&["remote", "add", "desk"]).stdin(fs::File::open(here.path().join("saved")).unwrap()),
    );
    let file = here.home.join("remotes/desk/link");
    assert_eq!(fs::read_to_string(&file).unwrap(), format!("{link}\n"));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let wrong = format!("{}{}", &link[..link.len() - 1], if link.ends_with('A') { 'B' } else { 'A' });
    for (arguments, cause) in [
        (&["Desk", &link][..], "already"),
        (&[&link], "name comes first"),
        (&["../up", &link], "name comes first"),
        (&["other", &wrong], "secret is wrong"),
        (&["other"], "it has 0"),
    ] {
        let error = here.error(1, &[&["remote", "add"], arguments].concat());
        assert!(error.contains(cause) && !error.contains(&secret[..20]), "{error}");
    }
    assert_eq!(here.json(&["remote", "ls"])[0]["state"], "reachable");
    assert!(!(here.ok(&["remote", "ls"]) + &here.ok(&["remote", "ls", "--json"])).contains(secret));
    desk.ok(&["unshare", desk.json(&["shares"])[0]["id"].as_str().unwrap()]);
    let last_seen = || here.json(&["remote", "ls"])[0]["last_seen"].clone();
    let before = last_seen();
    assert!(here.ok(&["ls"]).contains("revoked") && last_seen() == before);
    here.ok(&["remote", "rm", "desk"]);
    assert_eq!((here.json(&["remote", "ls"]), file.exists()), (json!([]), false));
}

#[test]
fn a_remote_that_is_down_is_unreachable_and_the_rest_go_on() {
    let (relay, here) = (Relay::start(&[]), Sandbox::new());
    let [desk, frozen, off] = ["desk", "frozen", "off"].map(|name| machine(&here, &relay, name));
    let (mut events, frozen_server) = (here.follow(&["events", "-n", "0"]), frozen.pids().0);
    off.ok(&["server", "stop", "--kill"]);
    signal(frozen_server, Signal::SIGSTOP);

    let table = here.ok(&["ls"]);
    for name in ["frozen:", "off:"] {
        let row = table.lines().find(|row| row.starts_with(name)).unwrap();
        assert!(row.contains("unreachable") && row.contains("last seen") && row.contains("s ago"), "{row}");
    }
    assert_eq!(
        (names(&here, &[]), &*here.ok(&["search", "made"])),
        (vec!["desk:build".into()], "desk:build:1:made on desk\n")
    );
    assert_eq!(here.command(&["search", "nothing"]).output().unwrap().status.code(), Some(2));
    assert!(here.error(124, &["wait", "off:build", "--timeout", "1s"]).contains("off is still unreachable"));
    let listed = here.json(&["remote", "ls"]);
    assert!(listed[2]["state"] == "unreachable" && listed[2]["last_seen"].is_string());

    signal(frozen_server, Signal::SIGCONT);
    until(|| {
        (desk.json(&["shares"])[0]["viewers"] == 1 && frozen.json(&["shares"])[0]["viewers"] == 1)
            .then_some(())
            .ok_or("for events")
    });
    for (name, machine) in [("desk", &desk), ("frozen", &frozen)] {
        machine.open_gate();
        until_contains(&format!("{name}:build waiting"), || events.line());
    }
}

#[test]
fn a_search_whose_reader_pauses_loses_no_remote() {
    let (relay, here) = (Relay::start(&[]), Sandbox::new());
    let desk = machine(&here, &relay, "desk");
    here.log_of("many", "seq -f 'made %g' 100000");
    let (server, letters) = (desk.pids().0, relay.metric("letters_total"));
    signal(server, Signal::SIGSTOP);
    let mut search = here.follow(&["search", "made"]);
    search.line();
    signal(server, Signal::SIGCONT);
    // A hello, a welcome, a question and its answer, all while the pipe is full.
    until(|| (relay.metric("letters_total") >= letters + 4).then_some(()).ok_or("for the remote"));
    assert!(search.rest().ends_with("desk:build:1:made on desk\n"));
}

#[test]
fn the_dashboard_has_every_machine() {
    let (mut relay, here) = (Relay::start(&[]), Sandbox::new());
    here.run("build", "echo made here; gate");
    let desk = machine(&here, &relay, "desk");
    let mut viewer = Viewer::start(&here, &[], 100, 24);
    viewer.until_text("desk:build");
    viewer.press("g");
    assert!(viewer.until_text("made on desk").contains("made here"));
    viewer.press("g/desk\rx");
    viewer.until_text("links are read-only");
    viewer.press("\r");
    viewer.until_text("desk:build  working  read-only");
    viewer.press("q");
    viewer.until_text("? keys");
    viewer.press("\x1b");

    relay.stop();
    assert!(viewer.until_text("desk is unreachable (last seen").contains("build"));
    desk.open_gate();
    relay.start_again();
    assert!(!viewer.until_text("Deploy now?").contains("unreachable"));

    let mut events = here.follow(&["events", "-n", "1"]);
    until_contains("desk:build waiting", || events.line());
    here.ok(&["remote", "rm", "desk"]);
    let other = machine(&here, &relay, "desk");
    other.log_of("newcomer", "true");
    assert!(!viewer.until_text("desk:newcomer").contains("Deploy now?"));
    until_contains("desk:newcomer exited 0", || events.line());
}
