-- Written before its file, so that no export exists which a purge's report would not name.
CREATE TABLE exports (
    export_id   TEXT PRIMARY KEY,
    bot_id      TEXT NOT NULL,
    path        TEXT NOT NULL,
    channel_ids TEXT NOT NULL,  -- Whose messages it holds, as JSON.
    exported_at REAL NOT NULL
) STRICT, WITHOUT ROWID;

-- Import Receipts. A row comes before its Memory, so that a crash strands no folder.
CREATE TABLE imports (
    bot_id      TEXT PRIMARY KEY,
    digest      TEXT NOT NULL,
    export_id   TEXT NOT NULL,
    archive     TEXT,
    imported_at REAL  -- Null until the bot exists.
) STRICT, WITHOUT ROWID;
