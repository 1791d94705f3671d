CREATE TABLE background_calls (
    job_id     TEXT PRIMARY KEY,
    bot_id     TEXT NOT NULL REFERENCES bots,
    tool       TEXT NOT NULL,
    channel_id TEXT NOT NULL,
    root_id    INTEGER NOT NULL,
    hop        INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
