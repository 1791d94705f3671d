-- Each is an account of the platform `api`, whose Grant for `*` has its access.
CREATE TABLE api_tokens (
    account_id TEXT PRIMARY KEY REFERENCES provider_accounts,
    digest     TEXT UNIQUE,  -- Null if it came from a backup, until it is renewed.
    created_at REAL NOT NULL
) STRICT, WITHOUT ROWID;

-- What tells a retry from a new message. The digests are keyed by the token, which is not stored.
CREATE TABLE api_requests (
    asked_id    INTEGER PRIMARY KEY,  -- The Source Event of its message.
    bot_id      TEXT NOT NULL REFERENCES bots,
    audience_id TEXT NOT NULL,
    channel_id  TEXT NOT NULL,  -- The bot's DM, or a place.
    revision    INTEGER NOT NULL,
    digest      TEXT NOT NULL,  -- Of all its messages.
    request_key TEXT,           -- Of its Idempotency-Key.
    asked_at    REAL NOT NULL,
    answered_at REAL,
    answer      TEXT            -- An `Answer`, as JSON. It names messages, and holds no text.
) STRICT;

CREATE INDEX api_requests_by_channel ON api_requests (channel_id);
CREATE INDEX api_requests_by_digest ON api_requests (digest);
CREATE INDEX api_requests_by_key ON api_requests (request_key) WHERE request_key NOT NULL;
CREATE INDEX api_requests_by_bot ON api_requests (bot_id);
CREATE INDEX api_requests_of_visitors ON api_requests (audience_id) WHERE audience_id != 'home';
