//! Starting, listing, ending and removing tasks, and the server.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::json;

use crate::support::*;

#[test]
fn a_task_has_its_callers_environment_and_none_is_stored() {
    let sandbox = Sandbox::new();
    succeed(sandbox.command(&["ls"]).env("A", "1"));
    let script = r#"echo "[$A] [$TMUX$COLUMNS$TERM_PROGRAM] ${#TOKEN} $B $TERM $COLORTERM $MEDULLA_TASK""#;
    let env =
        [("TOKEN", "s3cr3t-value"), ("TMUX", "x"), ("COLUMNS", "9"), ("TERM_PROGRAM", "x"), ("TERM", "dumb")];
    succeed(sandbox.command(&["run", "-n", "t", "-e", "B=x=y", "--", "sh", "-c", script]).envs(env));
    sandbox.wait("t");
    let id = sandbox.task("t")["id"].as_str().unwrap().to_owned();
    assert_eq!(sandbox.ok(&["log", &id]), format!("[] [] 12 x=y xterm-256color truecolor {id}\n"));
    let search = Command::new("grep").args(["-r", "-D", "skip", "s3cr3t-value"]).arg(&sandbox.home).status();
    assert_eq!(search.unwrap().code(), Some(1));
}

#[test]
fn a_variable_that_named_the_callers_terminal_names_the_tasks() {
    let sandbox = Sandbox::new();
    let script = r#"[ "$GPG_TTY" = "$(tty)" ] && echo "${SSH_TTY-unset} $TTY""#;
    let env = [("GPG_TTY", "/dev/pts/99999"), ("TTY", "other")];
    succeed(sandbox.command(&["run", "-n", "t", "--", "sh", "-c", script]).envs(env));
    sandbox.wait("t");
    assert_eq!(sandbox.ok(&["log", "t"]), "unset other\n");
}

#[test]
fn a_task_has_its_callers_limits_and_nothing_of_the_servers() {
    let sandbox = Sandbox::new();
    let shell = |script: &str| {
        succeed(
            Command::new("bash").args(["-c", script]).arg(&sandbox.program).env_clear().envs(sandbox.env()),
        )
    };
    shell(r#"trap "" INT HUP CHLD; "$0" ls 7>&1"#);
    shell(
        r#"umask 027; ulimit -Sn 333; "$0" run -n t -- sh -c 'umask; ulimit -n; ls -m /proc/$$/fd; stty size; kill -INT $$'"#,
    );
    assert_eq!(sandbox.wait("t"), 130);
    assert_eq!(sandbox.ok(&["log", "t"]), "0027\n333\n0, 1, 2\n30 120\n");
}

#[test]
fn arguments_and_paths_need_not_be_utf8_or_short() {
    let mut sandbox = Sandbox::new();
    let odd = OsStr::from_bytes(b"caf\xe9\x1b[2J");
    sandbox.home = sandbox.path().join("long".repeat(50)).join(odd);
    fs::create_dir(sandbox.path().join(odd)).unwrap();
    let run =
        ["run".as_ref(), "-C".as_ref(), odd, "sh".as_ref(), "-c".as_ref(), r#"touch "$0""#.as_ref(), odd];
    assert_eq!(succeed(&mut sandbox.command(&run)), "sh\n");
    assert_eq!(sandbox.wait("sh"), 0);
    assert!(sandbox.path().join(odd).join(odd).exists());
    assert_eq!(sandbox.home.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    assert!(sandbox.ok(&["ls"]).contains("caf\u{fffd}\\u{1b}[2J"));
    assert!(!sandbox.ok(&["server", "status"]).contains('\x1b'));
}

#[test]
fn ls_describes_an_unseen_result_and_then_live_tasks() {
    let sandbox = Sandbox::new();
    sandbox.log_of("ended", "echo hi");
    assert_eq!([(); 2].map(|()| sandbox.ok(&["run", "sleep", "600"])), ["sleep\n", "sleep-2\n"]);
    let table = sandbox.ok(&[]);
    let starts: Vec<_> = table.lines().map(|line| line[..17].trim_end()).collect();
    assert_eq!(starts, ["NAME     STATE", "ended    exited 0", "sleep    working", "sleep-2  working"]);

    let task = sandbox.task("sleep");
    let expected = json!({
        "id": task["id"], "name": "sleep", "state": "working", "question": null, "agent": null, "pid": task["pid"],
        "exit_code": null, "signal": null, "command": ["sleep", "600"], "cwd": sandbox.path(), "cols": 120,
        "rows": 30, "parent": null, "created_at": task["created_at"], "rev": 1,
        "state_since": task["state_since"], "shared": false, "viewers": 0, "prompt": null, "outcome": null,
        "summary": null, "unseen": false, "turns": 0, "directory": sandbox.path(), "branch": null,
    });
    assert_eq!(task, expected);
    assert!(sandbox.processes("sleep 600").contains(&(task["pid"].as_u64().unwrap() as u32)));
    assert_eq!(
        task["created_at"].as_str().unwrap().replace(char::is_numeric, "0"),
        "0000-00-00T00:00:00.000Z"
    );
}

#[test]
fn a_name_means_its_newest_task_and_a_child_knows_its_parent() {
    let sandbox = Sandbox::new();
    sandbox.log_of("t", "echo first");
    let first = sandbox.task("t")["id"].clone();
    assert_eq!(sandbox.log_of("t", &format!("{:?} run -n child true", sandbox.program)), "child\n");
    assert_eq!(sandbox.ok(&["log", first.as_str().unwrap()]), "first\n");
    assert_eq!(sandbox.task("child")["parent"], sandbox.task("t")["id"]);
}

#[test]
fn kill_ends_even_what_ignores_it() {
    let sandbox = Sandbox::new();
    sandbox.run("mild", "gate");
    sandbox.run("stubborn", r#"set -m; trap "" HUP TERM; sleep 601 & echo ready; gate"#);
    sandbox.until_shown("stubborn", "ready");
    assert!(sandbox.error(124, &["wait", "mild", "--timeout", "50ms"]).contains("still running"));
    ["mild", "stubborn", "mild"].iter().for_each(|name| _ = sandbox.ok(&["kill", name]));
    assert_eq!([sandbox.wait("mild"), sandbox.wait("stubborn")], [129, 137]);
    assert_eq!(sandbox.task("stubborn")["signal"], 9);
    assert_eq!(sandbox.processes("sleep 601").len(), 0);
}

#[test]
fn kill_reaches_what_left_the_terminal_and_spares_what_serves_others() {
    let sandbox = Sandbox::new();
    let medulla = sandbox.program.display();
    let script = format!(
        "(setsid sleep 601 &); setsid env -i HOME=$HOME sleep 602 & {medulla} run -n child -- sleep 603
         {medulla} server restart; MEDULLA_HOME=$HOME/other {medulla} run -- sleep 604; echo ready; gate"
    );
    sandbox.run("t", &script);
    sandbox.until_shown("t", "ready");
    sandbox.log_of("ended", "trap '' HUP; setsid sleep 605 &");
    let counts =
        || [601, 602, 603, 604, 605].map(|number| sandbox.processes(&format!("sleep {number}")).len());
    until(|| (counts() == [1; 5]).then_some(()).ok_or("for all to start"));
    let pids = sandbox.pids();
    ["t", "ended"].iter().for_each(|name| _ = sandbox.ok(&["kill", name]));
    assert_eq!((counts(), sandbox.pids()), ([0, 0, 1, 1, 0], pids));
}

#[test]
fn a_task_ends_with_its_program_whatever_holds_its_terminal() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.log_of("held", "trap '' HUP; sleep 600 & echo done"), "done\n");
    assert_eq!(sandbox.log_of("reopened", "exec <&- >&- 2>&-; sleep .1; echo back >/dev/tty"), "back\n");
}

#[test]
fn the_server_stops_only_when_it_loses_nothing() {
    let sandbox = Sandbox::new();
    assert!(sandbox.error(1, &["server", "status"]).contains("no server"));
    sandbox.ok(&["server", "stop"]);
    sandbox.run("t", "echo kept; gate");
    let mut everything = sandbox.follow(&["log", "-f"]);
    assert_eq!(everything.line(), "t | kept\n");
    assert!(sandbox.error(1, &["server", "stop"]).contains("--kill"));
    let (server, keeper) = sandbox.pids();
    sandbox.ok(&["server", "stop", "--kill"]);
    assert_eq!(everything.child.wait().unwrap().code(), Some(1));
    [server, keeper].into_iter().for_each(until_gone);
    sandbox.error(1, &["server", "status"]);
    assert_eq!((sandbox.wait("t"), &*sandbox.ok(&["log", "t"])), (129, "kept\n"));
}
