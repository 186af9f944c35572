//! A keeper moves to another binary, and its tasks do not notice.

use std::fs::{self, Permissions};
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use nix::sys::signal::Signal;

use crate::conversation::texts;
use crate::resuming::{start_agent, starts};
use crate::state::reach;
use crate::support::*;

/// Installs the program anew and restarts the server, which moves the keeper.
fn upgrade(sandbox: &mut Sandbox) {
    let (_, keeper) = sandbox.pids();
    sandbox.install();
    sandbox.ok(&["server", "restart"]);
    let inode = |path: &Path| fs::metadata(path).unwrap().ino();
    assert_eq!(inode(format!("/proc/{keeper}/exe").as_ref()), inode(&sandbox.program));
    assert_eq!(sandbox.processes("daemon keeper"), [keeper]);
}

/// Stands in for the server, and asks the keeper to move. Gives all that it says until it does, or says `excuse`.
fn ask_to_move(sandbox: &Sandbox, program: &Path, excuse: &str) -> String {
    const MOVE_TO: u8 = 9;
    let (server, _) = sandbox.pids();
    signal(server, Signal::SIGSTOP);
    let mut keeper = UnixStream::connect(sandbox.home.join("keeper.sock")).unwrap();
    keeper.set_read_timeout(Some(DEADLINE)).unwrap();
    let path = program.as_os_str().as_bytes();
    for frame in [b"medulla keeper 1".into(), [&[MOVE_TO, 0, path.len() as u8], path].concat()] {
        keeper.write_all(&[&(frame.len() as u32).to_be_bytes(), &*frame].concat()).unwrap();
    }
    let (mut said, mut chunk) = (String::new(), [0; 4096]);
    while !said.contains(excuse)
        && let length @ 1.. = keeper.read(&mut chunk).unwrap()
    {
        said += &String::from_utf8_lossy(&chunk[..length]);
    }
    signal(server, Signal::SIGKILL);
    until_gone(server);
    said
}

/// A program that is medulla, but first runs `script` when a keeper tries it out.
fn medulla_after(sandbox: &Sandbox, script: &str) -> PathBuf {
    let (path, medulla) = (sandbox.path().join("successor"), sandbox.program.display());
    let text = format!(
        "#!/bin/sh\nif [ $MEDULLA_HANDOVER = rehearsal ]; then {script}; fi\nexec '{medulla}' \"$@\""
    );
    fs::write(&path, text).unwrap();
    fs::set_permissions(&path, Permissions::from_mode(0o700)).unwrap();
    path
}

#[test]
fn output_input_and_exit_statuses_come_through_upgrades() {
    let mut sandbox = Sandbox::new();
    sandbox.run(
        "flood",
        "for n in 0 1 2; do seq $((n * 200000 + 1)) $((n * 200000 + 200000)); gate; done; exit 7",
    );
    sandbox.run(
        "deaf",
        "stty raw -echo; echo ready; until [ -e go ]; do sleep .05; done; head -c 90000 | wc -c",
    );
    sandbox.until_shown("deaf", "ready");
    sandbox.ok(&["send", "deaf", &"x".repeat(90_000), "--no-enter"]);
    let descriptors = |pid| fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count();
    let (_, keeper) = sandbox.pids();
    let before = descriptors(keeper);

    for _ in 0..2 {
        sandbox.open_gate();
        upgrade(&mut sandbox);
    }
    until(|| {
        if descriptors(keeper) <= before { Ok(()) } else { Err("for the keeper to close what it has spare") }
    });
    sandbox.open_gate();
    fs::write(sandbox.path().join("go"), "").unwrap();
    assert_eq!((sandbox.wait("flood"), sandbox.wait("deaf")), (7, 0));
    assert!(sandbox.ok(&["log", "flood"]) == numbers(1..=600_000));
    assert!(sandbox.ok(&["log", "deaf"]).contains("90000"));

    let inherited = "ls -m /proc/$$/fd; grep -E '^Sig(Blk|Ign)' /proc/self/status | cut -f2";
    sandbox.ok(&["run", "-n", "new", "--", "sh", "-c", inherited]);
    assert_eq!(sandbox.wait("new"), 0);
    assert_eq!(sandbox.ok(&["log", "new"]), format!("0, 1, 2\n{0:016}\n{0:016}\n", 0));
}

#[test]
fn a_parked_agent_keeps_its_environment_and_its_held_message() {
    let mut sandbox = Sandbox::new();
    start_agent(&sandbox, &["--park-after", "1s"]);
    sandbox.ok(&["send", "a", "one", "--wait"]);
    reach(&sandbox, "a", "parked");
    fs::write(sandbox.path().join("broken"), "").unwrap();
    assert!(sandbox.error(1, &["send", "a", "two"]).contains("is kept"));
    reach(&sandbox, "a", "parked");

    upgrade(&mut sandbox);
    fs::remove_file(sandbox.path().join("broken")).unwrap();
    sandbox.ok(&["send", "a", "three", "--wait"]);
    assert_eq!(texts(&sandbox.parts(&["a", "--conversation"])), ["one", "two", "three"]);
    assert!(starts(&sandbox).ends_with("--resume one --model big first\n"));
}

#[test]
fn a_program_that_ends_in_the_middle_of_a_move_keeps_its_status() {
    let sandbox = Sandbox::new();
    sandbox.run("t", "gate; echo last words; exit 9");
    let pid = sandbox.task("t")["pid"].clone();
    let script = format!("echo >\"$HOME/gate\"; until grep -q ') Z' /proc/{pid}/stat; do sleep .01; done");
    assert!(!ask_to_move(&sandbox, &medulla_after(&sandbox, &script), "cannot").contains("cannot"));
    assert_eq!((sandbox.wait("t"), &*sandbox.ok(&["log", "t"])), (9, "last words\n"));
}

#[test]
fn output_that_the_journal_could_not_take_is_written_after_a_move() {
    let sandbox = Sandbox::new();
    sandbox.run("t", "echo 1; gate; seq 2 700000");
    sandbox.until_shown("t", "1");
    let journal = sandbox.home.join("journal").join(sandbox.task("t")["id"].as_str().unwrap());
    let aside = sandbox.path().join("aside");
    fs::rename(&journal, &aside).unwrap();
    fs::write(&journal, "in the way of the second segment").unwrap();
    sandbox.open_gate();
    until_contains("cannot write the journal", || {
        fs::read_to_string(sandbox.home.join("keeper.log")).unwrap()
    });

    let repair = format!("rm {journal:?}; mv {aside:?} {journal:?}");
    assert!(!ask_to_move(&sandbox, &medulla_after(&sandbox, &repair), "cannot").contains("cannot"));
    assert_eq!(sandbox.wait("t"), 0);
    assert!(sandbox.ok(&["log", "t"]) == numbers(1..=700_000));
}

#[test]
fn a_kill_goes_on_through_a_move_and_forgets_no_process() {
    let sandbox = Sandbox::new();
    // Once its parent has been hung up on, nothing ties the child to the task.
    let child = r#"trap "touch hung-up" HUP; trap "" TERM; echo ready; while :; do sleep .05; done"#;
    sandbox.run("t", &format!("env -u MEDULLA_TASK setsid sh -c '{child}' stubborn & gate"));
    sandbox.until_shown("t", "ready");
    let killing = sandbox.follow(&["kill", "t"]);
    until(|| fs::metadata(sandbox.path().join("hung-up")));
    drop(killing);

    assert!(!ask_to_move(&sandbox, &sandbox.program, "cannot").contains("cannot"));
    assert_eq!((sandbox.wait("t"), sandbox.processes("stubborn")), (129, Vec::new()));
}

#[test]
fn a_keeper_stays_rather_than_become_what_cannot_take_over() {
    let sandbox = Sandbox::new();
    sandbox.run("t", "echo before; gate; echo after; exit 3");
    let (_, keeper) = sandbox.pids();
    for (program, excuse) in [
        (sandbox.path().join("missing"), "No such file"),
        ("/bin/true".into(), "cannot take over running tasks"),
        (medulla_after(&sandbox, "exec </dev/null"), "cannot take over: "),
    ] {
        assert!(ask_to_move(&sandbox, &program, excuse).contains(excuse));
    }
    sandbox.open_gate();
    assert_eq!((sandbox.wait("t"), &*sandbox.ok(&["log", "t"])), (3, "before\nafter\n"));
    assert_eq!(sandbox.pids().1, keeper);
}
