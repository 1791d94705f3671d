DELETE FROM approval_rules WHERE power GLOB 'outsider*';

DROP TABLE outsider_events;
ALTER TABLE assignment_access DROP COLUMN for_outsider;

-- Where in its log a tool first brought a Session outside text.
CREATE TABLE exposures (
    session_id TEXT PRIMARY KEY REFERENCES sessions,
    row_id     INTEGER NOT NULL  -- Of the event: see harness/sessions/packs.py.
) STRICT, WITHOUT ROWID;

INSERT INTO exposures (session_id, row_id)
SELECT session_id, min(e.rowid) FROM session_events AS e, json_each(event, '$.blocks') AS block
WHERE event GLOB '{"type":"response"*' AND (
    block.value ->> 'name' IN ('web_fetch', 'channel_read', 'bridge_read', 'bridge_context')
    OR block.value ->> 'name' GLOB 'browser_*'
    OR block.value ->> 'name' GLOB 'mcp_*'
    OR block.value ->> 'name' GLOB '*_attachment_*')
GROUP BY session_id;

-- Then `input` is how a command begins: see prefixes.py.
ALTER TABLE approval_rules ADD COLUMN is_prefix INTEGER NOT NULL DEFAULT 0;

-- The call, or in the background the job, that it keeps from running. A yes clears this.
ALTER TABLE approvals ADD COLUMN holds TEXT;
CREATE INDEX holding_approvals ON approvals (holds) WHERE holds IS NOT NULL;

-- The Channel that the turn was for. Its notice is in the DM all the same, out of other bots' sight.
ALTER TABLE approvals ADD COLUMN asked_in TEXT;
ALTER TABLE cards ADD COLUMN asked_in TEXT;

ALTER TABLE cards ADD COLUMN answer_id INTEGER;  -- The Source Event of its first answer.

-- Without these, erasing one Session reads every approval.
CREATE INDEX approvals_by_session ON approvals (session_id);
CREATE INDEX approvals_by_root ON approvals (root_id);
CREATE INDEX grants_by_path ON workspace_grants (path);

-- The Machine that it works on, which may have been removed since.
ALTER TABLE assignment_access ADD COLUMN machine_id TEXT;
ALTER TABLE assignment_access ADD COLUMN machine_folder TEXT;  -- A path, or an address to clone.
CREATE INDEX access_by_machine ON assignment_access (machine_id) WHERE machine_id IS NOT NULL;
CREATE INDEX access_beyond_grants ON assignment_access (session_id)
    WHERE machine_id NOT NULL OR full_access;
