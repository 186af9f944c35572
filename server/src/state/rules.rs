//! Rules over the screen and the title: the built-in ones, and the user's ahead of them.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use regex::Regex;
use serde::Deserialize;

use super::Activity;
use super::screen_text::ScreenText;

static BUILT_IN: LazyLock<Vec<Rule>> =
    LazyLock::new(|| parse(include_str!("rules.toml")).expect("the built-in rules are tested"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    rule: Vec<Rule>,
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

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(pattern: String) -> Result<Self, regex::Error> {
        Regex::new(&pattern).map(Self)
    }
}

impl Rule {
    /// Whether it matches, and if so, where in the view's text the match starts.
    fn matches(&self, view: &ScreenText, attention: Attention) -> Option<usize> {
        let holds = |pattern: &Option<Pattern>, text: Option<&str>| {
            pattern.as_ref().is_none_or(|pattern| text.is_some_and(|text| pattern.0.is_match(text)))
        };
        let applies = self.state.is_some()
            && attention >= self.needs
            && holds(&self.title, Some(&view.title))
            && holds(&self.cursor_line, view.cursor_line.as_deref());
        let start = || {
            self.screen.as_ref().map_or(Some(view.text.len()), |p| p.0.find(&view.text).map(|m| m.start()))
        };
        applies.then(start).flatten()
    }

    /// The question of a match at `start`.
    pub fn question(&self, view: &ScreenText, start: usize) -> String {
        let named = self.question.as_ref().and_then(|pattern| pattern.0.captures_iter(&view.text).last());
        match named.and_then(|found| found.iter().flatten().last()) {
            Some(question) => question.as_str().into(),
            None if self.agent => view.question_above(start),
            None => view.line_question(),
        }
    }
}

fn parse(text: &str) -> Result<Vec<Rule>> {
    let File { rule: rules } = medulla_local::parse_toml(text)?;
    for rule in &rules {
        let has_pattern = rule.screen.is_some() || rule.title.is_some() || rule.cursor_line.is_some();
        ensure!(
            has_pattern == rule.state.is_some(),
            "rule '{}' needs both a state and a pattern, or neither",
            rule.name
        );
    }
    Ok(rules)
}

/// The rules in force.
#[derive(Default)]
pub struct Rules {
    own: Vec<Rule>,
    /// Why the user's file is not among them.
    pub trouble: Option<String>,
}

impl Rules {
    /// The first rule that matches, and where.
    pub fn find(&self, view: &ScreenText, attention: Attention) -> Option<(&Rule, usize)> {
        // No built-in rule applies to a program that ignores its terminal, so those never compile them.
        let built_in = if attention == Attention::Nothing { &[][..] } else { &BUILT_IN };
        let built_in = built_in.iter().filter(|rule| self.own.iter().all(|own| own.name != rule.name));
        self.own.iter().chain(built_in).find_map(|rule| Some((rule, rule.matches(view, attention)?)))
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
            text => parse(&text?),
        }
    }
}
