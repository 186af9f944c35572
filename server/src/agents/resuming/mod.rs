//! The command that continues an agent's conversation: the one that started it, in the agent's last directory and
//! with no more rights than it last had, and without its first prompt or its choice of session.

mod arguments;
pub mod script;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
pub use arguments::{Arguments, Syntax};
use script::Word;

use super::{Agent, Session};

/// Starts the rest of its arguments in the directory that is the first.
const IN_DIRECTORY: [&str; 3] = ["/bin/sh", "-c", r#"cd "$0" && exec "$@""#];

/// These take a file that may be named like an agent, and run none.
const NOT_LAUNCHERS: [&str; 10] = ["ls", "cat", "test", "[", "mkdir", "touch", "cp", "rm", "git", "which"];

/// What is known of an agent's last run.
#[derive(Default)]
pub struct Past {
    /// Its session, unless that is gone.
    pub session: Option<Session>,
    /// The first things that it was told, as its sessions have them.
    pub prompts: Vec<String>,
    /// Where the task starts.
    pub origin: PathBuf,
    /// Where its process last was.
    pub directory: Option<PathBuf>,
    /// What its screen last said that it may do, as the `mode` of its rules finds that.
    pub mode: Option<String>,
}

/// A command that names an agent.
pub struct Launch {
    agent: &'static dyn Agent,
    command: Vec<OsString>,
    site: Site,
    /// The words after the agent's name.
    words: Vec<Word>,
}

enum Site {
    /// The agent's name is this word of the command.
    Word(usize),
    /// It is in the script that is this word.
    Script { at: usize, command_start: usize, arguments: Range<usize>, is_alone: bool },
}

impl Launch {
    /// `None` if the command does not name the agent. It fails if it does so in a way that cannot be changed safely.
    pub fn find(agent: &'static dyn Agent, command: &[OsString]) -> Result<Option<Self>> {
        let texts: Vec<String> = command.iter().map(|word| word.to_string_lossy().into()).collect();
        let launch = |site, words| Some(Self { agent, command: command.into(), site, words });
        let script_at = script::position_in(&texts);
        let named = position_of(agent, &texts).filter(|&named| Some(named) != script_at);
        if let Some(at) = script_at.filter(|&at| named.is_none_or(|named| at < named)) {
            let commands = script::commands(&texts[at]);
            let mut naming = commands.iter().filter_map(|command| {
                let named = position_of(agent, &command.texts()).filter(|_| !command.is_harmless())?;
                Some((command, named))
            });
            if let Some((found, named)) = naming.next() {
                let is_plain = naming.next().is_none() && found.is_plain && command[at].to_str().is_some();
                ensure!(
                    is_plain,
                    "its script runs the agent in a way that cannot be changed safely, and would run as it is"
                );
                let others = commands.iter().filter(|other| !other.is_harmless());
                let site = Site::Script {
                    at,
                    command_start: found.range.start,
                    arguments: found.words[named].end..found.range.end,
                    is_alone: others.count() == 1,
                };
                return Ok(launch(site, found.words[named + 1..].into()));
            }
        }
        Ok(named.and_then(|at| launch(Site::Word(at), command[at + 1..].iter().map(Word::literal).collect())))
    }

    /// Whether the agent runs once and leaves, so that there is nothing to continue.
    pub fn is_batch(&self) -> bool {
        self.agent.profile().syntax.is_batch(&self.words)
    }

    pub fn has_prompt(&self) -> bool {
        self.agent.profile().syntax.has_prompt(&self.words)
    }

    /// Whether running the command again does nothing but start the agent.
    pub fn is_alone(&self) -> bool {
        !matches!(self.site, Site::Script { is_alone: false, .. })
    }

    /// The command that starts the agent as it was: in `session`, or else in a new one.
    pub fn again(&self, past: &Past, session: Option<&Session>) -> Result<Vec<OsString>> {
        let mut arguments = Arguments::parse(&self.agent.profile().syntax, &self.words, past)?;
        let directory = self.agent.restore(&mut arguments, past)?;
        let origin = past.origin.canonicalize().unwrap_or_else(|_| past.origin.clone());
        let directory = match directory.filter(|directory| *directory != origin) {
            Some(gone) if !gone.is_dir() => {
                ensure!(session.is_none(), "{}, where it worked, is gone", gone.display());
                None
            }
            directory => directory,
        };
        let resuming = session.map(|session| self.agent.resuming(session)).unwrap_or_default();
        let words = resuming.iter().map(Word::literal).chain(arguments.into_words());
        let mut command = self.command.clone();
        match &self.site {
            Site::Word(at) => {
                command.splice(at + 1.., words.map(|word| word.text));
                if let Some(directory) = directory {
                    let anchored = anchored(&command, &origin);
                    let prefix = IN_DIRECTORY.map(OsString::from).into_iter().chain([directory.into()]);
                    command = prefix.chain(anchored).collect();
                }
            }
            Site::Script { at, command_start, arguments, .. } => {
                let mut script = command[*at].to_string_lossy().into_owned();
                let sources: Option<String> =
                    words.map(|word| Some(format!(" {}", word.source()?))).collect();
                script.replace_range(arguments.clone(), &sources.context("an argument cannot be quoted")?);
                if let Some(directory) = directory {
                    let source =
                        Word::literal(directory).source().context("its directory cannot be quoted")?;
                    script.insert_str(*command_start, &format!("cd {source} && "));
                }
                command[*at] = script.into();
            }
        }
        Ok(command)
    }
}

/// A launcher's own arguments may end in the agent's name too, as in `sudo -u claude claude`.
fn position_of(agent: &dyn Agent, words: &[String]) -> Option<usize> {
    let profile = agent.profile();
    let is_name = |at: &usize| profile.is_named_by(&words[*at]) && !words[*at].contains(char::is_whitespace);
    let first = (0..words.len()).find(is_name).filter(|_| !NOT_LAUNCHERS.contains(&words[0].as_str()))?;
    let is_certain = first == 0 || words[first].starts_with(profile.package);
    let next = (first + 1..words.len()).find(|&at| !words[at].starts_with('-'));
    let is_adjacent =
        |&at: &usize| at == first + 1 || words[first - 1].starts_with('-') && !words[first].contains('/');
    Some(next.filter(|at| !is_certain && is_name(at) && is_adjacent(at)).unwrap_or(first))
}

/// Some words, with each that is a relative path from `origin` as one that means the same anywhere.
fn anchored(words: &[OsString], origin: &Path) -> Vec<OsString> {
    let absolute = |flag: &str, value: &str| {
        let is_path_like = value.contains(['/', '.']) || flag.starts_with("--") && flag.contains("dir");
        Some(origin.join(value)).filter(|path| is_path_like && path.exists())
    };
    let mut flag = "";
    let mut anchored = Vec::new();
    for word in words {
        let text = word.to_str().unwrap_or_default();
        anchored.push(match text.split_once('=').filter(|_| text.starts_with("--")) {
            Some((name, value)) => {
                absolute(name, value).map_or(word.clone(), |path| format!("{name}={}", path.display()).into())
            }
            None if text.is_empty() || text.starts_with('-') => word.clone(),
            None => absolute(flag, text).map_or(word.clone(), Into::into),
        });
        flag = if text.starts_with('-') { text } else { flag };
    }
    anchored
}
