CREATE TABLE admissions (
    bot_id          TEXT NOT NULL REFERENCES bots,
    source_event_id INTEGER NOT NULL REFERENCES source_events,
    source_class    TEXT NOT NULL,
    channel_id      TEXT NOT NULL,
    root_id         INTEGER NOT NULL,
    subject         TEXT,
    wake            TEXT NOT NULL,
    delivery        TEXT NOT NULL,
    state           TEXT NOT NULL,
    waking          INTEGER NOT NULL,
    session_id      TEXT,
    turn            INTEGER,
    turn_root_id    INTEGER,
    observed_at     REAL,
    settled_at      REAL,
    PRIMARY KEY (bot_id, source_event_id),
    CHECK (state != 'handled' OR observed_at IS NOT NULL),
    CHECK (NOT waking OR state IN ('pending', 'retryable')),
    CHECK ((settled_at IS NOT NULL) = (state IN ('handled', 'ignored')))
) STRICT, WITHOUT ROWID;

-- Holds live rows only, so a wake costs the same however long the history is.
CREATE INDEX live_admissions ON admissions (bot_id, state, waking) WHERE settled_at IS NULL;
