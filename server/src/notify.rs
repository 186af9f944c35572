//! Runs the user's `notify` command, once for each event: in order for each task, and for no task after another.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use medulla_local::{Config, NOTIFIER_VARIABLE, TASK_VARIABLE};
use medulla_model::event::{Event, EventId};
use medulla_model::task::{Outcome, State, TaskId};
use tokio::process::{Child, Command};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use crate::deadline;
use crate::store::{Store, Untold};

/// A command holds up the next of its task for this long. After that it is left to run beside it.
const TURN: Duration = Duration::from_secs(1);

/// A command that runs for longer than this is killed.
const LIFETIME: Duration = Duration::from_secs(60);

const MAX_RUNNING: usize = 64;
const MAX_RUNNING_PER_TASK: usize = 8;

/// Past this many, the places left are kept for tasks that have no command running.
const MAX_RUNNING_SIDE_BY_SIDE: usize = MAX_RUNNING / 2;

/// The pause after the database or the config could not be used.
const RETRY: Duration = Duration::from_secs(2);

pub async fn run(store: Arc<Store>) {
    let mut running = Running::default();
    let mut commands = JoinSet::new();
    loop {
        let (news, began) = (store.news.events.next(), Instant::now());
        if let Err(error) = start_due(&store, &mut running, &mut commands).await {
            tracing::warn!("cannot notify: {error:#}");
            sleep(RETRY).await;
            continue;
        }
        tokio::select! {
            () = news => {}
            () = deadline::at(running.next_turn_end(began)) => {}
            Some(Ok(event)) = commands.join_next() => running.0.retain(|telling| telling.event != event),
        }
    }
}

/// Starts the command for the first untold event of each task that may have one now.
async fn start_due(store: &Store, running: &mut Running, commands: &mut JoinSet<EventId>) -> Result<()> {
    let Untold { firsts, newest } = store.read(|db| db.untold()).await?;
    let Some(oldest) = firsts.first().map(|event| event.id) else { return Ok(()) };
    // While the file is unreadable the events wait, rather than go untold.
    let Some(command) = Config::load()?.notify.map(|command| command.into_arguments()) else {
        return store.write(move |db| db.set_all_told(newest)).await;
    };
    for event in firsts {
        let (task, id) = (event.task, event.id);
        if !running.has_room_for(task, Instant::now()) {
            continue;
        }
        // Stored first: after a crash, an event is not told twice.
        store.write(move |db| db.set_told(task, id, oldest - 1)).await?;
        let child = spawn(&command, &event);
        running.0.push(Telling { task, event: id, turn_ends: Instant::now() + TURN });
        commands.spawn(async move {
            if let Err(error) = see_out(child).await {
                tracing::warn!("the notify command failed: {error:#}");
            }
            id
        });
    }
    Ok(())
}

/// A command that has not ended.
struct Telling {
    task: TaskId,
    event: EventId,
    turn_ends: Instant,
}

#[derive(Default)]
struct Running(Vec<Telling>);

impl Running {
    fn has_room_for(&self, task: TaskId, now: Instant) -> bool {
        let own: Vec<_> = self.0.iter().filter(|telling| telling.task == task).collect();
        let limit = if own.is_empty() { MAX_RUNNING } else { MAX_RUNNING_SIDE_BY_SIDE };
        self.0.len() < limit
            && own.len() < MAX_RUNNING_PER_TASK
            && own.iter().all(|telling| telling.turn_ends <= now)
    }

    fn next_turn_end(&self, after: Instant) -> Option<Instant> {
        self.0.iter().map(|telling| telling.turn_ends).filter(|&end| end > after).min()
    }
}

fn spawn(command: &[String], event: &Event) -> Result<Child> {
    let (program, arguments) = command.split_first().context("it is empty")?;
    let status = match event.state {
        Some(State::Exited(exit)) => exit.shell_status().to_string(),
        _ => String::new(),
    };
    Command::new(program)
        .args(arguments)
        .env("MEDULLA_EVENT", event.kind())
        .env(TASK_VARIABLE, event.task.to_string())
        .env(NOTIFIER_VARIABLE, "1")
        .env("MEDULLA_NAME", event.name.as_str())
        .env("MEDULLA_STATE", event.state.map_or("", State::name))
        .env("MEDULLA_TEXT", event.text.as_deref().unwrap_or_default())
        .env("MEDULLA_STATUS", status)
        .env("MEDULLA_PROMPT", event.prompt.as_ref().map(|prompt| prompt.id.to_string()).unwrap_or_default())
        .env("MEDULLA_OUTCOME", event.outcome.map_or("", Outcome::name))
        .env("MEDULLA_SUMMARY", event.summary.as_deref().unwrap_or_default())
        .stdin(Stdio::null())
        .spawn()
        .with_context(|| format!("cannot run '{program}'"))
}

async fn see_out(child: Result<Child>) -> Result<()> {
    let mut child = child?;
    let Ok(status) = timeout(LIFETIME, child.wait()).await else { return Ok(child.kill().await?) };
    let status = status?;
    anyhow::ensure!(status.success(), "{status}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_that_hang_are_bounded_and_leave_room_for_other_tasks() {
        let (mut running, now) = (Running::default(), Instant::now());
        let mut fill = |task| {
            let mut started = 0;
            while running.has_room_for(TaskId(task), now) {
                running.0.push(Telling { task: TaskId(task), event: started, turn_ends: now });
                started += 1;
            }
            started
        };
        let started: Vec<_> = (0..38).map(&mut fill).collect();
        assert_eq!(started, [&[8; 4][..], &[1; 32], &[0; 2]].concat());
    }

    #[test]
    fn a_command_holds_up_only_its_own_task_and_only_for_its_turn() {
        let now = Instant::now();
        let running = Running(vec![Telling { task: TaskId(1), event: 1, turn_ends: now + TURN }]);
        assert!(!running.has_room_for(TaskId(1), now));
        assert!(running.has_room_for(TaskId(2), now));
        assert!(running.has_room_for(TaskId(1), now + TURN));
    }
}
