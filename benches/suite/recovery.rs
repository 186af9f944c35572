//! How long viewers take to come back when a relay or NATS fails. It needs nats-server.

use std::time::{Duration, Instant};

use crate::common::*;

/// The longest that any of three viewers takes to show a line that is printed just after each mishap.
fn recover(push: &str) {
    let (mut cluster, mut host, mut remote) = (Cluster::on(Nats::start(&[])), Sandbox::new(), Sandbox::new());
    [&mut host, &mut remote].into_iter().for_each(|machine| machine.set("MEDULLA_INBOX_WS", push));
    host.run("t", "i=0; while :; do echo step $((++i)).; gate; done");
    let link = cluster.share(&host, &["t"]);
    let (viewers, mut step) = ([(); 3].map(|()| Viewer::attach(&remote, &link)), 1);
    let mut catch_up = || {
        let start = Instant::now();
        host.open_gate();
        step += 1;
        viewers.iter().for_each(|viewer| _ = viewer.until_shown(&format!("step {step}.")));
        let time = start.elapsed();
        std::thread::sleep(Duration::from_millis(2500));
        time
    };
    let mut kill_relay = |index: usize| {
        cluster.relays[index % 3].stop();
        let time = catch_up();
        cluster.relays[index % 3].start_again();
        time
    };
    let relay = (0..6).map(&mut kill_relay).max().unwrap();
    let nats = cluster.nats.as_mut().unwrap();
    let restart_nats = |seconds| {
        nats.stop();
        std::thread::sleep(Duration::from_secs(seconds));
        nats.start_again();
        catch_up()
    };
    let nats = [0, 1, 5].map(restart_nats).into_iter().max().unwrap();
    println!(
        "  MEDULLA_INBOX_WS={push}: slowest resync {relay:.2?} after a relay is killed, {nats:.2?} after NATS is back"
    );
}

pub fn run() {
    match is_installed("nats-server") {
        true => ["1", "0"].into_iter().for_each(recover),
        false => println!("nats-server is not installed"),
    }
}
