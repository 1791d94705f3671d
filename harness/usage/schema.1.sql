CREATE TABLE daily_usage (
    day               TEXT NOT NULL,  -- In the profile's time zone.
    bot_id            TEXT NOT NULL REFERENCES bots,
    calls             INTEGER NOT NULL,
    input_tokens      INTEGER NOT NULL,
    cache_read_tokens INTEGER NOT NULL,
    output_tokens     INTEGER NOT NULL,
    estimated_tokens  INTEGER NOT NULL,  -- For the calls whose server reported nothing.
    PRIMARY KEY (day, bot_id)
) STRICT, WITHOUT ROWID;
