-- All of these are projections: `projection.rebuild` makes them again from a story's log.
-- A `position`, `since`, `until` or `seq` is the number of an event in that log.

CREATE TABLE stories (
    story_id         TEXT PRIMARY KEY REFERENCES sessions,
    title            TEXT NOT NULL DEFAULT '',
    card_id          TEXT,
    status           TEXT NOT NULL DEFAULT 'idle',
    failure          TEXT,
    replacing        INTEGER,
    revision         INTEGER NOT NULL DEFAULT 0,
    profile_revision INTEGER NOT NULL DEFAULT 0,
    state_revision   INTEGER NOT NULL DEFAULT 0,
    message_count    INTEGER NOT NULL DEFAULT 0,
    forked_from      TEXT,
    deleted          INTEGER NOT NULL DEFAULT 0,
    created_at       REAL NOT NULL,
    updated_at       REAL NOT NULL,
    context_seq      INTEGER,  -- Of the newest turn, but for a regeneration that was given up.
    profile          TEXT NOT NULL DEFAULT '{}'
) STRICT;

CREATE INDEX stories_by_age ON stories (deleted, updated_at, story_id);
CREATE INDEX writing_stories ON stories (story_id) WHERE status = 'writing';

-- A row for each version of a message, so that a past context can be shown as it was.
CREATE TABLE story_messages (
    story_id     TEXT NOT NULL,
    since        INTEGER NOT NULL,
    until        INTEGER,
    hidden       INTEGER NOT NULL DEFAULT 0,  -- It ended by a retraction, not by an edit.
    position     INTEGER NOT NULL,
    message_id   TEXT NOT NULL,
    role         TEXT NOT NULL,
    tokens       INTEGER NOT NULL,
    created_at   REAL NOT NULL,
    context_seq  INTEGER,
    wrote_assets INTEGER NOT NULL,
    warnings     TEXT NOT NULL,
    run_summary  TEXT NOT NULL,
    text         TEXT NOT NULL,
    UNIQUE (story_id, since)
) STRICT;

CREATE UNIQUE INDEX standing_messages ON story_messages (story_id, position, tokens, since)
    WHERE until IS NULL;
CREATE INDEX story_messages_by_id ON story_messages (story_id, message_id, since);
CREATE INDEX hidden_messages ON story_messages (story_id, until, position) WHERE hidden;

CREATE TABLE story_steps (
    story_id   TEXT NOT NULL,
    seq        INTEGER NOT NULL,
    until      INTEGER,
    owned      INTEGER NOT NULL,  -- Whether they go with a message.
    steps      TEXT NOT NULL,
    checkpoint TEXT,              -- Now and then the state after them, to undo later ones from.
    UNIQUE (story_id, seq)
) STRICT;

CREATE INDEX story_checkpoints ON story_steps (story_id, seq) WHERE checkpoint IS NOT NULL;

CREATE TABLE story_states (story_id TEXT PRIMARY KEY, state TEXT NOT NULL) STRICT;

CREATE TABLE story_summaries (
    story_id TEXT NOT NULL,
    through  INTEGER NOT NULL,
    seq      INTEGER NOT NULL,
    text     TEXT NOT NULL,
    UNIQUE (story_id, through)
) STRICT;

CREATE TABLE story_passages (
    story_id TEXT NOT NULL,
    name     TEXT NOT NULL,
    seq      INTEGER NOT NULL,
    PRIMARY KEY (story_id, name)
) STRICT, WITHOUT ROWID;

CREATE INDEX story_passages_by_age ON story_passages (story_id, seq);
