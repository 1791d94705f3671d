CREATE TABLE memory_scans (
    bot_id   TEXT PRIMARY KEY REFERENCES bots,
    baseline TEXT NOT NULL,  -- `Baseline`, as JSON.
    untold   TEXT NOT NULL,  -- `OutsideEdits` that wait for the item below to be read.
    told_id  INTEGER REFERENCES source_events
) STRICT;

-- When the bot's own tools could write, since its last scan.
CREATE TABLE memory_work (
    bot_id  TEXT NOT NULL REFERENCES bots,
    began   REAL NOT NULL,
    ended   REAL NOT NULL,
    removes INTEGER NOT NULL
) STRICT;

CREATE INDEX memory_work_by_bot ON memory_work (bot_id, began);
