//! Puts the contents of records into words.

use serde_json::Value;

/// Of a call's arguments, the first of these that it has says what it does.
const MAIN: [&str; 8] = ["command", "cmd", "file_path", "filePath", "path", "pattern", "url", "query"];

const INCIDENTAL: [&str; 6] =
    ["description", "justification", "prefix_rule", "replace_all", "sandbox_permissions", "yield_time_ms"];

/// The text of a string, or of a list of blocks. A block without text is named.
pub fn text_of(content: &Value, separator: &str) -> String {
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

/// The items of a list, or none of anything else.
pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// A tool call as a person would read it: the tool's name and its main argument, then any others.
pub fn describe_call(tool: &str, input: &Value) -> String {
    let Value::Object(fields) = input else { return format!("{tool}: {}", text_of(input, "\n")) };
    if let Some(questions) = questions(input) {
        return format!("{tool}: {questions}");
    }
    let main = MAIN.into_iter().find(|&name| fields.contains_key(name));
    let first = main.map_or(tool.into(), |name| format!("{tool}: {}", plain(&fields[name])));
    let others =
        fields.iter().filter(|(name, _)| Some(name.as_str()) != main && !INCIDENTAL.contains(&name.as_str()));
    [first].into_iter().chain(others.map(|(name, value)| format!("\n{name}: {}", plain(value)))).collect()
}

fn plain(value: &Value) -> String {
    match value {
        Value::Array(words) if words.iter().all(Value::is_string) => text_of(value, " "),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// What a call asks of the person, with each option on a line: as a list of questions, as one, or as a form.
fn questions(input: &Value) -> Option<String> {
    let asked = |question: &Value| {
        let text = question["question"].as_str().or(question["title"].as_str())?;
        let options = items(&question["options"]).chain(items(&question["choices"]));
        Some([text.into()].into_iter().chain(options.map(option)).collect::<String>())
    };
    if let Some(list) = input["questions"].as_array().filter(|list| !list.is_empty()) {
        return Some(list.iter().map(asked).collect::<Option<Vec<_>>>()?.join("\n"));
    }
    if input["choices"].is_array() {
        return asked(input);
    }
    let field = |(name, field): (&String, &Value)| {
        let choices = [&field["enum"], &field["oneOf"], &field["items"]["enum"], &field["items"]["anyOf"]];
        let options: String = choices.into_iter().flat_map(items).map(option).collect();
        format!("\n{}{options}", field["title"].as_str().unwrap_or(name))
    };
    let fields: String = input["requestedSchema"]["properties"].as_object()?.iter().map(field).collect();
    Some(format!("{}{fields}", input["message"].as_str()?))
}

fn option(option: &Value) -> String {
    let label =
        option["label"].as_str().or(option["title"].as_str()).map_or_else(|| plain(option), String::from);
    match option["description"].as_str() {
        Some(description) => format!("\n- {label}: {description}"),
        None => format!("\n- {label}"),
    }
}
