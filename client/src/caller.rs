//! What a task inherits from the command that starts it.

use std::env;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use anyhow::Result;
use medulla_local::{Home, NOTIFIER_VARIABLE, TASK_VARIABLE};
use medulla_model::control::Invocation;
use medulla_model::screen::Size;
use medulla_model::task::TaskId;
use nix::sys::resource::{Resource, getrlimit};
use nix::sys::stat::{Mode, umask};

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
    let open_files = getrlimit(Resource::RLIMIT_NOFILE)?.0;
    Ok(Invocation {
        command: Vec::new(),
        cwd: Default::default(),
        env,
        umask: mask.bits() as _,
        open_files,
        size: Size::DEFAULT,
    })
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
