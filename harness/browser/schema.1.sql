CREATE TABLE browser_access (
    bot_id        TEXT PRIMARY KEY REFERENCES bots,
    enabled       INTEGER NOT NULL,
    private_hosts TEXT NOT NULL,  -- Parted by spaces.
    profile       TEXT NOT NULL,
    paused        INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- The Sessions whose first action was allowed.
CREATE TABLE browser_sessions (
    bot_id     TEXT NOT NULL REFERENCES bots,
    session_id TEXT NOT NULL REFERENCES sessions,
    PRIMARY KEY (bot_id, session_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE browser_audit (
    entry_id   INTEGER PRIMARY KEY,
    bot_id     TEXT NOT NULL REFERENCES bots,
    session_id TEXT,  -- Null for the Human.
    at         REAL NOT NULL,
    action     TEXT NOT NULL,
    detail     TEXT NOT NULL,
    url        TEXT NOT NULL,
    outcome    TEXT
) STRICT;

CREATE INDEX browser_audit_by_bot ON browser_audit (bot_id);

-- The Sessions that Pause has refused, or that have asked the Human to sign in.
CREATE TABLE browser_waiters (
    bot_id       TEXT NOT NULL REFERENCES bots,
    session_id   TEXT NOT NULL REFERENCES sessions,
    channel_id   TEXT NOT NULL,
    root_id      INTEGER NOT NULL,
    hop          INTEGER NOT NULL,
    for_outsider INTEGER NOT NULL,
    sign_in      TEXT,
    PRIMARY KEY (bot_id, session_id)
) STRICT, WITHOUT ROWID;
