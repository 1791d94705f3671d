-- `harness/devices` has taken their rows.
DROP TABLE browser_sessions;
DROP TABLE browser_audit;
DROP TABLE browser_waiters;

-- The profile that the Human has named for a member. Without one, it has no browser.
CREATE TABLE member_browsers (
    bot_id      TEXT NOT NULL REFERENCES bots,
    audience_id TEXT NOT NULL REFERENCES audiences,
    profile     TEXT NOT NULL,
    PRIMARY KEY (bot_id, audience_id)
) STRICT, WITHOUT ROWID;

-- The Human's daily browsers. Each one's key is made from its id and the gateway's token.
CREATE TABLE browser_extensions (
    extension_id TEXT PRIMARY KEY,
    name         TEXT NOT NULL,
    paired_at    REAL NOT NULL
) STRICT, WITHOUT ROWID;

-- While a bot has a row, its own calls go there, and not to its profile.
CREATE TABLE browser_shares (
    bot_id       TEXT PRIMARY KEY REFERENCES bots,
    extension_id TEXT NOT NULL UNIQUE REFERENCES browser_extensions,
    mode         TEXT NOT NULL CHECK (mode IN ('read', 'control', 'profile'))
) STRICT, WITHOUT ROWID;
