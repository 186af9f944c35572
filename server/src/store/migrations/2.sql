-- How many bytes of the output at `journal_offset` the terminal has taken in too.
ALTER TABLE checkpoints ADD COLUMN fed INTEGER NOT NULL DEFAULT 0;

-- A live task's activity is now its state, whether or not it has a pid.
UPDATE tasks SET activity = 'starting' WHERE ended_at IS NULL AND pid IS NULL AND activity != 'parked';

-- Removed tasks of which something may be left. Their rows in other tables are hidden until they are purged.
CREATE TABLE removals (task INTEGER PRIMARY KEY) STRICT;

-- Has a row while overflow pages may end in stale text, as schema 1 did not zero the pages that it freed.
CREATE TABLE unscrubbed_overflow AS SELECT 1 AS is_possible FROM tasks LIMIT 1;

-- The last event of a task for which the notify command has been started, if that is after `notified`.
CREATE TABLE notified_tasks (task INTEGER PRIMARY KEY, event INTEGER NOT NULL) STRICT;
