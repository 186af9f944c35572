//! A program on a pty that is drained as fast as can be, where the tests' viewer would emulate it.

use std::io::Read;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use nix::sys::signal::SIGKILL;
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::{DEADLINE, Sandbox, signal};

pub struct Tap {
    child: Box<dyn Child + Send + Sync>,
    _master: Box<dyn MasterPty + Send>,
    reads: Receiver<(Instant, Vec<u8>)>,
}

impl Tap {
    /// On a terminal with room for 120x30 and a status line.
    pub fn start(sandbox: &Sandbox, arguments: &[String]) -> Self {
        let pty = native_pty_system().openpty(PtySize { cols: 120, rows: 31, ..PtySize::default() }).unwrap();
        let mut command = CommandBuilder::from_argv(arguments.iter().map(Into::into).collect());
        command.cwd(sandbox.path());
        command.env_clear();
        sandbox.env().into_iter().for_each(|(name, value)| command.env(name, value));
        let (mut output, (sender, reads)) = (pty.master.try_clone_reader().unwrap(), channel());
        std::thread::spawn(move || {
            let mut buffer = [0; 1 << 16];
            while let Ok(length @ 1..) = output.read(&mut buffer) {
                sender.send((Instant::now(), buffer[..length].to_vec())).ok();
            }
        });
        Self { child: pty.slave.spawn_command(command).unwrap(), _master: pty.master, reads }
    }

    /// When `mark` was read.
    pub fn until(&self, mark: &str) -> Instant {
        let (finder, mut seen) = (memchr::memmem::Finder::new(mark), Vec::new());
        loop {
            let (at, bytes) = self.reads.recv_timeout(DEADLINE).expect(mark);
            seen.drain(..seen.len().saturating_sub(mark.len()));
            seen.extend(bytes);
            if finder.find(&seen).is_some() {
                return at;
            }
        }
    }

    /// Lets `time` pass, and says how many bursts of output it had.
    pub fn rest(&self, time: Duration) -> usize {
        std::thread::sleep(time);
        let times: Vec<_> = self.reads.try_iter().map(|(at, _)| at).collect();
        times.chunk_by(|a, b| *b - *a < Duration::from_millis(5)).count()
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        signal(self.child.process_id().unwrap(), SIGKILL);
        self.child.wait().ok();
    }
}
