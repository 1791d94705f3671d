-- A row means that its file is whole and on disk.
CREATE TABLE attachments (
    file_id    TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    mime       TEXT NOT NULL,
    size       INTEGER NOT NULL,
    sha256     TEXT NOT NULL,
    owner_id   TEXT NOT NULL,  -- Who uploaded or imported it.
    upload_key TEXT,
    UNIQUE (owner_id, upload_key)
) STRICT, WITHOUT ROWID;

-- The messages that carry each file.
CREATE TABLE attachment_uses (
    use_id          INTEGER PRIMARY KEY,
    file_id         TEXT NOT NULL REFERENCES attachments,
    channel_id      TEXT NOT NULL,
    source_event_id INTEGER NOT NULL REFERENCES source_events
) STRICT;

CREATE INDEX uses_by_file ON attachment_uses (file_id, channel_id);
CREATE INDEX uses_by_channel ON attachment_uses (channel_id);

-- The files that an Orchestrator has handed to an Assignment.
CREATE TABLE attachment_loans (
    file_id       TEXT NOT NULL REFERENCES attachments ON DELETE CASCADE,
    assignment_id TEXT NOT NULL REFERENCES sessions,
    PRIMARY KEY (file_id, assignment_id)
) STRICT, WITHOUT ROWID;
