CREATE TABLE workspace_grants (
    grant_id            TEXT PRIMARY KEY,
    bot_id              TEXT NOT NULL REFERENCES bots,
    path                TEXT NOT NULL,  -- With no symbolic link in it when it was granted.
    orchestrator_writes INTEGER NOT NULL,
    granted_at          REAL NOT NULL,
    revoked_at          REAL,
    -- From a Restore until the Human says which folder it is here. Meanwhile it opens nothing.
    unmapped            INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

CREATE UNIQUE INDEX active_grants ON workspace_grants (bot_id, path) WHERE revoked_at IS NULL;

-- Fixed when an Assignment is created.
CREATE TABLE assignment_access (
    session_id  TEXT PRIMARY KEY REFERENCES sessions,
    grant_id    TEXT REFERENCES workspace_grants,
    memory      TEXT NOT NULL,
    full_access INTEGER NOT NULL,
    for_outsider INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE INDEX access_by_grant ON assignment_access (grant_id) WHERE grant_id IS NOT NULL;

-- Every call that needed approval, however it was settled: this is the audit trail.
CREATE TABLE approvals (
    approval_id INTEGER PRIMARY KEY,
    bot_id      TEXT NOT NULL REFERENCES bots,
    session_id  TEXT NOT NULL REFERENCES sessions,
    root_id     TEXT NOT NULL REFERENCES sessions,
    tool        TEXT NOT NULL,
    power       TEXT NOT NULL,
    scope       TEXT NOT NULL,
    state       TEXT NOT NULL,
    decided_by  TEXT,
    asked_at    REAL NOT NULL,
    expires_at  REAL NOT NULL,
    decided_at  REAL,
    title       TEXT NOT NULL,
    input       TEXT NOT NULL
) STRICT;

CREATE INDEX open_approvals ON approvals (bot_id) WHERE state = 'pending';
CREATE INDEX approvals_by_bot ON approvals (bot_id);

CREATE TABLE approval_rules (
    rule_id    TEXT PRIMARY KEY,
    bot_id     TEXT NOT NULL REFERENCES bots,
    tool       TEXT NOT NULL,
    power      TEXT NOT NULL,
    scope      TEXT NOT NULL,
    created_at REAL NOT NULL,
    input      TEXT  -- Null for a broad rule.
) STRICT;

CREATE INDEX rules_by_tool ON approval_rules (bot_id, tool);

-- An Orchestrator's questions and requests for a Grant. The text is in the card's Source Event.
CREATE TABLE cards (
    card_id    INTEGER PRIMARY KEY REFERENCES source_events,
    bot_id     TEXT NOT NULL REFERENCES bots,
    kind       TEXT NOT NULL,
    path       TEXT,
    options    TEXT NOT NULL,  -- As JSON.
    settled_at REAL
) STRICT;

CREATE INDEX open_cards ON cards (bot_id) WHERE settled_at IS NULL;

-- Fixed as each arrives: trusting a sender later does not reach back.
CREATE TABLE outsider_events (
    source_event_id INTEGER PRIMARY KEY REFERENCES source_events
) STRICT;
