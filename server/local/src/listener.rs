//! A daemon's end of its socket.

use std::fs;
use std::mem::ManuallyDrop;
use std::os::unix::fs::MetadataExt;

use anyhow::{Context, Result, ensure};
use medulla_os::Descriptor;
use serde::{Deserialize, Serialize};
use tokio::net::{UnixListener, UnixStream};
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::claim::Claim;
use crate::{Daemon, Home};

/// The one listener for a daemon's socket, which it binds again if the file is deleted.
pub struct Listener {
    home: Home,
    daemon: Daemon,
    socket: UnixListener,
    inode: u64,
    asked_to_rebind: Signal,
    /// It lasts until the process has gone, or a successor could open the database while that is still being closed.
    claim: ManuallyDrop<Claim>,
}

/// A listener, as its process's next program finds it. The names of the fields must stay.
#[derive(Serialize, Deserialize)]
pub struct HandedListener {
    socket: Descriptor,
    inode: u64,
    lock_file: Descriptor,
    home_directory: Descriptor,
}

impl HandedListener {
    /// What must stay open for it.
    pub fn descriptors(&self) -> [Descriptor; 3] {
        [self.socket, self.lock_file, self.home_directory]
    }
}

impl Listener {
    /// Takes the daemon's role in `home`, or fails if another process has it.
    pub fn bind(home: &Home, daemon: Daemon) -> Result<Self> {
        // Whoever holds the claim may be signalled, so the handler comes first.
        let asked_to_rebind = signal(SignalKind::user_defined1())?;
        let claim = ManuallyDrop::new(Claim::take(home, daemon)?);
        let (socket, inode) = bind(home, daemon)?;
        Ok(Self { home: home.clone(), daemon, socket, inode, asked_to_rebind, claim })
    }

    /// Describes it to this process's next program. The role is never free in between.
    pub fn hand_over(&self) -> HandedListener {
        HandedListener {
            socket: Descriptor::of(&self.socket),
            inode: self.inode,
            lock_file: Descriptor::of(&self.claim.lock_file),
            home_directory: Descriptor::of(&self.claim.home_directory),
        }
    }

    /// Carries on with the one that this process's last program had.
    pub fn take_over(home: &Home, daemon: Daemon, handed: HandedListener) -> Result<Self> {
        Ok(Self {
            home: home.clone(),
            daemon,
            socket: UnixListener::from_std(handed.socket.inherit()?.into())?,
            inode: handed.inode,
            asked_to_rebind: signal(SignalKind::user_defined1())?,
            claim: ManuallyDrop::new(Claim {
                lock_file: handed.lock_file.inherit()?.into(),
                home_directory: handed.home_directory.inherit()?.into(),
            }),
        })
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
                    if !self.is_in_place() {
                        (self.socket, self.inode) = bind(&self.home, self.daemon)?;
                    }
                    self.claim.renew(&self.home, self.daemon)?;
                }
            }
        }
    }

    fn is_in_place(&self) -> bool {
        fs::metadata(self.home.file(&self.daemon.socket_name())).is_ok_and(|file| file.ino() == self.inode)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if self.is_in_place() {
            fs::remove_file(self.home.file(&self.daemon.socket_name())).ok();
        }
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
