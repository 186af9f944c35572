//! A search that steps from match to match through a history.

use std::ops::RangeInclusive;

use anyhow::Result;
use medulla_model::transcript::{Course, Pattern, Place, SearchQuery, Seq};
use regex::Regex;

use super::window::Window;

pub struct Finder {
    pattern: Pattern,
    pub matcher: Regex,
    backwards: bool,
    /// The last match.
    pub found: Option<Seq>,
}

impl Finder {
    /// Case is ignored, unless the text has a capital.
    pub fn new(text: String, backwards: bool) -> Result<Self> {
        let pattern = Pattern { ignores_case: !text.contains(char::is_uppercase), text, is_regex: false };
        Ok(Self { matcher: pattern.compile()?, pattern, backwards, found: None })
    }

    /// The next match after the last, or if that is not `shown`, from the edge of the view. A first search
    /// that finds none one way goes the other.
    pub async fn next(
        &mut self,
        window: &mut Window,
        shown: RangeInclusive<Seq>,
        reversed: bool,
    ) -> Result<Option<Seq>> {
        let (ways, last) =
            (if self.found.is_none() { 2 } else { 1 }, self.found.filter(|seq| shown.contains(seq)));
        for backwards in [self.backwards != reversed, self.backwards == reversed].into_iter().take(ways) {
            let (course, seq) = match backwards {
                true => (Course::Previous, last.map_or(*shown.end(), |seq| seq.saturating_sub(1))),
                false => (Course::Next, last.map_or(*shown.start(), |seq| seq + 1)),
            };
            let mut from = Some(Place { task: window.task, stream: window.stream, seq });
            while from.is_some() {
                let query =
                    SearchQuery { task: Some(window.task), pattern: self.pattern.clone(), from, course };
                let page = window.session.call(query).await?;
                if let Some(block) = page.blocks.first() {
                    (self.found, self.backwards) = (Some(block.seq), backwards != reversed);
                    return Ok(self.found);
                }
                from = page.next;
            }
        }
        Ok(None)
    }

    /// What to say when there is no next match.
    pub fn lack(&self) -> String {
        format!("{} '{}'", if self.found.is_none() { "nothing has" } else { "no more of" }, self.pattern.text)
    }
}
