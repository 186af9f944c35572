//! Links: what they give, to whom, and for how long.

use std::fs;

use nix::sys::signal::Signal;
use serde_json::json;

use crate::support::*;

fn share_id(host: &Sandbox) -> String {
    host.json(&["shares"])[0]["id"].as_str().unwrap().into()
}

#[test]
fn every_reading_command_gives_the_same_through_a_link() {
    for push in ["1", "0"] {
        let (relay, mut host, mut remote) = (Relay::start(&[]), Sandbox::new(), Sandbox::new());
        [&mut host, &mut remote].into_iter().for_each(|sandbox| sandbox.set("MEDULLA_INBOX_WS", push));
        let proxy = Proxy::start(relay.port);
        host.run("classified", r#"seq 200000; printf "\e[1mtop secret 日本\e[m\n"; gate; echo last; exit 3"#);
        host.until_shown("classified", "top secret");
        let link = host.ok(&["share", "classified", "--relay", &proxy.reroute(&relay.url())]);
        for command in [
            &["screen", "--json"][..],
            &["log"],
            &["log", "--json", "--since", "199990"],
            &["log", "-n", "3"],
        ] {
            assert!(
                remote.ok(&[command, &[&link]].concat()) == host.ok(&[command, &["classified"]].concat()),
                "{command:?}"
            );
        }
        assert_eq!(remote.json(&["ls", &link])[0]["id"], host.task("classified")["id"]);
        let (viewer, mut follower) =
            (Viewer::attach(&remote, &link), remote.follow(&["log", &link, "-f", "-n", "1"]));
        assert_eq!(follower.line(), "top secret 日本\n");
        host.open_gate();
        assert_eq!((remote.wait(&link), &*follower.rest()), (3, "last\n"));
        assert!(viewer.until_shown("exited 3").contains("top secret 日本\nlast\n"));

        let conditions = proxy.conditions();
        assert_eq!(conditions.websockets_opened > 0, push == "1");
        let traffic = String::from_utf8_lossy(&conditions.traffic);
        assert!(!traffic.is_empty(), "the proxy saw nothing of the relay's traffic");
        for secret in ["classified", "top secret", "199999", link.trim().split_once('#').unwrap().1] {
            assert!(!traffic.contains(secret), "{secret}");
        }
        assert!(!remote.home.exists());
    }
}

#[test]
fn a_share_has_its_own_tasks_and_nothing_else() {
    let (host, remote) = (Sandbox::new(), Sandbox::new());
    ["a", "b", "private"].iter().for_each(|name| _ = host.log_of(name, &format!("echo from {name}")));
    let link = host.ok(&["share", "a", "b"]).trim().to_owned();
    host.log_of("a", "echo from the later a");

    assert_eq!(remote.ok(&["log", &link]), "a | from a\nb | from b\n");
    assert_eq!(remote.ok(&["log", &format!("{link}/a")]), "from a\n");
    assert_eq!(remote.json(&["ls", "--all", &link]).as_array().unwrap().len(), 2);
    assert!(remote.error(1, &["screen", &link]).contains("add /NAME"));
    let refusal = |task: &str| remote.error(1, &["log", &format!("{link}/{task}")]).replace(task, "X");
    assert_eq!(refusal("private"), refusal("missing"));
    assert_eq!(refusal(host.task("private")["id"].as_str().unwrap()), refusal("missing"));
    for verb in ["kill", "rm"] {
        assert!(remote.error(1, &[verb, &link]).contains("read-only"));
    }
    host.ok(&["rm", "private"]);
    assert_eq!(remote.parts(&[&link, "--since", "0"]).len(), 2);
}

#[test]
fn a_share_of_all_has_future_tasks_and_says_what_it_exposes() {
    let (host, remote) = (Sandbox::new(), Sandbox::new());
    let output = host.command(&["share", "--all", "--expires", "Never"]).output().unwrap();
    let (link, said) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    assert!(link.starts_with("http://127.0.0.1:") && link.lines().count() == 1);
    for fact in ["future", "history", "command", "directory", "never expires", "only on this machine"] {
        assert!(said.contains(fact), "{said}");
    }
    let mut follower = remote.follow(&["log", "-f", &link]);
    host.log_of("later", "echo hello");
    assert_eq!(follower.line(), "later | hello\n");
    assert_eq!(host.json(&["shares"])[0]["expires_at"], json!(null));
}

#[test]
fn the_owner_sees_who_watches_and_can_cut_them_off() {
    let (host, remote) = (Sandbox::new(), Sandbox::new());
    host.run("t", "gate");
    host.run("other", "gate");
    let link = host.ok(&["share", "t"]);
    let (mut first, mut second) = (Viewer::attach(&remote, &link), Viewer::attach(&remote, &link));
    assert_eq!([&host.task("t")["viewers"], &host.json(&["shares"])[0]["viewers"]], [2, 2]);
    assert_eq!(host.json(&["shares"])[0]["tasks"], json!([host.task("t")["id"]]));
    assert_eq!([&host.task("t")["shared"], &host.task("other")["shared"]], [true, false]);
    first.press("q");
    until_contains("1 watching", || host.ok(&["ls"]));

    host.ok(&["unshare", &share_id(&host)]);
    assert_eq!(second.exit_status(), 1);
    assert!(second.is_restored() && second.text().contains("revoked"));
    assert_eq!((host.json(&["shares"]), &host.task("t")["shared"]), (json!([]), &json!(false)));
    host.ok(&["server", "restart"]);
    assert!(remote.error(1, &["screen", &link]).contains("revoked"));
    assert!(host.error(1, &["unshare", "00000000"]).contains("no share"));
}

#[test]
fn expiry_cuts_viewers_off() {
    let (host, remote) = (Sandbox::new(), Sandbox::new());
    host.run("t", "gate");
    let link = host.ok(&["share", "t", "--expires", "2s"]);
    assert!(remote.error(1, &["wait", &link]).contains("expired"));
    assert!(remote.error(1, &["log", &link]).contains("expired"));
}

#[test]
fn a_viewer_says_that_it_is_stale_and_outlasts_both_restarts() {
    let (mut relay, host, remote) = (Relay::start(&[]), Sandbox::new(), Sandbox::new());
    host.run("t", "for step in one two three; do echo $step; gate; done");
    let viewer = Viewer::attach(&remote, &relay.share(&host, &["t"]));
    let embedded = Viewer::attach(&remote, &host.ok(&["share", "t"]));
    viewer.until_shown("one");
    relay.stop();
    assert!(viewer.until_shown("stale").starts_with("one\n"));
    host.open_gate();
    relay.start_again();
    assert!(!viewer.until_shown("two").contains("stale"));
    host.crash_server();
    host.open_gate();
    [viewer, embedded].iter().for_each(|viewer| _ = viewer.until_shown("three"));
}

#[test]
fn a_stuck_remote_viewer_disturbs_no_other() {
    let (relay, host, remote) = (Relay::start(&[]), Sandbox::new(), Sandbox::new());
    host.run("t", "gate; seq 2000000; gate");
    let link = relay.share(&host, &["t"]);
    let (viewer, stopped) = (Viewer::attach(&remote, &link), Viewer::attach(&remote, &link));
    let unread = remote.follow(&["log", &link, "-f"]);
    signal(stopped.pid(), Signal::SIGSTOP);
    host.open_gate();
    viewer.until_shown("\n2000000\n");
    assert!(viewer.paints().iter().all(|paint| !paint.contains("stale")));
    signal(stopped.pid(), Signal::SIGCONT);
    stopped.until_shown("\n2000000\n");
    host.open_gate();
    assert!(unread.rest() == numbers(1..=2_000_000));
}

#[test]
fn viewers_that_hold_the_same_screen_share_one_diff() {
    let (host, remote) = (Sandbox::new(), Sandbox::new());
    host.run("t", "stty -echo; for step in 1 2 3; do printf step$step; gate; done");
    host.until_shown("t", "step1");
    let link = host.ok(&["share", "t"]);
    let viewers =
        [(&host, "t"), (&remote, &link), (&remote, &link)].map(|(at, task)| Viewer::attach(at, task));
    for step in ["step2", "step3"] {
        host.open_gate();
        viewers.iter().for_each(|viewer| _ = viewer.until_shown(step));
    }
    assert_eq!(host.json(&["explain", "t"])["frames"], "9 sent, from 3 diffs");
}

#[test]
fn a_remote_viewer_sends_no_key_or_size_and_gets_only_text() {
    let (host, remote) = (Sandbox::new(), Sandbox::new());
    let script = r#"printf "\e]52;c;aGk=\a\e]8;;javascript:x\e\\\\link\e]8;;\e\\\\\e[20;60Hfar\n"; gate
                    stty -icanon size; read -rt 0 && echo typed; true"#;
    host.run("t", script);
    let mut viewer = Viewer::start(&remote, &["attach", &host.ok(&["share", "t"])], 40, 10);
    viewer.until_shown("read-only");
    viewer.press("zz\r\x1b[H");
    viewer.until_shown("link");
    viewer.press("\x03");
    assert_eq!(viewer.exit_status(), 0);
    assert!(!viewer.output().contains("]52") && !viewer.output().contains("javascript"));
    host.open_gate();
    assert_eq!(host.wait("t"), 0);
    assert!(host.ok(&["log", "t"]).ends_with("far\n24 80\n"));
}

#[test]
fn bad_links_relays_and_settings_are_named() {
    let (host, remote) = (Sandbox::new(), Sandbox::new());
    host.run("t", "gate");
    let link = host.ok(&["share", "t"]).trim().to_owned();
    let wrong = format!("{}{}", &link[..link.len() - 1], if link.ends_with('A') { 'B' } else { 'A' });
    assert!(remote.error(1, &["screen", &wrong]).contains("secret is wrong"));
    assert!(remote.error(1, &["screen", &link[..link.len() - 5]]).contains("cut short"));
    assert!(remote.error(1, &["screen", link.split('#').next().unwrap()]).contains("#secret"));

    let mut gone = Relay::start(&[]);
    gone.stop();
    assert!(host.error(1, &["share", "t", "--relay", &gone.url()]).contains("refused"));
    assert!(host.error(1, &["share", "nobody"]).contains("no task"));
    assert!(host.error(2, &["share", "t", "--expires", "24"]).contains("24h"));
    fs::write(host.home.join("config.toml"), "\nrelai = 'x'").unwrap();
    assert!(host.error(1, &["share", "t"]).contains("config.toml, line 2: unknown field `relai`"));
    assert_eq!(host.json(&["shares"]).as_array().unwrap().len(), 1);
}
