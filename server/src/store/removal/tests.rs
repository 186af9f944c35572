use std::fs;
use std::path::{Path, PathBuf};

use medulla_model::share::Scope;
use medulla_model::transcript::{ChangesQuery, Kind, Message, MessageKind, Role};
use rusqlite::{Connection, params};
use tempfile::TempDir;

use super::*;
use crate::agents::{AGENTS, Bookmark, Entry, Opening};

const DOOMED: TaskId = TaskId(1);
const KEPT: TaskId = TaskId(2);

/// Only the doomed task has it.
const WORD: &str = "xyzzy";

fn database(directory: &TempDir) -> PathBuf {
    directory.path().join("medulla.db")
}

fn has_word(directory: &TempDir) -> bool {
    let mut files = fs::read_dir(directory).unwrap().map(|file| fs::read(file.unwrap().path()).unwrap());
    files.any(|bytes| memchr::memmem::find(&bytes, WORD.as_bytes()).is_some())
}

/// Adds or rewrites some messages of a task. A message's id is stored as it is, so that has the word.
fn chatter(db: &mut Writer, task: TaskId, round: u64) -> Result<()> {
    let word = if task == DOOMED { WORD } else { "other" };
    let entry = |nth: u64| {
        let noise = xxhash_rust::xxh3::xxh3_64(&(round * 8 + nth).to_le_bytes());
        let number = round + noise % 16;
        let id = format!("{number}{}", word.repeat(1 + number as usize * 37 % 60));
        let message = Message::new(id, Role::User, MessageKind::Text);
        Entry { message, at: Timestamp(1), text: round.to_string() }
    };
    db.add_messages(task, &[entry(0), entry(1)], &Bookmark::default())
}

/// A store in which the rows of two tasks are mixed, and have often been rewritten.
async fn mixed_store(directory: &TempDir) -> Store {
    let store = Store::open(&database(directory)).unwrap();
    let fill = |db: &mut Writer| {
        db.imported_task(
            DOOMED,
            None,
            (AGENTS[0], &Opening::new(Path::new("doomed"), &WORD.repeat(3000), None)),
            Timestamp(1),
        )?;
        db.imported_task(KEPT, None, (AGENTS[0], &Opening::new(Path::new("kept"), "", None)), Timestamp(1))?;
        (0..1500).try_for_each(|round| chatter(db, DOOMED, round).and(chatter(db, KEPT, round)))
    };
    store.write(fill).await.unwrap();
    store
}

async fn visible(store: &Store) -> Vec<(TaskId, Kind)> {
    let query = ChangesQuery { task: None, since: 0, stream: None, last: None, follow: None };
    let changes = store.read(move |db| db.changes(&Scope::All, &query)).await.unwrap();
    assert_eq!(changes.through, changes.head);
    changes.blocks.iter().map(|block| (block.task, block.kind)).collect()
}

fn assert_sound(store: &Store) {
    let check =
        store.peek(|db| Ok(db.db.query_one("PRAGMA integrity_check", [], |row| row.get::<_, String>(0))?));
    assert_eq!(check.unwrap(), "ok");
}

#[tokio::test]
async fn no_word_stays_whatever_else_is_written() {
    let directory = tempfile::tempdir().unwrap();
    let store = mixed_store(&directory).await;
    assert!(has_word(&directory));
    store.remove(DOOMED, Timestamp(2)).await.unwrap();
    let other_writes = async {
        for round in 0.. {
            store.write(move |db| chatter(db, KEPT, round * 7 % 3000)).await.unwrap();
        }
    };
    tokio::select! {
        erased = store.erase_removed(vec![DOOMED]) => erased.unwrap(),
        () = other_writes => {}
    }
    assert!(!has_word(&directory));
    // Nor does one come back from the writer's cache.
    store.write(|db| (0..1500).try_for_each(|round| chatter(db, KEPT, round))).await.unwrap();
    assert!(!has_word(&directory));
    assert_sound(&store);
}

#[tokio::test]
async fn a_task_vanishes_at_once_and_a_later_server_finishes_erasing_it() {
    let directory = tempfile::tempdir().unwrap();
    let store = mixed_store(&directory).await;
    let mut expected = visible(&store).await;
    expected.retain(|(task, _)| *task == KEPT);
    expected.push((DOOMED, Kind::Removed));

    store.remove(DOOMED, Timestamp(2)).await.unwrap();
    assert!(store.write(|db| db.purge_some(DOOMED, STEP_BYTES)).await.unwrap());
    assert_eq!(visible(&store).await, expected);
    drop(store);

    let store = Store::open(&database(&directory)).unwrap();
    let left = store.peek(|db| db.removals()).unwrap();
    assert!(left == [DOOMED] && has_word(&directory));
    store.erase_removed(left).await.unwrap();
    assert_eq!(visible(&store).await, expected);
    assert!(store.peek(|db| db.removals()).unwrap().is_empty() && !has_word(&directory));
}

#[tokio::test]
async fn no_word_stays_in_a_page_that_schema_1_used_again() {
    let directory = tempfile::tempdir().unwrap();
    let old = Connection::open(database(&directory)).unwrap();
    old.execute_batch(
        "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA secure_delete = FAST; PRAGMA user_version = 1",
    )
    .unwrap();
    old.execute_batch(include_str!("../migrations/1.sql")).unwrap();
    let add_task = "INSERT INTO tasks (id, name, command, cwd, cols, rows, created_at, ended_at, rev)
                    VALUES (?, 'old', x'', x'', 80, 24, 1, 1, 0)";
    let set_checkpoint = "INSERT OR REPLACE INTO checkpoints VALUES (?, 0, ?)";
    old.execute(add_task, [DOOMED.0]).unwrap();
    old.execute(set_checkpoint, params![DOOMED.0, WORD.repeat(4000).as_bytes()]).unwrap();
    old.execute(set_checkpoint, params![DOOMED.0, b"shorter"]).unwrap();
    // Rows whose last overflow page is mostly unused.
    let kept = vec![7; 4070];
    for task in 2..6 {
        old.execute(set_checkpoint, params![task, kept]).unwrap();
    }
    old.execute_batch("PRAGMA incremental_vacuum").unwrap();
    drop(old);
    assert!(has_word(&directory));

    let store = Store::open(&database(&directory)).unwrap();
    store.remove(DOOMED, Timestamp(2)).await.unwrap();
    store.erase_removed(vec![DOOMED]).await.unwrap();
    assert!(!has_word(&directory));
    let count = "SELECT count(*) FROM checkpoints WHERE terminal = ?";
    assert_eq!(store.peek(|db| Ok(db.db.query_one(count, [&kept], |row| row.get::<_, u64>(0))?)).unwrap(), 4);
    assert_sound(&store);
}
