ALTER TABLE admissions ADD COLUMN audience_id TEXT NOT NULL DEFAULT 'home';

DROP INDEX live_admissions;
CREATE INDEX live_admissions
    ON admissions (bot_id, state, audience_id, lane, channel_id, source_event_id)
    WHERE settled_at IS NULL;
