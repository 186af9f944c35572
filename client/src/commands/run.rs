use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use clap::ValueHint;
use clap::builder::{OsStringValueParser, TypedValueParser};
use medulla_local::{Config, TASK_VARIABLE};
use medulla_model::control::Invocation;
use medulla_model::protocol::calls;
use medulla_model::screen::Size;
use medulla_model::task::{TaskId, TaskName};

use crate::caller;
use crate::session::{Session, require_own};
use crate::watch::{DEFAULT_FPS, Watch};

/// Start a task in the background
///
/// The task gets a terminal of its own, and this command's directory, environment and umask. It
/// runs until it ends or is killed, whatever becomes of the terminal that started it. Prints the
/// task's name.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  medulla run -n build -- sh -c 'echo compiling; sleep 1; echo done'")]
pub struct Run {
    /// Name the task [default: the program's name]
    #[arg(short, long)]
    name: Option<TaskName>,

    /// The size of its terminal, from 2x1 to 1000x500 [default: 120x30]
    #[arg(long, value_name = "COLSxROWS")]
    size: Option<Size>,

    /// Run in this directory
    #[arg(short = 'C', long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    directory: Option<PathBuf>,

    /// Set an environment variable; may be repeated
    #[arg(short, long, value_name = "KEY=VALUE", value_parser = OsStringValueParser::new().try_map(variable))]
    env: Vec<(OsString, OsString)>,

    /// Watch the task once it has started
    #[arg(short, long)]
    attach: bool,

    /// Attach to it with the keyboard
    #[arg(short, long, conflicts_with = "attach")]
    interactive: bool,

    /// Record it as this task's child [default: the task that this command runs in]
    #[arg(long, value_name = "TASK")]
    parent: Option<String>,

    /// Send an idle agent one summary when its children are done; give it to the agent, or to each child
    #[arg(long)]
    wake: bool,

    /// Raise an event when it has worked for this long without output, from it or a child
    #[arg(long, value_name = "DURATION", value_parser = time_limit)]
    stall_after: Option<Duration>,

    /// Release an agent's process once it has been idle for this long; send and attach -i wake it
    #[arg(long, value_name = "DURATION", value_parser = time_limit)]
    park_after: Option<Duration>,

    /// The program and its arguments [default: $SHELL]
    #[arg(trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

impl Run {
    pub async fn execute(self) -> Result<ExitCode> {
        self.parent.as_deref().map(require_own).transpose()?;
        let watch = (self.attach || self.interactive)
            .then(|| Watch::new(DEFAULT_FPS, self.interactive))
            .transpose()?;
        let size = self.size.or(watch.as_ref().and_then(Watch::size)).unwrap_or(Size::DEFAULT);
        let id = TaskId::from_random(getrandom::u64()?);
        let process = self.process(id, size)?;
        let session = Session::local();
        // A home that cannot be used is a better complaint than the settings in it.
        session.reached().await?;
        let park_after = if self.park_after.is_some() { self.park_after } else { configured_parking()? };
        let parent = match &self.parent {
            Some(parent) => Some(session.find(parent).await?.id),
            None => env::var(TASK_VARIABLE).ok().and_then(|task| TaskId::parse(&task)),
        };
        let run = calls::Run {
            id,
            name: self.name,
            parent,
            is_parent_named: self.parent.is_some(),
            wakes: self.wake,
            stall_after: self.stall_after,
            park_after,
            process,
        };
        let task = caller::announce(session.call(run).await?)?;
        match watch {
            Some(watch) => watch.run(session, task).await,
            None => Ok(ExitCode::SUCCESS),
        }
    }

    fn process(&self, id: TaskId, size: Size) -> Result<Invocation> {
        let cwd = self.directory.as_ref().map_or_else(env::current_dir, std::path::absolute);
        let cwd = cwd.context("cannot find the directory to run in (choose one with -C)")?;
        let shell = || env::var_os("SHELL").filter(|shell| !shell.is_empty()).unwrap_or("/bin/sh".into());
        let command = if self.command.is_empty() { vec![shell()] } else { self.command.clone() };
        let mut process = Invocation { command, cwd: cwd.into(), size, ..caller::inherit(id)? };
        process.env.extend(self.directory.as_ref().map(|_| ("PWD".into(), process.cwd.clone())));
        process.env.extend(self.env.iter().cloned());
        Ok(process)
    }
}

fn time_limit(text: &str) -> Result<Duration, &'static str> {
    Some(crate::duration::parse(text)?).filter(|limit| limit.as_secs() > 0).ok_or("it is at least 1s")
}

fn configured_parking() -> Result<Option<Duration>> {
    let limit = Config::load()?.park_after.as_deref().map(time_limit).transpose();
    limit.map_err(|error| anyhow!("park_after in config.toml: {error}"))
}

fn variable(text: OsString) -> Result<(OsString, OsString), &'static str> {
    let bytes = text.as_bytes();
    let at =
        bytes.iter().position(|&byte| byte == b'=').filter(|&at| at > 0).ok_or("write it as KEY=VALUE")?;
    Ok((OsStr::from_bytes(&bytes[..at]).into(), OsStr::from_bytes(&bytes[at + 1..]).into()))
}
