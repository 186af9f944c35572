use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use medulla_model::control::{self, Control};
use medulla_model::task::{TaskId, TaskName};
use medulla_model::viewer::Answer;

use crate::connection::Connection;

/// Make a finished task of an agent's session file
///
/// Takes the .jsonl files of Claude Code and its subagents (under ~/.claude/projects) and of Codex
/// (under ~/.codex/sessions). Importing a file again updates its task. Prints the task's name.
#[derive(Debug, clap::Args)]
#[command(after_help = r#"Example:
  echo '{"type":"user","uuid":"1","sessionId":"s","message":{"content":"hello"}}' >chat.jsonl
  medulla import chat.jsonl
  medulla log chat"#)]
pub struct Import {
    /// The session file
    file: PathBuf,

    /// Name the task [default: the file's name]
    #[arg(short, long)]
    name: Option<TaskName>,
}

impl Import {
    pub async fn execute(self) -> Result<()> {
        let file =
            self.file.canonicalize().with_context(|| format!("cannot import {}", self.file.display()))?;
        let import = control::Import {
            id: TaskId::from_random(getrandom::u64()?),
            name: self.name,
            file: file.into(),
        };
        let Answer::Imported(task, unreadable) =
            Connection::open().await?.command(Control::Import(import)).await?
        else {
            bail!("the server answered another question");
        };
        if unreadable > 0 {
            eprintln!("medulla: lines that are not JSON records were left out: {unreadable}");
        }
        Ok(writeln!(io::stdout(), "{}", task.name)?)
    }
}
