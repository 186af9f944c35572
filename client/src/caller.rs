//! What a task inherits from the command that starts it.

use std::env;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;

use anyhow::Result;
use medulla_local::{Home, NOTIFIER_VARIABLE, TASK_VARIABLE};
use medulla_model::control::{Invocation, Started};
use medulla_model::screen::Size;
use medulla_model::task::{TaskId, TaskInfo};
use medulla_model::text::printable;
use nix::sys::stat::{Mode, umask};

use crate::output::say;

/// A process for `task` that has yet to be given its command and directory.
pub fn inherit(task: TaskId) -> Result<Invocation> {
    let mut env: Vec<_> =
        env::vars_os().filter(|(name, _)| !describes_terminal(name) && name != NOTIFIER_VARIABLE).collect();
    let mut set = |name: &str, value: &OsStr| env.push((name.into(), value.into()));
    set("TERM", "xterm-256color".as_ref());
    set("COLORTERM", "truecolor".as_ref());
    set(TASK_VARIABLE, task.to_string().as_ref());
    if env::var_os(Home::VARIABLE).is_some() {
        // A relative one would lead elsewhere once the task changes directory.
        set(Home::VARIABLE, Home::locate()?.path().as_ref());
    }
    let mask = umask(Mode::empty());
    umask(mask);
    Ok(Invocation {
        command: Vec::new(),
        cwd: Default::default(),
        env,
        umask: mask.bits() as _,
        limits: medulla_os::limits::own(),
        size: Size::DEFAULT,
    })
}

/// Prints the name of a task that has started, and says what it could not inherit.
pub fn announce(Started { task, shortfall, advice }: Started) -> io::Result<TaskInfo> {
    if let Some(shortfall) = shortfall {
        say!(
            "medulla: '{}' is running, but {}, because of how the keeper was started; \
             `medulla server restart` starts another once no task is running",
            task.name,
            printable(&shortfall)
        );
    }
    if let Some(advice) = advice {
        say!("medulla: {}", printable(&advice));
    }
    writeln!(io::stdout(), "{}", task.name)?;
    Ok(task)
}

/// Whether a variable is about the caller's terminal, and so would mislead the task about its own.
fn describes_terminal(name: &OsStr) -> bool {
    const PREFIXES: [&str; 9] = [
        "TMUX",
        "TERM_PROGRAM",
        "ALACRITTY_",
        "GHOSTTY_",
        "ITERM_",
        "KITTY_",
        "KONSOLE_",
        "WEZTERM_",
        "ZELLIJ",
    ];
    const NAMES: [&str; 8] =
        ["COLUMNS", "LINES", "LC_TERMINAL", "STY", "TERMCAP", "TERM_SESSION_ID", "VTE_VERSION", "WT_SESSION"];
    PREFIXES.iter().any(|prefix| name.as_bytes().starts_with(prefix.as_bytes()))
        || NAMES.iter().any(|&n| name == n)
}
