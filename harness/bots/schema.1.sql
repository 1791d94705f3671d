CREATE TABLE bots (
    bot_id        TEXT PRIMARY KEY,
    name          TEXT NOT NULL,
    name_key      TEXT NOT NULL UNIQUE,  -- The name, whatever its case.
    model         TEXT NOT NULL,         -- No foreign key: a deleted bot may outlast its model.
    avatar        TEXT,
    effort        TEXT,
    routes        TEXT NOT NULL DEFAULT '[]',  -- For Assignments: `Route`s, as JSON.
    full_access   INTEGER NOT NULL DEFAULT 0,
    dm_channel_id TEXT NOT NULL,
    paused        TEXT,
    paused_at     REAL,
    unactivated   INTEGER NOT NULL DEFAULT 0,  -- From a Restore until the Human activates it.
    failed_turns  INTEGER NOT NULL DEFAULT 0,  -- In a row,
    failure       TEXT,                        -- and all with this code.
    daily_tokens  INTEGER,                     -- Null follows the profile's setting.
    created_at    REAL NOT NULL,
    description   TEXT NOT NULL,
    notes         TEXT NOT NULL DEFAULT '{}',  -- Lines for its prompts, by topic, as JSON.
    persona       TEXT NOT NULL                -- As last frozen from its Memory.
) STRICT;

CREATE INDEX bots_by_model ON bots (model);
CREATE INDEX paused_bots ON bots (paused) WHERE paused IS NOT NULL;

CREATE TABLE avatars (
    bot_id  TEXT PRIMARY KEY REFERENCES bots,
    picture BLOB NOT NULL
) STRICT;
