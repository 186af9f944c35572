//! How soon a task that starts to wait is known to.

use std::time::{Duration, Instant};

use crate::common::*;

pub fn run() {
    let sandbox = Sandbox::new();
    for (evidence, script) in [
        ("a status report", r#"printf "\e]7501;state=blocked\a"; sleep 600"#),
        ("a prompt", r#"read -rp "Go on? " _"#),
        ("a dialog", r#"printf "Pick one\n❯ 1. Keep\n  2. Drop\n"; read -rsn1"#),
    ] {
        let mut times = [(); 15].map(|()| {
            sandbox.run("t", &format!("echo busy; gate; {script}"));
            let mut waiter = sandbox.follow(&["wait", "t", "--for", "waiting"]);
            std::thread::sleep(Duration::from_millis(300));
            let start = Instant::now();
            sandbox.open_gate();
            assert_eq!(waiter.line(), "waiting\n");
            let time = start.elapsed();
            sandbox.ok(&["kill", "t"]);
            time
        });
        let [median, slowest] = [50, 99].map(|rank| percentile(&mut times, rank));
        println!("{evidence}: median {median:.0?}, slowest {slowest:.0?}");
    }
}
