//! What the end of a conversation says: which calls await an answer, and how the last turn ended.

use medulla_model::task::Outcome;
use medulla_model::text::one_line;
use medulla_model::time::Timestamp;
use medulla_model::transcript::{Block, Message, MessageKind, Role};

use crate::emulator::ReportedEnd;
use crate::state::PendingCall;
use crate::static_regex::static_regex;

static_regex!(
    LIMIT,
    r#"(?i)(?:^|[ (\[=]|": ?)429\b|(?:usage|rate|weekly|session|spend\w*)[ _-]?limit|quota|hit your limit|limit reached"#
);
static_regex!(INTERRUPTION, r"(?i)\A.{0,40}\b(?:interrupted|cancell?ed|aborted|abort|user.initiated)\b");

/// A summary has no more than the start of an answer.
const SUMMARY_CHARS: usize = 200;

/// How a turn ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ending {
    /// Tells it from the ending of any other turn of the task.
    pub mark: i64,
    pub outcome: Outcome,
    pub summary: Option<String>,
    /// It merely breaks off, so its real ending may yet be written.
    pub is_tentative: bool,
}

#[derive(Clone, Default)]
pub struct Tail {
    pub calls: Vec<PendingCall>,
    pub ending: Option<Ending>,
}

impl Tail {
    /// Of the messages of the last turn, newest first. Those from before the agent `started` are its past.
    pub fn of(turn: &[Block], started: Timestamp) -> Self {
        let present = turn.iter().filter(|block| block.stamps[0].created_at >= started);
        let messages: Vec<_> = present.filter_map(|block| Some((block, block.message.as_ref()?))).collect();
        let has_result = |id: &String| {
            messages.iter().any(|(_, message)| {
                message.kind == MessageKind::ToolResult && message.call_id.as_ref() == Some(id)
            })
        };
        let pending = |(block, message): &(&Block, &Message)| {
            let id = message
                .call_id
                .clone()
                .filter(|id| message.kind == MessageKind::ToolCall && !has_result(id))?;
            Some(PendingCall { id, text: block.text.trim_end_matches('\n').into() })
        };
        let plan = messages.first().filter(|(_, message)| message.kind == MessageKind::Plan);
        let proposal = plan.map(|(block, _)| PendingCall::proposing(block.seq.to_string(), &block.text));
        Self {
            calls: messages.iter().filter_map(pending).chain(proposal).collect(),
            ending: messages.iter().find_map(|(block, message)| ending_of(block, message)),
        }
    }
}

fn ending_of(block: &Block, message: &Message) -> Option<Ending> {
    let ending =
        |outcome, summary, is_tentative| Ending { mark: block.seq as i64, outcome, summary, is_tentative };
    let start = &block.text[..block.text.floor_char_boundary(4 << 10)];
    Some(match (message.role, message.kind) {
        (_, MessageKind::Notice | MessageKind::Error)
            if INTERRUPTION.is_match(start) && !LIMIT.is_match(start) =>
        {
            ending(Outcome::Interrupted, None, false)
        }
        (_, MessageKind::Error) => ending(failure(start), Some(one_line(start)), false),
        (Role::Assistant, MessageKind::Text | MessageKind::Plan) => {
            ending(Outcome::Done, Some(beginning(start)), false)
        }
        // An agent that stops at a call that has failed was refused it.
        (_, MessageKind::ToolResult) => ending(Outcome::Interrupted, None, !message.is_error),
        (_, MessageKind::Text | MessageKind::ToolCall) => ending(Outcome::Interrupted, None, true),
        _ => return None,
    })
}

fn failure(error: &str) -> Outcome {
    if LIMIT.is_match(error) { Outcome::Limited } else { Outcome::Failed }
}

fn beginning(answer: &str) -> String {
    let line = one_line(answer);
    match line.char_indices().nth(SUMMARY_CHARS) {
        Some((cut, _)) => format!("{}…", line[..cut].trim_end()),
        None => line,
    }
}

impl Ending {
    pub fn reported(ReportedEnd { number, is_error, message }: ReportedEnd) -> Self {
        let outcome = if is_error { failure(message.as_deref().unwrap_or_default()) } else { Outcome::Done };
        Self {
            mark: -(number as i64),
            outcome,
            summary: message.as_deref().map(one_line),
            is_tentative: false,
        }
    }

    /// An error on the screen, in the turn that the session has as `recorded`.
    pub fn shown(error: &str, recorded: Option<&Self>) -> Self {
        let mark = i64::MIN + recorded.map_or(0, |ending| ending.mark);
        Self {
            mark,
            outcome: failure(error),
            summary: Some(one_line(&error.replace('[', ""))),
            is_tentative: false,
        }
    }

    /// The session says more than a report does, unless it has yet to say anything, or has no word of a failure.
    pub fn best(recorded: Option<Self>, reported: Option<Self>) -> Option<Self> {
        match (recorded, reported) {
            (Some(recorded), Some(reported))
                if recorded.is_tentative
                    || recorded.outcome == Outcome::Done && reported.outcome.is_failure() =>
            {
                Some(reported)
            }
            (recorded, reported) => recorded.or(reported),
        }
    }
}
