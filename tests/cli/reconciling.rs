//! The server believes the keeper's inventory: about what has gone, and about what the database has forgotten.

use std::fs;
use std::io::Write;
use std::os::unix::net::UnixStream;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::state::reach;
use crate::support::*;

fn pid_of(sandbox: &Sandbox, name: &str) -> u32 {
    sandbox.task(name)["pid"].as_u64().unwrap() as u32
}

/// Does something to the home while no server runs, and none can start.
fn without_server(sandbox: &Sandbox, change: impl FnOnce()) {
    let (server, keeper) = sandbox.pids();
    signal(keeper, Signal::SIGSTOP);
    signal(server, Signal::SIGKILL);
    until_gone(server);
    change();
    signal(keeper, Signal::SIGCONT);
}

fn remove_database(sandbox: &Sandbox) {
    for file in ["medulla.db", "medulla.db-wal", "medulla.db-shm"] {
        fs::remove_file(sandbox.home.join(file)).ok();
    }
}

#[test]
fn what_outlives_a_lost_task_is_shown_and_must_be_killed_before_a_resume() {
    let sandbox = Sandbox::new();
    sandbox.run("t", "nohup sleep 611 >/dev/null 2>&1 & echo started; gate");
    sandbox.run("tidy", "echo started; gate");
    let survivor = until(|| sandbox.processes("sleep 611").pop().ok_or("for the loop"));
    until_contains("sleep", || fs::read_to_string(format!("/proc/{survivor}/comm")).unwrap());
    signal(sandbox.pids().1, Signal::SIGKILL);

    let survivors = |name| sandbox.task(name)["survivors"].clone();
    until(|| if survivors("t") == json!([survivor]) { Ok(()) } else { Err(survivors("t")) });
    until(|| {
        if sandbox.task("tidy")["state"] == "lost" && survivors("tidy") == json!([]) {
            Ok(())
        } else {
            Err("")
        }
    });
    assert!(sandbox.ok(&["ls"]).contains("lost, 1 running"));
    assert!(sandbox.error(1, &["resume", "t"]).contains(&format!("sleep (pid {survivor})")));
    sandbox.ok(&["resume", "tidy"]);

    sandbox.ok(&["kill", "t"]);
    assert_eq!((survivors("t"), is_running(survivor)), (json!([]), false));
    sandbox.ok(&["resume", "t"]);
}

#[test]
fn a_survivor_without_the_tasks_environment_is_known_by_its_session() {
    for server_dies_too in [false, true] {
        let sandbox = Sandbox::new();
        sandbox.run("t", "trap '' HUP; env -i HOME=$HOME sleep 612 & trap - HUP; echo started; gate");
        let survivor = until(|| sandbox.processes("sleep 612").pop().ok_or("for the child"));
        until_contains("sleep", || fs::read_to_string(format!("/proc/{survivor}/comm")).unwrap());
        let (server, keeper) = sandbox.pids();
        if server_dies_too {
            signal(server, Signal::SIGSTOP);
        }
        signal(keeper, Signal::SIGKILL);
        if server_dies_too {
            signal(server, Signal::SIGKILL);
        }
        until_contains(&format!("[{survivor}]"), || sandbox.task("t")["survivors"].to_string());
        assert!(sandbox.error(1, &["rm", "t"]).contains("still runs"));
        sandbox.ok(&["kill", "t"]);
        assert!(!is_running(survivor));
    }
}

#[test]
fn the_first_answer_after_a_keeper_has_gone_has_its_tasks_as_lost() {
    let sandbox = Sandbox::new();
    for (round, server_dies_too) in [true, false, true, false].into_iter().enumerate() {
        for index in 0..10 {
            sandbox.run(&format!("t{round}-{index}"), "seq 20000; gate");
        }
        let (server, keeper) = sandbox.pids();
        signal(keeper, Signal::SIGKILL);
        match server_dies_too {
            true => signal(server, Signal::SIGKILL),
            false => until_gone(keeper),
        }
        let tasks = sandbox.json(&["ls"]);
        assert!(tasks.as_array().unwrap().iter().all(|task| task["state"] == "lost"), "{tasks}");
        assert_eq!(tasks.as_array().unwrap().len(), 10 * (round + 1));
    }
}

#[test]
fn a_broken_connection_to_the_keeper_loses_no_task() {
    let sandbox = Sandbox::new();
    sandbox.run("t", "while read -r line; do seq $line; done");
    reach(&sandbox, "t", "waiting");
    let (pids, pid) = (sandbox.pids(), pid_of(&sandbox, "t"));

    // The keeper serves the newest connection, and so hangs up on the server.
    let mut rival = UnixStream::connect(sandbox.home.join("keeper.sock")).unwrap();
    rival.write_all(b"\0\0\0\x10medulla keeper 1").unwrap();
    rival.set_read_timeout(Some(DEADLINE)).unwrap();
    std::io::copy(&mut rival, &mut std::io::sink()).unwrap();
    assert!(fs::read_to_string(sandbox.home.join("server.log")).unwrap().contains("lost the keeper"));

    sandbox.ok(&["send", "t", "200000"]);
    sandbox.until_shown("t", "199999\n200000\n");
    assert_eq!((sandbox.pids(), pid_of(&sandbox, "t")), (pids, pid));
    assert!(sandbox.ok(&["log", "t"]) == format!("200000\n{}", numbers(1..=200_000)));
}

#[test]
fn a_fresh_database_takes_the_running_tasks_over_with_all_that_they_printed() {
    let sandbox = Sandbox::new();
    sandbox.run("long", "seq 1500000; gate; seq 1500001 1700000; exit 6");
    sandbox.ok(&[
        "run",
        "-n",
        "child",
        "--parent",
        "long",
        "--",
        "sh",
        "-c",
        "echo run; test -e again && sleep 600",
    ]);
    assert_eq!(sandbox.wait("child"), 1);
    fs::write(sandbox.path().join("again"), "").unwrap();
    sandbox.ok(&["resume", "child"]);
    sandbox.until_shown("long", "1500000");
    let id = sandbox.task("long")["id"].as_str().unwrap().to_owned();
    until(|| fs::read_dir(sandbox.home.join("recordings").join(&id)));
    let identity =
        |task: Value| ["id", "pid", "command", "cwd", "parent", "cols"].map(|field| task[field].clone());
    let before = ["long", "child"].map(|name| identity(sandbox.task(name)));

    without_server(&sandbox, || {
        remove_database(&sandbox);
        fs::write(sandbox.home.join("medulla.db"), "not a database, and long enough to be taken for none")
            .unwrap();
    });
    assert!(sandbox.error(1, &["ls"]).contains("move it aside"));
    fs::rename(sandbox.home.join("medulla.db"), sandbox.path().join("damaged.db")).unwrap();

    assert_eq!(sandbox.ok(&["log", "child"]), "run\nrun\n");
    assert_eq!(["long", "child"].map(|name| identity(sandbox.task(name))), before);
    sandbox.open_gate();
    assert_eq!(sandbox.wait("long"), 6);
    assert!(sandbox.ok(&["log", "long"]) == numbers(1..=1_700_000));
    sandbox.ok(&["kill", "child"]);
    assert_eq!(sandbox.processes("sleep 600"), [0u32; 0]);
}

#[test]
fn a_database_from_a_backup_catches_up_with_the_keeper() {
    let sandbox = Sandbox::new();
    sandbox.run("live", "echo early; gate; seq 1500000; sleep 600");
    sandbox.run("resumed", "echo run; test -e again && sleep 600");
    assert_eq!(sandbox.wait("resumed"), 1);
    until_contains("early", || sandbox.ok(&["log", "live"]));
    let (database, backup) = (sandbox.home.join("medulla.db"), sandbox.path().join("backup.db"));
    rusqlite::Connection::open(&database).unwrap().execute("VACUUM INTO ?", [backup.to_str()]).unwrap();

    fs::write(sandbox.path().join("again"), "").unwrap();
    sandbox.ok(&["resume", "resumed"]);
    sandbox.open_gate();
    let id = sandbox.task("live")["id"].as_str().unwrap().to_owned();
    let first_segment = sandbox.home.join("journal").join(id).join("0000000000000000.v1");
    until(|| if first_segment.exists() { Err("for the journal to be archived") } else { Ok(()) });
    sandbox.until_shown("live", "1500000");
    let pids = ["live", "resumed"].map(|name| pid_of(&sandbox, name));

    without_server(&sandbox, || {
        remove_database(&sandbox);
        fs::rename(&backup, &database).unwrap();
    });
    assert!(sandbox.ok(&["log", "live"]) == format!("early\n{}", numbers(1..=1_500_000)));
    assert_eq!(sandbox.ok(&["log", "resumed"]), "run\nrun\n");
    assert_eq!(["live", "resumed"].map(|name| pid_of(&sandbox, name)), pids);
}

#[test]
fn whatever_needs_a_stopped_keeper_says_so() {
    let sandbox = Sandbox::new();
    sandbox.run("t", "cat");
    sandbox.run("doomed", "gate");
    reach(&sandbox, "t", "waiting");
    let (server, keeper) = sandbox.pids();
    signal(keeper, Signal::SIGSTOP);
    let blame = format!("the keeper (pid {keeper}) does not answer");

    let commands: [&[&str]; 4] = [
        &["run", "-n", "late", "--", "true"],
        &["send", "t", "hello"],
        &["kill", "doomed"],
        &["server", "stop", "--kill"],
    ];
    std::thread::scope(|scope| {
        for command in commands {
            scope.spawn(|| assert!(sandbox.error(1, command).contains(&blame)));
        }
    });
    assert!(String::from_utf8(sandbox.command(&["ls"]).output().unwrap().stderr).unwrap().contains(&blame));
    assert!(sandbox.ok(&["server", "status"]).contains(&blame));
    sandbox.error(124, &["wait", "t", "--timeout", "300ms"]);
    signal(server, Signal::SIGKILL);
    assert!(sandbox.error(1, &["ls"]).contains(&blame));

    signal(keeper, Signal::SIGCONT);
    assert_eq!((sandbox.wait("late"), sandbox.wait("doomed")), (0, 129));
    sandbox.ok(&["send", "t", "again"]);
    sandbox.until_shown("t", "again\nagain\n");
}
