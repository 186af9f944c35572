//! A terminal, as seen from the side of the programs on it.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::termios::{FlushArg, LocalFlags, OutputFlags, tcflush, tcgetattr};

use crate::Unknown;

/// How a terminal is set, and whether it is being read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tty {
    /// The program takes single keys, rather than lines that the kernel edits.
    pub takes_keys: bool,
    /// What is typed does not show, unless the program shows it.
    pub echo_is_off: bool,
    /// Output passes unchanged too, as it does through ssh and other programs that relay a terminal.
    pub is_transparent: bool,
    /// A process is blocked in a `read` of it.
    pub is_being_read: bool,
    /// Keys or whole lines are waiting to be read.
    pub has_unread: bool,
}

impl Tty {
    /// Throws away what has been typed there and not read.
    pub fn discard_unread(device: &Path) -> io::Result<()> {
        Ok(tcflush(open(device)?, FlushArg::TCIFLUSH)?)
    }

    /// Looks at a terminal without disturbing it.
    pub fn inspect(device: &Path) -> Result<Self, Unknown> {
        let unknown = |error| Unknown::unreadable(device, error);
        let file = open(device).map_err(unknown)?;
        let settings = tcgetattr(&file).map_err(|errno| unknown(errno.into()))?;
        Ok(Self {
            takes_keys: !settings.local_flags.contains(LocalFlags::ICANON),
            echo_is_off: !settings.local_flags.contains(LocalFlags::ECHO),
            is_transparent: !settings.output_flags.contains(OutputFlags::OPOST),
            // A blocked reader holds the terminal's read lock, and then even a read of nothing would block.
            is_being_read: nix::unistd::read(&file, &mut []) == Err(Errno::EAGAIN),
            has_unread: poll(&mut [PollFd::new(file.as_fd(), PollFlags::POLLIN)], PollTimeout::ZERO) == Ok(1),
        })
    }
}

fn open(device: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags((OFlag::O_NOCTTY | OFlag::O_NONBLOCK).bits()).open(device)
}
