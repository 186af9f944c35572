//! The `medulla` command line: parse, wire up, dispatch.

mod cli;
mod generate;
mod relay;

use std::io;
use std::process::ExitCode;

use anyhow::Result;
use cli::{Cli, Command};
use medulla_local::Home;
use medulla_model::text::printable;

const USAGE: u8 = 2;

fn main() -> ExitCode {
    let command = match Cli::read() {
        Ok(cli) => cli.command.unwrap_or(Command::Client(medulla_client::commands::Command::Dashboard)),
        Err(error) => return fail(&cli::usage_error(&error).unwrap_or_else(|| error.exit()), USAGE.into()),
    };
    let failure = if let Command::Client(command) = &command { command.failure() } else { ExitCode::FAILURE };
    match dispatch(command) {
        Ok(status) => status,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        // Every other failure of input or output says what it was about.
        Err(error) if error.chain().count() == 1 && error.is::<io::Error>() => {
            fail(&format!("cannot write the output: {error}"), failure)
        }
        Err(error) if error.is::<medulla_client::Misuse>() => fail(&error.to_string(), USAGE.into()),
        Err(error) => fail(&format!("{error:#}"), failure),
    }
}

fn dispatch(command: Command) -> Result<ExitCode> {
    match command {
        Command::Client(command) => {
            medulla_os::wake_promptly();
            return command.execute();
        }
        Command::Relay(relay) => relay.execute()?,
        Command::Generate(generate) => generate.execute()?,
        Command::Daemon { role } => medulla_server::run(role, Home::locate()?, relay::embedded)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn fail(message: &str, status: ExitCode) -> ExitCode {
    io::Write::write_all(&mut io::stderr(), format!("medulla: {}\n", printable(message)).as_bytes()).ok();
    status
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
