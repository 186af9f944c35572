use std::io::{self, IsTerminal, Write};

use anyhow::Result;
use medulla_model::protocol::calls;
use medulla_model::share::{Scope, ShareInfo};

use crate::output::{self, say};
use crate::session::Session;
use crate::table::Table;
use crate::{describe, json};

/// List the shares that are open
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  medulla shares")]
pub struct Shares {
    /// Print one JSON array
    #[arg(long)]
    json: bool,
}

impl Shares {
    pub async fn execute(self) -> Result<()> {
        let shares = Session::local().call(calls::SharesQuery {}).await?.shares;
        let mut out = output::stdout();
        if self.json {
            json::write_line(&mut out, &shares.iter().map(json::share).collect::<Vec<_>>())?;
        } else if !shares.is_empty() {
            let rows: Vec<_> = shares.iter().map(row).collect();
            Table::new(["ID", "TASKS", "EXPIRES", "VIEWERS", "RELAY"]).write(&mut out, &rows)?;
        } else if io::stdout().is_terminal() {
            say!("No shares. Make one with `medulla share TASK`.");
        }
        Ok(out.flush()?)
    }
}

fn row(share: &ShareInfo) -> [String; 5] {
    let tasks = match share.grant.scope {
        Scope::All => "(all)".into(),
        Scope::Only(_) if share.names.is_empty() => "(removed)".into(),
        Scope::Only(_) => share.names.iter().map(|name| name.as_str()).collect::<Vec<_>>().join(","),
    };
    let expires = describe::expiry(share.grant.expires_at);
    let relay = share.trouble.as_ref().unwrap_or(&share.relay);
    [share.id.to_string(), tasks, expires, share.viewers.to_string(), relay.clone()]
}
