-- How many bytes of the output at `journal_offset` the terminal has taken in too.
ALTER TABLE checkpoints ADD COLUMN fed INTEGER NOT NULL DEFAULT 0;

-- A live task's activity is now its state, whether or not it has a pid.
UPDATE tasks SET activity = 'starting' WHERE ended_at IS NULL AND pid IS NULL AND activity != 'parked';
