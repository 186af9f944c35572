//! The keeper's main loop: it serves one server at a time, and sees that there is one.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use medulla_local::{Daemon, Home, Listener};
use medulla_model::task::TaskId;
use medulla_os::limits::{self, Ceiling};
use medulla_os::{Children, Reaper};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::connection::ServerEnd;
use super::handover::Handover;
use super::kept_tasks::KeptTasks;
use super::protocol::{Binary, FromKeeper, Introduction, LEVEL, Particulars, Program, ToKeeper};
use super::revival::Revival;
use super::task::{Bulletin, Facilities};
use crate::background;
use crate::journal::Offset;

/// How long the last messages have to reach the server.
const LAST_WORDS: Duration = Duration::from_secs(2);

/// The pause after a connection that could not be taken, which may still be waiting.
const ACCEPT_PAUSE: Duration = Duration::from_millis(10);

struct Keeper {
    home: Home,
    listener: Listener,
    introduction: Introduction,
    kept: KeptTasks,
    bulletins: UnboundedReceiver<Bulletin>,
    reaper: Reaper,
    server: Option<ServerEnd>,
    /// A connection that takes the server's place if it turns out to be one.
    newcomer: Option<ServerEnd>,
    server_program: PathBuf,
    /// Under way whenever there is no server.
    revival: Option<Revival>,
    is_followed: watch::Sender<bool>,
    is_quitting: bool,
}

/// Is the keeper of `home`: afresh, or carrying on from `handover`.
pub async fn run(home: Home, handover: Option<Handover>) -> Result<()> {
    let (listener, server_program, tasks) = match handover {
        Some(Handover { listener, server_program, tasks, .. }) => {
            (Listener::take_over(&home, Daemon::Keeper, listener)?, server_program.into(), tasks)
        }
        None => (Listener::bind(&home, Daemon::Keeper)?, std::env::current_exe()?, Vec::new()),
    };
    background::start_log(&home, Daemon::Keeper);
    let (post, bulletins) = unbounded_channel();
    let (is_followed, followed) = watch::channel(false);
    let (children, ceiling) = (Children::default(), Ceiling::own());
    let reaper = Reaper::new(children.clone())?;
    let mut kept =
        KeptTasks::new(Facilities { home: home.clone(), children, ceiling, followed, bulletins: post });
    for task in tasks {
        kept.take_over(task);
    }
    let release = env!("CARGO_PKG_VERSION").into();
    let mut keeper = Keeper {
        home,
        listener,
        introduction: Introduction { level: LEVEL, release, binary: Binary::own()? },
        kept,
        bulletins,
        reaper,
        server: None,
        newcomer: None,
        server_program,
        revival: None,
        is_followed,
        is_quitting: false,
    };
    background::report_ready()?;
    keeper.do_without_server();
    keeper.serve().await;
    Ok(())
}

impl Keeper {
    async fn serve(&mut self) {
        while !(self.is_quitting && self.kept.is_empty()) {
            tokio::select! {
                Some(bulletin) = self.bulletins.recv() => self.pass_on(bulletin),
                Some(message) = async { Some(self.server.as_mut()?.receive().await) } => match message {
                    Some(message) => self.obey(message).await,
                    None => {
                        tracing::info!("lost the server");
                        self.do_without_server();
                    }
                },
                () = self.reaper.reap() => {}
                accepted = self.listener.accept() => match accepted {
                    Ok(stream) => self.newcomer = Some(ServerEnd::new(stream)),
                    Err(error) => {
                        tracing::warn!("refused a connection: {error:#}");
                        sleep(ACCEPT_PAUSE).await;
                    }
                },
                Some(is_server) = async { Some(self.newcomer.as_mut()?.is_greeted().await) } => {
                    if let Some(newcomer) = self.newcomer.take().filter(|_| is_server) {
                        self.change_server(newcomer).await;
                    }
                }
                Some(error) = async { self.revival.as_mut()?.failure().await } => {
                    tracing::warn!("cannot start a server: {error:#}");
                    self.is_quitting = self.kept.is_empty();
                }
            }
        }
        if let Some(server) = &mut self.server {
            timeout(LAST_WORDS, server.flush()).await.ok();
        }
    }

    fn do_without_server(&mut self) {
        self.server = None;
        self.is_quitting = false;
        self.is_followed.send_replace(false);
        self.revival = Some(Revival::begin(self.home.clone(), self.server_program.clone()));
    }

    async fn change_server(&mut self, mut server: ServerEnd) {
        // What the last one sent belongs in what the next one is told.
        if let Some(mut last) = self.server.take() {
            last.close();
            while let Some(message) = last.receive().await {
                self.obey(message).await;
            }
        }
        server.send(&FromKeeper::Introduction(self.introduction.clone().into()));
        for message in self.kept.opening() {
            server.send(&message);
        }
        self.server = Some(server);
        self.is_quitting = false;
        self.is_followed.send_replace(true);
        self.revival = None;
    }

    async fn obey(&mut self, message: ToKeeper) {
        match message {
            ToKeeper::Hello(program) => self.server_program = program.into(),
            ToKeeper::Level(level) => {
                if let Some(server) = &mut self.server {
                    server.level = level;
                }
            }
            ToKeeper::Spawn(id, program, offset) => self.start(id, *program, offset, Particulars::default()),
            ToKeeper::Start(id, program, offset, particulars) => {
                self.start(id, *program, offset, *particulars)
            }
            ToKeeper::Task(id, directive) => self.kept.direct(id, directive),
            ToKeeper::Hold(input) => self.kept.hold(*input),
            ToKeeper::Release(id, input) => self.kept.release(id, input),
            ToKeeper::Draft(id, has_draft) => self.kept.set_draft(id, has_draft),
            ToKeeper::MoveTo(program) => self.move_to(program.as_ref()).await,
            ToKeeper::Quit => self.is_quitting = true,
        }
    }

    fn start(&mut self, id: TaskId, program: Program, offset: Offset, mut particulars: Particulars) {
        if particulars.limits.is_empty() {
            particulars.limits = limits::of_open_files(program.open_files);
        }
        match self.kept.start(id, program, offset, particulars) {
            Ok(shortfalls) if shortfalls.is_empty() => {}
            Ok(shortfalls) => self.tell(&FromKeeper::Shortfall(id, shortfalls.join(", and "))),
            Err(error) => self.tell(&FromKeeper::Failed(id, format!("{error:#}"))),
        }
    }

    /// It returns only if the keeper has to stay. No child is reaped meanwhile, as the main loop waits here.
    async fn move_to(&mut self, program: &Path) {
        tracing::info!("moving to {}", program.display());
        let (frozen, _freezes) = self.kept.freeze().await;
        while let Ok(bulletin) = self.bulletins.try_recv() {
            self.pass_on(bulletin);
        }
        let tasks = self.kept.hand_over(frozen);
        let handover = Handover::new(self.listener.hand_over(), self.server_program.clone().into(), tasks);
        let Err(error) = handover.pass_to(program).await;
        tracing::warn!("cannot move: {error:#}");
        self.tell(&FromKeeper::Stayed(format!("{error:#}")));
    }

    fn pass_on(&mut self, bulletin: Bulletin) {
        let message = self.kept.note(bulletin);
        self.tell(&message);
    }

    fn tell(&mut self, message: &FromKeeper) {
        if let Some(server) = &mut self.server {
            server.send(message);
        }
    }
}
