//! A prompt, laid out for someone to decide on.

use std::fmt::Write;

use medulla_model::prompt::Prompt;
use medulla_model::text::{disarmed, printable};

/// More blank lines than this could push what matters out of sight, so they are counted instead.
const MAX_BLANK_LINES: usize = 2;

pub const NOT_WHOLE: &str = "Some of this request may be missing.";

/// Its text behind a bar, so that none of that can pass for an option, and then its options.
pub fn render(prompt: &Prompt) -> String {
    let (text, mut out) = (disarmed(&prompt.text), String::new());
    let lines: Vec<_> = text.lines().collect();
    for run in lines.chunk_by(|a, b| a.trim().is_empty() && b.trim().is_empty()) {
        match run.len() {
            count if count > MAX_BLANK_LINES => _ = writeln!(out, "┊ ({count} blank lines)"),
            _ => run.iter().for_each(|line| _ = writeln!(out, "{}", format!("│ {line}").trim_end())),
        }
    }
    if !prompt.is_whole {
        _ = writeln!(out, "{NOT_WHOLE}");
    }
    for (option, number) in prompt.options.iter().zip(1..) {
        let detail =
            option.detail.as_deref().map(|detail| format!(": {}", printable(detail))).unwrap_or_default();
        _ = writeln!(out, "  {number}. {}{detail}", printable(&option.label));
    }
    out
}
