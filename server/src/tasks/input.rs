//! What attached terminals do to tasks, and what the owner asks of their state.

use std::sync::atomic::Ordering;

use anyhow::Result;
use medulla_model::screen::Size;
use medulla_model::task::{TaskId, TaskInfo};

use super::observer::Question;
use super::{LiveTask, Tasks};
use crate::keeper::protocol::{Order, ToKeeper};
use crate::state::Activity;

impl Tasks {
    /// Waits until the task has dealt with what was sent: it is at its prompt, asks for another line, or has ended.
    pub async fn turn_over(&self, task: TaskId) -> Result<TaskInfo> {
        self.until(task, |verdict| {
            !matches!(verdict.activity, Activity::Working | Activity::Starting) && !verdict.is_dialog()
        })
        .await
    }

    /// Passes on what an attached terminal sent.
    pub fn type_into(&self, live: &LiveTask, bytes: Vec<u8>, is_typing: bool) {
        if is_typing {
            self.set_draft(live, !bytes.ends_with(b"\r"));
        }
        self.keeper.send(ToKeeper::Task(live.id, Order::Input(None, bytes)));
        live.tell(Question::Typed);
    }

    pub(super) fn set_draft(&self, live: &LiveTask, has_draft: bool) {
        if live.has_draft.swap(has_draft, Ordering::Relaxed) != has_draft {
            self.keeper.send(ToKeeper::Draft(live.id, has_draft));
        }
    }

    pub fn resize(&self, live: &LiveTask, size: Size) {
        self.keeper.send(ToKeeper::Task(live.id, Order::Resize(size)));
        live.tell(Question::Typed);
    }

    /// The evidence on a task's state and its conversation, as labelled lines.
    pub async fn explain(&self, task: TaskId) -> Result<Vec<(String, String)>> {
        let sight = match self.find_live(task).await {
            Some(live) => live.ask(Question::Look).await,
            None => None,
        };
        let Some(super::observer::Sight { verdict, evidence, conversation }) = sight else {
            let state = self.info(task)?.state.name();
            return Ok(vec![("state".into(), state.into()), ("because".into(), "it has ended".into())]);
        };
        let (tty, either) =
            (evidence.tty, |condition, yes: &'static str, no| if condition { yes } else { no });
        let terminal = [
            either(tty.takes_keys, "takes keys", "takes lines"),
            either(tty.echo_is_off, "echo off", "echo on"),
            either(
                tty.is_being_read,
                "being read",
                either(evidence.foreground.is_polling, "perhaps polled", "not being read"),
            ),
        ];
        let lines = [
            ("state", Some(medulla_model::task::State::from(verdict.activity).name().into())),
            ("question", verdict.question),
            ("because", Some(verdict.reason)),
            ("report", Some(evidence.report.map_or("none".into(), |report| report.to_string()))),
            ("terminal", Some(terminal.join(", "))),
            ("foreground", Some(evidence.foreground.names.join(", "))),
            ("conversation", Some(conversation)),
            ("frames", self.live(task).map(|live| live.framing.lock().account())),
            ("rules", self.rules.rules().trouble.clone()),
        ];
        Ok(lines.into_iter().filter_map(|(label, value)| Some((label.into(), value?))).collect())
    }
}
