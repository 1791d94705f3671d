ALTER TABLE sessions ADD COLUMN audience_id TEXT NOT NULL DEFAULT 'home';
ALTER TABLE sessions ADD COLUMN access TEXT NOT NULL DEFAULT 'home';  -- Fixed for its life.
ALTER TABLE sessions ADD COLUMN failed_turns INTEGER NOT NULL DEFAULT 0;  -- In a row,
ALTER TABLE sessions ADD COLUMN failure TEXT;                             -- all with this code.

DROP INDEX one_orchestrator;
CREATE UNIQUE INDEX one_orchestrator ON sessions (bot_id, audience_id)
    WHERE role = 'orchestrator' AND NOT retired;
CREATE INDEX sessions_by_audience ON sessions (audience_id, created_at) WHERE audience_id != 'home';

-- What was begun for an outsider belongs to no audience, and must not go on as the Human's own.
UPDATE sessions SET retired = 1, cancel_requested = 1
WHERE root_id IN (SELECT session_id FROM assignment_access WHERE for_outsider);

-- Their histories show a model that speaks with tools.
UPDATE sessions SET toolsets = 'speaking' WHERE role = 'orchestrator' AND toolsets = '';

-- Runs of events that have left the context, compressed. An event is here or in `session_events`,
-- never in both. Read them through stored.py.
CREATE TABLE session_packs (
    session_id TEXT NOT NULL REFERENCES sessions,
    first_seq  INTEGER NOT NULL,
    last_seq   INTEGER NOT NULL,
    first_turn INTEGER NOT NULL,
    last_turn  INTEGER NOT NULL,
    first_row  INTEGER NOT NULL,  -- The row ids that its events had.
    last_row   INTEGER NOT NULL,
    events     BLOB NOT NULL,
    UNIQUE (session_id, last_seq)
) STRICT;
