//! Opens the database, and brings its schema up to this release's.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use rusqlite::Connection;

/// The schema's version is the number of these that have run.
const MIGRATIONS: [&str; 4] = [
    include_str!("migrations/1.sql"),
    include_str!("migrations/2.sql"),
    include_str!("migrations/3.sql"),
    include_str!("migrations/4.sql"),
];

/// SQLite's default, which every release has used.
pub const PAGE_BYTES: usize = 4096;

/// How long a write waits for another program's lock.
pub const BUSY_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Debug, thiserror::Error)]
#[error("it has version {0} of the format, from a newer medulla than this one; upgrade medulla")]
pub struct TooNew(usize);

pub fn open_for_writing(path: &Path) -> Result<Connection> {
    let mut db = Connection::open(path)?;
    db.busy_timeout(BUSY_PATIENCE)?;
    let version = db.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize;
    ensure!(version <= MIGRATIONS.len(), TooNew(version));
    db.execute_batch(
        "PRAGMA auto_vacuum = INCREMENTAL;
         PRAGMA journal_mode = WAL;
         PRAGMA journal_size_limit = 8388608;
         PRAGMA secure_delete = ON;
         PRAGMA synchronous = NORMAL;",
    )?;
    if version < MIGRATIONS.len() {
        let transaction = db.transaction()?;
        MIGRATIONS[version..].iter().try_for_each(|migration| transaction.execute_batch(migration))?;
        transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
        transaction.commit()?;
    }
    db.set_prepared_statement_cache_capacity(64);
    Ok(db)
}

pub fn open_for_reading(path: &Path) -> Result<Connection> {
    let db = Connection::open(path)?;
    db.pragma_update(None, "query_only", true)?;
    db.set_prepared_statement_cache_capacity(64);
    Ok(db)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_file_of_the_first_schema_becomes_an_agent_a_session_and_a_bookmark() {
        const THREAD: &str = "019b7e5c-0000-7000-8000-0123456789ab";
        let file = tempfile::NamedTempFile::new().unwrap();
        let old = Connection::open(&file).unwrap();
        old.execute_batch(&format!("{} PRAGMA user_version = 1;", MIGRATIONS[0])).unwrap();
        let rollout = format!("/h/.codex/sessions/2027/01/02/rollout-2027-01-02T12-00-00-{THREAD}");
        let spans = [
            ("/h/.claude/projects/-p/one.jsonl".to_owned(), "working", None),
            (format!("{rollout}.jsonl"), "parked", Some(5)),
            (format!("{rollout}_another.jsonl"), "idle", Some(5)),
        ];
        for (id, (path, activity, until)) in (1..).zip(spans) {
            let task =
                "INSERT INTO tasks (id, name, command, cwd, cols, rows, pid, created_at, rev, activity)
                        VALUES (?1, ?1, x'', x'', 80, 24, 9, 0, 0, ?2)";
            old.execute(task, (id, activity)).unwrap();
            let span = "INSERT INTO agent_spans VALUES (?1, 0, ?2, 0, 9, 9, ?3, ?1 * 100)";
            old.execute(span, (id, until, path.into_bytes())).unwrap();
        }
        drop(old);

        let db = open_for_writing(file.path()).unwrap();
        let select = "SELECT concat_ws(' ', coalesce(tasks.agent, '-'), agent_spans.agent, session, bookmark)
                      FROM tasks JOIN agent_spans ON task = id ORDER BY id";
        let rows: Result<Vec<String>, _> =
            db.prepare(select).unwrap().query_map([], |row| row.get(0)).unwrap().collect();
        assert_eq!(
            rows.unwrap(),
            [
                "claude claude one 100".into(),
                format!("codex codex {THREAD} 200"),
                format!("- codex {THREAD} 300")
            ]
        );
    }
}
