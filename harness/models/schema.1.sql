CREATE TABLE models (
    name   TEXT PRIMARY KEY,
    config TEXT NOT NULL  -- A `Model`, as JSON.
) STRICT, WITHOUT ROWID;

CREATE TABLE model_presets (
    name     TEXT PRIMARY KEY,
    revision INTEGER NOT NULL,
    plan     TEXT NOT NULL  -- A `Plan`, as JSON.
) STRICT, WITHOUT ROWID;
