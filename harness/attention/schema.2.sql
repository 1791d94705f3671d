ALTER TABLE admissions ADD COLUMN audience_id TEXT NOT NULL DEFAULT 'home';

DROP INDEX live_admissions;
CREATE INDEX live_admissions
    ON admissions (bot_id, state, audience_id, lane, channel_id, source_event_id)
    WHERE settled_at IS NULL;

ALTER TABLE root_wakes ADD COLUMN empty_wakes INTEGER NOT NULL DEFAULT 0;  -- Since any work.
UPDATE root_wakes SET empty_wakes = wakes WHERE origin = 'bot';

-- How far each causal root's bot messages have come.
CREATE TABLE chains (
    root_id       INTEGER PRIMARY KEY,
    latest        TEXT NOT NULL,     -- The ids of its newest few, as JSON.
    work_event_id INTEGER NOT NULL,  -- The newest that moved things on,
    work_hop      INTEGER NOT NULL   -- and its hop.
) STRICT;

CREATE TABLE group_limits (
    channel_id TEXT PRIMARY KEY,
    messages   INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE INDEX backlog_of_visitors ON admissions (bot_id, audience_id, size)
    WHERE settled_at IS NULL AND ready_at IS NOT NULL AND audience_id != 'home';
CREATE INDEX admissions_of_visitors ON admissions (audience_id) WHERE audience_id != 'home';
