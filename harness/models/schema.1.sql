CREATE TABLE models (
    name   TEXT PRIMARY KEY,
    config TEXT NOT NULL  -- A `Model`, as JSON.
) STRICT, WITHOUT ROWID;
