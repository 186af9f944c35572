//! A pty, and the start of a program on it.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::process::Command;

use medulla_model::screen::Size;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::sys::stat::Mode;
use nix::sys::termios::{InputFlags, SetArg, tcgetattr, tcsetattr};
use nix::unistd::{pipe2, ttyname};
use portable_pty::{PtySize, native_pty_system};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

use crate::limits::{Limits, Plan};
use crate::sys;

/// A terminal, from the side of whoever shows it. Dropping it hangs up on its programs.
pub struct Pty {
    master: AsyncFd<File>,
    /// Held while the program runs, so that one which closes its terminal can open it again.
    slave: Option<File>,
}

/// A program that has been started.
pub struct Spawned {
    /// Its id, which is also its session's.
    pub pid: u32,
    /// Each limit or priority that it could not be given, in words.
    pub shortfalls: Vec<String>,
}

impl Pty {
    /// Makes a new one.
    pub fn open(size: Size) -> io::Result<Self> {
        let size = PtySize { cols: size.cols(), rows: size.rows(), ..PtySize::default() };
        let pair = native_pty_system().openpty(size).map_err(io::Error::other)?;
        let name = pair.master.tty_name().ok_or_else(|| io::Error::other("the pty has no name"))?;
        let slave = File::options().read(true).write(true).custom_flags(OFlag::O_NOCTTY.bits()).open(name)?;
        let mut settings = tcgetattr(&slave)?;
        settings.input_flags.insert(InputFlags::IUTF8);
        tcsetattr(&slave, SetArg::TCSANOW, &settings)?;
        let master = sys::duplicate(&*pair.master)?;
        fcntl(&master, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        Self::from_descriptors(master, Some(slave.into()))
    }

    /// The one whose [`descriptors`](Self::descriptors) these are.
    pub fn from_descriptors(master: OwnedFd, slave: Option<OwnedFd>) -> io::Result<Self> {
        Ok(Self { master: sys::register(master.into())?, slave: slave.map(File::from) })
    }

    /// Its master, and its slave unless that has been released.
    pub fn descriptors(&self) -> (BorrowedFd<'_>, Option<BorrowedFd<'_>>) {
        (self.master.as_fd(), self.slave.as_ref().map(File::as_fd))
    }

    /// The path by which a program opens it.
    pub fn device(&self) -> io::Result<PathBuf> {
        Ok(ttyname(self.slave()?)?)
    }

    fn slave(&self) -> io::Result<&File> {
        self.slave.as_ref().ok_or_else(|| io::Error::other("the pty is closed"))
    }

    /// Starts `command` as the leader of a session on this terminal. [`Children`](crate::Children) reaps it.
    pub fn spawn(&self, mut command: Command, umask: u32, limits: &Limits) -> io::Result<Spawned> {
        let slave = self.slave()?;
        command.stdin(slave.try_clone()?).stdout(slave.try_clone()?).stderr(slave.try_clone()?);
        let plan = Plan::to_reach(limits);
        let (refusals, refuse) = pipe2(OFlag::O_CLOEXEC | OFlag::O_NONBLOCK)?;
        sys::start_session(&mut command, Mode::from_bits_truncate(umask as _), plan.settings(), refuse);
        let pid = command.spawn()?.id();
        // The child wrote before its `exec`, which `spawn` has waited for.
        let mut refused = [0; u8::MAX as usize];
        let count = nix::unistd::read(refusals, &mut refused).unwrap_or(0);
        Ok(Spawned { pid, shortfalls: plan.shortfalls(&refused[..count]) })
    }

    /// Changes its size, which its foreground programs are told.
    pub fn resize(&self, size: Size) -> io::Result<()> {
        sys::set_window_size(self.master.as_fd(), size)
    }

    /// Lets reads come to an end once no process has the terminal open.
    pub fn release_slave(&mut self) {
        self.slave = None;
    }

    /// Waits for output and adds all there is, up to `limit`. False means that there will be no more.
    pub async fn read(&self, output: &mut Vec<u8>, limit: usize) -> bool {
        loop {
            let Ok(mut ready) = self.master.readable().await else { return false };
            let before = output.len();
            match self.read_now(output, limit) {
                Ok(()) => return true,
                Err(error) if error.kind() == ErrorKind::WouldBlock => ready.clear_ready(),
                Err(_) => return false,
            }
            if output.len() > before {
                return true;
            }
        }
    }

    /// Adds output until it reaches `limit` or a read fails, as one does when none is waiting.
    pub fn read_now(&self, output: &mut Vec<u8>, limit: usize) -> io::Result<()> {
        let mut chunk = [0; 4096];
        while output.len() < limit {
            let room = chunk.len().min(limit - output.len());
            match self.master.get_ref().read(&mut chunk[..room])? {
                0 => return Err(ErrorKind::UnexpectedEof.into()),
                length => output.extend_from_slice(&chunk[..length]),
            }
        }
        Ok(())
    }

    /// Waits for room in the program's input, and says how much of `input` fitted.
    pub async fn write(&self, input: &[u8]) -> io::Result<usize> {
        self.master.async_io(Interest::WRITABLE, |mut file| file.write(input)).await
    }
}
