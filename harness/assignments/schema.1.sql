CREATE TABLE assignments (
    assignment_id  TEXT PRIMARY KEY REFERENCES sessions,
    bot_id         TEXT NOT NULL REFERENCES bots,
    purpose        TEXT NOT NULL,
    continuity_key TEXT,
    activity       TEXT NOT NULL,
    last_run       TEXT,
    channel_id     TEXT NOT NULL,
    root_id        INTEGER NOT NULL,
    hop            INTEGER NOT NULL,
    may_read       TEXT,                        -- The Channel that it was allowed to read.
    latest_report  INTEGER REFERENCES reports,
    open_ask       INTEGER REFERENCES reports,
    reply_awaited  INTEGER NOT NULL DEFAULT 0,  -- Its next report answers a request.
    requested_at   REAL NOT NULL DEFAULT 0,
    created_at     REAL NOT NULL,
    updated_at     REAL NOT NULL
) STRICT, WITHOUT ROWID;

CREATE INDEX assignments_by_bot ON assignments (bot_id, updated_at);
CREATE INDEX assignments_by_time ON assignments (updated_at);
CREATE INDEX assignments_by_report ON assignments (latest_report, bot_id, channel_id);
CREATE INDEX active_assignments ON assignments (bot_id) WHERE activity IN ('running', 'stopping');
CREATE INDEX asking_assignments ON assignments (open_ask) WHERE open_ask IS NOT NULL;
CREATE UNIQUE INDEX continuity_keys ON assignments (bot_id, continuity_key)
    WHERE continuity_key IS NOT NULL;

CREATE TABLE reports (
    report_id       INTEGER PRIMARY KEY REFERENCES source_events,
    assignment_id   TEXT NOT NULL REFERENCES assignments,
    turn            INTEGER NOT NULL,
    state           TEXT,     -- Null for the last words of a turn that made no report.
    full_characters INTEGER,  -- Set with `spilled`,
    spilled         TEXT      -- the whole of a text whose Source Event holds only the start.
) STRICT;

CREATE INDEX reports_by_turn ON reports (assignment_id, turn);

-- Bots that were refused for want of a slot, until each is told of a free one.
CREATE TABLE capacity_waiters (
    bot_id     TEXT PRIMARY KEY REFERENCES bots,
    channel_id TEXT NOT NULL,
    root_id    INTEGER NOT NULL,
    hop        INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
