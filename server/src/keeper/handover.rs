//! How a keeper moves to another binary: it becomes that program in place, so it stays its tasks' parent.
//!
//! All that it knows goes over in memory, as MessagePack with named fields. Any later release must read it, so
//! no name in it may change. One that adds what an earlier reader must not pass over raises the version.

use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use medulla_local::{Daemon, HandedListener, Home};
use medulla_model::text::one_line;
use medulla_os::Testament;
use serde::{Deserialize, Serialize};
use tokio::process::Command;
use tokio::time::timeout;

use super::kept_tasks::HandedTask;
use super::protocol::Binary;

const VERSION: u32 = 1;

/// The value of [`Daemon::HANDOVER_VARIABLE`] that only asks whether the hand-over on stdin can be read.
pub const REHEARSAL: &str = "rehearsal";

/// The answer if it can. Any other is the reason why not.
const READY: &str = "ready to take over";

/// How long the answer may take. Tasks wait meanwhile.
const REHEARSAL_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
pub struct Handover {
    version: u32,
    pub listener: HandedListener,
    pub server_program: OsString,
    pub tasks: Vec<HandedTask>,
}

impl Handover {
    pub fn new(listener: HandedListener, server_program: OsString, tasks: Vec<HandedTask>) -> Self {
        Self { version: VERSION, listener, server_program, tasks }
    }

    /// Becomes `program`, once that has shown that it runs and can read this.
    pub async fn pass_to(self, program: &Path) -> Result<Infallible> {
        let unusable = || format!("cannot run {}", program.display());
        let testament =
            Testament::write(&rmp_serde::to_vec_named(&self)?).context("cannot write the hand-over")?;
        let binary = Binary::at(program).with_context(unusable)?;
        let answer = rehearse_with(program, &testament).await.with_context(unusable)?;
        ensure!(!answer.is_empty(), "{} cannot take over running tasks", program.display());
        ensure!(answer == READY, "{} cannot take over: {}", program.display(), one_line(&answer));
        ensure!(Binary::at(program).ok() == Some(binary), "{} was replaced meanwhile", program.display());

        let descriptors =
            self.tasks.iter().flat_map(HandedTask::descriptors).chain(self.listener.descriptors()).collect();
        testament
            .execute(program, &Daemon::Keeper.arguments(), Daemon::HANDOVER_VARIABLE, descriptors)
            .with_context(unusable)
    }

    /// The one that this process's last program left, and named by `value`.
    pub fn receive(value: &OsStr) -> Result<Self> {
        Self::read(&Testament::inherit(value).context("cannot find the hand-over")?)
    }

    fn read(bytes: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Cover {
            version: u32,
        }
        let Cover { version } = rmp_serde::from_slice(bytes)?;
        ensure!(version <= VERSION, "it is older than the keeper (hand-over {VERSION}, not {version})");
        Ok(rmp_serde::from_slice(bytes)?)
    }
}

/// Answers a keeper that is about to become this program.
pub fn rehearse() -> Result<()> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    let answer = Handover::read(&bytes).map_or_else(|error| format!("{error:#}"), |_| READY.into());
    Ok(writeln!(io::stdout(), "{answer}")?)
}

async fn rehearse_with(program: &Path, testament: &Testament) -> Result<String> {
    let rehearsal = Command::new(program)
        .args(Daemon::Keeper.arguments())
        .env(Daemon::HANDOVER_VARIABLE, REHEARSAL)
        // The first release knows no rehearsal, and would try to be this home's keeper.
        .env(Home::VARIABLE, "/dev/null")
        .stdin(testament.open()?)
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()?;
    let output = timeout(REHEARSAL_PATIENCE, rehearsal.wait_with_output()).await;
    Ok(String::from_utf8_lossy(&output.ok().context("it does not answer")??.stdout).trim().into())
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn first_version() -> Value {
        serde_json::from_str(include_str!("../../fixtures/handover-1.json")).unwrap()
    }

    fn read(handover: &Value) -> Result<Value> {
        Ok(serde_json::to_value(Handover::read(&rmp_serde::to_vec_named(handover)?)?)?)
    }

    #[test]
    fn the_first_version_is_read_whole() {
        assert_eq!(read(&first_version()).unwrap(), first_version());
    }

    #[test]
    fn an_unknown_field_is_passed_over_but_a_later_version_is_refused() {
        let mut later = first_version();
        later["tasks"][0]["frozen"]["colour"] = "red".into();
        assert_eq!(read(&later).unwrap(), first_version());
        later["version"] = (VERSION + 1).into();
        assert!(read(&later).unwrap_err().to_string().contains("older than the keeper"));
    }
}
