//! Puts the evidence on a task's state into words.

use anyhow::Result;
use medulla_model::task::{State, TaskId};

use super::info;
use crate::state::Evidence;
use crate::task::Surroundings;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Owner,
    /// Is told no more than the task's screen and state show: no paths, and no programs.
    Viewer,
}

/// The evidence on a task's state and its conversation, as labelled lines.
pub async fn explain(around: &Surroundings, id: TaskId, audience: Audience) -> Result<Vec<(String, String)>> {
    let looking = async {
        let task = around.live.find(id).await?;
        Some((task.look().await?, task))
    };
    let Some((sight, task)) = looking.await else {
        let state = info(&around.store, id)?.state.name();
        return Ok(vec![("state".into(), state.into()), ("because".into(), "it has ended".into())]);
    };
    let (verdict, standing) = (sight.verdict.clone(), task.status().standing);
    let (state, question, reason) = match standing.state {
        State::Starting if !standing.has_started() => {
            (State::Starting, None, "its program has yet to start".into())
        }
        State::Starting | State::Parked => {
            (standing.state, None, "it was idle for longer than --park-after".into())
        }
        _ => (verdict.activity.into(), verdict.question(), verdict.reason),
    };
    let report = sight.evidence.report.as_ref().map_or("none".into(), ToString::to_string);
    let mut lines = vec![
        ("state", Some(state.name().into())),
        ("question", question),
        ("prompt", standing.prompt_id().map(|id| id.to_string())),
        ("because", Some(reason)),
        ("report", Some(report)),
        ("terminal", Some(terminal(&sight.evidence))),
    ];
    if audience == Audience::Owner {
        lines.extend([
            ("foreground", Some(sight.evidence.foreground.names.join(", "))),
            ("unknown", sight.unknown.as_ref().map(ToString::to_string)),
            ("conversation", Some(sight.conversation.clone())),
            ("frames", Some(task.display.account_of_frames())),
            ("rules", around.rules.rules().trouble.clone()),
        ]);
    }
    Ok(lines.into_iter().filter_map(|(label, value)| Some((label.into(), value?))).collect())
}

fn terminal(Evidence { tty, foreground, .. }: &Evidence) -> String {
    let input = if tty.takes_keys { "takes keys" } else { "takes lines" };
    let echo = if tty.echo_is_off { "echo off" } else { "echo on" };
    let reading = match (tty.is_being_read, foreground.is_polling) {
        (true, _) => "being read",
        (false, true) => "perhaps polled",
        (false, false) => "not being read",
    };
    format!("{input}, {echo}, {reading}")
}
