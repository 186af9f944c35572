//! Every command on a small store and on a large one.

use std::fs;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::common::*;

/// Commands that only read. `T` is a running task, `E` an ended one, `R` a rev near the head, and `@` the machine.
const READS: [&str; 17] = [
    "ls @",
    "ls --all @",
    "screen T",
    "screen E",
    "screen T --at now",
    "log T -n 10",
    "log T --since R",
    "log @ -n 10",
    "log @ --since R --json",
    "log E",
    "search Segfault E",
    "search Segfault @",
    "events --no-follow @",
    "wait E",
    "explain T",
    "export E",
    "wait T --text Segfault --since R",
];

/// Commands that only the owner can give, in an order that leaves the store as it was.
const CHANGES: [&str; 10] = [
    "run -n new -- cat",
    "send new hello",
    "kill new",
    "resume new",
    "kill new",
    "rm new",
    "ls --size",
    "prune --older-than 0 --dry-run",
    "server restart",
    "server status",
];

/// Views, each with the keys to press and what then shows.
const VIEWS: [(&str, &str, &str); 4] = [
    ("attach T", "", "Segfault"),
    ("attach T", "g", "line 1 "),
    ("replay E", "", "skipping"),
    ("", "", "Segfault"),
];

/// Fills a store: `tasks` ended ones of 1,000 lines each, and a running one with the rest of the `lines`.
fn fill(sandbox: &Sandbox, tasks: usize, lines: usize) {
    let mut rng = seeded();
    for (name, count) in [("short", 1000), ("long", 10_000)] {
        fs::write(sandbox.path().join(name), (0..count).map(|_| plain(&mut rng)).collect::<String>())
            .unwrap();
    }
    for index in 1..tasks {
        sandbox.ok(&["run", "-n", &format!("ended{index}"), "--", "sh", "-c", "cat short; echo Segfault"]);
    }
    let repeats = (lines - (tasks - 1) * 1000).div_ceil(10_000);
    sandbox
        .run("running", &format!("for _ in $(seq {repeats}); do cat long; done; echo Segfault; sleep 6000"));
    sandbox.ok(&["wait", "running", "--text", "Segfault"]);
    let segments = || {
        fs::read_dir(sandbox.home.join("journal"))
            .unwrap()
            .flat_map(|task| fs::read_dir(task.unwrap().path()))
            .flatten()
    };
    until(|| (segments().count() <= 2).then_some(()).ok_or("for the recordings to be compressed"));
    nix::unistd::sync();
    sleep(Duration::from_secs(3));
}

fn median(mut once: impl FnMut() -> Duration) -> f64 {
    let (start, mut times) = (Instant::now(), vec![once()]);
    while times.len() < 5 || times.len() < 21 && start.elapsed() < Duration::from_secs(2) {
        times.push(once());
    }
    milliseconds(percentile(&mut times, 50))
}

/// A command's arguments, for the machine whose tasks' names start with `prefix`.
fn spell(command: &str, prefix: &str, rev: u64) -> Vec<String> {
    let word = |word| match word {
        "T" => format!("{prefix}running"),
        "E" => format!("{prefix}ended5"),
        "R" => rev.to_string(),
        "@" => prefix.into(),
        other => String::from(other),
    };
    command.split(' ').map(word).filter(|word| !word.is_empty()).collect()
}

/// Each row's name, and its times on the store's own machine and through a link.
fn survey(host: &Sandbox) -> Vec<(String, Vec<f64>)> {
    let (relay, remote, mut rows) = (Relay::start(&[]), Sandbox::new(), Vec::new());
    let (link, rev) = (relay.share(host, &["--all"]), host.task("running")["rev"].as_u64().unwrap() - 10);
    remote.ok(&["remote", "add", "far", &link]);
    let places = [(host, ""), (&remote, "far:")];
    for command in READS {
        rows.push((
            command.into(),
            places.map(|(at, prefix)| median(|| time(at.command(&spell(command, prefix, rev))))).into(),
        ));
    }
    for (command, keys, shown) in VIEWS {
        let open = |at, prefix| {
            let (arguments, start) = (spell(command, prefix, rev), Instant::now());
            let mut viewer =
                Viewer::start(at, &arguments.iter().map(String::as_str).collect::<Vec<_>>(), 160, 40);
            viewer.press(keys);
            viewer.until_text(shown);
            viewer.last_output() - start
        };
        let name = format!("{} {keys}", if command.is_empty() { "dashboard" } else { command });
        rows.push((name, places.map(|(at, prefix)| median(|| open(at, prefix))).into()));
    }
    rows.extend(browse(&link));
    let rounds: Vec<_> =
        (0..7).map(|_| CHANGES.map(|command| time(host.command(&spell(command, "", rev))))).collect();
    for (index, command) in CHANGES.iter().enumerate() {
        let mut times: Vec<_> = rounds.iter().map(|round| round[index]).collect();
        rows.push((command.to_string(), vec![milliseconds(percentile(&mut times, 50)), f64::NAN]));
    }
    rows
}

fn browse(link: &str) -> Vec<(String, Vec<f64>)> {
    if !(is_installed("node") && is_installed("chromium") && fs::exists("node_modules").unwrap()) {
        println!("The browser is left out; tests/run installs what it needs.");
        return Vec::new();
    }
    let row = |line: &str| {
        let (name, time) = line.rsplit_once(' ').unwrap();
        (format!("browser: {name}"), vec![f64::NAN, time.parse().unwrap()])
    };
    succeed(Command::new("node").args(["benches/browser.js", link])).lines().map(row).collect()
}

pub fn run() {
    let [small, large] = [(10, 29_000), (10_000, 50_000_000)].map(|(tasks, lines)| {
        let (host, start) = (Sandbox::new(), Instant::now());
        fill(&host, tasks, lines);
        let megabytes = host.home.join("medulla.db").metadata().unwrap().len() >> 20;
        println!(
            "{tasks} tasks, {lines} lines: filled in {:.0?}; medulla.db has {megabytes} MB",
            start.elapsed()
        );
        survey(&host)
    });
    println!("{:36}{:>10}{:>10}{:>12}{:>12}", "median ms", "small", "large", "small, link", "large, link");
    let cell = |time: f64, width| {
        format!("{:>width$}", if time.is_nan() { String::new() } else { format!("{time:.1}") })
    };
    for ((name, small), (_, large)) in small.iter().zip(&large) {
        println!(
            "{name:36}{}{}{}{}",
            cell(small[0], 10),
            cell(large[0], 10),
            cell(small[1], 12),
            cell(large[1], 12)
        );
    }
}
