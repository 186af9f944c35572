-- What it asks while it waits, as JSON.
ALTER TABLE tasks ADD COLUMN asked TEXT;
-- How many turns it has finished, and what tells the last from any other.
ALTER TABLE tasks ADD COLUMN turns INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN turn_mark INTEGER NOT NULL DEFAULT 0;
-- How that turn or the task ended, and whether its owner has yet to look.
ALTER TABLE tasks ADD COLUMN outcome TEXT;
ALTER TABLE tasks ADD COLUMN summary TEXT;
ALTER TABLE tasks ADD COLUMN is_unseen INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN is_being_killed INTEGER NOT NULL DEFAULT 0;
-- Whether an older task has since taken its name, by being renamed or resumed.
ALTER TABLE tasks ADD COLUMN is_superseded INTEGER NOT NULL DEFAULT 0;
-- Where its foreground program is, unless that is `cwd`; and the git branch there.
ALTER TABLE tasks ADD COLUMN directory TEXT;
ALTER TABLE tasks ADD COLUMN branch TEXT;
-- The last of its prompts that its parent has been told of.
ALTER TABLE tasks ADD COLUMN reported_prompt INTEGER;

-- The prompt that was asked, as JSON. The answer whose last key may have gone in, and its options as a JSON array.
ALTER TABLE events ADD COLUMN prompt_id INTEGER;
ALTER TABLE events ADD COLUMN prompt TEXT;
ALTER TABLE events ADD COLUMN answer_id INTEGER;
ALTER TABLE events ADD COLUMN chosen TEXT;
ALTER TABLE events ADD COLUMN outcome TEXT;
ALTER TABLE events ADD COLUMN summary TEXT;
CREATE INDEX events_by_prompt ON events (prompt_id) WHERE prompt_id IS NOT NULL;

UPDATE tasks SET outcome = iif(exit_code = 0, 'done', 'failed')
WHERE ended_at IS NOT NULL AND coalesce(exit_code, signal) IS NOT NULL;
-- The first release took an idle agent that had been told anything for one that had finished a turn.
UPDATE tasks SET turns = 1 WHERE ended_at IS NULL AND id IN (SELECT task FROM agent_spans);
