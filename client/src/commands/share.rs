use std::io::{self, Write};
use std::time::Duration;

use anyhow::Result;
use medulla_link::RelayUrl;
use medulla_local::Config;
use medulla_model::protocol::calls;
use medulla_model::share::{NewShare, RelayAccess, Scope, ShareId, ShareInfo};

use crate::duration;
use crate::output::say;
use crate::session::{Session, relay_access, require_own};

/// Print a read-only link to tasks
///
/// Whoever has the link can watch the tasks and read their whole transcripts, with medulla or in a
/// browser, and can do nothing else. All of it is encrypted from this machine to theirs, so the
/// relay reads nothing. Without a relay, here or in config.toml, the link works only on this
/// machine. A relay's token comes from MEDULLA_RELAY_TOKEN, or from relay_token in config.toml.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  medulla run -n demo -- sleep 600
  medulla share demo --expires 2h")]
pub struct Share {
    /// The tasks' names or ids
    #[arg(value_name = "TASK", required_unless_present = "all")]
    tasks: Vec<String>,

    /// Share every task, future ones too
    #[arg(long, conflicts_with = "tasks")]
    all: bool,

    /// The relay to go through
    #[arg(long, value_name = "URL", value_hint = clap::ValueHint::Url)]
    relay: Option<RelayUrl>,

    /// End the share after this long, or `never`
    #[arg(long, value_name = "DURATION", default_value = "24h", value_parser = lifetime)]
    expires: Lifetime,
}

type Lifetime = Option<Duration>;

impl Share {
    pub async fn execute(self) -> Result<()> {
        let config = Config::load()?;
        let configured = config.relay.as_deref().map(str::parse::<RelayUrl>).transpose()?;
        // The configured token is for the configured relay, and must not be shown to another.
        let is_configured = self.relay.is_none() || configured.is_none() || self.relay == configured;
        let token = medulla_local::relay_token().or(config.relay_token.clone().filter(|_| is_configured));
        let relay = self.relay.or(configured);

        let (session, mut tasks) = (Session::local(), Vec::new());
        for task in &self.tasks {
            require_own(task)?;
            tasks.push(session.find(task).await?.id);
        }
        tasks.sort_unstable();
        tasks.dedup();
        let share = NewShare {
            id: ShareId(getrandom::u32()?),
            scope: if self.all { Scope::All } else { Scope::Only(tasks) },
            relay: relay.as_ref().map(RelayUrl::to_string),
            access: RelayAccess { token, ..relay_access(&config, relay.as_ref())? },
            lifetime: self.expires,
        };
        let calls::Shared { share, link } = session.call(share).await?;
        writeln!(io::stdout(), "{link}")?;
        say!("{}", exposure(&share));
        match relay.filter(|relay| !relay.is_loopback()) {
            None => {
                say!("The link works only on this machine; --relay names a relay that others can reach.")
            }
            Some(relay) if !relay.is_secure() => {
                say!("Browsers need https://, so only medulla can open it.")
            }
            Some(_) => {}
        }
        Ok(())
    }
}

fn exposure(share: &ShareInfo) -> String {
    let tasks = match share.grant.scope {
        Scope::All => "every task, future ones too".into(),
        Scope::Only(_) => share.names.iter().map(|name| format!("'{name}'")).collect::<Vec<_>>().join(", "),
    };
    let until = share.grant.expires_at.map_or("It never expires".into(), |at| format!("It expires at {at}"));
    format!(
        "Anyone with this link can read the screen, whole history and recording, command and directory of {tasks}.\n\
         {until}; `medulla unshare {}` ends it.",
        share.id
    )
}

fn lifetime(text: &str) -> Result<Lifetime, &'static str> {
    if text.trim().eq_ignore_ascii_case("never") {
        return Ok(None);
    }
    // A bare number could as well be hours as seconds.
    let has_unit = text.contains(char::is_alphabetic);
    let time = duration::parse(text).ok().filter(|time| has_unit && !time.is_zero());
    time.map(Some).ok_or("write it like 30m, 24h or 7d, or as never")
}
