//! The session files that agents write.

use medulla_damage::damage;
use medulla_model::transcript::styled::is_safe;
use proptest::prelude::*;

use crate::conversation::file::read_batch;

const RECORDS: &str = concat!(
    r#"{"type":"user","sessionId":"s","uuid":"a","timestamp":"2027-01-02T12:00:00Z","message":{"content":"\u001b[2Jhi"}}"#,
    "\n",
    r#"{"type":"assistant","sessionId":"s","uuid":"b","message":{"content":[{"type":"tool_use","name":"Bash","input":{"command":"ls"}}]}}"#,
    "\n",
);

fn texts_in(records: &[u8]) -> Vec<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, records).unwrap();
    read_batch(file.path(), 0).unwrap_or_default().entries.into_iter().map(|entry| entry.text).collect()
}

#[test]
fn the_undamaged_file_is_read() {
    assert_eq!(texts_in(RECORDS.as_bytes()).len(), 2);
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
