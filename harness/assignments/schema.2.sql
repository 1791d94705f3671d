-- Whether its Orchestrator asked for its route, rather than leaving it to the Model Plan.
ALTER TABLE assignments ADD COLUMN route_chosen INTEGER NOT NULL DEFAULT 0;

UPDATE assignments SET route_chosen = 1 WHERE EXISTS (
    SELECT 1 FROM sessions JOIN bots USING (bot_id), json_each(bots.routes) AS route
    WHERE session_id = assignment_id AND route.key > 0
    AND route.value ->> 'model' = sessions.model AND route.value ->> 'effort' IS sessions.effort
);

ALTER TABLE assignments ADD COLUMN audience_id TEXT NOT NULL DEFAULT 'home';

-- Those that were for an outsider, whose Sessions the upgrade has retired.
UPDATE assignments SET activity = 'stopped', continuity_key = NULL, open_ask = NULL
WHERE activity IN ('running', 'idle')
AND (SELECT retired FROM sessions WHERE session_id = assignment_id);

DROP INDEX continuity_keys;
CREATE UNIQUE INDEX continuity_keys ON assignments (bot_id, audience_id, continuity_key)
    WHERE continuity_key IS NOT NULL;
CREATE INDEX assignments_by_audience ON assignments (bot_id, audience_id, updated_at);

-- What they are grouped by: a Grant's id, `MACHINE:FOLDER`, or empty for a folder of its own here.
ALTER TABLE assignments ADD COLUMN place TEXT NOT NULL DEFAULT '';
UPDATE assignments SET place = grant_id FROM assignment_access
WHERE session_id = assignment_id AND grant_id NOT NULL;
CREATE INDEX assignments_by_place ON assignments (bot_id, place, updated_at);

ALTER TABLE capacity_waiters RENAME TO old_capacity_waiters;

-- Audiences that were refused for want of a slot, until each is told of a free one.
CREATE TABLE capacity_waiters (
    bot_id      TEXT NOT NULL REFERENCES bots,
    audience_id TEXT NOT NULL DEFAULT 'home',
    channel_id  TEXT NOT NULL,
    root_id     INTEGER NOT NULL,
    hop         INTEGER NOT NULL,
    machine_id  TEXT NOT NULL DEFAULT '',  -- Whose slots it waits for. Empty for the host's.
    PRIMARY KEY (bot_id, audience_id, machine_id)
) STRICT, WITHOUT ROWID;

INSERT INTO capacity_waiters (bot_id, channel_id, root_id, hop) SELECT * FROM old_capacity_waiters;
DROP TABLE old_capacity_waiters;
CREATE INDEX assignments_of_visitors ON assignments (audience_id) WHERE audience_id != 'home';
