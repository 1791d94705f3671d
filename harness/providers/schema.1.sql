-- Credentials are in a private file that `key_id` names. A removed account keeps its row.
CREATE TABLE provider_accounts (
    account_id     TEXT PRIMARY KEY,
    platform       TEXT NOT NULL,
    name           TEXT NOT NULL,
    fingerprint    TEXT NOT NULL,
    user_id        TEXT NOT NULL,
    realm          TEXT NOT NULL,
    base_url       TEXT NOT NULL,
    key_id         TEXT,            -- Null once removed.
    binding_id     TEXT UNIQUE,
    bot_id         TEXT REFERENCES bots,
    paused         INTEGER NOT NULL DEFAULT 0,
    accept_after   REAL NOT NULL DEFAULT 0,  -- What was sent earlier fell into a pause.
    complete_until REAL NOT NULL,            -- Nothing before this is missing.
    attempts       INTEGER NOT NULL DEFAULT 0,  -- To connect, since one last held.
    attempted_at   REAL NOT NULL DEFAULT 0,
    problem        TEXT,            -- Set while it cannot work until the Human acts.
    problem_at     REAL
) STRICT, WITHOUT ROWID;

CREATE UNIQUE INDEX live_accounts ON provider_accounts (platform, fingerprint)
    WHERE key_id IS NOT NULL;
CREATE INDEX accounts_by_bot ON provider_accounts (bot_id) WHERE bot_id IS NOT NULL;

CREATE TABLE conversation_grants (
    grant_id        TEXT PRIMARY KEY,
    account_id      TEXT NOT NULL REFERENCES provider_accounts,
    conversation_id TEXT NOT NULL,  -- Or '*'.
    can_post        INTEGER NOT NULL,
    collect         TEXT,           -- The Human's choice, which holds against the bot's.
    paused          INTEGER NOT NULL,
    accept_after    REAL NOT NULL,
    granted_at      REAL NOT NULL,
    revoked_at      REAL
) STRICT, WITHOUT ROWID;

CREATE UNIQUE INDEX live_conversation_grants ON conversation_grants (account_id, conversation_id)
    WHERE revoked_at IS NULL;

CREATE TABLE grant_routes (
    grant_id   TEXT NOT NULL REFERENCES conversation_grants,
    channel_id TEXT NOT NULL REFERENCES channels,
    PRIMARY KEY (grant_id, channel_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE trusted_senders (
    account_id TEXT NOT NULL REFERENCES provider_accounts,
    sender_id  TEXT NOT NULL,
    name       TEXT NOT NULL,
    PRIMARY KEY (account_id, sender_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE platform_defaults (
    platform TEXT PRIMARY KEY,
    collect  TEXT NOT NULL,
    mode     TEXT NOT NULL,
    count    INTEGER NOT NULL,
    seconds  REAL NOT NULL
) STRICT, WITHOUT ROWID;

-- A granted conversation. Its id stands where a Channel's would in an Inbox.
CREATE TABLE places (
    place_id        TEXT PRIMARY KEY,
    platform        TEXT NOT NULL,
    realm           TEXT NOT NULL,  -- The accounts' realm if they share it, else the account's id.
    conversation_id TEXT NOT NULL,
    kind            TEXT NOT NULL,
    name            TEXT NOT NULL,
    -- The chain of the last send there, which another bot's answer continues.
    chain_root_id   INTEGER,
    chain_hop       INTEGER NOT NULL DEFAULT 0,
    chain_at        REAL NOT NULL DEFAULT 0,
    UNIQUE (realm, conversation_id)
) STRICT, WITHOUT ROWID;

-- What each account has heard from. For a conversation without a Grant, this is all that is kept.
CREATE TABLE sightings (
    account_id      TEXT NOT NULL REFERENCES provider_accounts,
    conversation_id TEXT NOT NULL,
    kind            TEXT NOT NULL,
    name            TEXT NOT NULL,
    sender_id       TEXT NOT NULL,
    sender_name     TEXT NOT NULL,
    standing        TEXT NOT NULL,  -- requested, declined or heard.
    first_at        REAL NOT NULL,
    PRIMARY KEY (account_id, conversation_id)
) STRICT, WITHOUT ROWID;

CREATE INDEX requested_sightings ON sightings (account_id) WHERE standing = 'requested';

-- What a bot collects in a place or, with a thread's id, in one thread of it.
CREATE TABLE collection_rules (
    bot_id    TEXT NOT NULL REFERENCES bots,
    place_id  TEXT NOT NULL REFERENCES places,
    thread_id TEXT NOT NULL,
    collect   TEXT NOT NULL,
    editor    TEXT NOT NULL,
    edited_at REAL NOT NULL,
    PRIMARY KEY (bot_id, place_id, thread_id)
) STRICT, WITHOUT ROWID;

-- One for each message of a place, however many accounts received it and however often.
CREATE TABLE external_messages (
    message_key INTEGER PRIMARY KEY,
    place_id    TEXT NOT NULL REFERENCES places,
    external_id TEXT NOT NULL,
    thread_id   TEXT,
    sent_at     REAL NOT NULL,
    head_id     INTEGER NOT NULL REFERENCES source_events,  -- Its current Source Revision.
    version     REAL NOT NULL,
    revised_by  TEXT NOT NULL,  -- The account that delivered that.
    revision    TEXT,
    UNIQUE (place_id, external_id)
) STRICT;

CREATE INDEX messages_by_place ON external_messages (place_id);

CREATE TABLE source_revisions (
    source_event_id INTEGER PRIMARY KEY REFERENCES source_events,
    message_key     INTEGER NOT NULL REFERENCES external_messages
) STRICT;

CREATE INDEX revisions_by_message ON source_revisions (message_key);

-- A recall, or an edit that was not collected, of a message that may still be on its way.
CREATE TABLE tombstones (
    account_id      TEXT NOT NULL REFERENCES provider_accounts,
    conversation_id TEXT NOT NULL,
    external_id     TEXT NOT NULL,
    version         REAL,  -- Earlier ones are outdated. NULL after a recall: all are.
    PRIMARY KEY (account_id, conversation_id, external_id)
) STRICT, WITHOUT ROWID;

-- Each bot that has been given a message, and under which terms, so that a revision follows it.
CREATE TABLE deliveries (
    message_key  INTEGER NOT NULL REFERENCES external_messages,
    bot_id       TEXT NOT NULL REFERENCES bots,
    source_class TEXT NOT NULL,
    channel_id   TEXT NOT NULL,
    files        TEXT,  -- As its own account received them. Null if that has not.
    PRIMARY KEY (message_key, bot_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE external_placements (
    message_key INTEGER NOT NULL REFERENCES external_messages,
    channel_id  TEXT NOT NULL REFERENCES channels,
    PRIMARY KEY (message_key, channel_id)
) STRICT, WITHOUT ROWID;

-- The roots of turns that had several askers. Work that goes back to one may be for another.
CREATE TABLE shared_roots (
    bot_id  TEXT NOT NULL REFERENCES bots,
    root_id INTEGER NOT NULL,
    PRIMARY KEY (bot_id, root_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE outbox_intents (
    intent_id       INTEGER PRIMARY KEY,
    bot_id          TEXT NOT NULL REFERENCES bots,
    account_id      TEXT NOT NULL REFERENCES provider_accounts,
    grant_id        TEXT NOT NULL REFERENCES conversation_grants,
    conversation_id TEXT NOT NULL,
    thread_id       TEXT,
    reply_to        TEXT,
    source_event_id INTEGER REFERENCES source_events,  -- The revision that a reply answers.
    root_id         INTEGER NOT NULL,
    hop             INTEGER NOT NULL,
    file_id         TEXT REFERENCES attachments,
    state           TEXT NOT NULL,
    code            TEXT,
    detail          TEXT,
    dismissed       INTEGER NOT NULL DEFAULT 0,
    token           TEXT NOT NULL UNIQUE,  -- With a part's number, its idempotency key.
    part_count      INTEGER,
    parts_sent      INTEGER NOT NULL DEFAULT 0,
    started_at      REAL,                  -- Of the first call that may have sent the next part.
    attempts        INTEGER NOT NULL DEFAULT 0,
    not_before      REAL NOT NULL DEFAULT 0,
    created_at      REAL NOT NULL,
    settled_at      REAL,
    text            TEXT NOT NULL
) STRICT;

CREATE INDEX open_intents ON outbox_intents (account_id, conversation_id, intent_id)
    WHERE state IN ('queued', 'sending');
CREATE INDEX troubled_intents ON outbox_intents (intent_id)
    WHERE state IN ('unknown-outcome', 'failed') AND NOT dismissed;
CREATE INDEX intents_by_bot ON outbox_intents (bot_id);

-- Fixed before the first is sent, so that an upgrade cannot split the rest differently.
CREATE TABLE outbox_parts (
    intent_id   INTEGER NOT NULL REFERENCES outbox_intents,
    number      INTEGER NOT NULL,
    external_id TEXT,  -- The platform's receipt.
    text        TEXT,  -- Null for the file.
    PRIMARY KEY (intent_id, number)
) STRICT;

CREATE INDEX parts_by_receipt ON outbox_parts (external_id) WHERE external_id IS NOT NULL;
