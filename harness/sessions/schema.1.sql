CREATE TABLE sessions (
    session_id       TEXT PRIMARY KEY,
    bot_id           TEXT REFERENCES bots,  -- Null for one that the Human holds directly.
    role             TEXT NOT NULL,
    root_id          TEXT NOT NULL,  -- Itself, or for a Subagent its Assignment.
    depth            INTEGER NOT NULL,
    model            TEXT,           -- Null follows the bot's Model Plan.
    effort           TEXT,
    loads_from       INTEGER NOT NULL DEFAULT 1,
    retired          INTEGER NOT NULL DEFAULT 0,
    cancel_requested INTEGER NOT NULL DEFAULT 0,
    toolsets         TEXT NOT NULL DEFAULT '',  -- Those it has loaded, with spaces between.
    created_at       REAL NOT NULL
) STRICT, WITHOUT ROWID;

CREATE INDEX sessions_by_bot ON sessions (bot_id, created_at);
CREATE INDEX subagents ON sessions (root_id) WHERE depth > 0;
CREATE UNIQUE INDEX one_orchestrator ON sessions (bot_id)
    WHERE role = 'orchestrator' AND NOT retired;

CREATE TABLE session_events (
    session_id TEXT NOT NULL REFERENCES sessions,
    seq        INTEGER NOT NULL,
    turn       INTEGER NOT NULL,
    at         REAL NOT NULL,
    event      TEXT NOT NULL,  -- An `Event`, as JSON.
    UNIQUE (session_id, seq)
) STRICT;

-- Inputs wait here for a boundary, so that none lands between a tool call and its result.
CREATE TABLE session_inputs (
    input_id   INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions,
    mode       TEXT NOT NULL,
    cause      TEXT NOT NULL,
    text       TEXT NOT NULL
) STRICT;

CREATE INDEX inputs_by_session ON session_inputs (session_id, mode);
