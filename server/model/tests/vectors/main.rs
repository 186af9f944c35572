//! What this crate makes of some messages, written down for the browser viewer's tests to match.
//!
//! After changing a message, run this with `UPDATE_VECTORS=1` and commit the file.

mod replies;
mod requests;
mod screens;
mod tasks;

use std::{env, fs};

use medulla_model::protocol::VERSION;
use medulla_model::task::TaskId;
use medulla_model::time::Timestamp;
use serde_json::json;

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/browser/vectors.jsonl");
const TASK: TaskId = TaskId(0xfedc_ba98_7654);
const NOW: Timestamp = Timestamp(1_800_000_000_123);

#[test]
fn the_committed_vectors_are_current() {
    let vectors = [
        vec![json!({ "version": VERSION })],
        requests::envelopes(),
        requests::queries(),
        replies::envelopes(),
        replies::answers(),
        screens::sequences(),
        screens::streams(),
    ];
    let text: String = vectors.iter().flatten().map(|vector| format!("{vector}\n")).collect();
    if env::var_os("UPDATE_VECTORS").is_some() {
        fs::write(FILE, &text).unwrap();
    }
    assert!(fs::read_to_string(FILE).unwrap() == text, "{FILE} is stale; run this with UPDATE_VECTORS=1");
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
