//! The two ends of the protocol, played by a test, so that they can say what medulla itself never would.

use std::io::{Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};

use medulla_link::{Viewer, ViewerEvent};
use medulla_model::codec::named;
use medulla_model::protocol::{CallId, Refusal, Reply, Request, VERSION};
use medulla_model::share::RelayAccess;
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};

use super::{DEADLINE, Sandbox};

pub fn framed(message: &[u8]) -> Vec<u8> {
    [&(message.len() as u32).to_be_bytes(), message].concat()
}

fn read_message(socket: &mut UnixStream) -> Option<Vec<u8>> {
    let mut length = [0; 4];
    socket.read_exact(&mut length).ok()?;
    let mut message = vec![0; u32::from_be_bytes(length) as usize];
    socket.read_exact(&mut message).ok()?;
    Some(message)
}

/// Each end says more than its version, as a later release may.
fn greet(socket: &mut UnixStream) {
    socket.set_read_timeout(Some(DEADLINE)).unwrap();
    socket.write_all(&framed(format!("medulla viewer {VERSION} and more").as_bytes())).unwrap();
    read_message(socket).unwrap();
}

/// A client.
pub enum Peer {
    Owner(UnixStream),
    Guest(Viewer, Runtime),
}

impl Peer {
    pub fn owner(sandbox: &Sandbox) -> Self {
        let mut socket = UnixStream::connect(sandbox.home.join("server.sock")).unwrap();
        greet(&mut socket);
        Self::Owner(socket)
    }

    pub fn guest(link: &str) -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let viewer = runtime.block_on(async {
            let mut viewer = Viewer::open(link.trim().parse().unwrap(), &RelayAccess::default()).unwrap();
            while !matches!(viewer.next().await.unwrap(), ViewerEvent::Connected) {}
            viewer
        });
        Self::Guest(viewer, runtime)
    }

    pub fn send(&mut self, message: Vec<u8>) {
        match self {
            Self::Owner(socket) => socket.write_all(&framed(&message)).unwrap(),
            Self::Guest(viewer, _) => viewer.send(message),
        }
    }

    /// The next reply. The connection must not end first.
    pub fn recv(&mut self) -> Reply {
        let message = match self {
            Self::Owner(socket) => read_message(socket).expect("the connection has ended"),
            Self::Guest(viewer, runtime) => {
                match runtime.block_on(async { tokio::time::timeout(DEADLINE, viewer.next()).await }) {
                    Ok(Ok(ViewerEvent::Reply(reply))) => reply.into(),
                    _ => panic!("the session has ended"),
                }
            }
        };
        Reply::decode(&message).unwrap().unwrap()
    }

    /// Makes a call, and does not wait for it.
    pub fn begin(&mut self, id: CallId, name: &str, arguments: &Value) {
        self.send(Request::Call { id, name: name.into(), arguments: named::encode(arguments) }.encode());
    }

    /// Makes a call, whose answer must be the next reply.
    pub fn call(&mut self, name: &str, arguments: Value) -> Result<Value, Refusal> {
        self.call_with_bytes(name, named::encode(&arguments))
    }

    pub fn call_with_bytes(&mut self, name: &str, arguments: Vec<u8>) -> Result<Value, Refusal> {
        const ID: CallId = CallId::MAX;
        self.send(Request::Call { id: ID, name: name.into(), arguments }.encode());
        match self.recv() {
            Reply::Answer(ID, answer) => Ok(named::decode(&answer).unwrap()),
            Reply::Refused(ID, refusal) => Err(refusal),
            other => panic!("{other:?}"),
        }
    }
}

/// Listens where a sandbox's server would.
pub struct StandIn(UnixListener);

impl StandIn {
    pub fn new(sandbox: &Sandbox) -> Self {
        std::fs::create_dir(&sandbox.home).unwrap();
        Self(UnixListener::bind(sandbox.home.join("server.sock")).unwrap())
    }

    /// Serves the one connection that `client` makes, by sending what `respond` gives for each call.
    pub fn serve<T>(
        &self,
        mut respond: impl FnMut(CallId, &str) -> Vec<Vec<u8>> + Send,
        client: impl FnOnce() -> T,
    ) -> T {
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let (mut socket, _) = self.0.accept().unwrap();
                greet(&mut socket);
                while let Some(message) = read_message(&mut socket) {
                    if let Some(Request::Call { id, name, .. }) = Request::decode(&message).unwrap() {
                        for reply in respond(id, &name) {
                            socket.write_all(&framed(&reply)).ok();
                        }
                    }
                }
            });
            client()
        })
    }
}
