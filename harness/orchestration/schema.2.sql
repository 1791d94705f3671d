-- The latest outage of each model that a bot has used.
CREATE TABLE outages (
    bot_id    TEXT NOT NULL REFERENCES bots,
    model     TEXT NOT NULL,
    cause     TEXT NOT NULL,
    since     REAL NOT NULL,
    ended_at  REAL,
    failures  INTEGER NOT NULL DEFAULT 0,  -- How often a call to it was given up.
    skipped   INTEGER NOT NULL DEFAULT 0,  -- Until its deadline, the fallbacks come first.
    fallback  TEXT,                        -- The model that now stands in for it,
    announced TEXT,                        -- and the one that the Human was told of.
    silence_told_at REAL,
    PRIMARY KEY (bot_id, model)
) STRICT, WITHOUT ROWID;

CREATE INDEX open_outages ON outages (bot_id) WHERE ended_at IS NULL;
CREATE INDEX outages_by_model ON outages (model);

-- How many notices of parts left out a bot has posted in the hour from `since`.
CREATE TABLE omission_notices (
    bot_id TEXT PRIMARY KEY REFERENCES bots,
    since  REAL NOT NULL,
    count  INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

ALTER TABLE background_calls DROP COLUMN outsider;
ALTER TABLE background_calls ADD COLUMN audience_id TEXT NOT NULL DEFAULT 'home';
