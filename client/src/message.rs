//! A conversation's messages, laid out for reading.

use std::borrow::Cow;

use medulla_model::text::printable;
use medulla_model::transcript::{Message, MessageKind, Part, Role};
use serde_json::Value;

use crate::describe::{clip, local_time};

/// Tool calls and results are folded to this many lines, each this wide.
const FOLDED_LINES: usize = 12;
const FOLDED_WIDTH: usize = 300;

/// A heading with the time and the speaker, then the text, indented. It is coloured with SGR sequences.
pub fn render(message: &Message, part: Part<'_>, folded: bool) -> String {
    let colour = match (message.role, message.kind) {
        _ if message.is_error => "1;31",
        (_, MessageKind::Error) => "1;31",
        (Role::User, _) => "1;32",
        (Role::Assistant, MessageKind::Text | MessageKind::Plan) => "1;36",
        _ => "33",
    };
    let kind = match message.kind {
        MessageKind::Text => String::new(),
        _ if message.is_error => " (failed)".into(),
        kind => format!(" ({})", kind.name().trim_start_matches("tool_")),
    };
    let call =
        message.call.as_deref().map(|call| format!(" \x1b[2m{}\x1b[0m", printable(call))).unwrap_or_default();
    let mut out = format!(
        "\x1b[2m{}\x1b[0m \x1b[{colour}m{}{kind}\x1b[0m{call}\n",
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

/// Some agents end a result with one line of JSON that has the output of a command, or a person's answers, inside it.
fn unwrapped(text: &str) -> Cow<'_, str> {
    let inner = || {
        let (before, last) = text.split_at(text.rfind('\n').map_or(0, |end| end + 1));
        let record: Value = serde_json::from_str(last).ok()?;
        let status = record["exit_code"]
            .as_i64()
            .filter(|&code| code != 0)
            .map(|code| format!("Exit status {code}\n"));
        let answers = || {
            record["answers"]
                .as_object()
                .filter(|_| before.is_empty())
                .map(|_| strings(&record["answers"]).join("\n"))
        };
        let output =
            record["output"].as_str().filter(|_| !before.is_empty()).map(String::from).or_else(answers)?;
        let output = output.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "");
        Some(format!("{}{before}{output}", status.unwrap_or_default()))
    };
    inner().map_or(text.into(), Cow::Owned)
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        other => other.as_str().into_iter().collect(),
    }
}
