//! A place for one piece of work that goes on while its owner sees to other things.

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

pub struct Slot<T>(Option<BoxFuture<'static, T>>);

impl<T> Default for Slot<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Slot<T> {
    pub fn is_free(&self) -> bool {
        self.0.is_none()
    }

    pub fn start(&mut self, work: impl Future<Output = T> + Send + 'static) {
        self.0 = Some(work.boxed());
    }

    /// Does the work, and so frees the slot. A free one waits for ever. Cancel safe.
    pub async fn finished(&mut self) -> T {
        let Some(work) = &mut self.0 else { return std::future::pending().await };
        let outcome = work.await;
        self.0 = None;
        outcome
    }
}
