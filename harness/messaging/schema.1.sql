-- The only copy of any content. Channels and Inboxes refer to it.
CREATE TABLE source_events (
    source_event_id INTEGER PRIMARY KEY,
    channel_id      TEXT,           -- Set for a message.
    author_kind     TEXT NOT NULL,
    author_id       TEXT NOT NULL,
    created_at      REAL NOT NULL,
    about           TEXT NOT NULL,  -- What the Host vouches for, as JSON.
    text            TEXT NOT NULL
) STRICT;

-- Ids follow time, but an imported message was sent long before it got its id.
CREATE INDEX imported_by_time ON source_events (about ->> '$.external.imported.sent_at')
    WHERE author_id GLOB 'import:*';

-- What was meant for an Inbox that was closed, so that a purge knows whose it is.
CREATE TABLE unadmitted_events (
    source_event_id INTEGER PRIMARY KEY REFERENCES source_events,
    bot_id          TEXT NOT NULL REFERENCES bots
) STRICT;

CREATE TABLE channels (
    channel_id   TEXT PRIMARY KEY,
    kind         TEXT NOT NULL,
    name         TEXT NOT NULL,
    name_key     TEXT NOT NULL,
    owner_bot_id TEXT REFERENCES bots
) STRICT, WITHOUT ROWID;

CREATE INDEX channels_by_name ON channels (name_key) WHERE kind != 'dm';

-- A row is the authority to read. A deleted group keeps its history and has no members.
CREATE TABLE members (
    channel_id    TEXT NOT NULL REFERENCES channels,
    kind          TEXT NOT NULL,
    id            TEXT NOT NULL,
    can_send      INTEGER NOT NULL,
    nickname      TEXT,
    read_revision INTEGER NOT NULL DEFAULT 0,
    behind        INTEGER NOT NULL DEFAULT 1,  -- Unless this is set, the Human has nothing unread.
    PRIMARY KEY (channel_id, kind, id)
) STRICT, WITHOUT ROWID;

CREATE INDEX channels_by_member ON members (kind, id);
CREATE INDEX channels_behind ON members (channel_id) WHERE kind = 'human' AND behind;

CREATE TABLE placements (
    channel_id      TEXT NOT NULL REFERENCES channels,
    revision        INTEGER NOT NULL,  -- 1, 2, 3… in each Channel, in commit order.
    message_id      TEXT NOT NULL,
    source_event_id INTEGER NOT NULL REFERENCES source_events,
    -- The Human's last message so far. Writing means having read, and this way it costs no write.
    human_revision  INTEGER NOT NULL,
    mentioned_by    TEXT,              -- Its author, if it mentions or, in a group, answers them.
    PRIMARY KEY (channel_id, revision),
    UNIQUE (message_id, channel_id)
) STRICT, WITHOUT ROWID;

CREATE INDEX mentions_by_time ON placements (source_event_id) WHERE mentioned_by IS NOT NULL;
CREATE INDEX mentions_by_author ON placements (mentioned_by, source_event_id)
    WHERE mentioned_by IS NOT NULL;
CREATE INDEX mentions_by_channel ON placements (channel_id, revision, source_event_id, mentioned_by)
    WHERE mentioned_by IS NOT NULL;

-- Bots' messages in a shared Channel since its Human last spoke, or since its minute began.
CREATE TABLE channel_rates (
    channel_id TEXT PRIMARY KEY REFERENCES channels,
    sent       INTEGER NOT NULL,
    until      REAL NOT NULL
) STRICT, WITHOUT ROWID;
