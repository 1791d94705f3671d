CREATE TABLE roster_sections (
    section_id TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    position   INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- Only Channels that the Human has arranged have a row.
CREATE TABLE roster_entries (
    channel_id TEXT PRIMARY KEY REFERENCES channels,
    pinned     INTEGER NOT NULL DEFAULT 0,
    hidden     INTEGER,  -- Null hides a DM between bots, and shows the rest.
    section_id TEXT REFERENCES roster_sections ON DELETE SET NULL,
    position   INTEGER
) STRICT, WITHOUT ROWID;
