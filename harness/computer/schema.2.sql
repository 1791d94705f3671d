CREATE TABLE computer_access (
    bot_id  TEXT PRIMARY KEY REFERENCES bots,
    enabled INTEGER NOT NULL,
    target  TEXT NOT NULL,
    paused  INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- The rest is what `harness/devices` needs of each device.
CREATE TABLE computer_sessions (
    bot_id     TEXT NOT NULL REFERENCES bots,
    session_id TEXT NOT NULL REFERENCES sessions,
    PRIMARY KEY (bot_id, session_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE computer_audit (
    entry_id   INTEGER PRIMARY KEY,
    bot_id     TEXT NOT NULL REFERENCES bots,
    session_id TEXT,  -- Null for the Human.
    at         REAL NOT NULL,
    action     TEXT NOT NULL,
    detail     TEXT NOT NULL,
    url        TEXT NOT NULL,  -- Empty.
    outcome    TEXT
) STRICT;

CREATE INDEX computer_audit_by_bot ON computer_audit (bot_id);

CREATE TABLE computer_waiters (
    bot_id     TEXT NOT NULL REFERENCES bots,
    session_id TEXT NOT NULL REFERENCES sessions,
    channel_id TEXT NOT NULL,
    root_id    INTEGER NOT NULL,
    hop        INTEGER NOT NULL,
    PRIMARY KEY (bot_id, session_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX computer_audit_by_session ON computer_audit (session_id);
