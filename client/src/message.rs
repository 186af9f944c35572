//! A conversation's messages, laid out for reading.

use std::borrow::Cow;

use medulla_model::transcript::{Message, MessageKind, Part, Role};

use crate::describe::{clip, local_time};

/// Tool calls and results are folded to this many lines, each this wide.
const FOLDED_LINES: usize = 12;
const FOLDED_WIDTH: usize = 300;

/// A heading with the time and the speaker, then the text, indented. It is coloured with SGR sequences.
pub fn render(message: &Message, part: Part<'_>, folded: bool) -> String {
    let colour = match (message.role, message.kind) {
        (_, MessageKind::Error) => "1;31",
        (Role::User, _) => "1;32",
        (Role::Assistant, MessageKind::Text | MessageKind::Plan) => "1;36",
        _ => "33",
    };
    let kind = match message.kind {
        MessageKind::Text => String::new(),
        kind => format!(" ({})", kind.name().trim_start_matches("tool_")),
    };
    let mut out = format!(
        "\x1b[2m{}\x1b[0m \x1b[{colour}m{}{kind}\x1b[0m\n",
        local_time(part.created_at),
        message.role.name()
    );

    let is_folded = folded
        && matches!(message.kind, MessageKind::ToolCall | MessageKind::ToolResult | MessageKind::Summary);
    let text = if folded && message.kind == MessageKind::ToolResult {
        unwrapped(part.text)
    } else {
        part.text.into()
    };
    let lines: Vec<_> = text.trim_end().lines().collect();
    let shown = if is_folded && lines.len() > FOLDED_LINES + 1 { FOLDED_LINES } else { lines.len() };
    for line in &lines[..shown] {
        out += format!("  {}", if is_folded { clip(line, FOLDED_WIDTH) } else { (*line).into() }).trim_end();
        out.push('\n');
    }
    if shown < lines.len() {
        out += &format!("  \x1b[2m… {} more lines; --full shows them\x1b[0m\n", lines.len() - shown);
    }
    out
}

/// Codex ends a result with one line of JSON that has the command's output inside it.
fn unwrapped(text: &str) -> Cow<'_, str> {
    let inner = || {
        let (before, last) = text.rsplit_once('\n')?;
        let record: serde_json::Value = serde_json::from_str(last).ok()?;
        let status = record["exit_code"]
            .as_i64()
            .filter(|&code| code != 0)
            .map(|code| format!("Exit status {code}\n"));
        let output =
            record["output"].as_str()?.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "");
        Some(format!("{}{before}\n{output}", status.unwrap_or_default()))
    };
    inner().map_or(text.into(), Cow::Owned)
}
