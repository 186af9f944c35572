//! A daemon's end of its socket.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;

use anyhow::{Context, Result, ensure};
use tokio::net::{UnixListener, UnixStream};
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::{Daemon, Home};

/// The one listener for a daemon's socket, which it binds again if the file is deleted.
pub struct Listener {
    home: Home,
    daemon: Daemon,
    socket: UnixListener,
    inode: u64,
    asked_to_rebind: Signal,
    _claim: File,
}

impl Listener {
    /// Takes the daemon's role in `home`, or fails if another process has it.
    pub fn bind(home: &Home, daemon: Daemon) -> Result<Self> {
        // Whoever holds the claim may be signalled, so the handler comes first.
        let asked_to_rebind = signal(SignalKind::user_defined1())?;
        let claim = daemon.claim(home)?;
        let (socket, inode) = bind(home, daemon)?;
        Ok(Self { home: home.clone(), daemon, socket, inode, asked_to_rebind, _claim: claim })
    }

    /// The next connection. An error costs that connection only. Cancel safe.
    pub async fn accept(&mut self) -> Result<UnixStream> {
        loop {
            tokio::select! {
                accepted = self.socket.accept() => {
                    let (stream, _) = accepted?;
                    return check_peer(&stream).map(|()| stream);
                }
                _ = self.asked_to_rebind.recv() => {
                    let found = fs::metadata(self.home.file(&self.daemon.socket_name()));
                    if !found.is_ok_and(|file| file.ino() == self.inode) {
                        (self.socket, self.inode) = bind(&self.home, self.daemon)?;
                    }
                }
            }
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        fs::remove_file(self.home.file(&self.daemon.socket_name())).ok();
    }
}

fn bind(home: &Home, daemon: Daemon) -> Result<(UnixListener, u64)> {
    let address = home.socket(&daemon.socket_name())?;
    if address.as_ref().exists() {
        fs::remove_file(&address).with_context(|| home.unusable())?;
    }
    let socket = UnixListener::bind(&address).with_context(|| home.unusable())?;
    Ok((socket, fs::metadata(&address)?.ino()))
}

/// Both ends of every connection check that the other is the same user.
pub(crate) fn check_peer(stream: &UnixStream) -> Result<()> {
    let (theirs, ours) = (stream.peer_cred()?.uid(), nix::unistd::geteuid().as_raw());
    ensure!(theirs == ours, "the other end of the socket is uid {theirs}, not {ours}; check MEDULLA_HOME");
    Ok(())
}
