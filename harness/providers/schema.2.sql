-- Null is guest, or member for the DM of a trusted sender.
ALTER TABLE conversation_grants ADD COLUMN access TEXT;
CREATE INDEX grants_at_home ON conversation_grants (account_id)
    WHERE access = 'home' AND revoked_at IS NULL;
ALTER TABLE outbox_intents ADD COLUMN audience_id TEXT NOT NULL DEFAULT 'home';
CREATE INDEX intents_by_audience ON outbox_intents (bot_id, audience_id);
-- By the Human, so that it needs no access. Those from before audiences go as they would have.
ALTER TABLE outbox_intents ADD COLUMN approved INTEGER NOT NULL DEFAULT 0;
UPDATE outbox_intents SET approved = 1 WHERE state != 'sent';

-- It came from a backup, and may not connect yet.
ALTER TABLE provider_accounts ADD COLUMN restored INTEGER NOT NULL DEFAULT 0;
UPDATE provider_accounts SET restored = 1 WHERE key_id = 'restored';

CREATE INDEX intents_by_source ON outbox_intents (source_event_id) WHERE source_event_id NOT NULL;

ALTER TABLE outbox_intents ADD COLUMN kind TEXT NOT NULL DEFAULT 'own';
ALTER TABLE outbox_intents ADD COLUMN message_id TEXT;  -- As a Channel has it. For a line, its cause.
ALTER TABLE outbox_intents ADD COLUMN buttons TEXT;     -- live, or spent and still to be removed.
UPDATE outbox_intents SET message_id = 'msg_' || substr(token, 1, 12)  -- See messaging's step.
WHERE EXISTS (SELECT 1 FROM placements WHERE message_id = 'msg_' || substr(token, 1, 12));
CREATE INDEX intents_by_message ON outbox_intents (message_id) WHERE message_id NOT NULL;
CREATE INDEX intents_with_buttons ON outbox_intents (account_id) WHERE buttons NOT NULL;

-- The Human's own identities on an account's platform.
CREATE TABLE linked_identities (
    account_id      TEXT NOT NULL REFERENCES provider_accounts,
    sender_id       TEXT NOT NULL,
    name            TEXT NOT NULL,
    conversation_id TEXT,              -- Their DM, once it is known and has been granted.
    told_through    INTEGER NOT NULL,  -- The revision of the bot's DM up to which that was told.
    PRIMARY KEY (account_id, sender_id)
) STRICT, WITHOUT ROWID;

-- A message that shows an answer while it is being written. Its text is not kept.
CREATE TABLE growing_messages (
    draft_id        TEXT NOT NULL,
    account_id      TEXT NOT NULL REFERENCES provider_accounts,
    audience_id     TEXT NOT NULL,
    conversation_id TEXT NOT NULL,
    thread_id       TEXT,
    reply_to        TEXT,
    external_id     TEXT,     -- Null until the platform has confirmed it.
    intent_id       INTEGER,  -- The send whose first part takes its place.
    PRIMARY KEY (account_id, conversation_id, draft_id)
) STRICT, WITHOUT ROWID;

-- Whoever sends the bot this code is linked.
CREATE TABLE link_codes (
    account_id TEXT PRIMARY KEY REFERENCES provider_accounts,
    digest     TEXT NOT NULL,
    made_at    REAL NOT NULL
) STRICT, WITHOUT ROWID;

-- The ids that conversations had, under which a platform may deliver an event again.
CREATE TABLE moved_conversations (
    account_id TEXT NOT NULL REFERENCES provider_accounts,
    old_id     TEXT NOT NULL,
    new_id     TEXT NOT NULL,
    renumbered INTEGER NOT NULL,
    PRIMARY KEY (account_id, old_id)
) STRICT, WITHOUT ROWID;

CREATE INDEX intents_by_file ON outbox_intents (file_id) WHERE file_id NOT NULL;
CREATE INDEX intents_by_conversation ON outbox_intents (conversation_id);
