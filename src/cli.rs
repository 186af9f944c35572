//! The top of the command line. Each verb defines its own arguments.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};
use medulla_local::Daemon;

use crate::generate::Generate;
use crate::relay::Relay;

const FOOTER: &str = "\
Example:
  medulla run -n build -- sh -c 'echo compiling; sleep 1; echo done'
  medulla ls
  medulla log build -f

Environment:
  MEDULLA_HOME         Where everything is kept [default: medulla in the XDG state directory]
  MEDULLA_TASK         Inside a task, that task's id
  MEDULLA_RELAY_TOKEN  The token that a relay asks of hosts
  MEDULLA_INBOX_WS     Set to 0 to poll a relay over HTTP, without a WebSocket

Exit status:
  0 success, 1 failure, 2 usage, 124 time-out. `wait` exits with the task's own status.";

/// Run long terminal jobs in the background, watch them, and read all that they printed
///
/// Each task runs on a terminal of its own, kept by a background server that starts when it is
/// needed. Tasks outlive the terminal that started them, and the server too. Without a command,
/// medulla opens the dashboard, where ? lists the keys.
#[derive(Debug, clap::Parser)]
#[command(name = "medulla", version, after_help = FOOTER, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    #[command(flatten)]
    Client(medulla_client::commands::Command),

    Relay(Relay),

    #[command(subcommand)]
    Generate(Generate),

    /// How a running release starts the next one's processes, so it must stay as it is.
    #[command(hide = true)]
    Daemon {
        #[arg(value_parser = PossibleValuesParser::new(["server", "keeper"]).map(role))]
        role: Daemon,
    },
}

impl Cli {
    /// Only the verb that is run gets its definition built, which saves a tenth of a short command's time.
    /// Help needs them all.
    pub fn read() -> Result<Self, clap::Error> {
        Self::try_parse().map_err(|error| {
            let mut whole = Self::command();
            whole.build();
            whole.try_get_matches().err().unwrap_or(error)
        })
    }
}

fn role(name: String) -> Daemon {
    if name == "keeper" { Daemon::Keeper } else { Daemon::Server }
}

/// A mistake on the command line, as one line. Help and the version are not mistakes.
pub fn usage_error(error: &clap::Error) -> Option<String> {
    if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        return None;
    }
    let text = error.to_string();
    let paragraphs = text.trim_start_matches("error: ").split("\n\n");
    let said = paragraphs.take_while(|text| !text.starts_with("Usage:") && !text.starts_with("For more"));
    let said = said.map(|text| text.lines().map(str::trim).collect::<Vec<_>>().join(" "));
    Some(said.chain(["see --help".into()]).collect::<Vec<_>>().join("; "))
}
