//! Tasks and their record outlast the server.

use std::fs;

use nix::sys::signal::Signal;

use crate::support::*;

#[test]
fn fifty_first_commands_share_one_server() {
    let sandbox = &Sandbox::new();
    let names: Vec<_> = (0..50).map(|index| format!("t{index}")).collect();
    std::thread::scope(|scope| {
        names
            .iter()
            .for_each(|name| _ = scope.spawn(|| sandbox.run(name, r#"printf "fatal: no newline"; exit 7"#)));
    });
    for name in &names {
        assert_eq!(sandbox.wait(name), 7);
        assert_eq!(sandbox.ok(&["log", name]), "fatal: no newline\n");
    }
    assert_eq!(["daemon server", "daemon keeper"].map(|role| sandbox.processes(role).len()), [1, 1]);
    assert!(Viewer::attach(sandbox, "t49").until_shown("exited 7").starts_with("fatal: no newline\n"));
}

#[test]
fn a_killed_server_costs_no_task_line_rev_or_viewer() {
    let sandbox = Sandbox::new();
    sandbox.run("t", "seq 50; gate; seq 51 100; gate; exit 3");
    let (viewer, follower) = (Viewer::attach(&sandbox, "t"), sandbox.follow(&["log", "t", "-f"]));
    let mut waiter = sandbox.follow(&["wait", "t"]);
    viewer.until_shown("\n50\n");
    let (task, before) = (sandbox.task("t"), sandbox.parts(&["t"]));

    sandbox.crash_server();
    sandbox.open_gate();
    viewer.until_shown("\n100\n");
    assert_eq!(sandbox.task("t")["pid"], task["pid"]);
    sandbox.open_gate();
    assert_eq!(waiter.child.wait().unwrap().code(), Some(3));
    assert_eq!(follower.rest(), numbers(1..=100));
    assert_eq!(sandbox.parts(&["t"])[..50], before);
    assert_eq!(sandbox.ok(&["log", "t", "--since", &task["rev"].to_string()]), numbers(51..=100));
    viewer.until_shown("exited 3");
}

#[test]
fn kills_in_a_flood_lose_and_double_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run(
        "t",
        "n=0; until [ -e stop ]; do seq $((n + 1)) $((n += 20000)); sleep .01; done; echo $n >count; exit 5",
    );
    let follower = sandbox.follow(&["log", "t", "-f"]);
    let followed = std::thread::spawn(|| follower.rest());
    for _ in 0..25 {
        sandbox.ok(&["log", "t", "-n", "1"]);
        sandbox.crash_server();
    }
    fs::write(sandbox.path().join("stop"), "").unwrap();
    assert_eq!(sandbox.wait("t"), 5);
    let expected =
        numbers(1..=fs::read_to_string(sandbox.path().join("count")).unwrap().trim().parse().unwrap());
    assert!(sandbox.ok(&["log", "t"]) == expected);
    assert!(followed.join().unwrap() == expected);
}

#[test]
fn the_server_comes_back_by_itself_and_answers_each_query_once() {
    let sandbox = Sandbox::new();
    let ask =
        |query| format!(r#"printf "\e[{query}n"; IFS= read -rd "$1" r; printf "%s " "${{r#*[}}" >>answers"#);
    let script = format!("stty -echo; set R; {}; echo asked; gate; set n; {}; exit 4", ask(6), ask(5));
    sandbox.run("t", &script);
    sandbox.until_shown("t", "asked");
    sandbox.crash_server();
    sandbox.open_gate();
    until_contains("1;1 0 ", || fs::read_to_string(sandbox.path().join("answers")).unwrap());
    assert_eq!(sandbox.wait("t"), 4);
}

#[test]
fn the_journal_that_a_recovery_reads_does_not_grow_with_the_task() {
    let sandbox = Sandbox::new();
    sandbox.run("t", "seq 4000000; gate");
    sandbox.until_shown("t", "4000000");
    sandbox.crash_server();
    sandbox.until_shown("t", "4000000");
    // The main thread replays. Another reads the older segments meanwhile, to compress them.
    let (server, _) = sandbox.pids();
    assert!(process_figure(server, &format!("task/{server}/io"), "rchar") < 12 << 20);
    let journal = sandbox.home.join("journal").join(sandbox.task("t")["id"].as_str().unwrap());
    until(|| {
        if fs::read_dir(&journal).unwrap().count() <= 2 {
            Ok(())
        } else {
            Err("for the journal to be trimmed")
        }
    });
}

#[test]
fn a_restart_keeps_tasks_and_takes_no_rev() {
    let sandbox = Sandbox::new();
    sandbox.run("t", "printf 'one\ntw'; gate; echo o");
    let viewer = Viewer::attach(&sandbox, "t");
    viewer.until_shown("tw");
    let (task, (server, keeper)) = (sandbox.task("t"), sandbox.pids());
    sandbox.ok(&["server", "restart"]);
    assert!(sandbox.pids().0 != server && sandbox.pids().1 == keeper);
    assert_eq!(sandbox.task("t"), task);
    sandbox.open_gate();
    viewer.until_shown("one\ntwo\n");
}

#[test]
fn a_full_screen_program_stays_idle_through_a_crash() {
    let sandbox = Sandbox::new();
    sandbox.run("t", r#"printf "\e[?1049hediting"; read -rsn1"#);
    crate::state::reach(&sandbox, "t", "idle");
    let before = sandbox.task("t");
    sandbox.crash_server();
    sandbox.error(124, &["wait", "t", "--for", "working", "--timeout", "1s"]);
    assert_eq!(sandbox.task("t"), before);
}

#[test]
fn a_replaced_binary_and_deleted_sockets_need_no_second_server() {
    let mut sandbox = Sandbox::new();
    sandbox.install();
    sandbox.run("old", "gate; exit 6");
    let pids = sandbox.pids();

    sandbox.install();
    ["server.sock", "keeper.sock"]
        .iter()
        .for_each(|socket| fs::remove_file(sandbox.home.join(socket)).unwrap());
    assert_eq!(sandbox.log_of("new", "echo hello"), "hello\n");
    assert_eq!((sandbox.pids(), sandbox.processes("daemon server")), (pids, vec![pids.0]));

    sandbox.crash_server();
    until(|| sandbox.processes("daemon server").pop().ok_or("for the keeper to start a server"));
    sandbox.open_gate();
    assert_eq!((sandbox.wait("old"), sandbox.pids().1), (6, pids.1));
}

#[test]
fn the_tasks_of_a_dead_keeper_are_lost_with_their_record() {
    for server_dies_too in [false, true] {
        let sandbox = Sandbox::new();
        sandbox.run("t", "echo last words; gate");
        sandbox.until_shown("t", "last words");
        let (server, keeper) = sandbox.pids();
        signal(keeper, Signal::SIGSTOP);
        for pid in server_dies_too.then_some(server).into_iter().chain([keeper]) {
            signal(pid, Signal::SIGKILL);
            until_gone(pid);
        }
        assert!(sandbox.error(1, &["wait", "t"]).contains("lost"));
        assert_eq!(sandbox.task("t")["state"], "lost");
        assert_eq!(sandbox.ok(&["log", "t"]), "last words\n");
        assert!(sandbox.ok(&["screen", "t"]).starts_with("last words\n"));
        assert_eq!(sandbox.log_of("t", "echo again"), "again\n");
    }
}

#[test]
fn a_deleted_journal_is_begun_again_and_one_that_cannot_be_written_does_not_stop_a_kill() {
    let sandbox = Sandbox::new();
    sandbox.run("t", "echo ready; gate; seq 700000; gate; exec seq 99999999");
    sandbox.until_shown("t", "ready");
    let task = sandbox.task("t");
    let journal = sandbox.home.join("journal").join(task["id"].as_str().unwrap());
    fs::remove_dir_all(&journal).unwrap();
    sandbox.open_gate();
    sandbox.until_shown("t", "700000");

    fs::remove_dir_all(&journal).unwrap();
    fs::write(&journal, "in the way").unwrap();
    sandbox.open_gate();
    until_contains("cannot write the journal", || {
        fs::read_to_string(sandbox.home.join("keeper.log")).unwrap()
    });
    let kill = sandbox.follow(&["kill", "t"]);
    until_gone(task["pid"].as_u64().unwrap() as u32);
    fs::remove_file(&journal).unwrap();
    kill.rest();
    let log = sandbox.ok(&["log", "t"]);
    let second = log.strip_prefix(&format!("ready\n{}", numbers(1..=700_000))).unwrap();
    assert!(second.len() > 1 << 20 && numbers(1..=1_000_000).starts_with(second.trim_end()));
}

#[test]
fn one_damaged_checkpoint_costs_only_its_own_task() {
    let sandbox = Sandbox::new();
    ["sound", "damaged"].iter().for_each(|name| sandbox.run(name, &format!("echo {name}; sleep 600")));
    ["sound", "damaged"].iter().for_each(|name| _ = until_contains(name, || sandbox.ok(&["log", name])));
    let pid = sandbox.task("damaged")["pid"].as_u64().unwrap() as u32;
    let damage =
        "UPDATE checkpoints SET terminal = x'00' WHERE task = (SELECT id FROM tasks WHERE name = 'damaged')";
    rusqlite::Connection::open(sandbox.home.join("medulla.db")).unwrap().execute(damage, []).unwrap();
    sandbox.crash_server();
    assert_eq!([&sandbox.task("sound")["state"], &sandbox.task("damaged")["state"]], ["working", "lost"]);
    until_gone(pid);
    assert_eq!(sandbox.ok(&["log", "damaged"]), "damaged\n");
    assert!(sandbox.error(1, &["screen", "damaged"]).contains("medulla rm"));
    sandbox.ok(&["rm", "damaged"]);
}
