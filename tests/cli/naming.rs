//! Which task a name means, and `rename`.

use crate::support::*;

#[test]
fn a_renamed_task_is_known_by_its_new_name_alone() {
    let sandbox = Sandbox::new();
    sandbox.run("old", "gate");
    sandbox.log_of("new", "true");
    sandbox.ok(&["rename", "old", "new"]);
    sandbox.ok(&["rename", "new", "new"]);
    sandbox.ok(&["server", "restart"]);
    sandbox.error(1, &["screen", "old"]);
    sandbox.ok(&["kill", "new"]);
    assert_eq!(sandbox.wait("new"), 129);
    assert_eq!(sandbox.log_of("new", "echo newest"), "newest\n");
}

#[test]
fn the_name_of_a_live_task_is_not_given_to_another() {
    let sandbox = Sandbox::new();
    sandbox.log_of("first", "echo first");
    sandbox.run("live", "gate");
    assert!(sandbox.error(1, &["rename", "first", "live"]).contains("in use"));
    sandbox.error(2, &["rename", "first", "a:b"]);
    assert_eq!(sandbox.ok(&["log", "first"]), "first\n");
}

#[test]
fn a_task_that_is_resumed_takes_its_name_back() {
    let sandbox = Sandbox::new();
    sandbox.log_of("t", "echo older");
    let older = sandbox.task("t")["id"].as_str().unwrap().to_owned();
    sandbox.log_of("t", "echo newer");
    sandbox.ok(&["resume", &older]);
    sandbox.wait("t");
    assert_eq!(sandbox.ok(&["log", "t"]), "older\nolder\n");
    sandbox.ok(&["rm", "t"]);
    assert_eq!(sandbox.ok(&["log", "t"]), "newer\n");
}
