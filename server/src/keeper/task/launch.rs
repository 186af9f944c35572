//! Starts a task's program on a new pty, or says in its user's terms why it cannot.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use medulla_os::limits::Limits;
use medulla_os::{Pty, Spawned};
use nix::unistd::{AccessFlags, access};

use crate::keeper::protocol::Program;

/// Programs draw on the terminal that these name, which in the caller's environment is the caller's.
const TERMINAL_VARIABLES: [&str; 3] = ["GPG_TTY", "SSH_TTY", "TTY"];

pub fn launch(program: &Program, limits: &Limits) -> Result<(Pty, Spawned)> {
    let (name, arguments) = program.command.split_first().context("the command is empty")?;
    let cwd = Path::new(&program.cwd);
    let unusable = || format!("cannot run in {}", cwd.display());
    ensure!(cwd.metadata().with_context(unusable)?.is_dir(), "{}: not a directory", unusable());
    access(cwd, AccessFlags::X_OK).map_err(io::Error::from).with_context(unusable)?;

    let pty = Pty::open(program.size.into()).context("cannot open a pty")?;
    let mut command = Command::new(name);
    command.args(arguments).current_dir(cwd).env_clear().envs(program.env.iter().cloned());
    let names_terminal = |name: &&str| {
        program.env.iter().any(|(set, value)| set == name && Path::new(value).starts_with("/dev"))
    };
    for name in TERMINAL_VARIABLES.into_iter().filter(names_terminal) {
        command.env(name, pty.device().context("cannot name the pty")?);
    }
    let spawned = pty.spawn(command, program.umask, limits).map_err(|error| {
        let is_there = cwd.join(name).is_file() && name.as_encoded_bytes().contains(&b'/');
        let why = match error.kind() {
            ErrorKind::NotFound if is_there => {
                "its interpreter is missing (check its #! line, and for a CR there)".into()
            }
            ErrorKind::NotFound => "no such program (check PATH; a shell command needs sh -c '…')".into(),
            _ => error.to_string(),
        };
        anyhow!("cannot run '{}': {why}", name.display())
    })?;
    Ok((pty, spawned))
}
