//! `kill`, `rm` and `resume` of several tasks at once.

use nix::sys::signal::Signal;

use crate::support::*;

/// What a command that fails has printed, and each line of its complaint.
fn failing(sandbox: &Sandbox, arguments: &[&str]) -> (String, Vec<String>) {
    let output = sandbox.command(arguments).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    let complaints = String::from_utf8(output.stderr).unwrap().lines().map(String::from).collect();
    (String::from_utf8(output.stdout).unwrap(), complaints)
}

#[test]
fn a_command_goes_on_past_a_task_that_fails_and_says_which() {
    let sandbox = Sandbox::new();
    sandbox.log_of("a", "echo older");
    ["a", "b", "live"].iter().for_each(|name| sandbox.run(name, "gate"));
    let (_, complaints) = failing(&sandbox, &["kill", "a", "nobody", "b"]);
    assert!(matches!(&complaints[..], [only] if only.contains("no task 'nobody'")), "{complaints:?}");
    assert!(["a", "b"].iter().all(|name| sandbox.wait(name) == 129));

    let (resumed, complaints) = failing(&sandbox, &["resume", "a", "live", "b"]);
    assert!(matches!(&complaints[..], [only] if only.contains("'live' has not ended")), "{complaints:?}");
    assert_eq!(resumed, "a\nb\n");

    sandbox.ok(&["kill", "a", "b"]);
    let (_, complaints) = failing(&sandbox, &["rm", "a", "live", "a", "b"]);
    assert!(matches!(&complaints[..], [only] if only.contains("'live'")), "{complaints:?}");
    assert_eq!(sandbox.ok(&["log", "a"]), "older\n");
    sandbox.error(1, &["log", "b"]);
}

#[test]
fn all_that_were_lost_start_again_in_order_but_for_those_that_have_been_replaced() {
    let sandbox = Sandbox::new();
    sandbox.log_of("done", "true");
    ["b", "replaced", "a"].iter().for_each(|name| sandbox.run(name, "gate"));
    let (_, keeper) = sandbox.pids();
    signal(keeper, Signal::SIGKILL);
    for name in ["b", "replaced", "a"] {
        sandbox.error(1, &["wait", name]);
        sandbox.ok(&["kill", name]);
    }
    sandbox.log_of("replaced", "true");
    assert_eq!(sandbox.ok(&["resume", "--lost"]), "b\na\n");
    assert_eq!(sandbox.ok(&["resume", "--lost"]), "");
}
