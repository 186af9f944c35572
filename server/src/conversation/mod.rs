//! Agents' conversations, projected from their own session files.

mod binding;
mod claude;
mod codex;
pub mod file;
mod follower;
mod import;
mod resume;

pub use follower::Follower;
pub use import::import;
use medulla_model::transcript::{MessageKind, Role};
pub use resume::{continuing, names_agent};
use serde_json::Value;

/// A message as one record has it, before it has an id of its own or clean text.
type Draft = (Role, MessageKind, String);

/// The text of a string, or of a list of blocks. A block without text is named.
fn text_of(content: &Value, separator: &str) -> String {
    let block = |block: &Value| match (block.as_str().or(block["text"].as_str()), block["type"].as_str()) {
        (Some(text), _) => text.to_owned(),
        (None, kind) => format!("[{}]", kind.unwrap_or("attachment")),
    };
    match content {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(blocks) => blocks.iter().map(block).collect::<Vec<_>>().join(separator),
        other => other.to_string(),
    }
}

/// A tool call as a person would read it: the tool's name and its main argument, then any others.
fn describe_call(tool: &str, input: &Value) -> String {
    const MAIN: [&str; 7] = ["command", "cmd", "file_path", "path", "pattern", "url", "query"];
    const INCIDENTAL: [&str; 6] = [
        "description",
        "justification",
        "prefix_rule",
        "replace_all",
        "sandbox_permissions",
        "yield_time_ms",
    ];
    let plain = |value: &Value| match value {
        Value::Array(words) if words.iter().all(Value::is_string) => text_of(value, " "),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    let Value::Object(fields) = input else { return format!("{tool}: {}", text_of(input, "\n")) };
    let main = MAIN.into_iter().find(|&name| fields.contains_key(name));
    let questions =
        input["questions"].as_array().into_iter().flatten().filter_map(|q| q["question"].as_str());
    let first = main.map_or_else(|| questions.collect::<Vec<_>>().join(" "), |name| plain(&fields[name]));
    let others =
        fields.iter().filter(|(name, _)| Some(name.as_str()) != main && !INCIDENTAL.contains(&name.as_str()));
    let others = others.map(|(name, value)| format!("\n{name}: {}", plain(value)));
    [if first.is_empty() { tool.into() } else { format!("{tool}: {first}") }]
        .into_iter()
        .chain(others)
        .collect()
}
