//! What a flood, and many quiet tasks, cost the others.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use crate::common::*;

pub fn run() {
    for (kind, workload) in WORKLOADS {
        let mux = Mux::new("medulla", 0);
        fs::write(mux.sandbox.path().join("input"), generate(workload, 5_000_000)).unwrap();
        mux.output(&mux.run("flood", "while cat input; do :; done"));
        let mut times = mux.latencies();
        let [p50, p95, p99] = [50, 95, 99].map(|rank| percentile(&mut times, rank));
        println!("latency beside a {kind} flood: p50 {p50:.2?}, p95 {p95:.2?}, p99 {p99:.2?}");
    }
    let mux = Mux::new("medulla", 0);
    (0..100).for_each(|index| _ = mux.output(&mux.run(&format!("t{index}"), "echo started; exec sleep 600")));
    sleep(Duration::from_secs(15));
    let before = mux.cpu();
    sleep(Duration::from_secs(20));
    println!("100 quiet tasks: {:.3}% of a core", (mux.cpu() - before).as_secs_f64() * 5.0);
}
