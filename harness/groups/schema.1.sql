CREATE TABLE group_requests (
    request_id TEXT PRIMARY KEY,
    kind       TEXT NOT NULL,
    channel_id TEXT NOT NULL REFERENCES channels,
    bot_id     TEXT NOT NULL REFERENCES bots,  -- Who would join.
    state      TEXT NOT NULL,
    created_at REAL NOT NULL,
    decided_by TEXT,
    decided_at REAL
) STRICT, WITHOUT ROWID;

CREATE UNIQUE INDEX open_requests ON group_requests (channel_id, bot_id, kind)
    WHERE state = 'pending';

-- A mute outlasts the membership, so leaving and joining again does not undo it.
CREATE TABLE group_mutes (
    channel_id TEXT NOT NULL REFERENCES channels,
    bot_id     TEXT NOT NULL REFERENCES bots,
    PRIMARY KEY (channel_id, bot_id)
) STRICT, WITHOUT ROWID;
