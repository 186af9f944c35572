-- The agent that runs in it, or that did when it was parked or ended.
ALTER TABLE tasks ADD COLUMN agent TEXT;
-- Whether its agent has had a turn whose session could not be told from another's.
ALTER TABLE tasks ADD COLUMN is_astray INTEGER NOT NULL DEFAULT 0;
-- If it was lost: the session that its program led, and the last time at which that is known to have been its own.
ALTER TABLE tasks ADD COLUMN lost_session INTEGER;
ALTER TABLE tasks ADD COLUMN lost_session_at INTEGER;

-- Of a tool's call and its result: the call's id. Of the result: the call's first line, and whether it failed.
ALTER TABLE blocks ADD COLUMN call_id TEXT;
ALTER TABLE blocks ADD COLUMN call_title TEXT;
ALTER TABLE blocks ADD COLUMN is_error INTEGER;
CREATE INDEX blocks_by_call ON blocks (task, call_id, last_seq) WHERE call_id IS NOT NULL;

-- The agent, what it calls the session in `file`, and how far that has been read, in the agent's own terms.
ALTER TABLE agent_spans ADD COLUMN agent TEXT NOT NULL DEFAULT 'claude';
ALTER TABLE agent_spans ADD COLUMN session TEXT NOT NULL DEFAULT '';
ALTER TABLE agent_spans ADD COLUMN bookmark TEXT NOT NULL DEFAULT '';
-- Where its process last was, and the mode that its screen last showed.
ALTER TABLE agent_spans ADD COLUMN directory BLOB;
ALTER TABLE agent_spans ADD COLUMN mode TEXT;
-- Whether it took keys as the task's own job, rather than as one of a shell's.
ALTER TABLE agent_spans ADD COLUMN is_main INTEGER NOT NULL DEFAULT 0;
-- Whether it has since been told to begin a new conversation, which has no session yet.
ALTER TABLE agent_spans ADD COLUMN is_cleared INTEGER NOT NULL DEFAULT 0;
-- Whether the task's program has since been started with a command that continues the session.
ALTER TABLE agent_spans ADD COLUMN is_resumed INTEGER NOT NULL DEFAULT 0;

-- So far a file was `ID.jsonl` for Claude Code, or `rollout-2027-01-02T12-00-00-ID[_ROLLOUT].jsonl` for Codex.
-- Trimming every character but `/` off the end of a path leaves its directory.
UPDATE agent_spans SET bookmark = CAST(file_offset AS TEXT), session = CAST(file AS TEXT);
UPDATE agent_spans SET session = replace(substr(session, length(rtrim(session, replace(session, '/', ''))) + 1), '.jsonl', '');
UPDATE agent_spans SET agent = 'codex', session = substr(session, 29, 36) WHERE session GLOB 'rollout-*';
ALTER TABLE agent_spans DROP COLUMN file_offset;

UPDATE tasks SET agent = (
    SELECT agent FROM agent_spans WHERE task = tasks.id AND (until IS NULL OR tasks.activity = 'parked') ORDER BY rowid DESC
);
