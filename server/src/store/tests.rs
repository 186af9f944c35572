use std::collections::BTreeMap;

use medulla_model::control::{Invocation, Run};
use medulla_model::screen::Size;
use medulla_model::share::Scope;
use medulla_model::task::{Exit, TaskId};
use medulla_model::time::Timestamp;
use medulla_model::transcript::{
    Block, ChangesQuery, Course, Kind, Pattern, Place, Rev, SearchQuery, SnapshotQuery, Stream,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

use super::*;
use crate::emulator::Emulator;
use crate::emulator::tests::{Bench, Step, steps};

struct Fixture {
    writer: Writer,
    reader: Reader,
    emulators: Vec<Emulator>,
    directory: TempDir,
}

/// Each part of `blocks` as a block of its own.
fn singles(blocks: &[Block]) -> Vec<Block> {
    blocks
        .iter()
        .flat_map(|block| block.parts().map(|part| Block::new(block.task, block.kind, part)))
        .collect()
}

impl Fixture {
    /// A store with tasks 0 and 1.
    fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("medulla.db");
        let (mut writer, size) = (Writer::open(&path).unwrap(), Size::new(10, 5).unwrap());
        let mut start = |id| {
            let process = Invocation {
                command: vec!["sh".into()],
                cwd: "/".into(),
                env: vec![],
                umask: 0,
                limits: Default::default(),
                size,
            };
            writer
                .create(
                    &Run {
                        is_parent_named: false,
                        id,
                        name: None,
                        parent: None,
                        wakes: false,
                        stall_after: None,
                        park_after: None,
                        process,
                    },
                    Timestamp(1),
                )
                .unwrap();
            Emulator::new(id, size)
        };
        let emulators = vec![start(TaskId(0)), start(TaskId(1))];
        Self { writer, reader: Reader::open(&path).unwrap(), emulators, directory }
    }

    fn commit(&mut self, task: usize, end: Option<Exit>) {
        let emulator = &mut self.emulators[task];
        let (edits, size, end) =
            (emulator.take_edits(), emulator.size(), end.map(|exit| (Timestamp(2), Some(exit))));
        let checkpoint = emulator.checkpoint();
        self.writer
            .commit(&Commit {
                task: TaskId(task as u64),
                edits,
                notifications: vec![],
                size,
                checkpoint,
                position: Default::default(),
                keyframe: None,
                end,
                last_word: LastWord::default(),
            })
            .unwrap();
    }

    fn print(&mut self, task: usize, output: &str) {
        Step::Output(output.replace('\n', "\r\n").into()).apply(&mut self.emulators[task]);
        self.commit(task, None);
    }

    fn changes(&self, task: Option<u64>, mut since: Rev, mut last: Option<u64>) -> Vec<Block> {
        let mut parts = Vec::new();
        loop {
            let query =
                ChangesQuery { task: task.map(TaskId), since, stream: None, last: last.take(), follow: None };
            let changes = self
                .reader
                .changes(&task.map_or(Scope::All, |task| Scope::Only(vec![TaskId(task)])), &query)
                .unwrap();
            parts.extend(singles(&changes.blocks));
            since = changes.through;
            if since >= changes.head {
                return parts;
            }
        }
    }

    fn snapshot(&self, task: u64, since: Rev, last: Option<u64>) -> Vec<Block> {
        let mut snapshot = self
            .reader
            .snapshot(&SnapshotQuery { task: TaskId(task), stream: Stream::Output, since, last })
            .unwrap();
        let mut parts = snapshot.on_screen;
        loop {
            let page = self.reader.sealed(&snapshot.sealed).unwrap();
            parts.extend(singles(&page.blocks));
            let Some(next) = page.next else { break };
            snapshot.sealed.from = next;
        }
        parts.sort_by_key(|part| part.seq);
        parts.dedup();
        parts
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn deltas_fold_to_the_snapshot(steps in steps(), commit_every in 1..20usize, read_every in 1..4usize) {
        let (mut fixture, mut undisturbed) = (Fixture::new(), Bench::new(10, 5));
        let (mut folded, mut cursor) = (BTreeMap::<_, Block>::new(), 0);
        for (round, steps) in steps.chunks(commit_every).enumerate() {
            steps.iter().for_each(|step| step.apply(&mut fixture.emulators[0]));
            steps.iter().for_each(|step| step.apply(&mut undisturbed.emulator));
            fixture.commit(0, None);
            fixture.print(1, "other\n");
            if round % read_every != 0 {
                continue;
            }
            let since = cursor;
            for part in fixture.changes(None, since, None) {
                prop_assert!(part.rev > std::mem::replace(&mut cursor, part.rev));
                let (key, created_at) = ((part.task, part.id), part.stamps[0].created_at);
                let old = if part.kind == Kind::Output { folded.insert(key, part) } else { folded.remove(&key) };
                prop_assert!(old.is_none_or(|old| old.stamps[0].created_at == created_at));
            }
            let mut parts: Vec<_> = folded.values().filter(|part| part.task == TaskId(0)).cloned().collect();
            parts.sort_by_key(|part| part.seq);
            prop_assert_eq!(&parts, &fixture.snapshot(0, 0, None));
            prop_assert_eq!(parts.iter().map(|part| &*part.text).collect::<String>(), undisturbed.styled_log());
            prop_assert_eq!(&parts[parts.len().saturating_sub(3)..], fixture.snapshot(0, 0, Some(3)));
            parts.retain(|part| part.rev > since);
            prop_assert_eq!(parts, fixture.snapshot(0, since, None));
        }
    }
}

#[test]
fn any_rev_is_a_cursor_even_inside_a_block_or_across_pages() {
    let mut fixture = Fixture::new();
    fixture.print(0, &(1..=200_000).map(|line| format!("{line}\n")).collect::<String>());
    for since in [0, 1, 77_777, 199_999, 200_000, 200_001, Rev::MAX] {
        let expected: Vec<_> = (since.saturating_add(1)..=200_000).map(|line| format!("{line}\n")).collect();
        for parts in [fixture.changes(Some(0), since, None), fixture.snapshot(0, since, None)] {
            assert!(parts.iter().map(|part| &part.text).eq(&expected), "since {since}");
        }
    }
}

#[test]
fn some_tasks_change_in_the_same_order_as_all_do() {
    let mut fixture = Fixture::new();
    (0..30).for_each(|round| fixture.print(round % 3 % 2, &format!("{round}\n").repeat(round)));
    let some = Scope::Only(vec![TaskId(1), TaskId(7), TaskId(0)]);
    for (since, last) in [(0, None), (100, None), (0, Some(40)), (420, Some(40)), (9999, Some(1))] {
        let query = ChangesQuery { task: None, since, stream: None, last, follow: None };
        let changes = |scope| fixture.reader.changes(scope, &query).unwrap();
        assert_eq!(changes(&some), changes(&Scope::All));
    }
}

#[tokio::test]
async fn a_search_does_not_start_over_when_its_task_is_removed() {
    let mut fixture = Fixture::new();
    fixture.print(0, "a\n");
    fixture.commit(1, Some(Exit::Code(0)));
    fixture.writer.remove(TaskId(1), Timestamp(3)).unwrap();
    let query = SearchQuery {
        task: None,
        pattern: Pattern { text: "a".into(), is_regex: false, ignores_case: false },
        from: Some(Place { task: TaskId(1), stream: Stream::Output, seq: 9 }),
        course: Course::All(0),
    };
    let store = Store::open(&fixture.directory.path().join("medulla.db")).unwrap();
    let refusal = store.search(Lane::Owner, Scope::All, query).await.unwrap_err();
    assert!(refusal.to_string().contains("was removed"));
}

#[test]
fn the_last_lines_are_whole_lines() {
    let mut fixture = Fixture::new();
    fixture.print(0, &format!("a\n{}\nb\n", "x".repeat(150_000)));
    for (last, parts) in [(0, 0), (1, 1), (2, 4), (3, 5), (9, 5)] {
        assert_eq!(fixture.snapshot(0, 0, Some(last)).len(), parts);
        assert_eq!(fixture.changes(None, 0, Some(last)).len(), parts);
    }
}

#[test]
fn no_rev_is_used_again_after_a_removal_or_a_power_cut() {
    let mut fixture = Fixture::new();
    fixture.print(0, "a\nb\n");
    fixture.commit(0, Some(Exit::Code(0)));
    fixture.writer.remove(TaskId(0), Timestamp(3)).unwrap();
    let kinds_and_revs =
        |parts: Vec<Block>| parts.iter().map(|part| (part.kind, part.rev)).collect::<Vec<_>>();
    assert_eq!(kinds_and_revs(fixture.changes(None, 0, None)), [(Kind::Removed, 3)]);

    // A power cut undoes unsynced commits, but not the reserve.
    fixture.writer.db.execute_batch("DELETE FROM blocks; UPDATE revs SET head = 0").unwrap();
    revs::recover(&fixture.writer.db, "the next boot").unwrap();
    fixture.print(1, "c\n");
    assert!(fixture.changes(None, 0, None)[0].rev > 3);
}

#[test]
fn a_newer_database_is_refused_untouched() {
    let Fixture { writer, reader, directory, .. } = Fixture::new();
    writer.db.pragma_update(None, "user_version", 99).unwrap();
    drop((reader, writer));
    let path = directory.path().join("medulla.db");
    let before = std::fs::read(&path).unwrap();
    assert!(format!("{:#}", Store::open(&path).err().unwrap()).contains("newer medulla"));
    assert_eq!(std::fs::read(&path).unwrap(), before);
}

#[test]
fn redrawing_by_deleting_rows_adds_no_rows_and_keeps_every_cursor_good() {
    let redraws = ["\x1b[H\x1b[5M", "\x1b[H\x1b[5L", "\x1b[H\x1b[5T"];
    for (erase, is_seen_blank) in redraws.into_iter().flat_map(|erase| [(erase, false), (erase, true)]) {
        let mut fixture = Fixture::new();
        let mut mirrors = Vec::new();
        for round in 0..400 {
            Step::Output(erase.into()).apply(&mut fixture.emulators[0]);
            if is_seen_blank {
                fixture.commit(0, None);
            }
            fixture.print(0, &format!("{round}\n").repeat(3 + round % 2));
            if round % 37 == 0 {
                mirrors.push(fixture.snapshot(0, 0, None));
            }
        }
        let rows: u64 =
            fixture.reader.db.query_one("SELECT count(*) FROM blocks", [], |row| row.get(0)).unwrap();
        assert!(rows <= 1024 + 4, "{rows} rows after {erase:?}");

        for mut mirror in mirrors {
            let cursor = mirror.iter().map(|part| part.rev).max().unwrap();
            for part in fixture.changes(Some(0), cursor, None) {
                if let Some(place) = mirror.iter().position(|old| old.id == part.id) {
                    assert_eq!(mirror.remove(place).stamps[0].created_at, part.stamps[0].created_at);
                }
                if part.kind == Kind::Output {
                    mirror.push(part);
                }
            }
            mirror.sort_by_key(|part| part.seq);
            assert_eq!(mirror, fixture.snapshot(0, 0, None));
        }
    }
}

#[tokio::test]
async fn a_read_ends_with_its_asker_and_a_guests_holds_up_none_of_the_owners() {
    const ENDLESS: &str = "WITH RECURSIVE n AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT count(*) FROM n";
    let directory = tempfile::tempdir().unwrap();
    let store = Store::open(&directory.path().join("medulla.db")).unwrap();
    for lane in [Lane::Guest, Lane::Owner] {
        let (begin, begun) = tokio::sync::oneshot::channel();
        let (end, ended) = tokio::sync::oneshot::channel();
        let endless = store.read_for(lane, move |reader| {
            begin.send(()).unwrap();
            end.send(reader.db.query_one(ENDLESS, [], |_| Ok(()))).unwrap();
            Ok(())
        });
        let meanwhile = async {
            begun.await.unwrap();
            store.read(|db| db.live_tasks()).await.unwrap()
        };
        tokio::select! {
            _ = endless => panic!("it has no end"),
            tasks = meanwhile => assert!(tasks.is_empty()),
        }
        let error = ended.await.unwrap().unwrap_err();
        assert_eq!(error.sqlite_error_code(), Some(rusqlite::ErrorCode::OperationInterrupted));
    }
}
