//! The unix socket of this machine's server.

use std::future::pending;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use bytes::BytesMut;
use medulla_local::wire::{self, ByteReader, ByteWriter, WireError};
use medulla_local::{Daemon, Home};
use medulla_model::codec::MAX_MESSAGE;
use tokio::net::UnixStream;

/// A connection that ends sooner than this is short, and so many in a row mean that the server cannot stay up.
const SHORT_LIFE: Duration = Duration::from_millis(20);
const MAX_SHORT_LIVES: u32 = 100;

pub struct Local {
    home: Home,
    /// Taken at the start, as the system's name for it changes once the file is replaced.
    program: PathBuf,
    reader: ByteReader,
    writer: ByteWriter,
    opened: Instant,
    short_lives: u32,
}

impl Local {
    pub async fn open(socket: Option<UnixStream>) -> Result<Self> {
        let (home, program) = (Home::locate()?, this_program()?);
        let socket = match socket {
            Some(socket) => socket,
            None => Daemon::Server.connect_or_start(&home, &program).await?,
        };
        let (reader, writer) = wire::open_bytes(socket, wire::CLIENT, MAX_MESSAGE).await;
        Ok(Self { home, program, reader, writer, opened: Instant::now(), short_lives: 0 })
    }

    pub async fn reconnect(&mut self) -> Result<()> {
        self.short_lives = if self.opened.elapsed() < SHORT_LIFE { self.short_lives + 1 } else { 0 };
        ensure!(self.short_lives < MAX_SHORT_LIVES, "the server keeps ending; see server.log");
        ensure!(
            self.home.path().exists(),
            "the server has ended, and {} is gone",
            self.home.path().display()
        );
        let socket = Daemon::Server.connect_or_start(&self.home, &self.program).await?;
        (self.reader, self.writer) = wire::open_bytes(socket, wire::CLIENT, MAX_MESSAGE).await;
        self.opened = Instant::now();
        Ok(())
    }

    pub fn send(&mut self, message: Vec<u8>) {
        self.writer.queue(message).expect("the size of each request has been checked");
    }

    pub async fn recv(&mut self) -> Result<Option<BytesMut>> {
        let writing = async {
            // If the server has gone, the reader finds that out, after any last words.
            self.writer.flush().await.ok();
            pending().await
        };
        let received = tokio::select! {
            biased;
            never = writing => never,
            received = self.reader.recv() => received,
        };
        match received {
            Ok(message) => Ok(Some(message)),
            Err(WireError::Closed) => Ok(None),
            Err(WireError::Version { ours, theirs }) => bail!(
                "the server is {} than this medulla (protocol version {theirs}, not {ours}); {}",
                if theirs < ours { "older" } else { "newer" },
                if theirs < ours { "`medulla server restart` keeps its tasks" } else { "upgrade this copy" },
            ),
            Err(error) => Err(error).context("cannot talk to the server (try `medulla server restart`)"),
        }
    }
}

pub fn this_program() -> Result<PathBuf> {
    std::env::current_exe().context("cannot find medulla's own program")
}

/// `the server (pid 7)`, or without the pid if none is running.
pub fn server_in_words() -> String {
    match Home::locate().and_then(|home| Daemon::Server.pid(&home)) {
        Ok(Some(pid)) => format!("the server (pid {pid})"),
        _ => "the server".into(),
    }
}
