CREATE TABLE library_assets (
    asset_id    TEXT PRIMARY KEY,
    kind        TEXT NOT NULL,
    name        TEXT NOT NULL,
    name_key    TEXT NOT NULL,
    revision    INTEGER NOT NULL DEFAULT 1,
    excerpt     TEXT NOT NULL,
    card_id     TEXT,  -- It may name a card that is gone.
    entries     INTEGER NOT NULL DEFAULT 0,
    entry_bytes INTEGER NOT NULL DEFAULT 0,
    next_entry  INTEGER NOT NULL DEFAULT 0,
    avatar      TEXT,
    fingerprint TEXT,  -- Of what was imported, until that is edited.
    created_at  REAL NOT NULL,
    updated_at  REAL NOT NULL,
    content     TEXT NOT NULL
) STRICT;
CREATE INDEX library_by_name ON library_assets (name_key, asset_id);
CREATE INDEX library_by_card ON library_assets (card_id) WHERE card_id IS NOT NULL;
CREATE INDEX library_by_fingerprint ON library_assets (fingerprint) WHERE fingerprint IS NOT NULL;

-- The next two tables have no foreign key, for the reason that bulk.py gives.
CREATE TABLE library_entries (
    owner    TEXT NOT NULL,
    entry_id INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    entry    TEXT NOT NULL,
    unread   TEXT NOT NULL,  -- The fields of its file that only an export needs.
    PRIMARY KEY (owner, entry_id)
) STRICT;

CREATE TABLE library_pieces (
    owner TEXT NOT NULL,
    piece INTEGER NOT NULL,
    data  BLOB NOT NULL,
    PRIMARY KEY (owner, piece)
) STRICT;
