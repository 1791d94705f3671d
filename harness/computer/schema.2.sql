CREATE TABLE computer_access (
    bot_id  TEXT PRIMARY KEY REFERENCES bots,
    enabled INTEGER NOT NULL,
    target  TEXT NOT NULL,
    paused  INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
