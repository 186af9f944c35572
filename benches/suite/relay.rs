//! A relay under bounded load on loopback. The last part needs nats-server.

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use medulla_link::mailbox::messages::{Owner, Side};
use medulla_link::mailbox::{Event, Mailbox};
use medulla_link::{Host, HostEvent, Link, MailboxKey, ShareKeys, ViewerEvent};
use medulla_model::protocol::{Reply, Request, Subscribe};
use medulla_model::screen::{ACK_EVERY, Glyph, Patches, Received, Replica, Screen, Sender, Size, Style};
use medulla_model::share::RelayAccess;
use medulla_model::task::TaskId;
use nix::sys::signal::Signal;
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::common::*;

const MEASURED: Duration = Duration::from_secs(10);

/// Each frame's delay, from the time that its screen has in its title.
type Delays = Arc<Mutex<Vec<Duration>>>;

fn clock() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap()
}

fn resident(relay: &Relay) -> f64 {
    megabytes(relay.pid(), "Rss")
}

async fn idle_connections(relay: &Relay) {
    let (host, mut held) = (MailboxKey::generate().address(), Vec::new());
    for _ in 0..10_000 {
        let owner = Owner { key: MailboxKey::generate(), role: Side::Viewer(host) };
        let mut mailbox =
            Mailbox::open(relay.url().parse().unwrap(), &RelayAccess::default(), owner).unwrap();
        assert!(matches!(mailbox.next().await, Event::Opened));
        held.push(mailbox);
    }
    // Each has pinged by then.
    sleep(Duration::from_secs(16)).await;
    println!("  {} idle connections: {:.0} MB", relay.metric("viewers"), resident(relay));
}

/// A stand-in for a server: a log that scrolls by a line ten times a second, sent as the real one sends it.
async fn host(mut host: Host) {
    let (mut screen, mut viewers) = (Screen::blank(Size::DEFAULT), Vec::new());
    sleep(Duration::from_micros(fastrand::u64(..100_000))).await;
    let mut beat = tokio::time::interval(Duration::from_millis(100));
    loop {
        tokio::select! {
            event = host.next() => if let HostEvent::Visitor(visitor) = event {
                viewers.push((visitor, Sender::new(1, 1000)));
            },
            _ = beat.tick() => {
                let line = log_line(&mut fastrand::Rng::new());
                let glyph = |text| Glyph { text, wide: false, style: &Style::PLAIN };
                screen.rows.remove(0);
                screen.rows.push(Arc::new(line.split_inclusive(|_| true).take(120).map(glyph).collect()));
                screen.title = clock().as_secs_f64().to_string();
                let mut patches = Patches::from(Arc::new(screen.clone()));
                for (visitor, sender) in &mut viewers {
                    while let Ok(request) = visitor.requests.try_recv() {
                        if let Ok(Some(Request::Ack { seq, .. })) = Request::decode(&request) {
                            sender.ack(seq);
                        }
                    }
                    if let Some(frame) = sender.ready_at().and_then(|_| sender.frame(&mut patches, Duration::ZERO)) {
                        visitor.replies.send(Reply::Frame(TaskId(1), frame).encode()).await.ok();
                    }
                }
            }
        }
    }
}

async fn view(link: Link, task: TaskId, delays: Delays) {
    let (mut viewer, mut replica) =
        (medulla_link::Viewer::open(link, &RelayAccess::default()).unwrap(), Replica::default());
    loop {
        match viewer.next().await.unwrap() {
            ViewerEvent::Connected => {
                replica.reconnect();
                viewer.send(Request::Subscribe(Subscribe { task, max_fps: 30, resync: false }).encode());
            }
            ViewerEvent::Reply(reply) => {
                let Some(Reply::Frame(_, frame)) = Reply::decode(&reply).unwrap() else { continue };
                assert_eq!(replica.receive(&frame), Ok(Received::Applied));
                let drawn = replica.screen().unwrap().title.parse().map_or(clock(), Duration::from_secs_f64);
                delays.lock().unwrap().push(clock().saturating_sub(drawn));
                if frame.seq.is_multiple_of(ACK_EVERY) {
                    viewer.send(Request::Ack { task, seq: frame.seq }.encode());
                }
            }
            _ => {}
        }
    }
}

/// Lets things settle, then prints the delays of a measured stretch, and what `pids` spent on each frame.
async fn measure(what: &str, delays: &Delays, pids: &[u32]) {
    sleep(Duration::from_secs(3)).await;
    delays.lock().unwrap().clear();
    let spent = || pids.iter().map(|&pid| cpu_time(pid)).sum::<Duration>();
    let before = spent();
    sleep(MEASURED).await;
    let (mut delays, cpu) = (std::mem::take(&mut *delays.lock().unwrap()), spent() - before);
    println!(
        "  {what}: {} frames a second, p50 {:.1?}, p99 {:.1?}; {:.0?} of CPU a frame",
        delays.len() as u64 / MEASURED.as_secs(),
        percentile(&mut delays, 50),
        percentile(&mut delays, 99),
        cpu / delays.len() as u32,
    );
}

async fn finish(mut running: JoinSet<()>) {
    assert!(running.try_join_next().is_none(), "a host or a viewer failed, so the figures are void");
    running.shutdown().await;
}

/// With several relays, every viewer is on another than its host.
async fn many_hosts(hosts: usize, relays: &[Relay], nats: Option<&Nats>) {
    let (mut running, delays) = (JoinSet::new(), Delays::default());
    for index in 0..hosts {
        let [here, there] =
            [index, index + 1].map(|index| relays[index % relays.len()].url().parse().unwrap());
        let keys = ShareKeys::generate().unwrap();
        let mut opened = Host::open(here, &RelayAccess::default(), keys.clone()).unwrap();
        assert!(matches!(opened.next().await, HostEvent::Online));
        running.spawn(host(opened));
        let link = Link::new(there, &keys);
        (0..5).for_each(|_| _ = running.spawn(view(link.clone(), TaskId(1), delays.clone())));
    }
    let pids: Vec<_> = relays.iter().map(Relay::pid).chain(nats.map(Nats::pid)).collect();
    measure(&format!("{hosts} hosts, {} viewers", 5 * hosts), &delays, &pids).await;
    let sum = |name| relays.iter().map(|relay| relay.metric(name)).sum::<u64>();
    let memory: f64 = relays.iter().map(resident).sum();
    println!("    {} bytes a letter; {memory:.0} MB", sum("letter_bytes_total") / sum("letters_total"));
    finish(running).await;
}

async fn one_task(relay: &Relay) {
    let (host, remote, mut running, delays) =
        (Sandbox::new(), Sandbox::new(), JoinSet::new(), Delays::default());
    host.run(
        "t",
        r#"while :; do printf "\e]0;%s\a%s\n" "$EPOCHREALTIME" "step $RANDOM"; read -rt .1 _; done"#,
    );
    let (link, task) =
        (relay.share(&host, &["t"]), TaskId::parse(host.task("t")["id"].as_str().unwrap()).unwrap());
    (0..200).for_each(|_| _ = running.spawn(view(link.parse().unwrap(), task, delays.clone())));
    measure("one real task, 200 viewers (CPU: the server's)", &delays, &[host.pids().0]).await;
    println!("    frames: {}", host.json(&["explain", "t"])["frames"].as_str().unwrap());
    let stalled = [(); 5].map(|()| Viewer::attach(&remote, &link));
    stalled.iter().for_each(|viewer| signal(viewer.pid(), Signal::SIGSTOP));
    measure("the same, beside 5 stopped viewers", &delays, &[host.pids().0]).await;
    drop(stalled);
    measure("and without them again", &delays, &[host.pids().0]).await;
    finish(running).await;
}

#[tokio::main]
pub async fn run() {
    medulla_os::limits::raise_file_limit().unwrap();
    println!("One relay");
    idle_connections(&Relay::start(&[])).await;
    many_hosts(200, &[Relay::start(&[])], None).await;
    one_task(&Relay::start(&[])).await;
    if !is_installed("nats-server") {
        return println!("nats-server is not installed");
    }
    println!("Relays on NATS");
    let nats = Nats::start(&[]);
    let pair = || [(); 2].map(|()| Relay::start(&["--nats", &nats.url()]));
    idle_connections(&pair()[0]).await;
    for hosts in [100, 200] {
        many_hosts(hosts, &pair(), Some(&nats)).await;
    }
}
