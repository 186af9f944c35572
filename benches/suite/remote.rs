//! What a remote viewer gets through a relay on loopback.

use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::common::*;

struct Scene {
    viewer: Viewer,
    host: Sandbox,
    proxy: Proxy,
    _others: (Relay, Sandbox),
}

/// A task that runs `script`, watched through a relay with a proxy on the viewer's side.
fn watch(script: &str) -> Scene {
    let (relay, host, remote) = (Relay::start(&[]), Sandbox::new(), Sandbox::new());
    let proxy = Proxy::start(relay.port);
    host.run("t", script);
    let viewer = Viewer::attach(&remote, &proxy.reroute(&relay.share(&host, &["t"])));
    Scene { viewer, host, proxy, _others: (relay, remote) }
}

fn latency() {
    let Scene { viewer, host, .. } =
        &watch(r#"i=0; while read -r _; do printf "\r$((++i))"; done <"$HOME/gate""#);
    let mut times: Vec<_> = (0..200)
        .map(|_| {
            sleep(Duration::from_millis(40));
            let (painted, start) = (viewer.paint_times().len(), Instant::now());
            host.open_gate();
            until(|| viewer.paint_times().get(painted).copied().ok_or("for a paint")) - start
        })
        .collect();
    let [p50, p95] = [50, 95].map(|rank| percentile(&mut times, rank));
    println!("a change reaches the viewer: p50 {p50:.2?}, p95 {p95:.2?}");
}

fn frame_rate() {
    let Scene { viewer, host, proxy, .. } =
        &watch(r#"gate; while :; do echo "$RANDOM $RANDOM"; sleep .002; done"#);
    proxy.conditions().one_way_delay = Duration::from_millis(50);
    host.open_gate();
    sleep(Duration::from_secs(1));
    let before = viewer.paint_times().len();
    sleep(Duration::from_secs(5));
    println!(
        "a busy screen over a 100 ms round trip: {} frames a second",
        (viewer.paint_times().len() - before) / 5
    );
}

fn still_screen() {
    let Scene { proxy, .. } = &watch("echo still; gate");
    sleep(Duration::from_secs(3));
    proxy.conditions().traffic.clear();
    sleep(Duration::from_secs(60));
    println!(
        "a still screen, both ways: {:.1} bytes a second",
        proxy.conditions().traffic.len() as f64 / 60.0
    );
}

pub fn run() {
    latency();
    frame_rate();
    still_screen();
}
