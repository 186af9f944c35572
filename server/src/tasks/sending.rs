//! Messages and keys for a task: checked against what it shows, and delivered once each, in order.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use futures_util::FutureExt;
use futures_util::future::join_all;
use medulla_model::control::Send;
use medulla_model::task::{TaskId, TaskInfo, TaskName};
use tokio::time::{Duration, sleep};

use super::observer::{Question, Sight};
use super::{LiveTask, Phase, Tasks};
use crate::keeper::protocol::{Directive, Receipt, ToKeeper};
use crate::state::Activity;

/// How long a task's published state may take to follow what it shows.
const RECONSIDER: Duration = Duration::from_millis(200);

/// The kernel cuts a longer line short, when it is the one editing lines.
const MAX_COOKED_LINE: usize = 4095;

/// A task cannot be woken, for this reason. Unlike after any other error, the input is not lost.
#[derive(Debug, thiserror::Error)]
#[error("{0}. What you sent is kept, and goes in when it does wake")]
pub struct HeldUntilWake(String);

fn ended(name: &TaskName) -> String {
    format!("'{name}' has ended, so it takes no input")
}

impl Tasks {
    /// Types a message or keys, and returns once the keeper has them.
    pub async fn send(self: &Arc<Self>, send: Send) -> Result<()> {
        self.send_if(send, |_| true).await.map(drop)
    }

    /// The same, if the task is `ready` just then. Says whether it was.
    pub(super) async fn send_if(self: &Arc<Self>, send: Send, ready: fn(&Sight) -> bool) -> Result<bool> {
        let name = self.info(send.task)?.name;
        let live = self.find_live(send.task).await.with_context(|| ended(&name))?;
        let place = live.is_dormant().then(|| live.queue.clone().try_acquire_owned()).transpose();
        let place =
            place.ok().with_context(|| format!("too many messages are waiting for '{name}' to wake"))?;
        // It goes on after a wake has failed, and so keeps the input's place in the queue.
        let mut delivery =
            tokio::spawn(self.clone().deliver(live.clone(), name.clone(), send.clone(), ready));
        let error = tokio::select! {
            delivered = &mut delivery => return delivered?,
            error = self.keep_awake(&live) => error,
        };
        let (tasks, release) = (self.clone(), ToKeeper::Release(send.task, send.id));
        self.keeper.send(ToKeeper::Hold(Box::new(send.into())));
        tokio::spawn(async move {
            let _done = (delivery.await, place);
            tasks.keeper.send(release);
        });
        bail!(HeldUntilWake(format!("cannot wake '{name}': {error:#}")))
    }

    /// Waits until the task has dealt with what was sent: it is at its prompt, asks for another line, or has ended.
    pub async fn turn_over(&self, task: TaskId) -> Result<TaskInfo> {
        self.until(task, |verdict| {
            !matches!(verdict.activity, Activity::Working | Activity::Starting) && !verdict.is_dialog()
        })
        .await
    }

    /// Takes over the input that was waiting when an earlier server ended.
    pub(super) fn deliver_held(self: &Arc<Self>, held: Vec<Send>) {
        let mut deliveries = Vec::new();
        for send in held {
            if let (Some(live), Ok(info)) = (self.live(send.task), self.info(send.task)) {
                let (tasks, release) = (self.clone(), ToKeeper::Release(send.task, send.id));
                let delivery = self.clone().deliver(live, info.name, send, |_| true);
                deliveries.push(delivery.map(move |_| tasks.keeper.send(release)));
            }
        }
        tokio::spawn(join_all(deliveries));
    }

    async fn deliver(
        self: Arc<Self>,
        live: Arc<LiveTask>,
        name: TaskName,
        send: Send,
        ready: fn(&Sight) -> bool,
    ) -> Result<bool> {
        // The messages ahead of a key may be waiting for it to answer a dialog.
        let is_answer = send.text.is_none() && live.standing.borrow().verdict.activity == Activity::Waiting;
        let _turn = if is_answer { None } else { Some(live.sending.lock().await) };
        loop {
            live.replayed().await;
            if live.is_dormant() {
                self.until(live.id, |verdict| verdict.activity == Activity::Idle).await?;
            }
            let (phase, sight) =
                (live.phase(), live.ask(Question::Look).await.with_context(|| ended(&name))?);
            if !ready(&sight) {
                sleep(RECONSIDER).await;
                return Ok(false);
            } else if sight.is_occupied && send.text.is_some() {
                sleep(RECONSIDER / 4).await;
                continue;
            }
            let input = encode(&live, &name, &send, sight).await?;
            match self.hand_over(&live, send.id, input).await.with_context(|| ended(&name))? {
                Receipt::Taken => return Ok(true),
                Receipt::Full => {
                    bail!("'{name}' is not reading its input, and too much is waiting for it already")
                }
                // An earlier server began to park it.
                Receipt::Dormant => _ = live.reach(|now| *now != phase).await,
            }
        }
    }

    /// The keeper's receipt, unless the task ends first.
    async fn hand_over(&self, live: &LiveTask, id: u64, input: String) -> Option<Receipt> {
        let (_alone, mut receipts) = (live.handing_over.lock().await, live.receipts.subscribe());
        live.ask(Question::Sent).await;
        live.receipts.send_replace(None);
        self.set_draft(live, !input.ends_with('\r'));
        self.keeper.send(ToKeeper::Task(live.id, Directive::Input(Some(id), input.into())));
        tokio::select! {
            biased;
            receipt = receipts.wait_for(|receipt| receipt.is_some_and(|(of, _)| of == id)) => Some((*receipt.ok()?)?.1),
            _ = live.reach(Phase::is_over) => None,
        }
    }
}

/// The input as the program wants it, unless sending it now would do harm.
async fn encode(live: &LiveTask, name: &TaskName, send: &Send, sight: Sight) -> Result<String> {
    let modes = live.screen().await.modes;
    let text = send.text.as_ref().map(|text| text.encode(&modes));
    ensure!(
        text.is_none() || !sight.verdict.is_dialog(),
        "'{name}' is showing a dialog, which a message could answer by accident ({}); choose with --key",
        sight.verdict.question.unwrap_or_default()
    );
    let longest = text.iter().flat_map(|text| text.split(['\r', '\n'])).map(str::len).max().unwrap_or(0);
    ensure!(
        sight.evidence.tty.takes_keys || longest <= MAX_COOKED_LINE,
        "'{name}' reads by lines, and its terminal would cut one of {longest} bytes to {MAX_COOKED_LINE}; send shorter lines"
    );
    Ok(text.into_iter().chain(send.keys.iter().map(|key| key.encode(&modes))).collect())
}
