ALTER TABLE unadmitted_events ADD COLUMN audience_id TEXT NOT NULL DEFAULT 'home';

-- Each place is a Channel too, which the Human can read and search.
INSERT INTO channels (channel_id, kind, name, name_key)
SELECT place_id, 'external', iif(name != '', name, concat_ws(' ', 'Unnamed',
    upper(substr(platform, 1, 1)) || substr(platform, 2), iif(kind = 'dm', 'DM', 'conversation'))), ''
FROM places;

-- Ids follow time, but for these: what bots had sent to platforms before this generation.
-- Among themselves, they do.
CREATE TABLE backdated_events (
    first_id INTEGER NOT NULL,
    last_id  INTEGER NOT NULL
) STRICT;

CREATE TEMP TABLE sends AS
SELECT (SELECT coalesce(max(source_event_id), 0) FROM source_events)
        + row_number() OVER (ORDER BY created_at, intent_id) AS event_id,
    'msg_' || substr(token, 1, 12) AS message_id, place_id, i.bot_id, created_at, text, file_id
FROM outbox_intents AS i JOIN provider_accounts AS a USING (account_id)
JOIN places ON place_id = (
    SELECT place_id FROM places WHERE conversation_id = i.conversation_id
    AND realm IN (a.realm, a.account_id))
WHERE parts_sent AND code IS NOT 'purged';

INSERT INTO backdated_events (first_id, last_id)
SELECT min(event_id), max(event_id) FROM sends HAVING count(*);

INSERT INTO source_events
    (source_event_id, channel_id, author_kind, author_id, created_at, about, text)
SELECT event_id, place_id, 'bot', bot_id, created_at,
    iif(name IS NULL, json_object('message_id', message_id),
        json_object('message_id', message_id, 'attachments', json_array(
            json_object('file_id', file_id, 'name', name, 'mime', mime, 'size', size)))),
    text
FROM sends LEFT JOIN attachments USING (file_id);

INSERT INTO attachment_uses (file_id, channel_id, source_event_id)
SELECT file_id, place_id, event_id FROM sends JOIN attachments USING (file_id) ORDER BY event_id;

INSERT INTO placements (channel_id, revision, message_id, source_event_id, human_revision)
SELECT place_id, row_number() OVER (PARTITION BY place_id ORDER BY created_at, first_id),
    message_id, event_id, 0
FROM (
    SELECT place_id, created_at, source_event_id AS first_id,
        (SELECT about ->> 'message_id' FROM source_events WHERE source_event_id = head_id)
            AS message_id,
        head_id AS event_id
    FROM external_messages AS m JOIN source_events ON source_event_id = (
        SELECT min(source_event_id) FROM source_revisions WHERE message_key = m.message_key)
    UNION ALL SELECT place_id, created_at, event_id, message_id, event_id FROM sends
);

DROP TABLE sends;

-- Messages that the Human has read or written while an earlier one is still unread.
CREATE TABLE read_ahead (
    channel_id TEXT NOT NULL REFERENCES channels,
    revision   INTEGER NOT NULL,
    PRIMARY KEY (channel_id, revision)
) STRICT, WITHOUT ROWID;

CREATE TABLE group_avatars (
    channel_id TEXT PRIMARY KEY REFERENCES channels,
    name       TEXT NOT NULL,
    recipe     TEXT,          -- As JSON.
    picture    BLOB NOT NULL  -- Last, so that the roster does not read it.
) STRICT;

CREATE INDEX sent_to_bots ON source_events (author_id, created_at) WHERE channel_id GLOB 'bdm_*';

-- Derived, as far as `count_progress` says: see counts.py.
CREATE TABLE message_counts (
    subject     TEXT NOT NULL,  -- A group's id, or a bot's for what it said anywhere.
    day         TEXT NOT NULL,  -- In the profile's time zone.
    author_kind TEXT NOT NULL,
    author_id   TEXT NOT NULL,  -- Empty for all the people on platforms.
    messages    INTEGER NOT NULL,
    PRIMARY KEY (subject, day, author_kind, author_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE count_progress (
    scope           TEXT PRIMARY KEY,
    zone            TEXT NOT NULL,
    counted_through INTEGER NOT NULL  -- A group's revision, or for the bots a Source Event.
) STRICT, WITHOUT ROWID;

-- What was said in a Channel of the Human's for a guest or a member.
CREATE INDEX said_via ON source_events (about ->> '$.via.audience_id')
    WHERE channel_id NOT NULL AND instr(about, '"via":');
