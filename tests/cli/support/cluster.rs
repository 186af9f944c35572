//! Relays behind a load balancer that sends every request to the next: a single one, or several on NATS.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use super::{Relay, Sandbox};

/// A real `nats-server` on loopback.
pub struct Nats {
    pub port: u16,
    arguments: Vec<String>,
    child: Child,
}

impl Nats {
    pub fn start(arguments: &[&str]) -> Self {
        Self::on("-1", arguments.iter().map(|&text| text.into()).collect())
    }

    fn on(port: &str, arguments: Vec<String>) -> Self {
        let mut command = Command::new("nats-server");
        command.args(["-a", "127.0.0.1", "-p", port]).args(&arguments).stderr(Stdio::piped());
        let mut child = command.spawn().expect("nats-server is on PATH");
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
        let listening = log.find(|line| line.contains("client connections on")).expect("NATS starts");
        thread::spawn(|| log.count());
        Self { port: listening.rsplit(':').next().unwrap().parse().unwrap(), arguments, child }
    }

    pub fn url(&self) -> String {
        format!("nats://127.0.0.1:{}", self.port)
    }

    #[allow(dead_code, reason = "only the benchmarks ask")]
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn stop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }

    pub fn start_again(&mut self) {
        *self = Self::on(&self.port.to_string(), self.arguments.clone());
    }
}

impl Drop for Nats {
    fn drop(&mut self) {
        self.stop();
    }
}

pub struct Cluster {
    pub url: String,
    pub relays: Vec<Relay>,
    pub nats: Option<Nats>,
}

impl Cluster {
    pub fn alone() -> Self {
        Self::balance(vec![Relay::start(&[])], None)
    }

    pub fn on(nats: Nats) -> Self {
        Self::balance((0..3).map(|_| Relay::start(&["--nats", &nats.url()])).collect(), Some(nats))
    }

    pub fn balance(relays: Vec<Relay>, nats: Option<Nats>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let backends =
            Arc::new((relays.iter().map(|relay| relay.port).collect::<Vec<_>>(), AtomicUsize::new(0)));
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let backends = backends.clone();
                thread::spawn(move || {
                    let (ports, turn) = (&backends.0, backends.1.fetch_add(1, Ordering::Relaxed));
                    let mut tries = ports.iter().cycle().skip(turn % ports.len()).take(ports.len());
                    tries
                        .find_map(|&port| TcpStream::connect(("127.0.0.1", port)).ok())
                        .map(|to| pass(&client, &to))
                });
            }
        });
        Self { url, relays, nats }
    }

    #[track_caller]
    pub fn share(&self, host: &Sandbox, arguments: &[&str]) -> String {
        host.ok(&[&["share", "--relay", &self.url], arguments].concat()).trim().into()
    }

    /// A metric, summed over the relays.
    pub fn metric(&self, name: &str) -> u64 {
        self.relays.iter().map(|relay| relay.metric(name)).sum()
    }
}

/// Passes on a WebSocket, or one request: the connection is then closed, so the next goes elsewhere.
fn pass(client: &TcpStream, mut relay: &TcpStream) -> io::Result<()> {
    [client, relay].iter().try_for_each(|stream| stream.set_nodelay(true))?;
    let (mut request, mut line) = (BufReader::new(client), String::new());
    request.read_line(&mut line)?;
    line += if line.contains("/v1/push") { "" } else { "connection: close\r\n" };
    relay.write_all(line.as_bytes())?;
    let copy = |from: &mut dyn io::Read, mut to: &TcpStream| {
        io::copy(from, &mut to).ok();
        to.shutdown(Shutdown::Both)
    };
    thread::scope(|scope| {
        scope.spawn(|| copy(&mut request, relay));
        copy(&mut { relay }, client)
    })
}
