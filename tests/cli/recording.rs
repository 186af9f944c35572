//! Time travel: `screen --at`, `replay` and `export`.

use std::fs;

use serde_json::Value;

use crate::support::*;

/// A time after all that has been shown so far, and before all that is to come.
fn moment() -> String {
    let now = medulla_local::now();
    until(|| (medulla_local::now() > now).then_some(()).ok_or("for the clock"));
    now.to_string()
}

/// Shows three pages on the alternate screen, and gives a time at which each was showing.
fn turn_pages(sandbox: &Sandbox) -> [String; 3] {
    sandbox.run(
        "pager",
        r#"printf "\e[?1049h"; for p in 1 2 3; do printf "\e[H\e[2Jpage$p"; gate; done; printf "\e[?1049l""#,
    );
    let times = ["page1", "page2", "page3"].map(|page| {
        sandbox.until_shown("pager", page);
        let time = moment();
        sandbox.open_gate();
        time
    });
    assert_eq!(sandbox.wait("pager"), 0);
    times
}

/// What a terminal shows after an asciicast, and the cast's header.
fn play(cast: &str) -> (String, Value) {
    let mut lines = cast.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let (header, mut time) = (lines.next().unwrap(), 0.0);
    let mut terminal = vt100::Parser::new(24.try_into().unwrap(), 80.try_into().unwrap(), 0);
    for event in lines {
        assert!(std::mem::replace(&mut time, event[0].as_f64().unwrap()) <= time && event[1] == "o");
        terminal.process(event[2].as_str().unwrap().as_bytes());
    }
    (terminal.screen().contents(), header)
}

#[test]
fn the_alternate_screen_can_be_seen_afterwards() {
    let (sandbox, remote) = (Sandbox::new(), Sandbox::new());
    let times = turn_pages(&sandbox);
    sandbox.crash_server();
    let link = sandbox.ok(&["share", "pager"]);
    for (time, page) in times.iter().zip(["page1", "page2", "page3"]) {
        assert_eq!(sandbox.ok(&["screen", "pager", "--at", time]).trim(), page);
        assert_eq!(remote.ok(&["screen", link.trim(), "--at", time]).trim(), page);
    }
    assert_eq!(sandbox.ok(&["screen", "pager", "--at", "now"]), sandbox.ok(&["screen", "pager"]));
    assert!(sandbox.error(1, &["screen", "pager", "--at", "3d"]).contains("earliest time kept is 2"));
}

#[test]
fn replay_plays_pauses_and_seeks() {
    let sandbox = Sandbox::new();
    let [first, ..] = turn_pages(&sandbox);
    let mut viewer = Viewer::start(&sandbox, &["replay", "pager", "--at", &first], 100, 25);
    viewer.until_shown(" end ");
    assert!(viewer.paints()[0].starts_with("page1\n"));
    viewer.press(" g+");
    assert!(viewer.until_shown("2x").contains("paused"));
    viewer.press("q");
    assert_eq!((viewer.exit_status(), viewer.is_restored()), (0, true));
}

#[test]
fn replay_starts_at_the_second_shown_and_follows_a_running_task() {
    let sandbox = Sandbox::new();
    sandbox.run("task", "echo one; gate; echo two");
    let second = format!("{}Z", &sandbox.task("task")["created_at"].as_str().unwrap()[..19]);
    let viewer = Viewer::start(&sandbox, &["replay", "task", "--at", &second], 100, 25);
    viewer.until_shown(" live ");
    sandbox.open_gate();
    assert!(viewer.until_shown(" end ").starts_with("one\ntwo\n"));
}

#[test]
fn an_export_draws_the_same_and_does_nothing_else() {
    let sandbox = Sandbox::new();
    sandbox.log_of(
        "task",
        r#"stty -echo; seq 400000; printf "\e]52;c;aGk=\a\e[6n\e[1m\xe6\x97"; sleep .1; printf "\xa5 done""#,
    );
    let cast = sandbox.ok(&["export", "task"]);
    let (screen, header) = play(&cast);
    assert_eq!(screen, numbers(399_978..=400_000) + "日 done");
    assert_eq!([&header["version"], &header["width"], &header["height"]], [2, 80, 24]);
    assert!(!cast.contains("]52") && !cast.contains("[6n"));
}

#[test]
fn a_recording_is_bounded_and_the_transcript_is_not() {
    let sandbox = Sandbox::new();
    fs::create_dir(&sandbox.home).unwrap();
    fs::write(sandbox.home.join("config.toml"), "recording_mb = 8").unwrap();
    sandbox.run("task", "echo first; gate; head -c 24000000 /dev/urandom | base64; echo last");
    sandbox.until_shown("task", "first");
    let early = moment();
    sandbox.open_gate();
    assert_eq!(sandbox.wait("task"), 0);

    let id = sandbox.task("task")["id"].as_str().unwrap().to_owned();
    until(|| (!sandbox.home.join("journal").join(&id).exists()).then_some(()).ok_or("for the archive"));
    let recording = sandbox.home.join("recordings").join(&id);
    until(|| {
        let sizes = fs::read_dir(&recording).unwrap().map(|file| file?.metadata().map(|file| file.len()));
        Some(sizes.flatten().sum::<u64>()).filter(|&size| size <= 8 << 20).ok_or("for the oldest to go")
    });
    let error = sandbox.error(1, &["screen", "task", "--at", &early]);
    assert!(!sandbox.ok(&["screen", "task", "--at", error.split_whitespace().last().unwrap()]).is_empty());
    assert!(play(&sandbox.ok(&["export", "task"])).0.ends_with("\nlast"));
    assert_eq!(sandbox.ok(&["search", "-E", "^first$"]), "task:1:first\n");

    sandbox.ok(&["rm", "task"]);
    assert!(!recording.exists());
}

#[test]
fn keyframes_count_towards_the_bound() {
    let sandbox = Sandbox::new();
    fs::create_dir(&sandbox.home).unwrap();
    fs::write(sandbox.home.join("config.toml"), "recording_mb = 1").unwrap();
    // A screen that does not compress, and then output that compresses to nothing.
    let cell = |_| format!("\x1b[38;2;{};{};{}mx", fastrand::u8(..), fastrand::u8(..), fastrand::u8(..));
    fs::write(sandbox.path().join("colours"), (0..250 * 69).map(cell).collect::<String>()).unwrap();
    let script = r"cat colours; head -c 40000000 /dev/zero | tr '\0' '\r'";
    sandbox.ok(&["run", "-n", "task", "--size", "250x70", "--", "sh", "-c", script]);
    assert_eq!(sandbox.wait("task"), 0);
    until(|| match sandbox.json(&["ls", "--size"])[0]["bytes"].as_u64().unwrap() {
        // The transcript takes a little too.
        bytes if bytes < (1 << 20) + (128 << 10) => Ok(()),
        bytes => Err(format!("for {bytes} bytes to shrink")),
    });
    assert_eq!(sandbox.ok(&["screen", "task", "--at", "now"]), sandbox.ok(&["screen", "task"]));
}
