-- `device` is `browser` or `computer`. Generation 1 had these three for the browser alone.

-- The Sessions whose first action was allowed.
CREATE TABLE device_sessions (
    bot_id     TEXT NOT NULL REFERENCES bots,
    device     TEXT NOT NULL,
    session_id TEXT NOT NULL REFERENCES sessions,
    PRIMARY KEY (bot_id, device, session_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE device_audit (
    entry_id   INTEGER PRIMARY KEY,
    bot_id     TEXT NOT NULL REFERENCES bots,
    device     TEXT NOT NULL,
    session_id TEXT,  -- Null for the Human.
    at         REAL NOT NULL,
    action     TEXT NOT NULL,
    detail     TEXT NOT NULL,
    url        TEXT NOT NULL,
    outcome    TEXT
) STRICT;

CREATE INDEX device_audit_by_bot ON device_audit (bot_id, device);
CREATE INDEX device_audit_by_session ON device_audit (session_id);

-- The Sessions that Pause has refused, or that have asked the Human to sign in.
CREATE TABLE device_waiters (
    bot_id     TEXT NOT NULL REFERENCES bots,
    device     TEXT NOT NULL,
    session_id TEXT NOT NULL REFERENCES sessions,
    channel_id TEXT NOT NULL,
    root_id    INTEGER NOT NULL,
    hop        INTEGER NOT NULL,
    sign_in    TEXT,
    PRIMARY KEY (bot_id, device, session_id)
) STRICT, WITHOUT ROWID;

INSERT INTO device_sessions (bot_id, device, session_id)
SELECT bot_id, 'browser', session_id FROM browser_sessions;

INSERT INTO device_audit (entry_id, bot_id, device, session_id, at, action, detail, url, outcome)
SELECT entry_id, bot_id, 'browser', session_id, at, action, detail, url, outcome FROM browser_audit;

INSERT INTO device_waiters (bot_id, device, session_id, channel_id, root_id, hop, sign_in)
SELECT bot_id, 'browser', session_id, channel_id, root_id, hop, sign_in FROM browser_waiters
WHERE NOT for_outsider;
