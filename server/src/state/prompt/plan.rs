//! The words of a dialog that asks whether to carry out a plan.

use super::context::tidy;
use super::dialog_patterns::PlanPatterns;
use super::menu::Menu;
use super::pending::{self, PendingCall};
use super::wording::Wording;
use crate::state::screen_text::ScreenText;

/// `None` if it is another kind of dialog.
pub fn wording(
    view: &ScreenText<'_>,
    menu: &Menu,
    patterns: &PlanPatterns,
    calls: &[PendingCall],
) -> Option<Wording> {
    let asking = view.rows[..menu.rows.start].iter().rposition(|row| !row.is_empty())?;
    let question = Some(&view.rows[asking]).filter(|row| patterns.question.is_in(row))?.trim();
    let top = view.rows[..asking].iter().rposition(|row| patterns.top.is_in(row));
    let shown = tidy(view, top.map_or(0, |top| top + 1)..asking);
    let is_cut = top.is_none() || shown.lines().any(|line| line.ends_with(['↑', '↓']));

    // A session may have an earlier draft of it.
    let recorded = calls
        .iter()
        .find_map(|call| Some((call, call.plan().filter(|plan| pending::is_excerpt(&shown, plan))?)));
    Some(Wording {
        text: format!("{}\n\n{question}", recorded.map_or(shown.as_str(), |(_, plan)| plan)),
        gist: question.into(),
        is_gist_partial: true,
        is_whole: !menu.is_scrolled && (recorded.is_some() || !is_cut),
        call: recorded.map(|(call, _)| call.id.clone()),
    })
}
