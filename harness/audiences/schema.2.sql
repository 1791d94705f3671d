-- Every audience but `home`, which each bot has.
CREATE TABLE audiences (
    audience_id TEXT PRIMARY KEY,
    bot_id      TEXT NOT NULL REFERENCES bots,
    place_id    TEXT NOT NULL,
    access      TEXT NOT NULL CHECK (access IN ('guest', 'member')),
    platform    TEXT NOT NULL,
    name        TEXT NOT NULL,
    opened_at   REAL NOT NULL,
    closed_at   REAL
) STRICT, WITHOUT ROWID;

CREATE UNIQUE INDEX open_audiences ON audiences (place_id, bot_id) WHERE closed_at IS NULL;
CREATE INDEX audiences_by_bot ON audiences (bot_id, opened_at);

CREATE TABLE allowances (
    bot_id      TEXT NOT NULL REFERENCES bots,
    audience_id TEXT NOT NULL,  -- `home` stands for all of the bot's together.
    kind        TEXT NOT NULL,
    full_at     REAL NOT NULL,  -- When all that was used has come back.
    PRIMARY KEY (bot_id, audience_id, kind)
) STRICT, WITHOUT ROWID;
