CREATE TABLE machines (
    machine_id TEXT PRIMARY KEY,
    name       TEXT NOT NULL UNIQUE,
    config     TEXT NOT NULL  -- The whole record, as JSON.
) STRICT, WITHOUT ROWID;

CREATE TABLE machine_grants (
    bot_id     TEXT NOT NULL REFERENCES bots,
    machine_id TEXT NOT NULL REFERENCES machines,
    folders    TEXT NOT NULL,  -- As JSON.
    PRIMARY KEY (bot_id, machine_id)
) STRICT, WITHOUT ROWID;

CREATE INDEX grants_by_machine ON machine_grants (machine_id);
