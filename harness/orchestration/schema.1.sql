CREATE TABLE background_calls (
    job_id     TEXT PRIMARY KEY,
    bot_id     TEXT NOT NULL REFERENCES bots,
    tool       TEXT NOT NULL,
    channel_id TEXT NOT NULL,
    root_id    INTEGER NOT NULL,
    hop        INTEGER NOT NULL,
    outsider   INTEGER NOT NULL,  -- Its turn had read an outsider's message.
    in_flight  INTEGER NOT NULL   -- Its outside effect has begun, and its outcome is not known.
) STRICT, WITHOUT ROWID;
