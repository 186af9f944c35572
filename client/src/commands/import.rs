use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use medulla_model::protocol::calls;
use medulla_model::task::{TaskId, TaskName};

use crate::output::say;
use crate::session::Session;

/// Make a finished task of an agent's session file
///
/// Takes a session file of Claude Code, Codex, Gemini CLI, pi or Copilot CLI, or opencode's
/// database. Importing a session again updates its task. Prints the task's name.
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

    /// The session to take, from a file that has several
    #[arg(long, value_name = "ID")]
    session: Option<String>,
}

impl Import {
    pub async fn execute(self) -> Result<()> {
        let file =
            self.file.canonicalize().with_context(|| format!("cannot import {}", self.file.display()))?;
        let import = calls::Import {
            id: TaskId::from_random(getrandom::u64()?),
            name: self.name,
            file: file.into(),
            session: self.session,
        };
        let calls::Imported { task, unreadable } = Session::local().call(import).await?;
        if unreadable > 0 {
            say!("medulla: lines that are not JSON records were left out: {unreadable}");
        }
        Ok(writeln!(io::stdout(), "{}", task.name)?)
    }
}
