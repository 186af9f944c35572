//! The session files that agents write.

use medulla_damage::damage;
use medulla_model::transcript::styled::is_safe;
use proptest::prelude::*;

use crate::agents::{AGENTS, Bookmark, Session};

const RECORDS: &str = concat!(
    r#"{"type":"user","sessionId":"s","uuid":"a","timestamp":"2027-01-02T12:00:00Z","message":{"content":"\u001b[2Jhi"}}"#,
    "\n",
    r#"{"type":"assistant","sessionId":"s","uuid":"b","message":{"content":[{"type":"tool_use","name":"Bash","input":{"command":"ls"}}]}}"#,
    "\n",
    r#"{"type":"response_item","payload":{"type":"function_call_output","output":"{\"output\":\"\\u001b[2J\",\"metadata\":{}}"}}"#,
    "\n",
    r#"{"type":"gemini","id":"c","content":"","toolCalls":[{"name":"ask","args":{"questions":[{"question":"\u0007?"}]}}]}"#,
    "\n",
    r#"{"type":"message","id":"d","message":{"role":"toolResult","content":[{"text":"\u009b"}]}}"#,
    "\n",
    r#"{"type":"user.message","id":"e","data":{"content":"\u001b]52;c;x\u0007hi"}}"#,
    "\n",
);

fn texts_in(records: &[u8]) -> Vec<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, records).unwrap();
    let session = Session { file: file.path().into(), id: String::new() };
    let batches = AGENTS.iter().filter_map(|agent| agent.read(&session, &Bookmark::default()).ok());
    batches
        .flat_map(|batches| batches.map_while(Result::ok))
        .flat_map(|batch| batch.entries)
        .map(|entry| entry.text)
        .collect()
}

#[test]
fn the_undamaged_file_is_read() {
    assert_eq!(texts_in(RECORDS.as_bytes()).len(), 6);
}

proptest! {
    #![proptest_config(medulla_damage::config())]

    #[test]
    fn a_damaged_session_file_gives_only_safe_text(damage in damage()) {
        for text in texts_in(&damage.to(RECORDS)) {
            prop_assert!(is_safe(&text));
        }
    }
}
