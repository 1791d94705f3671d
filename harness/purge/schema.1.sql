-- The entries of the Purge Ledger that this file has been through.
CREATE TABLE applied_purges (
    purge_id TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;
