//! A server that does not answer is named, and one that is only slow is waited for.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use medulla_model::codec::named;
use medulla_model::protocol::Reply;
use nix::sys::signal::Signal;
use serde_json::json;

use crate::support::*;

/// Stops the server, and gives the words that must name it.
fn freeze(sandbox: &Sandbox) -> (u32, String) {
    let (server, _) = sandbox.pids();
    signal(server, Signal::SIGSTOP);
    (server, format!("the server (pid {server})"))
}

#[test]
fn time_outs_hold_and_short_commands_say_who_does_not_answer() {
    let sandbox = Sandbox::new();
    sandbox.run("t", "gate");
    let (_, server) = freeze(&sandbox);
    std::thread::scope(|scope| {
        for (status, arguments) in [
            (124, &["wait", "t", "--timeout", "1s"][..]),
            (124, &["send", "t", "hello", "--wait", "--timeout", "1s"]),
            (1, &["ls"]),
            (1, &["log", "t"]),
            (1, &["run", "true"]),
            (1, &["server", "status"]),
        ] {
            let (sandbox, server) = (&sandbox, &server);
            scope.spawn(move || {
                let error = sandbox.error(status, arguments);
                assert!(error.contains(server), "{arguments:?}: {error}");
            });
        }
    });
    sandbox.ok(&["server", "restart"]);
    assert_eq!(sandbox.task("t")["name"], "t");
}

#[test]
fn a_time_out_holds_while_a_server_is_being_started() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(&sandbox.home).unwrap();
    let turn_to_start = std::fs::File::create(sandbox.home.join("server.start")).unwrap();
    turn_to_start.lock().unwrap();
    assert!(sandbox.error(124, &["wait", "t", "--timeout", "1s"]).contains("the server has not answered"));
}

#[test]
fn long_commands_say_so_and_carry_on_when_it_is_back() {
    let sandbox = Sandbox::new();
    sandbox.run("t", "echo ready; read -r line; echo got $line; gate");
    let mut attached = Viewer::start(&sandbox, &["attach", "-i", "t"], 100, 24);
    let dashboard = Viewer::start(&sandbox, &[], 100, 24);
    attached.until_shown("ready");
    dashboard.until_text("ready");

    let (pid, server) = freeze(&sandbox);
    let silence = format!("{server} does not answer");
    attached.press("this\r");
    let followers = [&["wait", "t", "--text", "got"][..], &["log", "t", "-f"]].map(|arguments| {
        sandbox.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    });
    let followers = followers.map(|mut follower| {
        let mut remark = String::new();
        BufReader::new(follower.stderr.as_mut().unwrap()).read_line(&mut remark).unwrap();
        assert!(remark.contains(&silence), "{remark}");
        follower
    });
    attached.until_shown(&silence);
    dashboard.until_text(&silence);

    signal(pid, Signal::SIGCONT);
    assert!(!attached.until_shown("got this").contains(&silence));
    assert!(!dashboard.until_text("got this").contains(&silence));
    sandbox.open_gate();
    for follower in followers {
        let output = follower.wait_with_output().unwrap();
        assert!(output.status.success() && output.stdout.ends_with(b"got this\n"), "{output:?}");
    }
}

#[test]
fn a_slow_answer_is_waited_for_while_pings_are_answered() {
    let sandbox = Sandbox::new();
    let mut slow_call = None;
    let mut pings = 0;
    // The third ping comes later than a silent server is given up on.
    let respond = |id, name: &str| {
        if name != "ping" {
            slow_call = Some(id);
            return Vec::new();
        }
        pings += 1;
        let answered = if pings == 3 { slow_call.unwrap() } else { id };
        vec![Reply::Answer(answered, named::encode(&json!({"shares": []}))).encode()]
    };
    assert_eq!(StandIn::new(&sandbox).serve(respond, || sandbox.json(&["shares"])), json!([]));
}
