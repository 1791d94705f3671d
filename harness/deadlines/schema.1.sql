CREATE TABLE deadlines (
    kind    TEXT NOT NULL,
    subject TEXT NOT NULL,
    due_at  REAL NOT NULL,
    set_at  REAL NOT NULL,  -- If this is still to come, the clock has been put back.
    PRIMARY KEY (kind, subject)
) STRICT, WITHOUT ROWID;

CREATE INDEX deadlines_by_time ON deadlines (due_at);
CREATE INDEX deadlines_by_setting ON deadlines (set_at);
