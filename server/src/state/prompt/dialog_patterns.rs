//! The `[dialog]` table of an agent's rules.

use serde::Deserialize;

use crate::state::pattern::Pattern;

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DialogPatterns {
    /// A dialog that has this may leave some of its request out without saying so.
    pub partial: Option<Pattern>,
    /// The last rows of a page that has no options, and that Enter submits.
    pub review: Option<Pattern>,
    pub plan: Option<PlanPatterns>,
    /// On a screen wider than the first, so many columns at the right are a sidebar.
    pub sidebar: Option<(u16, u16)>,
}

/// The rows between which an agent shows a plan that it wants approved.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlanPatterns {
    pub top: Pattern,
    pub question: Pattern,
}
