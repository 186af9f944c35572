//! The words of a request.

use medulla_model::prompt::PromptKind;

use super::setting::Setting;

/// With more lines than this, what leads up to an ordinary program's question is left out of the one line.
const MAX_GIST_LINES: usize = 6;

pub struct Wording {
    pub text: String,
    /// The lines that its one-line form is made of, and whether those leave some of the request out.
    pub gist: String,
    pub is_gist_partial: bool,
    pub is_whole: bool,
    pub call: Option<String>,
}

impl Wording {
    /// That of an ordinary program. For a permission, what led up to the question is a part of the request.
    pub fn led_up_to(
        mut text: String,
        headline: String,
        kind: PromptKind,
        is_whole: bool,
        setting: &Setting<'_>,
    ) -> Self {
        if setting.is_reported && !text.contains(setting.headline) {
            text = format!("{text}\n{}", setting.headline);
        }
        let is_permission = kind == PromptKind::Permission;
        let is_short = text.lines().filter(|line| !line.is_empty()).count() <= MAX_GIST_LINES;
        let gist = if is_permission && is_short || headline.is_empty() { text.clone() } else { headline };
        Self { text, gist, is_gist_partial: is_permission && !is_short, is_whole, call: None }
    }

    pub fn plain(text: &str) -> Self {
        Self { text: text.into(), gist: text.into(), is_gist_partial: false, is_whole: true, call: None }
    }
}
