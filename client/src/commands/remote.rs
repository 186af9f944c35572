use std::io::{self, BufRead, IsTerminal, Read, Write};

use anyhow::{Context, Result, ensure};
use futures_util::future::join_all;
use medulla_link::Link;
use medulla_local::now;
use medulla_model::protocol::calls;
use medulla_model::share::Grant;
use medulla_model::text::printable;
use serde_json::json;

use crate::output::{self, say};
use crate::session::{Patience, Target, Unreachable};
use crate::table::Table;
use crate::{describe, fleet, json, remotes};

/// No link comes near this.
const MAX_INPUT: u64 = 64 << 10;

/// Keep links to other machines, to see their tasks beside this one's
///
/// On each machine, `medulla share --all --expires never` prints a link. Once that is added here,
/// REMOTE:NAME works in every command that reads, and ls, events, search and the dashboard cover
/// every remote. Links are read-only.
#[derive(Debug, clap::Subcommand)]
#[command(after_help = "Example:\n  medulla remote ls")]
pub enum Remote {
    /// Save a link under a name
    #[command(
        after_help = "Example:\n  medulla share --all --expires never | medulla remote add desk\n  medulla ls desk"
    )]
    Add {
        /// What to call the machine
        name: String,

        /// The link [default: read it from standard input, which keeps it out of the shell's history]
        link: Option<String>,
    },

    /// List the remotes, and whether each can be reached
    #[command(after_help = "Example:\n  medulla remote ls --json")]
    Ls {
        /// Print one JSON array
        #[arg(long)]
        json: bool,
    },

    /// Forget a remote. Its share goes on until `medulla unshare` there
    #[command(
        after_help = "Example:\n  medulla share --all | medulla remote add trial\n  medulla remote rm trial"
    )]
    Rm {
        /// The remote
        name: String,
    },
}

impl Remote {
    pub async fn execute(self) -> Result<()> {
        match self {
            Self::Add { name, link } => add(&name, link).await,
            Self::Ls { json } => list(json).await,
            Self::Rm { name } => remotes::Remote::find(&name)?.remove(),
        }
    }
}

async fn add(name: &str, link: Option<String>) -> Result<()> {
    ensure!(
        remotes::is_name(name),
        "the remote's name comes first: up to 64 letters, digits, '-', '_' and '.', starting with a letter or a digit"
    );
    let link: Link = link.filter(|link| link != "-").map_or_else(read_link, Ok)?.parse()?;
    let grant = match probe(Target::Link(link.clone().into()), Patience::Probing).await {
        Err(error) if !error.is::<Unreachable>() => return Err(error),
        grant => grant,
    };
    let remote = remotes::Remote::add(name, &link)?;
    match grant {
        Err(error) => {
            say!("Saved, though {}", printable(&remote.unreachable_because(&error.to_string())))
        }
        Ok(Grant { expires_at, .. }) => {
            remote.note_seen(now());
            if expires_at.is_some() {
                say!(
                    "The link expires {}; `--expires never` makes one that lasts.",
                    describe::expiry(expires_at)
                );
            }
        }
    }
    Ok(())
}

fn read_link() -> Result<String> {
    let (mut text, mut input) = (String::new(), io::stdin().lock().take(MAX_INPUT));
    let read = if io::stdin().is_terminal() {
        write!(io::stderr(), "Paste the link: ").ok();
        input.read_line(&mut text)
    } else {
        input.read_to_string(&mut text)
    };
    read.context("cannot read a link from standard input")?;
    let links: Vec<_> = text.lines().filter(|line| Link::resembles(line)).collect();
    ensure!(
        links.len() == 1,
        "standard input must have one link from `medulla share`; it has {}",
        links.len()
    );
    Ok(links[0].into())
}

async fn probe(machine: Target, patience: Patience) -> Result<Grant> {
    fleet::ask(machine, patience, calls::GrantQuery {}).await
}

async fn list(as_json: bool) -> Result<()> {
    let machines = fleet::remotes(true)?;
    let grants = join_all(machines.iter().map(|machine| probe(machine.clone(), Patience::Brief))).await;
    let (mut objects, mut rows) = (Vec::new(), Vec::new());
    for (remote, grant) in machines.iter().filter_map(Target::remote).zip(grants) {
        let relay = remote.link().map(|link| link.relay.to_string()).ok();
        let (trouble, expiry) =
            (grant.as_ref().err().map(Unreachable::reason), grant.ok().map(|grant| grant.expires_at));
        let state = if trouble.is_some() { "unreachable" } else { "reachable" };
        objects.push(json!({
            "name": remote.name,
            "state": state,
            "last_seen": remote.last_seen().map(|at| at.to_string()),
            "expires_at": expiry.flatten().map(|at| at.to_string()),
            "relay": relay,
            "trouble": trouble,
        }));
        let seen = remote.last_seen().map_or("never".into(), |at| describe::age(now().since(at)) + " ago");
        let expires = expiry.map(describe::expiry).unwrap_or_default();
        rows.push([
            remote.name.clone(),
            state.into(),
            seen,
            expires,
            relay.unwrap_or_default(),
            trouble.unwrap_or_default(),
        ]);
    }
    let mut out = output::stdout();
    if as_json {
        json::write_line(&mut out, &objects)?;
    } else if rows.is_empty() && io::stdout().is_terminal() {
        say!("No remotes. Add one with `medulla remote add NAME`.");
    } else {
        let last = if rows.iter().any(|[.., trouble]| !trouble.is_empty()) { "TROUBLE" } else { "" };
        Table::new(["NAME", "STATE", "LAST SEEN", "EXPIRES", "RELAY", last]).write(&mut out, &rows)?;
    }
    Ok(out.flush()?)
}
