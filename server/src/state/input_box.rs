//! What an agent's input box says: what has been typed there, and which mode the agent is in.

use serde::Deserialize;

use super::pattern::Pattern;
use super::screen_text::ScreenText;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct InputBox {
    /// The start of what has been typed and not submitted.
    pub draft: String,
    pub mode: Option<String>,
}

/// The `[input]` table of an agent's rules.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InputPatterns {
    /// Finds the box, and captures what is in it.
    draft: Pattern,
    /// What an empty box shows, unless that is dim.
    placeholder: Option<Pattern>,
    mode: Option<Pattern>,
}

impl InputPatterns {
    pub fn read(&self, screen: &ScreenText) -> Option<InputBox> {
        let vivid = screen.vivid();
        let typed = self.draft.last_capture(&vivid)?.trim();
        let is_placeholder = self.placeholder.as_ref().is_some_and(|placeholder| placeholder.is_in(typed));
        Some(InputBox {
            draft: if is_placeholder { String::new() } else { typed.into() },
            mode: self.mode.as_ref().and_then(|mode| mode.last_capture(&screen.text)).map(String::from),
        })
    }
}
