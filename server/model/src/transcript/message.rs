//! The messages of a conversation.

use serde::{Deserialize, Serialize};

use crate::codec::named::anything;

/// Who a message is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The person.
    User,
    /// The model.
    Assistant,
    /// A tool that the model called.
    Tool,
    /// The agent's program.
    System,
    /// One of a later release.
    #[serde(untagged, deserialize_with = "anything")]
    Unknown,
}

/// What a message is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MessageKind {
    /// Words.
    Text,
    /// The model's reasoning.
    Thinking,
    /// A call of a tool, as its name and a readable command.
    ToolCall,
    /// What a tool gave back.
    ToolResult,
    /// A command to the agent's program, such as `/clear`.
    Command,
    /// A failure.
    Error,
    /// A plan that the model proposes.
    Plan,
    /// What stands in for the conversation so far, after it was compacted.
    Summary,
    /// Anything else that the agent's program says, such as that it was interrupted.
    Notice,
    /// One of a later release.
    #[serde(untagged, deserialize_with = "anything")]
    Unknown,
}

impl Role {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Assistant => "assistant",
            Self::Tool => "tool",
            Self::System => "system",
            Self::Unknown => "unknown",
        }
    }
}

impl MessageKind {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Thinking => "thinking",
            Self::ToolCall => "tool_call",
            Self::ToolResult => "tool_result",
            Self::Command => "command",
            Self::Error => "error",
            Self::Plan => "plan",
            Self::Summary => "summary",
            Self::Notice => "notice",
            Self::Unknown => "unknown",
        }
    }
}

/// What a message has that a line of output does not. Its fields are named on the wire, so it can grow.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    /// Its identity, from the agent's session file.
    pub id: String,
    /// Who it is from.
    pub role: Role,
    /// What it is.
    pub kind: MessageKind,
    /// What a tool's call and its result have in common.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call_id: Option<String>,
    /// Of a result, the first line of its call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    /// Whether it is the result of a call that failed, or was denied.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_error: bool,
}

impl Message {
    /// One that has nothing to do with a tool.
    pub fn new(id: String, role: Role, kind: MessageKind) -> Self {
        Self { id, role, kind, call_id: None, call: None, is_error: false }
    }
}

#[cfg(test)]
mod tests {
    use super::MessageKind::*;
    use super::*;

    /// The store writes the one and reads the other.
    #[test]
    fn names_are_those_that_serde_reads() {
        for role in [Role::User, Role::Assistant, Role::Tool, Role::System] {
            assert_eq!(serde_json::to_value(role).unwrap(), role.name());
        }
        for kind in [Text, Thinking, ToolCall, ToolResult, Command, Error, Plan, Summary, Notice] {
            assert_eq!(serde_json::to_value(kind).unwrap(), kind.name());
        }
    }
}
