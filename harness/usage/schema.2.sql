ALTER TABLE daily_usage RENAME TO old_daily_usage;

CREATE TABLE daily_usage (
    day                TEXT NOT NULL,  -- In the profile's time zone.
    bot_id             TEXT NOT NULL,  -- Empty for a Session of no bot.
    audience_id        TEXT NOT NULL DEFAULT 'home',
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
    failed_calls       INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (day, bot_id, audience_id, role, provider, model)
) STRICT, WITHOUT ROWID;

INSERT INTO daily_usage (day, bot_id, role, provider, model, calls, input_tokens, cache_read_tokens,
    cache_write_tokens, output_tokens, cache_known_tokens, unreported_calls, estimated_tokens)
SELECT * FROM old_daily_usage;
DROP TABLE old_daily_usage;

-- What counts against a bot's budget of all its guests and members, so that no step sums them.
CREATE TABLE visitors_usage (
    day     TEXT NOT NULL,
    bot_id  TEXT NOT NULL,
    counted INTEGER NOT NULL,
    PRIMARY KEY (day, bot_id)
) STRICT, WITHOUT ROWID;

CREATE INDEX usage_by_bot ON daily_usage (bot_id, day);
