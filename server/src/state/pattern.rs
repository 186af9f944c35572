//! A regular expression in a file of rules.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use regex::Regex;
use serde::Deserialize;

/// The groups of so many matches are remembered.
const REMEMBERED: usize = 64;

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    regex: Regex,
    /// Where the last group is in each matched text. Finding groups costs far more than finding a match, and a
    /// working agent's input box is the same at look after look.
    groups: Arc<Mutex<HashMap<String, Range<usize>>>>,
}

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(pattern: String) -> Result<Self, regex::Error> {
        Ok(Self { regex: Regex::new(&pattern)?, groups: Arc::default() })
    }
}

impl Pattern {
    pub fn is_in(&self, text: &str) -> bool {
        self.regex.is_match(text)
    }

    /// Where its first match starts.
    pub fn position_in(&self, text: &str) -> Option<usize> {
        self.regex.find(text).map(|found| found.start())
    }

    /// The last group that took part in its last match; the match itself, if it has no groups.
    pub fn last_capture<'a>(&self, text: &'a str) -> Option<&'a str> {
        let found = self.regex.find_iter(text).last()?;
        let remembered = || self.groups.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(group) = remembered().get(found.as_str()) {
            return Some(&found.as_str()[group.clone()]);
        }
        let captures = self.regex.captures_at(text, found.start())?;
        let last = captures.iter().skip(usize::from(captures.len() > 1)).flatten().last();
        let group = last.map_or(0..0, |last| last.start() - found.start()..last.end() - found.start());
        let mut groups = remembered();
        if groups.len() == REMEMBERED {
            groups.clear();
        }
        groups.insert(found.as_str().into(), group.clone());
        Some(&found.as_str()[group])
    }
}
