//! A thread that owns something blocking, and does jobs on it in turn.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;

use anyhow::{Context, Result};
use tokio::sync::oneshot;

type Chore<S> = Box<dyn FnOnce(&mut S) + Send>;

pub struct Worker<S>(mpsc::Sender<Chore<S>>);

impl<S: Send + 'static> Worker<S> {
    pub fn start(name: &str, mut state: S) -> Result<Self> {
        let (jobs, queue) = mpsc::channel::<Chore<S>>();
        std::thread::Builder::new().name(name.into()).spawn(move || {
            for job in queue {
                catch_unwind(AssertUnwindSafe(|| job(&mut state))).ok();
            }
        })?;
        Ok(Self(jobs))
    }

    pub async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut S) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (done, outcome) = oneshot::channel();
        self.0.send(Box::new(move |state| drop(done.send(job(state))))).ok();
        crate::memory::note_work();
        outcome.await.context("the store failed; see server.log")?
    }
}
