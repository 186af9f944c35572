//! Rules over the screen and the title: the built-in ones, and the user's ahead of them.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use serde::Deserialize;

use super::Activity;
use super::input_box::{InputBox, InputPatterns};
use super::pattern::Pattern;
use super::prompt::DialogPatterns;
use super::screen_text::ScreenText;
use crate::agents::{AGENTS, Agent};

/// The built-in rules that are of no one agent.
static COMMON: LazyLock<File> = LazyLock::new(|| built_in(include_str!("rules.toml")));

/// Those of each of [`AGENTS`], compiled when they are first needed.
static OF_AGENTS: [OnceLock<File>; AGENTS.len()] = [const { OnceLock::new() }; AGENTS.len()];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    input: Option<InputPatterns>,
    #[serde(default)]
    dialog: DialogPatterns,
    #[serde(default)]
    rule: Vec<Rule>,
}

/// A rule that matches a screen.
pub struct Match<'a> {
    pub rule: &'a Rule,
    /// Where in the screen's text.
    pub start: usize,
    /// The agent whose rule it is.
    pub agent: Option<&'static dyn Agent>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub name: String,
    /// A rule without one only takes the place of the built-in rule of its name.
    pub state: Option<Activity>,
    #[serde(default)]
    needs: Attention,
    /// What it matches is an agent's own interface, so a question there is a dialog.
    #[serde(default)]
    pub agent: bool,
    screen: Option<Pattern>,
    title: Option<Pattern>,
    cursor_line: Option<Pattern>,
    question: Option<Pattern>,
    /// Finds the error that has stopped an idle agent.
    error: Option<Pattern>,
    /// It does not match a screen that has this.
    unless: Option<Pattern>,
    /// It holds only for an agent that has just been started.
    #[serde(default)]
    starting: bool,
}

/// How much heed a program is paying to its terminal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Attention {
    #[default]
    Nothing,
    /// It is waiting on several things, of which its terminal may be one.
    Polling,
    /// It is reading its terminal, or has set it up to take keys.
    Input,
}

/// What is known of a program, apart from its screen.
#[derive(Clone, Copy)]
pub struct Program {
    pub attention: Attention,
    pub agent: Option<&'static dyn Agent>,
    pub may_be_starting: bool,
}

impl Rule {
    /// Whether it matches, and if so, where in the view's text the match starts.
    fn matches(&self, view: &ScreenText, program: Program) -> Option<usize> {
        let holds = |pattern: &Option<Pattern>, text: Option<&str>| {
            pattern.as_ref().is_none_or(|pattern| text.is_some_and(|text| pattern.is_in(text)))
        };
        let applies = self.state.is_some()
            && program.attention >= self.needs
            && (program.may_be_starting || !self.starting)
            && !self.unless.as_ref().is_some_and(|unless| unless.is_in(&view.text))
            && holds(&self.title, Some(&view.title))
            && holds(&self.cursor_line, view.cursor_line.as_deref());
        let start =
            || self.screen.as_ref().map_or(Some(view.text.len()), |pattern| pattern.position_in(&view.text));
        applies.then(start).flatten()
    }

    pub fn error(&self, view: &ScreenText) -> Option<String> {
        self.error.as_ref()?.last_capture(&view.text).map(String::from)
    }

    /// The question of a match at `start`.
    pub fn question(&self, view: &ScreenText, start: usize) -> String {
        match self.question.as_ref().and_then(|pattern| pattern.last_capture(&view.text)) {
            Some(question) => question.into(),
            None if self.agent => view.question_above(start),
            None => view.line_question(),
        }
    }
}

fn built_in(text: &str) -> File {
    parse(text).expect("the built-in rules are tested")
}

/// The rules of the agent that is running, or of all if none is known to be, as behind ssh.
fn files_of(
    running: Option<&'static dyn Agent>,
) -> impl Iterator<Item = (&'static dyn Agent, &'static File)> {
    let wanted = AGENTS
        .into_iter()
        .zip(&OF_AGENTS)
        .filter(move |(agent, _)| running.is_none_or(|running| running == *agent));
    wanted.map(|(agent, file)| (agent, file.get_or_init(|| built_in(agent.profile().rules))))
}

pub fn input_box(agent: &'static dyn Agent, screen: &ScreenText) -> Option<InputBox> {
    files_of(Some(agent)).find_map(|(_, file)| file.input.as_ref()?.read(screen))
}

pub fn dialog_patterns(agent: &'static dyn Agent) -> Option<&'static DialogPatterns> {
    files_of(Some(agent)).next().map(|(_, file)| &file.dialog)
}

fn parse(text: &str) -> Result<File> {
    let file: File = medulla_local::parse_toml(text)?;
    for rule in &file.rule {
        let has_pattern = rule.screen.is_some() || rule.title.is_some() || rule.cursor_line.is_some();
        ensure!(
            has_pattern == rule.state.is_some(),
            "rule '{}' needs both a state and a pattern, or neither",
            rule.name
        );
    }
    Ok(file)
}

/// The rules in force.
#[derive(Default)]
pub struct Rules {
    own: Vec<Rule>,
    /// Why the user's file is not among them.
    pub trouble: Option<String>,
}

impl Rules {
    /// The first rule that matches: of the user's, then of the agent's, then of the common ones.
    pub fn find(&self, view: &ScreenText, program: Program) -> Option<Match<'_>> {
        let Program { attention, agent: running, .. } = program;
        let own = self
            .own
            .iter()
            .find_map(|rule| Some(Match { rule, start: rule.matches(view, program)?, agent: None }));
        // No built-in rule applies to a program that ignores its terminal, so those never compile them.
        if own.is_some() || attention == Attention::Nothing {
            return own;
        }
        let of_agents = files_of(running)
            .take_while(|_| attention == Attention::Input)
            .map(|(agent, file)| (Some(agent), file));
        let files = of_agents.chain(std::iter::once_with(|| (None, &*COMMON)));
        let mut rules = files.flat_map(|(agent, file)| file.rule.iter().map(move |rule| (agent, rule)));
        rules.find_map(|(agent, rule)| {
            let is_replaced = self.own.iter().any(|own| own.name == rule.name);
            Some(Match { rule, start: rule.matches(view, program).filter(|_| !is_replaced)?, agent })
        })
    }

    pub fn has_own(&self) -> bool {
        !self.own.is_empty()
    }
}

/// A file's time of modification, and its length.
type Version = (SystemTime, u64);

/// The user's `rules.toml`, read again whenever it changes.
pub struct RuleFile {
    path: std::path::PathBuf,
    loaded: Mutex<(Option<Version>, Arc<Rules>)>,
}

impl RuleFile {
    pub fn new(directory: &Path) -> Self {
        Self { path: directory.join("rules.toml"), loaded: Mutex::default() }
    }

    pub fn rules(&self) -> Arc<Rules> {
        let version = self.path.metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok();
        let mut loaded = self.loaded.lock();
        if loaded.0 != version {
            let rules = self.load().with_context(|| format!("{} is ignored", self.path.display()));
            let rules = rules.map(|own| Rules { own, trouble: None }).unwrap_or_else(|error| {
                tracing::warn!("{error:#}");
                Rules { own: Vec::new(), trouble: Some(format!("{error:#}")) }
            });
            *loaded = (version, rules.into());
        }
        loaded.1.clone()
    }

    fn load(&self) -> Result<Vec<Rule>> {
        match std::fs::read_to_string(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            text => Ok(parse(&text?)?.rule),
        }
    }
}
