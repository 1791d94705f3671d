DELETE FROM browser_waiters WHERE for_outsider;
ALTER TABLE browser_waiters DROP COLUMN for_outsider;

-- The profile that the Human has named for a member. Without one, it has no browser.
CREATE TABLE member_browsers (
    bot_id      TEXT NOT NULL REFERENCES bots,
    audience_id TEXT NOT NULL REFERENCES audiences,
    profile     TEXT NOT NULL,
    PRIMARY KEY (bot_id, audience_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX browser_audit_by_session ON browser_audit (session_id);
