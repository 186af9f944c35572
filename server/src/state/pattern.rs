//! A regular expression in a file of rules.

use regex::Regex;
use serde::Deserialize;

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(pattern: String) -> Result<Self, regex::Error> {
        Regex::new(&pattern).map(Self)
    }
}

impl Pattern {
    pub fn is_in(&self, text: &str) -> bool {
        self.0.is_match(text)
    }

    /// Where its first match starts.
    pub fn position_in(&self, text: &str) -> Option<usize> {
        self.0.find(text).map(|found| found.start())
    }

    /// The last group that took part in its last match; the match itself, if it has no groups.
    pub fn last_capture<'a>(&self, text: &'a str) -> Option<&'a str> {
        let found = self.0.captures_iter(text).last()?;
        let groups = found.iter().skip(usize::from(found.len() > 1));
        Some(groups.flatten().last().map_or("", |group| group.as_str()))
    }
}
