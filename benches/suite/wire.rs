//! The bytes that reach one remote viewer, beside mosh's where that is installed. Both draw at most 50 frames a second.

use std::fs;
use std::net::UdpSocket;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use fastrand::Rng;

use crate::common::*;

const LENGTH: Duration = Duration::from_secs(8);

/// What a program prints at one step.
type Scene = fn(&mut Rng, u32) -> String;

/// Each with its steps in a second.
const SCENES: [(&str, u32, Scene); 3] = [
    ("a scrolling log", 20, |rng, _| plain(rng)),
    ("a spinner", 12, |_, step| {
        format!(
            "\r\x1b[36m{}\x1b[m Thinking \x1b[2m{} s, {} tokens\x1b[m\x1b[K",
            ['◐', '◓', '◑', '◒'][step as usize % 4],
            step / 12,
            step * 13
        )
    }),
    ("a table of figures", 2, |rng, _| {
        let row = |row| {
            format!(
                "\x1b[{row}H\x1b[1mworker-{row:02}\x1b[m {:5} jobs {:5.1}% busy\x1b[K",
                rng.u16(..9000),
                rng.f32() * 100.0
            )
        };
        (1..=28).map(row).collect()
    }),
];

/// Writes the scene as a script that plays it once the gate opens.
fn stage(sandbox: &Sandbox, rate: u32, scene: Scene) {
    let mut rng = seeded();
    let step = |step| format!("printf %s '{}'; sleep {}\n", scene(&mut rng, step), 1.0 / f64::from(rate));
    let steps: String = (0..rate * LENGTH.as_secs() as u32).map(step).collect();
    fs::write(sandbox.path().join("play"), format!("echo {BEGUN}; read _ <gate\n{steps}sleep 600")).unwrap();
}

fn count(stage: &Sandbox, viewer: Tap, received: impl Fn() -> usize) -> String {
    viewer.until(BEGUN);
    viewer.rest(Duration::from_millis(1500));
    let before = received();
    stage.open_gate();
    let paints = viewer.rest(LENGTH + Duration::from_millis(1500));
    format!("{:6} bytes, {paints:3} paints", received() - before)
}

fn through_medulla(host: &Sandbox) -> String {
    let (relay, remote) = (Relay::start(&[]), Sandbox::new());
    let proxy = Proxy::start(relay.port);
    host.ok(&["run", "-n", "t", "--size", "120x30", "--", "sh", "play"]);
    let link = proxy.reroute(&relay.share(host, &["t"]));
    let attach = [&remote.program.display().to_string(), "attach", &link, "--fps", "50"].map(String::from);
    count(host, Tap::start(&remote, &attach), || proxy.conditions().bytes_to_clients)
}

fn through_mosh(host: &Sandbox) -> String {
    let mut server = Command::new("mosh-server");
    server.args(["new", "-c", "256", "-i", "127.0.0.1", "--", "sh", "play"]).env_clear().envs(host.env());
    let said = succeed(server.current_dir(host.path()).stdin(Stdio::null()));
    let (port, key) =
        said.split_once("MOSH CONNECT ").and_then(|(_, rest)| rest.trim().split_once(' ')).unwrap();

    let (proxy, received) = (UdpSocket::bind("127.0.0.1:0").unwrap(), Arc::new(AtomicUsize::new(0)));
    let (server, proxy_port, counter) =
        (format!("127.0.0.1:{port}").parse().unwrap(), proxy.local_addr().unwrap().port(), received.clone());
    std::thread::spawn(move || {
        let (mut buffer, mut client) = ([0; 1 << 16], server);
        while let Ok((length, from)) = proxy.recv_from(&mut buffer) {
            if from == server {
                counter.fetch_add(length, Ordering::Relaxed);
            } else {
                client = from;
            }
            proxy.send_to(&buffer[..length], if from == server { client } else { server }).ok();
        }
    });
    let client = ["env", &format!("MOSH_KEY={key}"), "mosh-client", "127.0.0.1", &proxy_port.to_string()]
        .map(String::from);
    count(host, Tap::start(host, &client), || received.load(Ordering::Relaxed))
}

pub fn run() {
    for (name, rate, scene) in SCENES {
        let staged = |measure: fn(&Sandbox) -> String| {
            let host = Sandbox::new();
            stage(&host, rate, scene);
            measure(&host)
        };
        let mosh = is_installed("mosh-server").then(|| format!("   mosh {}", staged(through_mosh)));
        println!("{name:20}medulla {}{}", staged(through_medulla), mosh.unwrap_or_default());
    }
}
