use std::io::{self, Read};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use medulla_model::input::{Key, MAX_MESSAGE_BYTES, Text};
use medulla_model::protocol::calls;
use medulla_model::task::Outcome;

use crate::session::{Patience, Session, server_in_words};
use crate::time_limit::TimeLimit;

/// Submit a message to a task, or press keys in it
///
/// A message goes in as one paste where the program asks for that, followed by Enter. While an
/// agent shows a dialog, Enter would choose an option, so a message is refused: use `answer`. So is
/// one that would join what a person has typed there. Nothing that is sent is recorded, unless the program echoes it.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  medulla run -n parrot -- cat
  medulla send parrot 'good morning' --wait
  medulla send parrot --key ctrl-d")]
pub struct Send {
    /// The task's name or id
    task: String,

    /// The message, or - to read it from standard input
    #[arg(required_unless_present = "key")]
    text: Option<String>,

    /// Do not press Enter after the message
    #[arg(long, requires = "text")]
    no_enter: bool,

    /// Press a key, such as enter, esc, y, up or ctrl-c; may be repeated
    #[arg(short, long, value_name = "NAME")]
    key: Vec<Key>,

    /// Return when the task is back at its prompt, asks for another line, or ends; fail if its turn did
    #[arg(short, long)]
    wait: bool,

    /// Give up waiting after this long, with status 124
    #[arg(long, value_name = "DURATION", value_parser = crate::duration::parse, requires = "wait")]
    timeout: Option<Duration>,
}

impl Send {
    pub async fn execute(self) -> Result<ExitCode> {
        let text = self.text.map(message).transpose()?;
        let enter = (text.is_some() && !self.no_enter).then_some(Key::ENTER);
        let keys = enter.into_iter().chain(self.key).collect();

        let limit = TimeLimit::start(self.timeout);
        let patience = if self.wait { Patience::Lasting } else { Patience::Usual };
        let finding = Session::to_own_task(&self.task, patience);
        let (session, task) =
            limit.to_reach().on(finding, || format!("{} has not answered", server_in_words())).await?;
        let send = calls::Send { id: getrandom::u64()?.max(1), task: task.id, text, keys };
        limit
            .to_reach()
            .on(session.call(send), || format!("'{}' has not taken the input", task.name))
            .await?;
        if self.wait {
            let turn = session.call(calls::TurnOver { task: task.id });
            let after = limit.on(turn, || format!("'{}' has not finished its turn", task.name)).await?;
            let has_turn_ended = after.turns > task.turns || after.state.has_ended() && after.agent.is_some();
            if let Some(outcome) = after.outcome.filter(|outcome| has_turn_ended && outcome.is_failure()) {
                let what = if outcome == Outcome::Limited { "hit a usage limit" } else { "failed" };
                bail!(
                    "'{}' {what}{}",
                    task.name,
                    after.summary.map(|error| format!(": {error}")).unwrap_or_default()
                );
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// An argument's text, or for `-`, that on standard input.
pub fn message(argument: String) -> Result<Text> {
    Ok(if argument == "-" { read_message()? } else { argument }.try_into()?)
}

/// Standard input, without the mark that an editor may put first or the line end that comes last.
fn read_message() -> Result<String> {
    let mut bytes = Vec::new();
    io::stdin()
        .take(2 * MAX_MESSAGE_BYTES as u64)
        .read_to_end(&mut bytes)
        .context("cannot read the message from standard input")?;
    let text = String::from_utf8(bytes).context("the message on standard input is not UTF-8")?;
    Ok(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).into())
}
