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

/// Prints all that a process inherits of limits and priority.
const DESCRIBE: &str = "cat /proc/self/limits /proc/self/oom_score_adj; nice; ionice; \
                        chrt -p $$ | grep -o 'SCHED_.*'; grep Cpus_allowed_list /proc/self/status";

/// Runs the command that follows under a handicap of every kind that its user could drop again.
const HANDICAP: &str = "prlimit --fsize=2048000: --cpu=900: --nofile=333: --stack=4194304: --memlock=4096: \
                        taskset -c $(taskset -cp $$ | grep -o '[0-9]*$') chrt -b 0 ionice -c 3 choom -n 700 --";

#[test]
fn a_task_has_the_limits_and_priority_of_whoever_ran_or_resumed_it() {
    let user = Unprivileged::new();
    std::fs::write(user.0.path().join("describe"), format!("({DESCRIBE}) >seen")).unwrap();
    let seen_after = |script: &str| user.shell(&format!("{script} >/dev/null; cat seen"));
    let handicap = format!("{HANDICAP} nice -n 9 prlimit --data=4000000000");
    let (free, handicapped) = (seen_after("sh describe"), seen_after(&format!("{handicap} sh describe")));
    assert_ne!(free, handicapped);

    user.shell(&format!("{HANDICAP} \"$0\" ls"));
    assert_eq!(seen_after("m run -n t -- sh describe >/dev/null; m wait t"), free);
    assert_eq!(seen_after(&format!("{handicap} \"$0\" resume t >/dev/null; m wait t")), handicapped);
    assert_eq!(seen_after("m resume t >/dev/null; m wait t"), free);
}

#[test]
fn run_and_resume_say_what_a_task_cannot_be_given() {
    let user = Unprivileged::new();
    user.shell("(ulimit -f 2000 -e 0; nice -n 9 \"$0\" run -n first -- sleep 600)");
    for command in ["m run -n t -- true", "m resume t"] {
        let said = user.shell(&format!("{command} >/dev/null; m wait t"));
        assert!(
            said.contains("its niceness is") && said.contains("file size is 2048000 where yours is none"),
            "{said}"
        );
        assert_eq!(said.lines().count(), 1);
    }
    assert_eq!(user.shell("m kill first >/dev/null; m server restart; m resume t"), "t\n");
}
