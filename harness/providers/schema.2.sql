-- Null is guest, or member for the DM of a trusted sender.
ALTER TABLE conversation_grants ADD COLUMN access TEXT;
ALTER TABLE outbox_intents ADD COLUMN audience_id TEXT NOT NULL DEFAULT 'home';
CREATE INDEX intents_by_audience ON outbox_intents (bot_id, audience_id);

CREATE INDEX intents_by_source ON outbox_intents (source_event_id) WHERE source_event_id NOT NULL;
