//! Bad input gets one line that names the cause, and costs nothing.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};

use crate::support::*;

#[test]
fn mistakes_are_named_and_leave_no_task_behind() {
    let sandbox = Sandbox::new();
    sandbox.run("live", "gate");
    for verb in ["attach", "screen", "log", "wait", "kill", "rm"] {
        assert!(sandbox.error(1, &[verb, "no\x1b[2J"]).contains(r"no task 'no\u{1b}[2J'"));
    }
    for (status, arguments, cause) in [
        (1, &["run", "no-such-program"][..], "'no-such-program': no such program"),
        (1, &["run", "/dev/null"], "Permission denied"),
        (1, &["run", "-C", "nowhere", "true"], "nowhere"),
        (1, &["run", "-C", "/dev/null", "true"], "not a directory"),
        (1, &["run", "-n", "live", "true"], "'live' is in use"),
        (1, &["run", "--parent", "nobody", "true"], "no task 'nobody'"),
        (1, &["run", "-a", "true"], "needs a terminal"),
        (1, &["rm", "live"], "still running"),
        (1, &["attach", "live"], "needs a terminal"),
        (2, &["run", "-n", "a\nb", "true"], "printable"),
        (2, &["run", "--size", "1x24", "true"], "2x1 to 1000x500"),
        (2, &["run", "--size", "80x99999", "true"], "2x1 to 1000x500"),
        (2, &["run", "-e", "A", "true"], "KEY=VALUE"),
        (2, &["log", "--since", "yesterday"], "--since"),
        (2, &["wait", "live", "--timeout", "soon"], "30s"),
        (2, &["prune", "--older-than", "6m"], "min for minutes"),
        (2, &["prune", "--older-than", "1M2d"], "min for minutes"),
        (2, &["prune", "--older-than", "1y 6 m"], "min for minutes"),
        (2, &["wait"], "<TASK>"),
        (2, &["atach"], "attach"),
    ] {
        let error = sandbox.error(status, arguments);
        assert!(error.contains(cause), "{arguments:?}: {error}");
    }
    assert_eq!(sandbox.json(&["ls", "--all"]).as_array().unwrap().len(), 1);
    assert_eq!(fs::read_dir(sandbox.home.join("journal")).unwrap().count(), 1);
}

#[test]
fn unreadable_input_is_named_and_an_unread_remark_is_no_failure() {
    let sandbox = Sandbox::new();
    sandbox.run("t", "gate");
    let sent = sandbox.command(&["send", "t", "-"]).stdin(fs::File::open("/").unwrap()).output().unwrap();
    assert!(String::from_utf8(sent.stderr).unwrap().contains("cannot read the message"));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert!(succeed(sandbox.command(&["share", "t"]).stderr(writer)).starts_with("http://"));
}

#[test]
fn garbage_on_the_socket_costs_only_its_connection() {
    let sandbox = Sandbox::new();
    sandbox.run("t", "gate");
    let (pids, greeting) =
        (sandbox.pids(), framed(format!("medulla viewer {}", medulla_model::protocol::VERSION).as_bytes()));
    for (sent, cause) in [
        (b"GET / HTTP/1.1\r\n\r\n".to_vec(), "does not speak medulla's protocol"),
        (framed(b"medulla viewer 999"), "version 999"),
        ([&greeting[..], &[0x7f, 0, 0, 0]].concat(), "over the limit"),
        ([greeting.clone(), framed(&[0, 0xff, 0xff])].concat(), "unreadable"),
    ] {
        let mut socket = UnixStream::connect(sandbox.home.join("server.sock")).unwrap();
        socket.set_read_timeout(Some(DEADLINE)).unwrap();
        socket.write_all(&sent).unwrap();
        let mut reply = Vec::new();
        socket.read_to_end(&mut reply).unwrap();
        assert!(String::from_utf8_lossy(&reply).contains(cause), "{}", reply.escape_ascii());
    }
    assert_eq!((sandbox.pids(), &sandbox.task("t")["state"]), (pids, &"working".into()));
}

#[test]
fn a_server_of_another_version_is_named_as_older_or_newer() {
    let sandbox = Sandbox::new();
    fs::create_dir(&sandbox.home).unwrap();
    let listener = UnixListener::bind(sandbox.home.join("server.sock")).unwrap();
    for (version, advice) in [(0, "older than this medulla"), (999, "newer than this medulla")] {
        std::thread::scope(|scope| {
            scope.spawn(|| {
                listener
                    .accept()
                    .unwrap()
                    .0
                    .write_all(&framed(format!("medulla viewer {version}").as_bytes()))
            });
            assert!(sandbox.error(1, &["ls"]).contains(advice));
        });
    }
}

#[test]
fn a_stranger_on_the_keepers_socket_does_not_displace_the_server() {
    let sandbox = Sandbox::new();
    sandbox.run("t", "cat");
    let pids = sandbox.pids();
    let mut stranger = UnixStream::connect(sandbox.home.join("keeper.sock")).unwrap();
    stranger.write_all(&framed(b"medulla keeper 999")).unwrap();
    stranger.read_to_end(&mut Vec::new()).unwrap();
    sandbox.ok(&["send", "t", "still here"]);
    sandbox.ok(&["wait", "t", "--text", "still here"]);
    assert_eq!(sandbox.pids(), pids);
}

#[test]
fn an_unusable_home_is_named() {
    let mut sandbox = Sandbox::new();
    for home in ["/proc/medulla", "/dev/null"] {
        sandbox.home = home.into();
        let error = sandbox.error(1, &["run", "true"]);
        assert!(error.contains(home) && error.contains("MEDULLA_HOME"), "{error}");
    }
}

#[test]
fn a_damaged_database_is_named_and_left_alone() {
    let sandbox = Sandbox::new();
    let (database, garbage) = (sandbox.home.join("medulla.db"), "not a database ".repeat(100));
    fs::create_dir(&sandbox.home).unwrap();
    fs::write(&database, &garbage).unwrap();
    assert!(sandbox.error(1, &["ls"]).contains("medulla.db"));
    assert_eq!(fs::read_to_string(database).unwrap(), garbage);
}
