CREATE TABLE deadlines (
    kind    TEXT NOT NULL,
    subject TEXT NOT NULL,
    due_at  REAL NOT NULL,
    PRIMARY KEY (kind, subject)
) STRICT, WITHOUT ROWID;

CREATE INDEX deadlines_by_time ON deadlines (due_at);
