//! medulla beside tmux and rmux, where they are installed. Lower is better in every row.

use std::fs;
use std::io::Write;
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::common::*;

/// Prints a table with a column for each contender, and a row for each of its figures.
fn compare<const N: usize>(
    rows: [&str; N],
    names: &[&'static str],
    measure: impl Fn(&'static str) -> [f64; N],
) {
    let columns: Vec<_> = names.iter().map(|name| (name, measure(name))).collect();
    for (index, row) in rows.iter().enumerate() {
        let figures = columns.iter().filter(|(_, figures)| figures[index] > 0.0);
        let cells: String =
            figures.map(|(name, figures)| format!("{name:>10} {:<8.3}", figures[index])).collect();
        println!("{row:24}{cells}");
    }
}

fn with_bare() -> Vec<&'static str> {
    [contenders(), vec![BARE]].concat()
}

fn write_input(mux: &Mux, text: &str) {
    fs::write(mux.sandbox.path().join("input"), text).unwrap();
}

fn lines(count: usize) -> String {
    let mut rng = seeded();
    (0..count).map(|_| plain(&mut rng)).collect()
}

/// 20 MB through one watched task, until the viewer has the last line. The median of three.
pub fn flood() {
    for (kind, workload) in WORKLOADS {
        let text = generate(workload, 20_000_000);
        compare([&format!("{kind}: wall s"), &format!("{kind}: CPU s")], &with_bare(), |name| {
            let once = |_| {
                let mux = Mux::new(name, 10_000);
                write_input(&mux, &text);
                let (tap, mut input) = mux.watch(&format!("read _; cat input; echo {ENDED}; read _"));
                let (cpu, start) = (mux.cpu(), Instant::now());
                input.write_all(b"\n").unwrap();
                let wall = tap.until(ENDED) - start;
                tap.rest(Duration::from_millis(500));
                (wall, mux.cpu() - cpu)
            };
            let (mut walls, mut cpus): (Vec<_>, Vec<_>) = (0..3).map(once).unzip();
            [&mut walls, &mut cpus].map(|times| percentile(times, 50).as_secs_f64())
        });
    }
}

pub fn latency() {
    compare(["p50 ms", "p95 ms"], &with_bare(), |name| {
        let mut times = Mux::new(name, 10_000).latencies();
        [50, 95].map(|rank| milliseconds(percentile(&mut times, rank)))
    });
}

/// 100 quiet tasks that have each printed 10,000 lines.
pub fn fleet() {
    compare(["memory MB", "ls ms", "screen ms", "run ms"], &contenders(), |name| {
        let (mux, tasks) = (Mux::new(name, 10_000), (0..100).map(|index| format!("task{index}x")));
        write_input(&mux, &lines(10_000));
        tasks.clone().for_each(|task| {
            _ = mux.output(&mux.run(&task, &format!("cat input; echo {ENDED}; exec sleep 600")))
        });
        tasks.clone().for_each(|task| mux.until_ended(&task));
        sleep(Duration::from_secs(3));
        [
            mux.megabytes(),
            milliseconds(mux.time(tasks.clone().map(|_| mux.list()))),
            milliseconds(mux.time(tasks.clone().map(|task| mux.screen(&task)))),
            milliseconds(
                mux.time(tasks.take(30).map(|task| mux.run(&format!("new{task}"), "exec sleep 600"))),
            ),
        ]
    });
}

pub fn read() {
    let text = lines(100_000);
    compare(["100,000 lines ms"], &contenders(), |name| {
        let mux = Mux::new(name, 200_000);
        write_input(&mux, &text);
        mux.output(&mux.run("t", &format!("cat input; echo {ENDED}; exec sleep 600")));
        mux.until_ended("t");
        assert!(mux.output(&mux.log("t")).lines().map(str::trim_end).take(100_000).eq(text.lines()));
        [milliseconds(mux.time((0..9).map(|_| mux.log("t"))))]
    });
}
