//! Looking back through ten million lines. Search is compared with ripgrep where that and zstd are installed.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::process::Command;
use std::time::{Duration, Instant};

use medulla_local::now;
use medulla_model::time::Timestamp;

use crate::common::*;

const LINES: u64 = 10_000_000;

fn write_log(sandbox: &Sandbox) {
    const WORDS: [&str; 8] =
        ["compiling", "linking", "fetched", "warning", "testing", "cached", "ok", "retry"];
    let mut file = BufWriter::new(File::create(sandbox.path().join("log")).unwrap());
    for line in 1..=LINES {
        let noise = line.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 20;
        let word = if line % 1_000_000 == 1 { "Segfault" } else { WORDS[noise as usize % 8] };
        writeln!(
            file,
            "[{line}] {word} src/module_{}/part_{}.rs in {} ms",
            noise % 997,
            noise % 89,
            noise % 4999
        )
        .unwrap();
    }
    file.flush().unwrap();
}

/// The median time of five runs, and what the command printed.
fn median_run(command: &mut Command) -> (Duration, String) {
    let mut runs = [(); 5].map(|()| {
        let (start, output) = (Instant::now(), succeed(command));
        (start.elapsed(), output)
    });
    runs.sort();
    runs[2].clone()
}

fn search(sandbox: &Sandbox) {
    let has_peer = is_installed("rg") && is_installed("zstd");
    if has_peer {
        succeed(Command::new("zstd").args(["-q", "--rm", "log"]).current_dir(sandbox.path()));
    }
    for (ours, theirs) in [
        (&["Segfault"][..], &["-F", "Segfault"][..]),
        (&["-i", "segFAULT"], &["-F", "-i", "segFAULT"]),
        (&["-E", r"module_99\d/part_1\.rs in \d\d ms"], &[r"module_99\d/part_1\.rs in \d\d ms"]),
        (&["warning"], &["-F", "warning"]),
    ] {
        let (medulla, found) = median_run(&mut sandbox.command(&[&["search"], ours].concat()));
        print!("search {ours:?}, {} matches: {medulla:.2?}", found.lines().count());
        if has_peer {
            let (rg, expected) =
                median_run(Command::new("rg").arg("-zn").args(theirs).arg(sandbox.path().join("log.zst")));
            assert!(found.lines().map(|line| &line["t:".len()..]).eq(expected.lines()));
            print!("; rg -z {rg:.2?}");
        }
        println!();
    }
}

fn past_screens(sandbox: &Sandbox, start: Timestamp, end: Timestamp) {
    let mut times: Vec<_> = (1..=40)
        .map(|step| Timestamp(start.0 + (end.0 - start.0) * step / 40).to_string())
        .map(|at| median_run(&mut sandbox.command(&["screen", "t", "--at", &at])).0)
        .collect();
    let [median, slowest] = [50, 99].map(|rank| percentile(&mut times, rank));
    println!("screen --at, at 40 times: median {median:.0?}, slowest {slowest:.0?}");
}

fn first_line(sandbox: &Sandbox) {
    let mut viewer = Viewer::attach(sandbox, "t");
    let start = Instant::now();
    viewer.press("g");
    viewer.until_shown("[1] Segfault");
    println!("scrollback to line 1: {:.0?}", *viewer.paint_times().last().unwrap() - start);
}

pub fn run() {
    let sandbox = Sandbox::new();
    write_log(&sandbox);
    sandbox.run("t", "cat log; gate");
    let start = now();
    sandbox.until_shown("t", &format!("[{LINES}]"));
    let end = now();
    search(&sandbox);
    past_screens(&sandbox, start, end);
    first_line(&sandbox);
}
