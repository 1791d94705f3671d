CREATE TABLE admissions (
    bot_id          TEXT NOT NULL REFERENCES bots,
    source_event_id INTEGER NOT NULL REFERENCES source_events,
    source_class    TEXT NOT NULL,
    origin          TEXT NOT NULL,
    channel_id      TEXT NOT NULL,
    root_id         INTEGER NOT NULL,
    hop             INTEGER NOT NULL,
    size            INTEGER NOT NULL,
    subject         TEXT,
    state           TEXT NOT NULL,
    lane            TEXT,
    ready_at        REAL,
    wake            TEXT NOT NULL,
    grounds         TEXT NOT NULL,  -- `Grounds`, as JSON.
    session_id      TEXT,
    turn            INTEGER,
    turn_root_id    INTEGER,
    observed_at     REAL,
    settled_at      REAL,
    -- The bot's own Attention Decision, which takes effect when its turn completes.
    decision        TEXT,
    deferred_until  REAL,
    PRIMARY KEY (bot_id, source_event_id),
    CHECK (state != 'handled' OR observed_at IS NOT NULL),
    CHECK (state = 'retryable' OR (lane IS NOT NULL) = (state = 'pending')),
    CHECK ((settled_at IS NOT NULL) = (state IN ('handled', 'ignored')))
) STRICT, WITHOUT ROWID;

-- Holds live rows only, so a wake costs the same however long the history is.
CREATE INDEX live_admissions ON admissions (bot_id, state, lane, channel_id, source_event_id)
    WHERE settled_at IS NULL;
CREATE INDEX held_admissions ON admissions (root_id) WHERE lane = 'held';
CREATE INDEX doubtful_admissions ON admissions (source_event_id) WHERE state = 'needs-repair';

-- Append-only: the newest revision of a scope is in effect, and the rest are its audit trail.
CREATE TABLE attention_rules (
    bot_id    TEXT NOT NULL REFERENCES bots,
    scope     TEXT NOT NULL,  -- A source class or a Channel's id.
    revision  INTEGER NOT NULL,
    mode      TEXT,           -- Null where the scope was reset.
    count     INTEGER,
    seconds   REAL,
    delivery  TEXT,
    editor    TEXT NOT NULL,
    edited_at REAL NOT NULL,
    PRIMARY KEY (bot_id, scope, revision)
) STRICT, WITHOUT ROWID;

CREATE TABLE inbox_triggers (
    bot_id     TEXT NOT NULL REFERENCES bots,
    name       TEXT NOT NULL,
    revision   INTEGER NOT NULL,
    definition TEXT NOT NULL,  -- A `Trigger`, as JSON.
    edited_at  REAL NOT NULL,
    retired_at REAL,
    PRIMARY KEY (bot_id, name, revision)
) STRICT, WITHOUT ROWID;

-- How often each causal root has woken each bot.
CREATE TABLE root_wakes (
    root_id       INTEGER NOT NULL,
    bot_id        TEXT NOT NULL REFERENCES bots,
    origin        TEXT NOT NULL,
    wakes         INTEGER NOT NULL,
    last_event_id INTEGER NOT NULL,
    PRIMARY KEY (root_id, bot_id, origin)
) STRICT, WITHOUT ROWID;
