use std::io::{self, BufRead, IsTerminal, Write};

use anyhow::{Context, Result, bail, ensure};
use medulla_model::input::Text;
use medulla_model::prompt::{Choice, Prompt, PromptId, PromptKind};
use medulla_model::protocol::calls;
use nix::sys::termios::{FlushArg, tcflush};

use super::send::message;
use crate::session::{Patience, Session};
use crate::{Misuse, describe, prompt};

/// Answer the prompt that a task is waiting at, and no other
///
/// On a terminal, it shows the whole prompt and asks. A script names the prompt with --to, and if the
/// task has gone on to another, nothing is typed and the status is 1. `yes` allows this once and `no`
/// refuses; neither ever picks an "always". It returns once the program has taken the answer.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  medulla run -n ask -- bash -c 'read -p \"Go on? [y/N] \"'
  medulla wait ask --for waiting
  medulla answer ask yes --to $(medulla explain ask | sed -n 's/^prompt *//p')")]
pub struct Answer {
    /// The task's name or id
    task: String,

    /// yes, no, an option's number, or several such as 1,3
    #[arg(value_name = "yes|no|NUMBER")]
    choice: Option<Choice>,

    /// Words to answer with, or - to read them from standard input; after no, what an agent is to do instead
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    text: Option<String>,

    /// The prompt's id, from `ls --json` or its event; needed without a terminal
    #[arg(long, value_name = "ID")]
    to: Option<PromptId>,
}

impl Answer {
    pub async fn execute(self) -> Result<()> {
        let has_person = io::stdin().is_terminal() && io::stdout().is_terminal();
        let is_given = self.choice.is_some() || self.text.is_some();
        if !(has_person || is_given && self.to.is_some()) {
            let advice =
                "without a terminal, give the answer and --to ID; `medulla ls --json` has it as prompt.id";
            bail!(Misuse(advice));
        }
        let (mut choice, mut text) = (self.choice, self.text.map(message).transpose()?);
        let (session, task) = Session::to_own_task(&self.task, Patience::Lasting).await?;
        let id = match self.to.filter(|_| is_given) {
            Some(id) => id,
            None => {
                let state = describe::standing(&task);
                let prompt = task
                    .prompt
                    .with_context(|| format!("'{}' is not asking anything: it is {state}", task.name))?;
                ensure!(
                    self.to.is_none_or(|id| id == prompt.id),
                    "'{}' is no longer at that prompt",
                    task.name
                );
                write!(io::stdout(), "{} asks:\n{}", task.name, prompt::render(&prompt))?;
                // What was typed before this was shown is no answer to it.
                tcflush(io::stdin(), FlushArg::TCIFLUSH)?;
                match is_given {
                    true => confirm(&describe_answer(&prompt, choice.as_ref())?)?,
                    false => (choice, text) = ask(&prompt)?,
                }
                prompt.id
            }
        };
        let answer = calls::Answer { id: getrandom::u64()?.max(1), task: task.id, prompt: id, choice, text };
        session.call(answer).await.map(drop)
    }
}

fn describe_answer(prompt: &Prompt, choice: Option<&Choice>) -> Result<String> {
    let Some(choice) = choice else { return Ok("Give those words?".into()) };
    let places = prompt.resolve(choice).map_err(|why| anyhow::anyhow!("it {why}"))?;
    let numbers: Vec<_> = places.iter().map(|place| (place + 1).to_string()).collect();
    Ok(format!("Choose {}?", numbers.join(",")))
}

fn confirm(question: &str) -> Result<()> {
    ensure!(
        matches!(read_line(&format!("{question} [y/N] "))?.parse(), Ok(Choice::Yes)),
        "nothing was answered"
    );
    Ok(())
}

fn ask(prompt: &Prompt) -> Result<(Option<Choice>, Option<Text>)> {
    let invitation = match prompt.kind {
        PromptKind::Secret => {
            return Ok((None, Some(rpassword::prompt_password("Answer (hidden): ")?.try_into()?)));
        }
        _ if prompt.options.is_empty() => return Ok((None, Some(read_line("Answer: ")?.try_into()?))),
        PromptKind::Permission => "Answer yes, no or a number: ",
        _ if prompt.is_multiple => "Answer with numbers, such as 1,3: ",
        _ => "Answer with a number: ",
    };
    loop {
        let line = read_line(invitation)?;
        ensure!(!line.trim().is_empty(), "nothing was answered");
        let choice = line.parse::<Choice>().map_err(|why| why.to_string());
        match choice
            .and_then(|choice| prompt.resolve(&choice).map(|_| choice).map_err(|why| format!("It {why}")))
        {
            Ok(choice) => {
                if !prompt.is_whole && choice != Choice::No {
                    confirm(&format!("{} Answer all the same?", prompt::NOT_WHOLE))?;
                }
                return Ok((Some(choice), None));
            }
            Err(why) => writeln!(io::stdout(), "{}", medulla_model::text::printable(&why))?,
        }
    }
}

fn read_line(invitation: &str) -> Result<String> {
    write!(io::stdout(), "{invitation}")?;
    io::stdout().flush()?;
    io::stdin().lock().lines().next().context("nothing was answered")?.context("cannot read the answer")
}
