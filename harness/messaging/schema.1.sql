-- The only copy of any content. Channels and Inboxes refer to it.
CREATE TABLE source_events (
    source_event_id INTEGER PRIMARY KEY,
    author_kind     TEXT NOT NULL,
    author_id       TEXT NOT NULL,
    created_at      REAL NOT NULL,
    about           TEXT NOT NULL,  -- What the Host vouches for, as JSON.
    text            TEXT NOT NULL
) STRICT;

CREATE TABLE channels (
    channel_id TEXT PRIMARY KEY,
    kind       TEXT NOT NULL,
    name       TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE members (
    channel_id TEXT NOT NULL REFERENCES channels,
    kind       TEXT NOT NULL,
    id         TEXT NOT NULL,
    PRIMARY KEY (channel_id, kind, id)
) STRICT, WITHOUT ROWID;

CREATE INDEX channels_by_member ON members (kind, id);

CREATE TABLE placements (
    channel_id      TEXT NOT NULL REFERENCES channels,
    revision        INTEGER NOT NULL,  -- 1, 2, 3… in each Channel, in commit order.
    message_id      TEXT NOT NULL,
    source_event_id INTEGER NOT NULL REFERENCES source_events,
    PRIMARY KEY (channel_id, revision),
    UNIQUE (channel_id, message_id)
) STRICT, WITHOUT ROWID;
