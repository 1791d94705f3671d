-- At most one row.
CREATE TABLE web_search (
    one      INTEGER PRIMARY KEY CHECK (one = 1),
    provider TEXT NOT NULL,
    base_url TEXT NOT NULL,
    key_id   TEXT
) STRICT;

-- When each bot last asked the Human to pick a service.
CREATE TABLE web_search_requests (
    bot_id   TEXT PRIMARY KEY REFERENCES bots,
    asked_at REAL NOT NULL
) STRICT, WITHOUT ROWID;
