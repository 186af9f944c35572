//! A real relay process on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ExitStatus, Stdio};

use nix::sys::signal::Signal;

use super::{DEADLINE, Sandbox, signal};

pub struct Relay {
    pub port: u16,
    pub sandbox: Sandbox,
    arguments: Vec<String>,
    child: Child,
}

fn spawn(sandbox: &Sandbox, address: &str, arguments: &[String]) -> (Child, u16) {
    let mut command = sandbox.command(&["relay", "--listen", address]);
    let mut child = command.args(arguments).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
    let first = log.next().unwrap();
    std::thread::spawn(|| log.count());
    (child, first.rsplit(':').next().unwrap().parse().expect(&first))
}

impl Relay {
    pub fn start(arguments: &[&str]) -> Self {
        let (sandbox, arguments) =
            (Sandbox::new(), arguments.iter().map(|&text| text.into()).collect::<Vec<_>>());
        let (child, port) = spawn(&sandbox, "127.0.0.1:0", &arguments);
        Self { port, sandbox, arguments, child }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// Shares tasks through it, and gives the link.
    #[track_caller]
    pub fn share(&self, host: &Sandbox, arguments: &[&str]) -> String {
        host.ok(&[&["share", "--relay", &self.url()], arguments].concat()).trim().into()
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Sends `request`, and gives all that comes back before the relay closes the connection.
    pub fn exchange(&self, request: &[u8]) -> String {
        let (mut socket, mut answer) = (TcpStream::connect(("127.0.0.1", self.port)).unwrap(), Vec::new());
        socket.set_read_timeout(Some(DEADLINE)).unwrap();
        socket.write_all(request).ok();
        socket.read_to_end(&mut answer).ok();
        String::from_utf8_lossy(&answer).into()
    }

    /// Each of `headers` ends its own line.
    pub fn get(&self, path: &str, headers: &str) -> String {
        self.exchange(
            format!("GET {path} HTTP/1.1\r\nhost: x\r\n{headers}connection: close\r\n\r\n").as_bytes(),
        )
    }

    pub fn post(&self, path: &str, body: &[u8]) -> String {
        let head =
            format!("POST {path} HTTP/1.1\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len());
        self.exchange(&[head.as_bytes(), body].concat())
    }

    #[track_caller]
    pub fn metric(&self, name: &str) -> u64 {
        let (metrics, prefix) = (self.get("/metrics", ""), format!("medulla_relay_{name} "));
        metrics.lines().find_map(|line| line.strip_prefix(&prefix)?.parse().ok()).expect(&metrics)
    }

    pub fn stop_with(&mut self, how: Signal) -> ExitStatus {
        signal(self.pid(), how);
        self.child.wait().unwrap()
    }

    pub fn stop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }

    pub fn start_again(&mut self) {
        self.child = spawn(&self.sandbox, &format!("127.0.0.1:{}", self.port), &self.arguments).0;
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.stop();
    }
}
