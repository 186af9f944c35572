//! One connection on the unix socket: a viewer that may also give commands.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use medulla_local::wire::{self, Reader, WireError};
use medulla_model::control::{Control, OwnerRequest};
use medulla_model::share::Scope;
use medulla_model::viewer::{Answer, Refusal, Reply};
use tokio::net::UnixStream;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::conversation::import;
use crate::keyboard::Keyboard;
use crate::shares::Shares;
use crate::tasks::{Audience, Tasks};
use crate::viewer::{Access, Viewer};

/// How long a client that is being turned away has to read why.
const FAREWELL: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Owner {
    pub tasks: Arc<Tasks>,
    pub shares: Arc<Shares>,
}

impl Owner {
    pub async fn serve(self, stream: UnixStream, stopped: CancellationToken) {
        let (reader, mut writer) = wire::open(stream, wire::CLIENT, wire::MAX_REQUEST).await;
        let (replies, mut outbox) = mpsc::channel(2);
        let mut sending = AbortOnDropHandle::new(tokio::spawn(async move {
            while let Some(reply) = outbox.recv().await
                && writer.send(reply).await.is_ok()
            {}
        }));
        let refusal = tokio::select! {
            refusal = self.take_requests(reader, replies.clone()) => refusal,
            _ = &mut sending => None,
            () = stopped.cancelled() => Some(Refusal("the server was stopped".into())),
        };
        if let Some(refusal) = refusal {
            tracing::info!("closing a connection: {refusal}");
            let farewell = async move {
                replies.send(Reply::Goodbye(refusal)).await.ok();
                drop(replies);
                sending.await.ok();
            };
            timeout(FAREWELL, farewell).await.ok();
        }
    }

    /// Serves requests until the client leaves, or sends one for which it must be turned away.
    async fn take_requests(
        &self,
        mut reader: Reader<OwnerRequest>,
        replies: mpsc::Sender<Reply>,
    ) -> Option<Refusal> {
        let mut viewer = Viewer::new(Access::owner(self.tasks.clone(), self.shares.clone()), replies);
        let mut keyboard = Keyboard::new(self.tasks.clone());
        loop {
            let handled = match reader.recv().await {
                Ok(OwnerRequest::Viewer(request)) => viewer.handle(request),
                Ok(OwnerRequest::Control(
                    call,
                    waiting @ (Control::TurnOver(_) | Control::ChildrenDone(_)),
                )) => viewer.answer(call, self.clone().obey(waiting)),
                Ok(OwnerRequest::Control(call, control)) => {
                    // Any other command runs to its end even if its client does not stay for it.
                    let command = tokio::spawn(self.clone().obey(control));
                    viewer.answer(call, async { command.await? })
                }
                Ok(OwnerRequest::Keyboard(message)) => {
                    keyboard.handle(message).await;
                    Ok(())
                }
                Err(WireError::Closed) => return None,
                Err(error) => Err(Refusal(error.to_string())),
            };
            if let Err(refusal) = handled {
                return Some(refusal);
            }
        }
    }

    async fn obey(self, control: Control) -> Result<Answer> {
        let Self { tasks, shares } = self;
        Ok(match control {
            Control::Run(run) => Answer::Task(tasks.run(*run).await?),
            Control::Resume(resume) => Answer::Task(tasks.resume(*resume).await?),
            Control::Kill(task) => Answer::Task(tasks.kill(task).await?),
            Control::Remove(ended) => tasks.recordings.remove(ended).await.map(|()| Answer::Done)?,
            Control::Sizes(asked) => Answer::Sizes(tasks.recordings.sizes(asked).await?),
            Control::ChildrenDone(task) => {
                Answer::Tasks(tasks.children_done(task, &Scope::All, false).await?)
            }
            Control::Share(share) => {
                shares.create(*share).await.map(|(share, link)| Answer::Shared(share, link))?
            }
            Control::Send(send) => tasks.send(*send).await.map(|()| Answer::Done)?,
            Control::TurnOver(task) => Answer::Task(tasks.turn_over(task).await?),
            Control::Explain(task) => Answer::Explanation(tasks.explain(task, Audience::Owner).await?),
            Control::Import(file) => import(tasks.store(), file)
                .await
                .map(|(task, unreadable)| Answer::Imported(task, unreadable))?,
            Control::Export(task, cursor) => Answer::Export(tasks.recordings.export(task, cursor).await?),
            Control::Shares => Answer::Shares(shares.list()?),
            Control::Unshare(id) => shares.revoke(id).await.map(|()| Answer::Done)?,
            Control::Status => Answer::Server(tasks.status()),
            Control::Stop { kill } => tasks.stop(kill).await.map(|()| Answer::Done)?,
        })
    }
}
