//! The signals that a program which has taken over the terminal must see to.

use std::future::poll_fn;
use std::io;
use std::task::Poll;

use nix::sys::signal::Signal::{self, *};
use tokio::signal::unix::{self, SignalKind};

/// After these, the terminal must be drawn anew.
pub const DISTURBING: [Signal; 3] = [SIGWINCH, SIGTSTP, SIGCONT];

pub const ENDING: [Signal; 7] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM];

/// A signal that has once been caught never acts by itself again, even when this is dropped.
pub struct CaughtSignals(Vec<(Signal, unix::Signal)>);

impl CaughtSignals {
    pub fn catch(signals: impl IntoIterator<Item = Signal>) -> io::Result<Self> {
        let catch = |signal| Ok((signal, unix::signal(SignalKind::from_raw(signal as i32))?));
        signals.into_iter().map(catch).collect::<io::Result<_>>().map(Self)
    }

    /// Cancel safe.
    pub async fn next(&mut self) -> Signal {
        poll_fn(|context| {
            let mut caught = self.0.iter_mut();
            let first =
                caught.find_map(|(signal, stream)| stream.poll_recv(context).is_ready().then_some(*signal));
            first.map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }
}

/// Ends this process with the status that a shell gives for a signal.
pub fn exit_on(signal: Signal) -> ! {
    std::process::exit(128 + signal as i32)
}
