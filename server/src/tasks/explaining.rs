//! Puts the evidence on a task's state into words.

use anyhow::Result;
use medulla_model::task::{State, TaskId};

use super::Tasks;
use super::observer::{Question, Sight};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Owner,
    /// Is told no more than the task's screen and state show: no paths, and no programs.
    Viewer,
}

impl Tasks {
    /// The evidence on a task's state and its conversation, as labelled lines.
    pub async fn explain(&self, task: TaskId, audience: Audience) -> Result<Vec<(String, String)>> {
        let sight = match self.find_live(task).await {
            Some(live) => live.ask(Question::Look).await,
            None => None,
        };
        let Some(Sight { verdict, evidence, conversation, .. }) = sight else {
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
        let shown = [
            ("state", Some(State::from(verdict.activity).name().into())),
            ("question", verdict.question),
            ("because", Some(verdict.reason)),
            ("report", Some(evidence.report.map_or("none".into(), |report| report.to_string()))),
            ("terminal", Some(terminal.join(", "))),
        ];
        let private = [
            ("foreground", Some(evidence.foreground.names.join(", "))),
            ("conversation", Some(conversation)),
            ("frames", self.live(task).map(|live| live.framing.lock().account())),
            ("rules", self.rules.rules().trouble.clone()),
        ];
        let lines = shown.into_iter().chain(private.into_iter().filter(|_| audience == Audience::Owner));
        Ok(lines.filter_map(|(label, value)| Some((label.into(), value?))).collect())
    }
}
