//! A call that has been made, and is yet to be answered.

use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use anyhow::{Result, anyhow, bail};
use futures_util::FutureExt;
use medulla_model::codec::named;
use medulla_model::protocol::{Call, CallId, Refusal, RefusalKind, Request, Right};
use tokio::sync::oneshot;

use super::exchange::{Answered, DriverInput};
use super::{Session, Target, transport};

#[must_use = "dropping it cancels the call"]
pub struct PendingCall<C> {
    session: Session,
    id: CallId,
    answered: oneshot::Receiver<Answered>,
    call: PhantomData<fn() -> C>,
}

impl<C: Call> PendingCall<C> {
    pub(super) fn new(session: Session, id: CallId, call: &C) -> Self {
        let (answer, answered) = oneshot::channel();
        let message = Request::call(id, call).encode();
        match Self::check(session.target(), &message) {
            Ok(()) => session.send(DriverInput::Call { id, message, answer }),
            Err(refusal) => drop(answer.send(Err(refusal))),
        }
        Self { session, id, answered, call: PhantomData }
    }

    /// Keeps back what would end the connection, and commands, which are not for a link's host to read.
    fn check(target: &Target, message: &[u8]) -> Result<(), Refusal> {
        if C::RIGHT > Right::Watch && !target.is_local() {
            return Err(Refusal::new(RefusalKind::Forbidden, "links are read-only"));
        }
        Refusal::unless_within("the request", message.len(), transport::max_request(target))
    }

    fn read(&self, answered: Answered) -> Result<C::Answer> {
        let name = C::NAME;
        match answered {
            Ok(answer) => named::decode(&answer).map_err(|error| anyhow!("the answer to '{name}': {error}")),
            Err(refusal) if refusal.kind != RefusalKind::Unsupported => bail!(refusal),
            Err(_) if self.session.target().is_local() => bail!(
                "the server is older than this medulla, and has no '{name}'; `medulla server restart` keeps its tasks"
            ),
            Err(_) => bail!(
                "the host's medulla is older than this one, and has no '{name}'; upgrade the host's copy"
            ),
        }
    }
}

impl<C: Call> Future for PendingCall<C> {
    type Output = Result<C::Answer>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Poll::Ready(match ready!(self.answered.poll_unpin(context)) {
            Ok(answered) => self.read(answered),
            Err(_) => Err(self.session.failure()),
        })
    }
}

impl<C> Drop for PendingCall<C> {
    fn drop(&mut self) {
        if !self.answered.is_terminated() {
            self.session.send(DriverInput::Cancel(self.id));
        }
    }
}
