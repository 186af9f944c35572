//! The optional `config.toml`.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;

use crate::Home;
use crate::home::{path_variable, xdg_directory};

/// The user's settings. The file is read whenever one is needed, so an edit takes effect at once.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The relay that `share` uses by default.
    pub relay: Option<String>,
    /// That relay's token.
    pub relay_token: Option<String>,
    /// A PEM file of certificate authorities to trust for relays, beside the system's.
    pub relay_ca: Option<PathBuf>,
    /// The command to run for each event.
    pub notify: Option<CommandLine>,
    /// How many megabytes of each task's recording to keep.
    pub recording_mb: Option<u64>,
    /// How long a new agent may be idle before it is parked.
    pub park_after: Option<String>,
    /// The key that leaves `attach -i`.
    pub detach_key: Option<String>,
}

/// A command in the file.
#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "a command is a list of a program and its arguments, or a line for sh")]
pub enum CommandLine {
    /// A line for `sh -c`. Nothing is ever added to it.
    Shell(String),
    /// A program and its arguments.
    Words(Vec<String>),
}

impl CommandLine {
    /// The program and its arguments.
    pub fn into_arguments(self) -> Vec<String> {
        match self {
            Self::Shell(line) => vec!["/bin/sh".into(), "-c".into(), line],
            Self::Words(words) => words,
        }
    }
}

/// Reads TOML, with any error as one line that says where it is.
pub fn parse_toml<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let line = 1 + text[..error.span().map_or(0, |span| span.start)].matches('\n').count();
        anyhow!("line {line}: {}", medulla_model::text::one_line(error.message()))
    })
}

impl Config {
    /// The directory that the file is in: the home if `MEDULLA_HOME` is set, else an XDG one.
    pub fn directory() -> Result<PathBuf> {
        let named = path_variable(Self::DIRECTORY_VARIABLE).or_else(|| path_variable(Home::VARIABLE));
        let directory = named.or_else(|| xdg_directory("XDG_CONFIG_HOME", ".config"));
        let directory = directory.context("cannot tell where your home directory is; set MEDULLA_HOME")?;
        std::path::absolute(&directory).with_context(|| format!("cannot find {}", directory.display()))
    }

    /// Daemons always have `MEDULLA_HOME` set, so they are told the directory in this.
    pub(crate) const DIRECTORY_VARIABLE: &str = "MEDULLA_CONFIG_DIR";

    /// Reads the file. Relative paths in it start at its directory, and `~/` at the user's.
    pub fn load() -> Result<Self> {
        let directory = Self::directory()?;
        let path = directory.join("config.toml");
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            text => text.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let mut config: Self = parse_toml(&text).map_err(|error| anyhow!("{}, {error}", path.display()))?;
        config.relay_ca = config.relay_ca.map(|file| match (file.strip_prefix("~"), env::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => directory.join(file),
        });
        Ok(config)
    }
}
