//! Standard output and standard error, either of which may be a pipe that closes.

use std::io::{self, BufWriter, StdoutLock};
use std::os::fd::AsFd;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

/// Writes a line to standard error. `eprintln!` would panic if nobody is reading.
macro_rules! say {
    ($($words:tt)*) => {
        drop(std::io::Write::write_all(&mut std::io::stderr(), (format!($($words)*) + "\n").as_bytes()))
    };
}
pub(crate) use say;

/// Whether `NO_COLOR` allows colour.
pub fn wants_colour() -> bool {
    std::env::var_os("NO_COLOR").is_none_or(|set| set.is_empty())
}

/// Standard output, for more than a line. Flush it, so that a failed write is an error.
pub fn stdout() -> BufWriter<StdoutLock<'static>> {
    BufWriter::with_capacity(64 << 10, io::stdout().lock())
}

/// Ends the process once its pipe loses its reader. A quiet task would give no write to fail.
pub fn exit_when_unread() {
    std::thread::spawn(|| {
        if poll(&mut [PollFd::new(io::stdout().as_fd(), PollFlags::empty())], PollTimeout::NONE) == Ok(1) {
            std::process::exit(0);
        }
    });
}
