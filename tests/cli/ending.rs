//! Ending tasks takes bounded time and few files, and does what it can about what signals cannot reach.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};

use crate::support::*;

/// A user that no sandbox runs as.
const STRANGER: u32 = 65533;

#[test]
fn two_hundred_tasks_are_ended_at_once_under_the_usual_file_limit() {
    let user = Unprivileged::new();
    user.shell(
        r#"ulimit -n 1024
        for n in {1..200}; do m run -- sh -c 'trap "" HUP; exec sleep 602'; done
        m server stop --kill"#,
    );
    assert_eq!(user.0.processes("sleep 602"), [0u32; 0]);
}

#[test]
fn a_kill_that_cannot_look_for_processes_still_ends_the_program() {
    let user = Unprivileged::new();
    user.shell("m run -n t -- sh -c '(trap \"\" HUP; exec setsid sleep 603) & exec sleep 604'");
    until(|| user.0.processes("sleep 603").pop().ok_or("for the child"));
    let keeper = user.0.processes("daemon keeper")[0];
    let limit = |files: u32| format!("prlimit --pid {keeper} --nofile={files}:");
    let killing =
        format!("{}; m kill t & while [ -e /proc/$1 ]; do sleep .01; done; {}; wait $!", limit(0), limit(64));
    user.shell(&format!("set -- {}; {killing}", user.0.processes("sleep 604")[0]));
    assert_eq!(user.0.processes("sleep 603"), [0u32; 0]);
}

#[test]
#[ignore = "needs root, setpriv, and a temporary directory that allows setuid"]
fn a_task_that_became_another_user_is_hung_up_on() {
    let user = Unprivileged::new();
    let setpriv = user.0.path().join("setpriv");
    fs::copy("/usr/bin/setpriv", &setpriv).unwrap();
    chown(&setpriv, Some(STRANGER), None).unwrap();
    fs::set_permissions(&setpriv, Permissions::from_mode(0o4755)).unwrap();

    let script = format!(
        "m run -n t -- ./setpriv --reuid {STRANGER} sh -c 'echo ready; exec sleep 605' >/dev/null
        m wait t --text ready >/dev/null; m kill t >/dev/null; m wait t || echo $?"
    );
    assert_eq!(user.shell(&script), "129\n");
}
