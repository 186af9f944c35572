//! Calls and their results, and the forms in which older versions of agents have left their sessions.

use std::fs;

use serde_json::{Value, json};

use crate::conversation::{fixture, import, texts};
use crate::support::*;

fn import_records(sandbox: &Sandbox, records: &[Value]) -> Vec<Value> {
    let lines: String = records.iter().map(|record| format!("{record}\n")).collect();
    fs::write(sandbox.path().join("s.jsonl"), lines).unwrap();
    import(sandbox, "s.jsonl".as_ref())
}

#[test]
fn each_result_names_its_call_and_says_whether_it_failed() {
    let sandbox = Sandbox::new();
    let record = |id, role, block| json!({"type": role, "sessionId": "s", "uuid": id, "message": {"content": [block]}});
    let call = |id, name, input| {
        record(id, "assistant", json!({"type": "tool_use", "id": id, "name": name, "input": input}))
    };
    let result = |id, of, is_error| {
        record(
            id,
            "user",
            json!({"type": "tool_result", "tool_use_id": of, "content": id, "is_error": is_error}),
        )
    };
    let question = json!({"question": "Which one?", "options": [{"label": "SQLite"}, {"label": "Postgres"}]});
    let parts = import_records(
        &sandbox,
        &[
            call("a", "Bash", json!({"command": "ls"})),
            call("b", "Bash", json!({"command": "rm -rf x"})),
            result("denied", "b", true),
            result("listed", "a", false),
            call("c", "AskUserQuestion", json!({"questions": [question]})),
        ],
    );
    let ties: Vec<_> = parts.iter().map(|part| json!([part["call_id"], part["is_error"] == true])).collect();
    assert_eq!(json!(ties), json!([["a", false], ["b", false], ["b", true], ["a", false], ["c", false]]));

    let log = sandbox.ok(&["log", "s"]);
    let heading_of = |text: &str| log.split(&format!("\n  {text}\n")).next().unwrap().lines().last().unwrap();
    assert!(heading_of("denied").contains("rm -rf x") && heading_of("denied").contains("failed"), "{log}");
    assert!(heading_of("listed").contains("ls") && !heading_of("listed").contains("failed"), "{log}");
    assert!(log.contains("Which one?") && log.contains("Postgres") && !log.contains('{'), "{log}");
}

#[test]
fn older_codex_files_give_their_output_as_lines() {
    let output = json!({"output": "a\nb\n", "metadata": {"exit_code": 2}}).to_string();
    let items = [
        json!({"type": "function_call", "name": "shell", "call_id": "c", "arguments": r#"{"command":["ls"]}"#}),
        json!({"type": "function_call_output", "call_id": "c", "output": output}),
    ];
    let enveloped = [json!({"type": "session_meta", "payload": {"id": "t"}})]
        .into_iter()
        .chain(items.iter().map(|item| json!({"type": "response_item", "payload": item})));
    let bare = [json!({"id": "t", "instructions": null})].into_iter().chain(items.clone());
    for records in [Vec::from_iter(enveloped), Vec::from_iter(bare)] {
        let parts = import_records(&Sandbox::new(), &records);
        assert_eq!((texts(&parts)[1].trim_end(), &parts[1]["is_error"]), ("a\nb", &json!(true)));
    }
}

#[test]
fn a_compressed_file_gives_what_the_plain_one_does() {
    let (sandbox, plain) = (Sandbox::new(), fixture("codex-approve.jsonl"));
    let compressed = zstd::encode_all(fs::File::open(&plain).unwrap(), 0).unwrap();
    fs::write(sandbox.path().join("s.jsonl.zst"), compressed).unwrap();
    assert_eq!(texts(&import(&sandbox, "s.jsonl.zst".as_ref())), texts(&import(&sandbox, &plain)));
}

#[test]
fn a_database_is_only_read_and_one_of_its_sessions_is_chosen() {
    let sandbox = Sandbox::new();
    let file = sandbox.path().join("opencode.db");
    fs::write(&file, fs::read(fixture("opencode-tour.db")).unwrap()).unwrap();
    let twin = "CREATE TEMP TABLE twin AS SELECT * FROM session; UPDATE twin SET id = 'ses_twin';
                PRAGMA foreign_keys = OFF; INSERT INTO session SELECT * FROM twin";
    rusqlite::Connection::open(&file).unwrap().execute_batch(twin).unwrap();
    let before = fs::read(&file).unwrap();

    let refusal = sandbox.error(1, &["import", "opencode.db"]);
    assert!(refusal.contains("--session") && refusal.contains("ses_twin"), "{refusal}");
    let name = sandbox.ok(&["import", "opencode.db", "--session", "ses_twin"]);
    assert_eq!(
        (&*sandbox.ok(&["log", name.trim()]), &sandbox.task(name.trim())["agent"]),
        ("", &json!("opencode"))
    );
    assert!(fs::read(&file).unwrap() == before);
}
