//! Who asks, and the threads that work for them.
//!
//! Long work is a future that pauses every millisecond. So it takes turns with the rest of its lane,
//! and it ends at the next pause once its asker has gone.

use std::sync::{LazyLock, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::task::yield_now;
use tokio_util::task::AbortOnDropHandle;

/// A page of a search or a playback ends after about this long, however little it has.
pub const PAGE_TIME: Duration = Duration::from_secs(1);

/// How long work runs before the next gets a turn.
const TURN: Duration = Duration::from_millis(1);

pub(super) const OWNER_READ_THREADS: usize = 2;
const MAX_SCAN_THREADS: usize = 8;

static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

// Each is started when it is first needed. If that fails for want of threads, the next asker tries again.
static OWNER_READS: OnceLock<Runtime> = OnceLock::new();
static OWNER_SCANS: OnceLock<Runtime> = OnceLock::new();
static GUESTS: OnceLock<Runtime> = OnceLock::new();

/// Each scan holds a compiled pattern or a terminal, so this bounds the memory that guests can take.
static GUEST_SCANS: Semaphore = Semaphore::const_new(12);

/// Each lane has threads of its own, so that a guest's work never stands in front of the owner's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// The owner, and the server itself.
    Owner,
    /// Anyone who came through a link.
    Guest,
}

impl Lane {
    /// How many threads its scans have. All guests together get half of the cores.
    pub(super) fn threads(self) -> usize {
        let all = (*CORES).clamp(2, MAX_SCAN_THREADS);
        match self {
            Self::Owner => all,
            Self::Guest => all / 2,
        }
    }

    /// Waits until there is room for another search or playback, which keeps the permit while it runs.
    pub async fn admit(self) -> Option<SemaphorePermit<'static>> {
        match self {
            Self::Owner => None,
            Self::Guest => GUEST_SCANS.acquire().await.ok(),
        }
    }

    /// Does long work, which must keep a [`Pace`].
    pub async fn scan<T: Send + 'static>(
        self,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        run_on(self.scanners(), work).await
    }

    /// Does one read. The owner's do not even take turns with scans.
    pub(super) async fn read<T: Send + 'static>(
        self,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        let runtime = match self {
            Self::Owner => OWNER_READS.get_or_init(|| start("owner-reads", OWNER_READ_THREADS)),
            Self::Guest => self.scanners(),
        };
        run_on(runtime, work).await
    }

    fn scanners(self) -> &'static Runtime {
        match self {
            Self::Owner => OWNER_SCANS.get_or_init(|| start("owner-scans", self.threads())),
            Self::Guest => GUESTS.get_or_init(|| start("guests", self.threads())),
        }
    }
}

fn start(name: &str, threads: usize) -> Runtime {
    let runtime = Builder::new_multi_thread().worker_threads(threads).thread_name(name).build();
    runtime.expect("a runtime without drivers opens no file")
}

async fn run_on<T: Send + 'static>(
    runtime: &Runtime,
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    crate::memory::note_work();
    AbortOnDropHandle::new(runtime.spawn(work)).await.context("the store failed; see server.log")?
}

/// The clock of one piece of long work.
pub struct Pace {
    turn_began: Instant,
}

impl Pace {
    pub fn start() -> Self {
        Self { turn_began: Instant::now() }
    }

    /// Pauses if this turn is over. Call it between steps that are each short.
    pub async fn step(&mut self) {
        if self.turn_began.elapsed() >= TURN {
            yield_now().await;
            self.turn_began = Instant::now();
        }
    }
}
