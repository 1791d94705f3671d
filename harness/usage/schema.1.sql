CREATE TABLE daily_usage (
    day                TEXT NOT NULL,  -- In the profile's time zone.
    bot_id             TEXT NOT NULL,  -- Empty for a Session of no bot.
    role               TEXT NOT NULL,
    provider           TEXT NOT NULL,
    model              TEXT NOT NULL,
    calls              INTEGER NOT NULL,
    input_tokens       INTEGER NOT NULL,
    cache_read_tokens  INTEGER NOT NULL,
    cache_write_tokens INTEGER NOT NULL,
    output_tokens      INTEGER NOT NULL,
    cache_known_tokens INTEGER NOT NULL,
    unreported_calls   INTEGER NOT NULL,
    estimated_tokens   INTEGER NOT NULL,
    PRIMARY KEY (day, bot_id, role, provider, model)
) STRICT, WITHOUT ROWID;
