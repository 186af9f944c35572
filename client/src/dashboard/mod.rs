//! One screen over every task. It is a viewer like any other.

mod actions;
mod draw;
mod dwelling;
mod list;
mod machines;
mod pane;
mod state;
mod watches;

use std::io::{self, BufWriter};
use std::path::Path;
use std::pin::pin;
use std::time::Duration;

use anyhow::Result;
use crossterm::event::{Event, EventStream};
use futures_util::StreamExt;
use medulla_local::now;
use ratatui::backend::CrosstermBackend;
use ratatui::style::Color;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};

use crate::history::History;
use crate::output;
use crate::session::{Session, this_program};
use crate::watch::{MOUSE, Terminal, copy_command};
use actions::{Action, Upshot};
use dwelling::Dwelling;
use machines::{MachineIndex, MachineNews, Machines, TaskKey};
use state::{Mode, Model, Reaction};
use watches::Watches;

/// However much happens, it is drawn no more often than this. After a rest, a few frames may come at once:
/// the empty frame, the list, and then the screen that the list asked for.
const FRAME: Duration = Duration::from_millis(16);
const BURST: u32 = 6;

struct Dashboard {
    machines: Machines,
    state: Model,
    watches: Watches,
    dwelling: Dwelling,
    actions: JoinSet<Upshot>,
}

pub async fn run() -> Result<()> {
    let program = this_program()?;
    let mut dashboard = Dashboard {
        machines: Machines::connect(),
        state: Model::default(),
        watches: Watches::default(),
        dwelling: Dwelling::default(),
        actions: JoinSet::new(),
    };
    while let Some(attach) = dashboard.show(&program).await? {
        // Nothing of the dashboard is on screen meanwhile, so nothing is watched.
        (dashboard.state.history, dashboard.state.history_of) = (None, None);
        dashboard.watch(&[]);
        let mut attached = pin!(attach.perform(&program));
        loop {
            tokio::select! {
                upshot = &mut attached => break dashboard.note(upshot),
                // News is still taken in, so that none piles up.
                (machine, news) = dashboard.machines.next() => {
                    if let Err(error) = dashboard.take_in(machine, news) {
                        attached.await;
                        return Err(error);
                    }
                }
            }
        }
    }
    Ok(())
}

impl Dashboard {
    /// Has the terminal until the user leaves, or chooses an action that needs it.
    async fn show(&mut self, program: &Path) -> Result<Option<Action>> {
        let mut terminal = Terminal::take_over(&format!("{MOUSE}\x1b[?2004h\x1b[2J"))?;
        // Unlike a thread of our own, this stops reading when it is dropped, and so leaves the keys to an attach.
        let mut events = EventStream::new();
        let new_canvas = || {
            ratatui::Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(64 << 10, io::stdout())))
        };
        let (mut canvas, mut drawn_at, mut is_stale) = (new_canvas()?, Instant::now() - FRAME * BURST, true);
        loop {
            let tick = self.until_an_age_changes();
            let event: Option<Event> = tokio::select! {
                biased;
                () = sleep_until(drawn_at + FRAME), if is_stale => {
                    self.draw(&mut canvas)?;
                    (drawn_at, is_stale) = ((drawn_at + FRAME).max(Instant::now() - FRAME * (BURST - 1)), false);
                    continue;
                }
                event = events.next() => match event {
                    Some(Ok(event)) => Some(event),
                    _ => return Ok(None),
                },
                was_reset = terminal.next_disturbance() => {
                    if was_reset? {
                        canvas = new_canvas()?;
                    }
                    None
                }
                (machine, news) = self.machines.next() => self.take_in(machine, news).map(|()| None)?,
                Some(upshot) = self.actions.join_next() => {
                    let upshot = upshot?;
                    if let Upshot::Shared(link, _) = &upshot {
                        terminal.write(&copy_command(link))?;
                    }
                    self.note(upshot);
                    None
                }
                () = self.watches.changed() => None,
                () = History::changed(self.state.history.as_mut()) => None,
                () = sleep(tick) => None,
                () = self.dwelling.mark_seen() => None,
            };
            is_stale = true;
            match event.and_then(|event| self.state.handle(event)) {
                Some(Reaction::Quit) => return Ok(None),
                Some(Reaction::Suspend) => terminal.suspend()?,
                Some(Reaction::Do(attach @ Action::Attach { .. })) => return Ok(Some(attach)),
                Some(Reaction::Do(action)) => {
                    let program = program.to_owned();
                    self.actions.spawn(async move { action.perform(&program).await });
                }
                None => {}
            }
        }
    }

    /// Draws, and then watches just what was drawn, whatever it was that changed that.
    fn draw(
        &mut self,
        canvas: &mut ratatui::Terminal<CrosstermBackend<BufWriter<io::Stdout>>>,
    ) -> Result<()> {
        let wanted = self.state.wants_transcript().map(|task| task.key);
        if std::mem::replace(&mut self.state.history_of, wanted) != wanted {
            let open = |key: TaskKey| {
                Some(History::open(self.machines.session(key.machine)?.clone(), key.task, (80, 24)))
            };
            self.state.history = wanted.and_then(open);
        }
        let mut shown = Vec::new();
        canvas.draw(|frame| {
            shown = draw::draw(frame, &mut self.state, &self.watches);
            if !output::wants_colour() {
                frame
                    .buffer_mut()
                    .content
                    .iter_mut()
                    .for_each(|cell| (cell.fg, cell.bg) = (Color::Reset, Color::Reset));
            }
        })?;
        self.watch(&shown);
        self.dwelling.follow(self.state.list.selected(), &self.machines);
        Ok(())
    }

    fn watch(&mut self, shown: &[TaskKey]) {
        let subscribe =
            |key: TaskKey| Some(self.machines.session(key.machine)?.subscribe(key.task, watches::FPS));
        self.watches.drawn(shown, subscribe);
    }

    fn take_in(&mut self, machine: MachineIndex, news: MachineNews) -> Result<()> {
        let Some(target) = self.machines.session(machine).map(Session::target) else {
            self.state.list.forget(machine);
            return Ok(());
        };
        match news {
            MachineNews::Tasks(tasks) => {
                self.state.is_loaded |= target.is_local();
                self.state.list.set_tasks(machine, target, tasks);
            }
            MachineNews::Silence(silence) => self.state.silence = silence,
            MachineNews::Failed(error) if target.is_local() => return Err(error),
            MachineNews::Failed(error) => {
                self.state.list.set_unreachable(machine, target, format!("{error:#}"))
            }
            MachineNews::Removed => {}
        }
        Ok(())
    }

    fn note(&mut self, upshot: Upshot) {
        match upshot {
            Upshot::Note(note) => self.state.note = note,
            Upshot::Started(name, since) => self.state.list.select_new(name, since),
            Upshot::Shared(link, exposure) => {
                self.state.mode =
                    Mode::Shared(format!("{link}\n\nIt was sent to your terminal's clipboard.\n{exposure}"))
            }
        }
    }

    /// Ages under a minute show seconds.
    fn until_an_age_changes(&self) -> Duration {
        let is_young =
            self.state.list.all().iter().any(|task| now().since(task.info.state_since).as_secs() <= 60)
                || !self.state.list.unreachable.is_empty();
        Duration::from_secs(if is_young { 1 } else { 20 })
    }
}
