//! A task has its own caller's limits and priority, whoever started the daemons.

use crate::support::*;

#[test]
fn daemons_under_a_hard_limit_give_way_to_a_caller_without_it() {
    let user = Unprivileged::new();
    user.shell("(ulimit -f 2000 -t 60; m ls)");
    assert_eq!(
        user.shell("m run -n t -- bash -c 'ulimit -f; ulimit -t'; m wait t; m log t"),
        "t\nunlimited\nunlimited\n"
    );
}

#[test]
fn a_keeper_under_a_hard_file_limit_loses_no_output() {
    let user = Unprivileged::new();
    user.shell("(ulimit -f 2000; m run -n first -- sleep 600)");
    user.shell("m run -n t -- seq 1000000; m wait t");
    assert!(user.shell("m log t") == numbers(1..=1_000_000));
    assert!(user.shell("m screen t --at now").contains("1000000"));
    assert!(user.shell("m ls").lines().any(|line| line.contains("first") && !line.contains("lost")));
}

#[test]
fn a_file_limit_that_leaves_no_room_to_work_is_refused() {
    assert!(Unprivileged::new().shell("ulimit -f 8; ! m ls").contains("8192 bytes (ulimit -f)"));
}

#[test]
fn a_keeper_under_a_hard_time_limit_holds_its_tasks_rather_than_lose_them() {
    let user = Unprivileged::new();
    user.shell("(ulimit -t 2; m run -n first -- sleep 600)");
    // Each `head` has its own two seconds.
    user.shell("m run -n t -- sh -c 'while :; do head -c 9999999 /dev/zero; done'");
    user.shell("m wait t --text 'output is held' --timeout 120s");
    assert!(user.shell("! m run -- true").contains("(ulimit -t)"));
    assert_eq!(user.shell("(m kill first; m kill t) >/dev/null; m wait first || echo $?"), "129\n");
    assert_eq!(user.shell("m server restart; m run -n next -- true; m wait next"), "next\n");
}
